// Finds a place for each label where it covers no other label, marked point or line of a front.

/** @typedef {{x: number, y: number}} Spot */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {Box & {leader?: [Spot, Spot]}} Place */

const LINE_HEIGHT = 16;
/** Past the first, a label gets a line to its point. */
const LABEL_DISTANCES = [12, 26, 42, 60];
const FAR = 36;
const LABEL_DIRECTIONS = [[1, 0], [0.8, -0.8], [-1, 0], [-0.8, 0.8], [0.8, 0.8], [-0.8, -0.8], [0, -1], [0, 1], [0.9, -0.4], [-0.9, 0.4], [0.4, -0.9], [-0.4, 0.9]];

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** @type {(a: Spot, b: Spot, margin: number) => Box} */
const boxAround = (a, b, margin) => ({ left: Math.min(a.x, b.x) - margin, right: Math.max(a.x, b.x) + margin, top: Math.min(a.y, b.y) - margin, bottom: Math.max(a.y, b.y) + margin });

/** Small boxes along a line.
 * @type {(a: Spot, b: Spot) => Box[]} */
function boxesAlong(a, b) {
  const pieces = a.x === b.x || a.y === b.y ? 1 : Math.ceil(Math.hypot(b.x - a.x, b.y - a.y) / 6);
  const at = (piece) => ({ x: a.x + ((b.x - a.x) * piece) / pieces, y: a.y + ((b.y - a.y) * piece) / pieces });
  return Array.from({ length: pieces }, (_, piece) => boxAround(at(piece), at(piece + 1), 1));
}

/** A label keeps off `lines` and `solid` spots, and off `faint` ones if it can. One that finds no place gets none.
 * @type {(labels: (Spot & {text: string})[], frame: Box, around: {lines: Box[], solid: Spot[], faint: Spot[]}) => (Place | undefined)[]} */
function placeLabels(labels, frame, { lines, solid, faint }) {
  const taken = [];
  return labels.map(({ x, y, text }) => {
    const width = widthOf(text);
    // It must not seem to name a point that is far from its own.
    const obstacles = [...lines, ...solid.map((it) => boxAround(it, it, Math.hypot(it.x - x, it.y - y) > FAR ? LINE_HEIGHT : 7))];
    const candidates = LABEL_DISTANCES.flatMap((distance) =>
      LABEL_DIRECTIONS.map(([across, down]) => {
        const towards = (length) => ({ x: x + across * length, y: y + down * length });
        const left = towards(distance).x - (width * (1 - Math.sign(across))) / 2;
        const top = towards(distance).y - (LINE_HEIGHT * (1 - Math.sign(Math.round(down)))) / 2;
        const leader = distance > LABEL_DISTANCES[0] ? [towards(8), towards(distance - 2)] : undefined;
        return { left, top, right: left + width, bottom: top + LINE_HEIGHT, leader };
      }),
    );
    const trail = (place) => (place.leader ? boxesAlong(...place.leader) : []);
    const isInside = (it) => it.left >= frame.left && it.right <= frame.right && it.top >= frame.top && it.bottom <= frame.bottom;
    const isFree = (it) => isInside(it) && !obstacles.some((box) => overlap(it, box)) && ![it, ...trail(it)].some((own) => taken.some((box) => overlap(own, box)));
    const isClear = (it) => !faint.some((spot) => spot.x > it.left - 4 && spot.x < it.right + 4 && spot.y > it.top - 2 && spot.y < it.bottom + 2);
    const free = candidates.filter(isFree);
    const place = free.slice(0, 2 * LABEL_DIRECTIONS.length).find(isClear) ?? free[0];
    if (place) taken.push({ ...place, left: place.left - 4, right: place.right + 4 }, ...trail(place));
    return place;
  });
}
