// One point in full, or two side by side.

/** @typedef {{name: Child, texts: string[], change?: string, share?: number, trust?: string}} Line */

const MOST_FUNCTION_LINES = 8;
const LETTERS = ["A", "B"];

/** @type {(difference: number, text: (value: number) => string) => string} */
const signed = (difference, text) => (difference === 0 ? "" : (difference > 0 ? "+" : "−") + text(Math.abs(difference)));

/** @type {(title: string, rows: Row[], lines: Line[]) => HTMLElement[]} */
function panelSection(title, rows, lines) {
  const figure = (text, tag = "td") => html(tag, { class: "number" }, text);
  const hasChanges = rows.length > 1 && lines.some((it) => it.change !== undefined);
  const head = rows.length > 1 ? [...LETTERS, ...(hasChanges ? ["B − A"] : [])] : [];
  const line = ({ name, texts, change, share, trust }) =>
    html(
      "tr",
      {},
      html("td", {}, name, trust && html("small", { class: "quiet" }, trust)),
      ...texts.map((it) => (change === undefined && rows.length > 1 ? html("td", { class: "word" }, it) : figure(it))),
      hasChanges && figure(change ?? ""),
      rows.length === 1 && share !== undefined && html("td", { class: "share" }, bar(share)),
    );
  const heading = html("tr", {}, html("th", { colspan: head.length ? null : 3 }, title), ...head.map((it) => figure(it, "th")));
  return lines.length ? [html("table", { "aria-label": title }, heading, ...lines.map(line))] : [];
}

/** Parts of a whole, the largest first, or those that changed most.
 * @type {(parts: Map<string, number>[], decimals: number) => Line[]} */
function partLines(parts, decimals) {
  const text = (value) => number(value, decimals);
  const total = [...parts[0].values()].reduce((sum, it) => sum + it, 0);
  const line = (name) => {
    const values = parts.map((it) => it.get(name) ?? 0);
    const difference = rounded(values.at(-1) - values[0], 3);
    return { name, texts: values.map(text), change: signed(difference, text), share: values[0] / total, weight: parts.length > 1 ? Math.abs(difference) : values[0] };
  };
  return [...new Set(parts.flatMap((it) => [...it.keys()]))].map(line).sort((a, b) => b.weight - a.weight);
}

/** @type {(entries: [string, number][]) => Map<string, number>} */
const summed = (entries) => entries.reduce((sums, [name, value]) => sums.set(name, (sums.get(name) ?? 0) + value), new Map());

/** @type {(rows: Row[]) => Line[]} */
function settingLines(rows) {
  const line = (name) => ({ name: unitOf(name, []).title, texts: rows.map((row) => words(cell(row, name)) || "—") });
  return NAMING_COLUMNS.filter((name) => varies(name, rows)).map(line);
}

/** @type {(view: View, rows: Row[], names: string[]) => Line[]} */
function figureLines(view, rows, names) {
  const line = (name) => {
    const [unit, values] = [view.unit(name), rows.map((row) => cell(row, name))];
    const isRatio = figures.get(name).unit === "×" || name === "added_kge" || values.includes(null);
    const labels = new Set(rows.map((row) => cell(row, "trust")?.[[...figures.keys()].indexOf(name)]).filter(Boolean));
    const change = isRatio ? "" : signed(values.at(-1) - values[0], unit.text);
    const trust = labels.size > 1 ? [...labels].map((it, index) => `${LETTERS[index]}: ${it}`).join("; ") : [...labels][0];
    return { name: unit.title, texts: rows.map((row) => cellText(row, name, unit)), change, trust };
  };
  return names.filter((name) => rows.some((row) => cell(row, name) !== null)).map(line);
}

/** @type {(rows: Row[]) => Line[]} */
function causeLines(rows) {
  const causes = (row) => [["instructions", cell(row, "instructions")], ...Object.entries(cell(row, "stalls")).map(([name, cycles]) => [name.replaceAll("_", " "), cycles])];
  return partLines(rows.map((row) => summed(pointsOf(row).flatMap(causes))), 0);
}

/** @type {(rows: Row[]) => Line[]} */
function areaLines(rows) {
  const items = (row) => [...(cell(row, "area_items") ?? []), ...(cell(row, "memory_kge") ? [{ name: "memories", kge: cell(row, "memory_kge"), trust: "estimated" }] : [])];
  const trust = (name) => [...new Set(rows.flatMap(items).filter((it) => it.name === name).map((it) => it.trust))].join("; ");
  return partLines(rows.map((row) => summed(items(row).map((it) => [it.name, it.kge]))), 2).map((line) => ({ ...line, trust: trust(line.name) }));
}

/** A point keeps only its costliest functions, so of any other it gives a bound.
 * @type {(rows: Row[]) => Line[]} */
function functionLines(rows) {
  const lists = rows.map((row) => pointsOf(row).map((point) => new Map(Object.entries(cell(point, "functions")))));
  if (lists.flat().some((list) => !list.size)) return [];
  const doubt = (own, name) => own.filter((it) => it.size >= data.conventions.mostFunctions && !it.has(name)).reduce((sum, it) => sum + Math.min(...it.values()), 0);
  const sums = lists.map((own) => summed(own.flatMap((list) => [...list])));
  const total = pointsOf(rows[0]).reduce((sum, point) => sum + cell(point, "cycles"), 0);
  const bounded = (line) => {
    const [values, doubts] = [sums.map((it) => it.get(line.name) ?? 0), lists.map((own) => doubt(own, line.name))];
    const texts = line.texts.map((text, index) => (doubts[index] ? `≤ ${number(values[index] + doubts[index])}` : text));
    const isExact = doubts.every((it) => it === 0);
    const weight = line.weight - (rows.length > 1 ? Math.max(...doubts) : 0);
    return { ...line, texts, weight, change: isExact ? line.change : "", share: values[0] / total };
  };
  return partLines(sums, 0).map(bounded).filter((it) => it.weight > 0).sort((a, b) => b.weight - a.weight).slice(0, MOST_FUNCTION_LINES);
}

/** Each leads to its own front, with the same designs open.
 * @type {(rows: Row[]) => Line[]} */
function workloadLines(rows) {
  const byFront = rows.map((row) => new Map(pointsOf(row).map((point) => [cell(point, "front_key"), point])));
  const unit = unitOf(data.speed, rows.flatMap(pointsOf));
  const line = (key) => {
    const points = byFront.map((it) => it.get(key));
    const href = addressWith({ front: key, filter: "", page: "1", point: pointId(points[0]), versus: points.length > 1 ? pointId(points[1]) : "" });
    const values = points.map((point) => cell(point, data.speed));
    return { name: html("a", { href, "data-key": `front ${key}` }, fronts.get(key).title), texts: values.map(unit.text), change: signed(values.at(-1) - values[0], unit.text) };
  };
  const lines = [...byFront[0].keys()].filter((key) => byFront.every((it) => it.has(key))).slice(0, PAGE_ROWS).map(line);
  return panelSection(`${unit.title} by workload`, rows, lines);
}

/** @type {(row: Row) => string} */
function verdictOf(row) {
  if (cell(row, "status") !== "ok") return `${cell(row, "status")}: ${cell(row, "cause")}`;
  return [cell(row, "standing"), cell(row, "checked") ? "output checked" : "no expected output to check"].filter(Boolean).join(", ");
}

/** @type {(a: Row, b: Row) => string} */
function tradeSentence(a, b) {
  const ratio = cell(a, data.speed) / cell(b, data.speed);
  const what = data.speed === "cycles" ? "in cycles" : "in time";
  const speed = ratio === 1 ? "as fast as A" : `${number(Math.max(ratio, 1 / ratio), 2)} times as ${ratio > 1 ? "fast" : "slow"} as A`;
  const area = rounded(cell(b, "area_kge") - cell(a, "area_kge"), 3);
  return `B is ${speed} ${what}, with ${area === 0 ? "the same area" : `${number(Math.abs(area), 2)} kGE ${area > 0 ? "more" : "less"}`}.`;
}

/** @type {(view: View) => void} */
function showPanel(view) {
  const { point, versus } = view;
  if (point === undefined) return show("panel", html("p", { class: "quiet" }, "No point is open."));
  const rows = versus === undefined ? [point] : [point, versus];
  const title = (row, index) => [
    html("h2", {}, rows.length > 1 && html("span", { class: `letter ${LETTERS[index]}` }, LETTERS[index]), fullName(row)),
    html("p", { class: cell(row, "status") === "ok" ? "quiet" : "failed" }, `${words(cell(row, "workload"))}: ${verdictOf(row)}`),
  ];
  const baseline = allRows.find((row) => cell(row, "baseline") && cell(row, "front_key") === cell(point, "front_key"));
  const actions =
    versus === undefined
      ? [baseline !== undefined && baseline !== point && button("pair", "Compare with the baseline", () => go({ point: pointId(baseline), versus: pointId(point) }))]
      : [button("pair", "Stop comparing", () => go({ point: pointId(versus), versus: "" })), button("swap", "Swap", () => go({ point: pointId(versus), versus: pointId(point) }))];
  const [haveRun, areMeans] = [rows.every((row) => cell(row, "status") === "ok"), rows.some(isMean)];
  const whose = areMeans ? ", summed over the workloads" : "";
  const [main, further] = [true, false].map((isMain) => PLAIN_COLUMNS.filter((name) => figures.has(name) && view.wanted.includes(name) === isMain));
  const commands = rows.filter((row) => !isMean(row)).map((row) => html("pre", {}, cell(row, "command")));
  show(
    "panel",
    ...rows.flatMap(title),
    haveRun && rows.length > 1 && html("p", { class: "trade" }, tradeSentence(point, versus)),
    html("p", { class: "actions" }, ...actions),
    ...panelSection("Settings that differ", rows, settingLines(rows)),
    ...panelSection("Figures", rows, figureLines(view, rows, main)),
    ...panelSection(`Cycles by cause${whose}`, rows, haveRun ? causeLines(rows) : []),
    ...panelSection("Area items (kGE)", rows, areaLines(rows)),
    ...panelSection(`${rows.length > 1 ? "Functions that changed most" : "Cycles by function"}${whose}`, rows, haveRun ? functionLines(rows) : []),
    ...(rows.every(isMean) ? workloadLines(rows) : []),
    ...panelSection("Further figures", rows, figureLines(view, rows, further)),
    commands.length > 0 && html("h3", {}, "To run it again, in the study's folder"),
    ...commands,
  );
}
