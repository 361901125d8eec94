// What an address shows. The plot, the table, the count and the downloads all read one view.

/** @typedef {{front: ?Front, unit: (name: string) => Unit, rows: Row[], hiddenRepeats: number, mistakes: Mistake[], leadingTerm?: Term, elsewhere: Front[]}} Selection */
/** @typedef {Selection & {address: Address, shown: string[], constants: string[], wanted: string[], point?: Row, versus?: Row, unknown: string[]}} View */

/** In the place of a front's key. */
const EVERY_FRONT = "*";
const SHOWN = { distinct: "distinct points", front: "only the front", all: "all, with repeats", failed: "only failures" };
const AXIS_COLUMNS = PLAIN_COLUMNS.filter((it) => isNumeric(it) && columns.get(it).values.some((value) => value !== null));
const USUAL_COLUMNS = [...NAMING_COLUMNS, ...USUAL_FIGURES, "standing"];

/** A workload's name in the filter leads to one of its fronts that has a point to show: if it can, to that under the same conditions.
 * @type {(chosen: ?Front, terms: Term[]) => {front: ?Front, leadingTerm?: Term}} */
function leadTo(chosen, terms) {
  const leadingTerm = chosen ? terms.find(workloadOf) : undefined;
  const workload = leadingTerm && workloadOf(leadingTerm);
  if (!workload || workload === chosen.workload) return { front: chosen, leadingTerm };
  const rows = allRows.filter(rowTest("workload", (it) => it === workload));
  const tests = terms.map((term) => testOf(term, rows)).filter((it) => typeof it === "function");
  const passing = rows.filter((row) => tests.every((test) => test(row)));
  const own = (passing.length ? passing : rows).map((row) => fronts.get(cell(row, "front_key")));
  return { front: own.find((it) => it.overall === chosen.overall) ?? own[0], leadingTerm };
}

/** @type {(address: Address) => Selection} */
function select(address) {
  const terms = termsOf(address.filter).filter((it) => it.operator || it.value);
  const { front, leadingTerm } = leadTo(fronts.get(address.front) ?? null, terms);
  // A mean has no failures of its own: they are among the workloads' points.
  const standsForOthers = address.show === "failed" && front?.workload === null;
  const belongs = (key) => (!front ? fronts.get(key).workload !== null : standsForOthers ? fronts.get(key).overall === front.name : key === front.key);
  const frontRows = allRows.filter(rowTest("front_key", belongs));
  const read = terms.map((term) => testOf(term, frontRows));
  const mistakes = read.filter((it) => typeof it !== "function");
  const passes = (row) => read.every((test) => test(row));
  const passing = mistakes.length ? [] : frontRows.filter(passes);

  const isShown = { distinct: rowTest("repeats", (it) => !it), front: rowTest("pareto", Boolean), failed: rowTest("status", (it) => it !== "ok"), all: () => true };
  const chosen = address.sort ? [[address.sort.replace(/^-/, ""), address.sort.startsWith("-") ? -1 : 1]] : [];
  const orders = [[data.speed, -1], ["area_kge", 1], ["pareto", -1], ...chosen];
  const rows = orders.reduce((all, order) => sortedRows(all, ...order), passing.filter(isShown[address.show]));

  const others = passing.length || mistakes.length ? [] : allRows.filter(passes);
  const elsewhere = [...new Set(others.map((row) => fronts.get(cell(row, "front_key"))))];
  return { front, leadingTerm, unit: remembered((name) => unitOf(name, frontRows)), rows, mistakes, elsewhere, hiddenRepeats: address.show === "distinct" ? passing.length - rows.length : 0 };
}

/** Puts the usual value in the place of each that this study does not have, and names those.
 * @type {(address: Address) => string[]} */
function repair(address) {
  const isAxis = (it) => AXIS_COLUMNS.includes(it);
  const isPoint = (it) => pointWithId(it) !== undefined;
  const checks = {
    front: (it) => it === EVERY_FRONT || fronts.has(it),
    x: isAxis,
    y: isAxis,
    show: (it) => Object.hasOwn(SHOWN, it),
    sort: (it) => PLAIN_COLUMNS.includes(it.replace(/^-/, "")),
    columns: (it) => it.split(" ").every((name) => PLAIN_COLUMNS.includes(decodeName(name))),
    page: (it) => /^[1-9]\d*$/.test(it),
    point: isPoint,
    versus: isPoint,
  };
  const unknown = Object.keys(checks).filter((key) => address[key] !== USUAL[key] && !checks[key](address[key]));
  return unknown.map((key) => {
    const given = `${key}=${address[key]}`;
    address[key] = USUAL[key];
    return given;
  });
}

/** Names of columns are parted by blanks, and an axis may hold one.
 * @type {(name: string) => string} */
const encodeName = (name) => name.replaceAll(" ", "\u00a0");
/** @type {(name: string) => string} */
const decodeName = (name) => name.replaceAll("\u00a0", " ");

/** The point that is open unless another is picked.
 * @type {(rows: Row[]) => Row | undefined} */
function mostNotable(rows) {
  const knee = data.discovered.length ? undefined : rows.find((row) => cell(row, "knee"));
  const faster = (best, row) => (cell(row, data.speed) < cell(best, data.speed) ? row : best);
  const members = rows.filter((row) => cell(row, "pareto"));
  return knee ?? (members.length ? members.reduce(faster) : rows[0]);
}

/** Picking a point or turning a page must not sort 100,000 rows again. */
let lastSelection = { key: "", selection: null };

/** @type {() => View} */
function currentView() {
  const address = readAddress();
  const unknown = repair(address);
  const key = JSON.stringify([address.front, address.filter, address.show, address.sort]);
  if (lastSelection.key !== key) lastSelection = { key, selection: select(address) };
  const { rows } = lastSelection.selection;

  const chosen = address.columns ? address.columns.split(" ").map(decodeName) : USUAL_COLUMNS;
  const wanted = PLAIN_COLUMNS.filter((name) => chosen.includes(name));
  const filledIn = wanted.filter((name) => rows.some((row) => words(cell(row, name)) !== ""));
  const shown = filledIn.filter((name) => varies(name, rows) || (name === "clock_ps" && varies("clock_trust", rows)));
  const isTelling = (name) => (shown.length ? shown.includes(name) : figures.has(name));
  const [point, versus] = [pointWithId(address.point) ?? mostNotable(rows), pointWithId(address.versus)];
  return {
    ...lastSelection.selection,
    ...{ address, unknown, wanted, point, versus: versus === point ? undefined : versus },
    shown: filledIn.filter(isTelling),
    constants: filledIn.filter((name) => !isTelling(name)),
  };
}

/** @type {(view: View) => string} */
const frontTitle = (view) => view.front?.title ?? "every workload's points";

/** Which rows these are, and what they all have.
 * @type {(view: View) => string[]} */
function captionOf(view) {
  const { rows, address, constants, hiddenRepeats } = view;
  const which = [address.show === "front" && "on the front", address.show === "failed" && "that failed", address.filter.trim() && `passing “${address.filter.trim()}”`];
  const same = constants.map((name) => `${view.unit(name).title} ${cellText(rows[0], name, view.unit(name))}`);
  const hasEstimate = view.wanted.includes("clock_ps") && rows.some((row) => cell(row, "clock_trust") === "estimated");
  return [
    `${[count(rows.length, "point"), ...which].filter(Boolean).join(" ")}.`,
    hiddenRepeats > 0 && `Hidden: ${number(hiddenRepeats)} more with only the result of a machine that is no larger.`,
    same.length > 0 && `In every row: ${same.join("; ")}.`,
    hasEstimate && "~: a period that rests on an estimate.",
  ].filter(Boolean);
}

/** What a plot or a table must say when it leaves the page.
 * @type {(view: View) => string[]} */
const standingNotes = (view) => [view.front ? view.front.failures : data.tally, ...data.notes].filter(Boolean);
