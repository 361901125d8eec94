// The view as files: its plot, and all its rows.

const DOWNLOAD_WIDTH = 760;
/** The characters that go across a page of two columns, and the lines that it has beside a caption. */
const LATEX_CHARACTERS = 112;
const LATEX_LINES = 44;
const latexEscapes = new Map([...data.conventions.latexEscapes, ["“", "``"], ["”", "''"]]);

/** @type {(view: View) => string} */
const svgOf = (view) => new XMLSerializer().serializeToString(plotOf(view, DOWNLOAD_WIDTH, true).drawing);

/** With the keys, the units and the digits of `results.csv`. It has no caption, so constant columns stay.
 * @type {(view: View) => string} */
function csvOf(view) {
  const labels = view.wanted.flatMap((name) => figures.get(name)?.rests_on ?? []).map((model) => `${model}_trust`);
  const names = [...new Set([...NAMING_COLUMNS, ...view.wanted, "status", ...labels])];
  const field = (value) => {
    if (typeof value === "number") return String(value);
    // A leading apostrophe keeps a spreadsheet from taking text for a formula.
    const text = String(Array.isArray(value) ? value.join("+") : (value ?? "")).replace(/^[=+\-@\t\r]/, "'$&");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const value = (row, name) => (figures.get(name)?.unit === "×" && cell(row, name) !== null ? rounded(cell(row, name), 3) : cell(row, name));
  return [names, ...view.rows.map((row) => names.map((name) => value(row, name)))].map((line) => `${line.map(field).join(",")}\n`).join("");
}

/** Floats that need no package, each no larger than a page. Figures that do not fit go on below, beside the same names.
 * @type {(view: View) => string} */
function latexOf(view) {
  const escaped = (text) => [...text.replace(/\p{Cc}/gu, " ")].map((it) => latexEscapes.get(it) ?? it).join("");
  const sideOf = (name) => (isNumeric(name) ? "r" : "l");
  const titleLines = (name) => view.unit(name).title.split(/ (?=\()/);
  const texts = (name, rows) => rows.map((row) => cellText(row, name, view.unit(name)));
  const widths = new Map(view.shown.map((name) => [name, [...titleLines(name), ...texts(name, view.rows)].reduce((most, it) => Math.max(most, it.length), 0) + 3]));
  const keys = view.shown.filter((name) => NAMING_COLUMNS.includes(name));
  const bands = [[...keys]];
  for (const name of view.shown.slice(keys.length)) {
    const width = [...bands.at(-1), name].reduce((sum, it) => sum + widths.get(it), 0);
    if (width > LATEX_CHARACTERS && bands.at(-1).length > keys.length) bands.push([...keys]);
    bands.at(-1).push(name);
  }
  const tabular = (names, rows) => {
    const title = (name) => `\\begin{tabular}[t]{@{}${sideOf(name)}@{}}${titleLines(name).map((it) => `{}${escaped(it)}`).join("\\\\")}\\end{tabular}`;
    const lines = rows.map((row) => `    {}${names.map((name) => escaped(texts(name, [row])[0])).join(" & ")} \\\\\n`);
    return `  \\begin{tabular}{${names.map(sideOf).join("") || "l"}}\n    \\hline\n    ${names.map(title).join(" & ")} \\\\\n    \\hline\n${lines.join("")}    \\hline\n  \\end{tabular}\n`;
  };
  const caption = escaped([`${data.study.name}: ${frontTitle(view)}.`, ...captionOf(view), ...standingNotes(view)].join(" "));
  const length = Math.max(1, Math.floor(LATEX_LINES / bands.length) - 3);
  const float = (_, index) => {
    const tabulars = bands.map((names) => tabular(names, view.rows.slice(index * length, (index + 1) * length)));
    return `\\begin{table*}\n  \\centering\\footnotesize\n  \\caption{${index ? "Continued." : caption}}\n${tabulars.join("  \\par\\medskip\n")}\\end{table*}\n`;
  };
  return Array.from({ length: Math.ceil(view.rows.length / length) }, float).join("\n");
}

const DOWNLOADS = { svg: [svgOf, "image/svg+xml"], csv: [csvOf, "text/csv"], tex: [latexOf, "text/x-tex"] };

/** @type {(view: View, ending: keyof typeof DOWNLOADS) => void} */
function download(view, ending) {
  const [text, type] = DOWNLOADS[ending];
  const href = URL.createObjectURL(new Blob([text(view)], { type }));
  const name = `${data.study.name}-${view.front?.name ?? "all"}`.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 100);
  html("a", { href, download: `${name}.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
