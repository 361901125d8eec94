// The results as the rest of the page sees them. A row is a number; a column has a name.

/** @typedef {number} Row */
/** @typedef {{values: any[], rows: ArrayLike<number>}} Column Its distinct values, and each row's index into those. */
/** @typedef {{name: string, title: string, workload: ?string, overall: string, failures: ?string, closeCalls: string[], key: string}} Front */
/** @typedef {{title: string, size: number, text: (value: any) => string}} Unit */

const data = JSON.parse(byId("data").textContent);
/** @type {Map<string, Column>} */
const columns = new Map(Object.entries(data.columns));
const figures = new Map(Object.entries(data.figures));
const displayNames = new Map(Object.entries(data.names));
const largerUnits = new Map(data.conventions.largerUnits);
/** @type {Row[]} */
const allRows = Array.from(columns.get("core").rows.keys());
const NAMING_COLUMNS = ["workload", "core", "extensions", "variant", ...data.study.axes];

/** @type {(row: Row, name: string) => any} */
function cell(row, name) {
  const column = columns.get(name);
  return column.values[column.rows[row]];
}

/** For a function of names and numbers.
 * @type {<F extends Function>(work: F) => F} */
function remembered(work) {
  const known = new Map();
  return (...given) => {
    const key = JSON.stringify(given);
    return known.get(key) ?? known.set(key, work(...given)).get(key);
  };
}

/** @type {(row: Row) => boolean} */
const isMean = (row) => row < data.behind.length;

/** The points that a row is the mean of, or else itself.
 * @type {(row: Row) => Row[]} */
const pointsOf = (row) => (isMean(row) ? data.behind[row].map((index) => index + data.behind.length) : [row]);

/** A workload may be called `overall` too.
 * @type {(name: string, isOverall: boolean) => string} */
const frontKey = (name, isOverall) => (!isOverall && /^overall(,|$)/.test(name) ? `./${name}` : name);

/** @type {Map<string, Front>} */
const fronts = new Map(data.fronts.map((it) => Object.assign(it, { key: frontKey(it.name, it.workload === null) })).map((it) => [it.key, it]));

/** @type {(name: string, valueOf: (row: Row) => any) => void} */
function deriveColumn(name, valueOf) {
  const indices = new Map();
  const rows = Uint32Array.from(allRows.map(valueOf), (it) => indices.get(it) ?? indices.set(it, indices.size).size - 1);
  columns.set(name, { values: [...indices.keys()], rows });
}

deriveColumn("front_key", (row) => frontKey(cell(row, "front"), isMean(row)));
deriveColumn("standing", (row) => {
  if (cell(row, "status") !== "ok") return cell(row, "status");
  const remarks = [
    cell(row, "pareto") && "front",
    cell(row, "knee") && "knee",
    cell(row, "baseline") && "baseline",
    cell(row, "slows_core") && "slows the core",
    !cell(row, "within_limits") && "past a limit",
    cell(row, "repeats") && "repeat",
  ];
  return remarks.filter(Boolean).join(", ");
});

const INNER_COLUMNS = ["stalls", "functions", "regions", "tasks", "area_items", "trust", "machine", "command", "front_key"];
const USUAL_FIGURES = [data.speed, data.speedup, "cycles", "clock_ps", "time_ns", "energy_nj", ...data.study.objectives.filter((it) => it !== "area_kge"), "area_kge", "added_kge"];
/** Those that can be shown, sorted and tested, in the table's order. */
const PLAIN_COLUMNS = [...new Set([...NAMING_COLUMNS, ...USUAL_FIGURES, ...figures.keys(), ...columns.keys()])].filter((it) => !INNER_COLUMNS.includes(it));

/** @type {(name: string) => boolean} */
const isNumeric = (name) => figures.has(name) || columns.get(name).values.every((it) => it === null || typeof it === "number");

/** @type {(name: string) => boolean} */
const isWhole = (name) => columns.get(name).values.every((it) => it === null || Number.isInteger(it));

/** @type {(name: string) => string} */
const nameOf = (name) => displayNames.get(name) ?? name;

/** Two axes may have one short name, if no machine has both.
 * @type {(axis: string) => string} */
const axisName = (axis) => (data.study.axes.some((it) => it !== axis && nameOf(it) === nameOf(axis)) ? axis : nameOf(axis));

/** A half is rounded away from zero, as in the other files.
 * @type {(value: number, decimals: number) => number} */
const rounded = (value, decimals) => (Math.sign(value) * Math.round(Math.abs(value) * 10 ** decimals * (1 + 4 * Number.EPSILON))) / 10 ** decimals;

/** @type {(value: number, decimals?: number) => string} */
function number(value, decimals = 0) {
  const [whole, fraction] = rounded(value, decimals).toFixed(decimals).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

/** @type {(things: number, noun: string) => string} */
const count = (things, noun) => `${number(things)} ${noun}${things === 1 ? "" : "s"}`;

/** A value that is not a figure.
 * @type {(value: any) => string} */
function words(value) {
  if (Array.isArray(value)) return displayNames.get(value.join("+")) ?? (value.map(nameOf).join("+") || "none");
  return value === null ? "" : typeof value === "string" ? nameOf(value) : String(value);
}

/** How a column is shown for these rows: long times in milliseconds, with three digits of the least.
 * @type {(name: string, rows: Row[]) => Unit & {decimals?: number}} */
function unitOf(name, rows) {
  const figure = figures.get(name);
  if (!figure) {
    const title = data.study.axes.includes(name) ? axisName(name) : name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
    return { title, size: 1, text: words };
  }
  let [{ unit, decimals }, size, least, most] = [figure, 1, Infinity, 0];
  const { values, rows: indices } = columns.get(name);
  for (const row of largerUnits.has(unit) ? rows : []) {
    const value = values[indices[row]];
    if (value > 0 && value < least) least = value;
    if (value > most) most = value;
  }
  if (most >= data.conventions.long) {
    [unit, size, decimals] = [largerUnits.get(unit), data.conventions.long, 3 + [1e5, 1e4, 1e3].filter((it) => least < it).length];
  }
  const sign = (value) => (name === "added_kge" && value >= 0 ? "+" : "");
  const text = (value) => (value === null ? "" : sign(value) + number(value / size, decimals) + (unit === "×" ? unit : ""));
  return { title: unit === "" || unit === "×" ? figure.name : `${figure.name} (${unit})`, size, decimals, text };
}

/** @type {(row: Row, name: string, unit: Unit) => string} */
function cellText(row, name, unit) {
  const isEstimate = name === "clock_ps" && cell(row, "clock_trust") === "estimated";
  return (isEstimate ? "~" : "") + unit.text(cell(row, name));
}

/** @type {(name: string, rows: Row[]) => boolean} */
function varies(name, rows) {
  const { values, rows: indices } = columns.get(name);
  return rows.some((row) => values[indices[row]] !== values[indices[rows[0]]]);
}

/** @type {(row: Row, axis: string) => string} */
const settingOf = (row, axis) => `${nameOf(axis)}=${words(cell(row, axis))}`;

/** A way to name a row by these columns.
 * @type {(telling: string[]) => (row: Row) => string} */
function namer(telling) {
  return (row) => {
    const part = (name) => {
      const value = cell(row, name);
      if (name === "extensions" && !value.length) return telling.length > 1 && telling.includes("core") ? "" : words(cell(row, "core"));
      return data.study.axes.includes(name) ? value !== null && settingOf(row, name) : words(value);
    };
    return [...new Set(telling.map(part))].filter(Boolean).join(", ") || words(cell(row, "core"));
  };
}

/** @type {(row: Row) => string} */
function fullName(row) {
  const settings = data.study.axes.filter((it) => cell(row, it) !== null).map((it) => settingOf(row, it));
  const extensions = cell(row, "extensions").length ? ` + ${words(cell(row, "extensions"))}` : "";
  return [`${words(cell(row, "variant"))} on ${words(cell(row, "core"))}${extensions}`, ...settings].join(", ");
}

/** Tests each distinct value once, however many rows share it.
 * @type {(name: string, passes: (value: any) => boolean) => (row: Row) => boolean} */
function rowTest(name, passes) {
  const { values, rows } = columns.get(name);
  const verdicts = values.map((value) => passes(value));
  return (row) => verdicts[rows[row]];
}

/** The rank of each distinct value of a column. Empty cells come last either way.
 * @type {(name: string, direction: number) => Uint32Array} */
const ranksOf = remembered((name, direction) => {
  const { values } = columns.get(name);
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = isNumeric(name) ? (a, b) => a - b : (a, b) => collator.compare(words(a), words(b));
  const order = [...values.keys()].filter((index) => values[index] !== null && values[index] !== "");
  order.sort((a, b) => direction * compare(values[a], values[b]));
  const ranks = new Uint32Array(values.length).fill(values.length);
  order.forEach((index, rank) => (ranks[index] = rank));
  return ranks;
});

/** A stable sort by counting, since the ranks are small numbers.
 * @type {(rows: Row[], name: string, direction: number) => Row[]} */
function sortedRows(rows, name, direction) {
  const [ranks, indices] = [ranksOf(name, direction), columns.get(name).rows];
  const [starts, sorted] = [new Uint32Array(ranks.length + 2), rows.slice()];
  for (const row of rows) starts[ranks[indices[row]] + 1]++;
  for (let rank = 1; rank < starts.length; rank++) starts[rank] += starts[rank - 1];
  for (const row of rows) sorted[starts[ranks[indices[row]]]++] = row;
  return sorted;
}
