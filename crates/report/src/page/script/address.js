// The whole view is in the address, after the `#`. Nothing else on the page has state.

/** @typedef {Record<keyof typeof USUAL, string>} Address */

/** An empty value is one that follows from the others. */
const USUAL = { front: data.fronts[0].key, x: data.across, y: data.up, show: "distinct", filter: "", sort: "", columns: "", page: "1", point: "", versus: "" };

/** Browsers ignore a flood of changes to the address, as from a key that is held down. So the latest may wait here. */
const unwritten = { hash: null, timer: 0, DELAY_MS: 200 };

/** @type {() => void} */
function writeAddress() {
  clearTimeout(unwritten.timer);
  if (unwritten.hash !== null) history.replaceState(history.state, "", unwritten.hash);
  unwritten.hash = null;
}

addEventListener("popstate", () => (unwritten.hash = null));
addEventListener("focusout", writeAddress);

/** @type {() => Address} */
function readAddress() {
  const given = new URLSearchParams((unwritten.hash ?? location.hash).slice(1));
  return Object.fromEntries(Object.entries(USUAL).map(([key, usual]) => [key, given.get(key) ?? usual]));
}

/** @type {(changes: Partial<Address>) => string} */
function addressWith(changes) {
  const entries = Object.entries({ ...readAddress(), ...changes }).filter(([key, value]) => value !== USUAL[key]);
  return `#${new URLSearchParams(entries)}`;
}

/** Changes that are made in a row for one `reason`, such as typing, are one step for Back.
 * @type {(changes: Partial<Address>, reason?: string) => void} */
function go(changes, reason) {
  const address = addressWith(changes);
  if (address === addressWith({})) return;
  if (reason && history.state === reason) {
    if (unwritten.hash === null) unwritten.timer = setTimeout(writeAddress, unwritten.DELAY_MS);
    unwritten.hash = address;
  } else {
    writeAddress();
    history.pushState(reason ?? null, "", address);
  }
  dispatchEvent(new Event("viewchange"));
}

/** It comes from what the point is, so that a link outlives a sweep that adds other points.
 * @type {(row: Row) => string} */
function pointId(row) {
  const text = JSON.stringify(NAMING_COLUMNS.map((name) => cell(row, name)));
  const hash = (multiplier) => {
    let sum = 0;
    for (let index = 0; index < text.length; index++) sum = Math.imul(sum ^ (sum >>> 15) ^ text.charCodeAt(index), multiplier);
    return (sum >>> 0).toString(36);
  };
  const id = hash(0x2c1b3c6d) + hash(0x297a2d39);
  knownIds.set(id, row);
  return id;
}

/** @type {Map<string, Row | undefined>} */
const knownIds = new Map([["", undefined]]);

/** @type {(id: string) => Row | undefined} */
function pointWithId(id) {
  if (!knownIds.has(id)) knownIds.set(id, allRows.find((row) => pointId(row) === id));
  return knownIds.get(id);
}

/** @type {(row: Row, isSecond: boolean, reason?: string) => void} */
const pick = (row, isSecond, reason) => go(isSecond ? { versus: readAddress().versus === pointId(row) ? "" : pointId(row) } : { point: pointId(row) }, reason);
