// An axis that is logarithmic when its values span a wide range, with round ticks that do not collide.

/** @typedef {{value: number, text: string}} Tick */
/** @typedef {{title: string, share: (value: number) => number, ticks: (length: number, room: (text: string) => number) => Tick[]}} Scale */

const SCALE_MARGIN = 0.08;

/** @type {(name: string, unit: Unit, rows: Row[]) => Scale} */
function scaleOf(name, unit, rows) {
  let [least, most] = rows.length ? [Infinity, -Infinity] : [0, 1];
  for (const row of rows) [least, most] = [Math.min(least, cell(row, name) / unit.size), Math.max(most, cell(row, name) / unit.size)];
  const isLogarithmic = least > 0 && most / least >= data.conventions.wide;
  const warp = isLogarithmic ? Math.log10 : (it) => it;
  const margin = most > least ? (warp(most) - warp(least)) * SCALE_MARGIN : Math.max(Math.abs(most) * 0.05, 1);
  const [low, high] = [warp(least) - margin, warp(most) + margin];
  const share = (value) => (warp(value) - low) / (high - low);
  const wantsWhole = unit.size === 1 && isWhole(name);
  const isPossible = (value) => share(value) >= 0 && share(value) <= 1 && (value >= 0 || least < 0) && (!wantsWhole || Number.isInteger(value));
  const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

  // Each list of choices goes from the finest to the coarsest.
  const decades = isLogarithmic ? range(Math.floor(low), Math.ceil(high)) : [];
  const logarithmic = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].map((multiples) => decades.flatMap((power) => multiples.map((it) => Number(`${it}e${power}`))));
  const sparse = [2, 3, 6].map((stride) => decades.filter((power) => power % stride === 0).map((power) => Number(`1e${power}`)));
  const finest = Math.floor(Math.log10(high - low)) - 1;
  const steps = range(finest, finest + 2).flatMap((power) => [1, 2, 5].map((multiple) => [multiple, power]));
  const even = ([multiple, power]) => {
    const step = multiple * 10 ** power;
    return range(Math.floor(low / step), Math.ceil(high / step)).map((it) => Number(`${it * multiple}e${power}`));
  };
  // A setting with few values has a tick at each.
  const own = figures.has(name) ? [] : [[...new Set(rows.map((row) => cell(row, name)))].sort((a, b) => a - b)];
  const choices = !rows.length ? [] : [...own, ...(isLogarithmic ? [...logarithmic, ...sparse] : steps.map(even))];

  const [size, suffix] = [[1e9, " G"], [1e6, " M"]].find(([size]) => (isLogarithmic ? least : most - least) >= size) ?? [1, ""];
  const text = (value) => number(value / size, 7).replace(/\.?0+$/, "") + (value ? suffix : "");
  const ticks = (length, room) => {
    const isClear = (tick, index, all) => !index || (share(tick.value) - share(all[index - 1].value)) * length >= (room(tick.text) + room(all[index - 1].text)) / 2;
    const lists = choices.filter((values) => values.length < length).map((values) => values.filter(isPossible).map((value) => ({ value, text: text(value) })));
    return lists.find((list) => list.length && list.every(isClear)) ?? [];
  };
  return { title: unit.title + (isLogarithmic ? ", log scale" : ""), share, ticks };
}
