// The filter's language. A term that cannot mean what its writer hoped is a mistake, and never a test.

/** @typedef {{text: string, name?: string, operator?: string, value: string}} Term */
/** @typedef {{term: Term, message: string, offers: {label: string, text: string}[]}} Mistake Each offer can take the term's place. */
/** @typedef {(row: Row) => boolean} Test */

const MOST_OFFERS = 12;
const ORDERS = { "<": [-1], "<=": [-1, 0], "=": [0], "!=": [-1, 1], ">=": [0, 1], ">": [1] };
const SPELLINGS = { "==": "=", "=<": "<=", "=>": ">=", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!=" };
const SEARCHED_COLUMNS = [...NAMING_COLUMNS, "standing", "status"];

/** @type {(text: string) => string} */
const quoted = (text) => (/[\s<>=!]/.test(text) ? `"${text}"` : text);

/** @type {(filter: string) => Term[]} */
function termsOf(filter) {
  const operator = "[<>=!≤≥≠]";
  const pattern = new RegExp(`("[^"]*"?|[^\\s"<>=!≤≥≠]*)\\s*(${operator}+)\\s*("[^"]*"?|\\S*)|("[^"]*"?|\\S+)`, "g");
  const bare = (text) => text.replaceAll('"', "");
  return [...filter.replace(/[“”]/g, '"').matchAll(pattern)].map(([text, name, sign, value, word]) =>
    sign ? { text, name: bare(name), operator: SPELLINGS[sign] ?? sign, value: bare(value) } : { text, value: bare(word) },
  );
}

/** Letter case and punctuation do not count in a column's name.
 * @type {(name: string) => string} */
const loose = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The columns that a name may mean, each with the size of the unit that the name implies.
 * @type {(name: string, rows: Row[]) => {column: string, size: number}[]} */
function columnsCalled(name, rows) {
  const inLargerUnit = (column) => {
    const unit = figures.get(column)?.unit;
    return largerUnits.has(unit) ? [column.replace(/[a-z]+$/, largerUnits.get(unit))] : [];
  };
  const headings = (column) => [unitOf(column, rows).title, figures.get(column)?.name ?? nameOf(column)];
  const endings = (column) => column.split(".").map((_, index, parts) => parts.slice(index).join("."));
  const ways = [
    [(column) => [column], () => 1],
    [inLargerUnit, () => data.conventions.long],
    [headings, (column) => unitOf(column, rows).size],
    [(column) => (column === data.speedup ? ["speed-up"] : column === "extensions" ? ["extension", "ext"] : endings(column)), () => 1],
  ];
  for (const [spellings, size] of ways) {
    const found = PLAIN_COLUMNS.filter((column) => spellings(column).some((it) => loose(it) === loose(name)));
    if (found.length) return found.map((column) => ({ column, size: size(column) }));
  }
  return [];
}

/** The nearest first, by the pairs of letters that they share.
 * @type {(word: string, known: string[]) => string[]} */
function byLikeness(word, known) {
  const pairs = (text) => new Set([...`^${loose(text)}$`].map((_, index, all) => all[index] + all[index + 1]));
  const own = pairs(word);
  const likeness = (it) => [...pairs(it)].filter((pair) => own.has(pair)).length / (own.size + pairs(it).size);
  return known.map((it) => [it, likeness(it)]).sort((a, b) => b[1] - a[1]).map(([it]) => it);
}

/** As it is stored, and as it is shown.
 * @type {(value: any) => string[]} */
const spellingsOf = (value) => [String(Array.isArray(value) ? value.join("+") : (value ?? "none")), words(value)].map((it) => it.toLowerCase());

/** A number equals what the table shows of it, too.
 * @type {(term: Term, column: string, size: number, rows: Row[]) => Test | Mistake} */
function numberTest(term, column, size, rows) {
  const written = term.value.replace(/^[~+]|[×x]$/g, "").replace("−", "-");
  if (!/^-?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?(e[+-]?\d+)?$/i.test(written) || !/^-?\.?\d/.test(written)) {
    const withPoint = written.replace(",", ".");
    const offers = Number.isFinite(Number(withPoint || NaN)) ? [{ label: withPoint, text: quoted(term.name) + term.operator + withPoint }] : [];
    const comma = written.includes(",") ? " A comma only parts thousands." : "";
    return { term, message: `${column} is a number, and “${term.value}” is not.${comma}`, offers };
  }
  const [wanted, shown] = [Number(written.replaceAll(",", "")), unitOf(column, rows)];
  const isShownAs = (value) => shown.size === size && shown.decimals !== undefined && rounded(value / size, shown.decimals) === wanted;
  const order = (value) => (isShownAs(value) ? 0 : Math.sign(value / size - wanted));
  return rowTest(column, (value) => (value === null ? term.operator === "!=" : ORDERS[term.operator].includes(order(value))));
}

/** @type {(term: Term, column: string) => Test | Mistake} */
function textTest(term, column) {
  const wanted = term.value.toLowerCase();
  const parts = (value) => (Array.isArray(value) ? value : column === "standing" ? value.split(", ") : []);
  const matches = (value) => [value, ...parts(value)].some((it) => spellingsOf(it).includes(wanted));
  const { values } = columns.get(column);
  const isEquality = term.operator === "=" || term.operator === "!=";
  const isFlag = values.every((it) => typeof it === "boolean") && ["true", "false"].includes(wanted);
  if (isEquality && (isFlag || values.some(matches))) return rowTest(column, (it) => matches(it) === (term.operator === "="));
  const known = byLikeness(wanted, [...new Set(values.slice(0, 1000).map(words))].filter(Boolean)).slice(0, MOST_OFFERS);
  const offers = known.map((label) => ({ label, text: quoted(term.name) + (isEquality ? term.operator : "=") + quoted(label) }));
  return { term, message: isEquality ? `${column} is never “${term.value}”. It can be:` : `${column} is not a number, so it takes only = or !=. It can be:`, offers };
}

/** @type {(term: Term) => Test | Mistake} */
function wordTest(term) {
  const holds = (value) => value !== null && spellingsOf(value).some((it) => it.includes(term.value.toLowerCase()));
  const searched = SEARCHED_COLUMNS.filter((column) => columns.get(column).values.some(holds));
  const tests = searched.map((column) => rowTest(column, holds));
  if (tests.length) return (row) => tests.some((test) => test(row));
  const names = new Set(SEARCHED_COLUMNS.filter((it) => !isNumeric(it)).flatMap((it) => columns.get(it).values.slice(0, 200).map(words)));
  const offers = byLikeness(term.value, [...names, ...PLAIN_COLUMNS].filter(Boolean)).slice(0, MOST_OFFERS / 2);
  const offer = (label) => ({ label, text: names.has(label) ? quoted(label) : `${label}=` });
  return { term, message: `No point has “${term.value}” in its name. Did you mean one of these?`, offers: offers.map(offer) };
}

/** `rows` are those of the front, whose units a heading stands for.
 * @type {(term: Term, rows: Row[]) => Test | Mistake} */
function testOf(term, rows) {
  if (!term.operator) return wordTest(term);
  const mistake = (message, offers = []) => ({ term, message, offers });
  if (!ORDERS[term.operator]) return mistake(`“${term.operator}” is not one of ${Object.keys(ORDERS).join("  ")}`);
  const found = columnsCalled(term.name, rows);
  const offer = (label) => ({ label, text: quoted(label) + term.operator + quoted(term.value) });
  if (found.length > 1) return mistake(`“${term.name}” can mean several columns:`, found.map((it) => offer(it.column)));
  if (!found.length) {
    // An extension's own name may hold a parameter, as `mac:lanes=2` does.
    const asWord = wordTest({ text: term.text, value: term.name + term.operator + term.value });
    if (term.name && typeof asWord === "function") return asWord;
    return mistake(`There is no column “${term.name}”. These are the columns, the nearest first:`, byLikeness(term.name, PLAIN_COLUMNS).map(offer));
  }
  if (!term.value) return mistake(`${term.text.trim()} needs a value after it.`);
  const [{ column, size }] = found;
  const asksForNone = term.value.toLowerCase() === "none" && columns.get(column).values.includes(null);
  return isNumeric(column) && !asksForNone ? numberTest(term, column, size, rows) : textTest(term, column);
}

/** The workload that a term names in full, if any.
 * @type {(term: Term) => string | undefined} */
function workloadOf(term) {
  const isIt = (value) => value !== null && spellingsOf(value).includes(term.value.toLowerCase());
  const isOtherName = ["core", "extensions", "variant"].some((column) => columns.get(column).values.some(isIt));
  const asksForIt = term.operator ? term.operator === "=" && loose(term.name) === "workload" : !isOtherName;
  return asksForIt ? data.fronts.map((front) => front.workload).find(isIt) : undefined;
}
