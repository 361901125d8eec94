// The view as files: its plot, and all its rows.

const DOWNLOAD_WIDTH = 760;
/** Names that would take more characters than this share one column of this width. */
const LATEX_NAME_WIDTH = 44;
const latexEscapes = new Map(Object.entries(data.conventions.latexEscapes));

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

/** @typedef {{side: string, cells: string[][]}} LatexColumn The lines of its heading, and of each row. */

/** @type {(view: View) => {keys: LatexColumn[], others: LatexColumn[], charactersOf: (column: LatexColumn) => number}} */
function latexColumns(view) {
  const charactersOf = ({ cells }) => cells.reduce((most, lines) => Math.max(most, ...lines.map((it) => it.length)), 0) + data.conventions.paper.gap;
  const column = (name) => ({
    side: isNumeric(name) ? "r" : "l",
    cells: [view.unit(name).title.split(/ (?=\()/), ...view.rows.map((row) => [cellText(row, name, view.unit(name))])],
  });
  const naming = view.shown.filter((name) => NAMING_COLUMNS.includes(name));
  const [keys, name] = [naming.map(column), namer(naming)];
  const lines = (row) => wrapped(name(row), LATEX_NAME_WIDTH, (it) => it.length);
  const fit = keys.length > 0 && keys.reduce((sum, it) => sum + charactersOf(it), 0) <= LATEX_NAME_WIDTH;
  return { keys: fit ? keys : [{ side: "l", cells: [["Design"], ...view.rows.map(lines)] }], others: view.shown.slice(naming.length).map(column), charactersOf };
}

/** In groups whose sizes add up to at most `room`, if they can.
 * @type {<T>(things: T[], sizeOf: (thing: T) => number, room: number) => T[][]} */
function packed(things, sizeOf, room) {
  const groups = [];
  let used = Infinity;
  for (const thing of things) {
    if (used + sizeOf(thing) > room) [used, groups[groups.length]] = [0, []];
    groups.at(-1).push(thing);
    used += sizeOf(thing);
  }
  return groups;
}

/** Floats that need no package, each no larger than a page. Figures that do not fit go on below, beside the same names.
 * @type {(view: View) => string} */
function latexOf(view) {
  const { paper } = data.conventions;
  const escaped = (text) => [...text.replace(/\p{Cc}/gu, " ")].map((it) => latexEscapes.get(it) ?? it).join("");
  const title = `${data.study.name}: ${frontTitle(view)}`;
  const caption = [`${title}.`, ...captionOf(view), ...standingNotes(view)].join(" ");
  const room = Math.max(paper.lines - Math.ceil((1.5 * caption.length) / paper.width), paper.lines / 4);
  const { keys, others, charactersOf } = latexColumns(view);
  const bands = packed(others, charactersOf, paper.width - keys.reduce((sum, it) => sum + charactersOf(it), 0));

  const tabulars = (bands.length ? bands : [[]]).flatMap((band) => {
    const all = [...keys, ...band];
    const cell = (side, lines) => (lines.length > 1 ? `\\begin{tabular}[t]{@{}${side}@{}}${lines.map(escaped).join("\\\\{}")}\\end{tabular}` : escaped(lines[0]));
    const line = (index) => ({ text: `    {}${all.map((it) => cell(it.side, it.cells[index])).join(" & ")} \\\\\n`, high: Math.max(...all.map((it) => it.cells[index].length)) });
    const [headings, ...lines] = all[0].cells.map((_, index) => line(index));
    return packed(lines, (it) => it.high, room - headings.high - 1).map((rows) => ({
      text: `  \\begin{tabular}{${all.map((it) => it.side).join("")}}\n    \\hline\n${headings.text}    \\hline\n${rows.map((it) => it.text).join("")}    \\hline\n  \\end{tabular}\n`,
      high: rows.reduce((sum, it) => sum + it.high, headings.high + 1),
    }));
  });
  const float = (own, index) =>
    `${paper.opening}  \\caption{${escaped(index ? `${title}, continued` : caption)}}\n${own.map((it) => it.text).join("  \\par\\medskip\n")}\\end{table*}\n` +
    ((index + 1) % paper.mostWaiting ? "" : "\\clearpage\n");
  return packed(tabulars, (it) => it.high, room).map(float).join("\n");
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
