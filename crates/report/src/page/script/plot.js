// The plot, as SVG. Markers that would hide each other are drawn once, so its size has a bound.

/** @typedef {Spot & {row: Row}} Marker */
/** @typedef {{drawing: SVGElement, markers: Marker[], sentences: string[]}} Plot */

const MOST_LABELS = 24;
const MOST_LINES = 16;
const MARKER_CELL = 4;
const OTHER_COLOUR = "#999";
/** Outlines in radii. */
const SHAPES = [
  Array.from({ length: 12 }, (_, index) => [Math.cos((index * Math.PI) / 6), Math.sin((index * Math.PI) / 6)]),
  [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  [[0, -1.2], [1.1, 0.8], [-1.1, 0.8]],
  [[0, -1.2], [1.1, 0], [0, 1.2], [-1.1, 0]],
  [[0, 1.2], [1.1, -0.8], [-1.1, -0.8]],
  [[-0.8, -1.1], [1.2, 0], [-0.8, 1.1]],
  [[0.8, -1.1], [-1.2, 0], [0.8, 1.1]],
  Array.from({ length: 10 }, (_, index) => [Math.sin, (it) => -Math.cos(it)].map((of) => of((index * Math.PI) / 5) * (index % 2 ? 0.6 : 1.4))),
];

/** @type {(a: Spot, b: Spot) => number} */
const leftToRight = (a, b) => a.x - b.x || a.y - b.y;

/** @type {(spots: Spot[]) => string} */
const pathThrough = (spots) => `M${spots.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

/** @type {(at: Spot, shape: number, radius: number) => string} */
const outline = (at, shape, radius) => `${pathThrough(SHAPES[shape % SHAPES.length].map(([x, y]) => ({ x: at.x + x * radius, y: at.y + y * radius })))}z`;

/** Shapes tell cores apart, and colours extensions. If there are too many of those, the front's get the colours.
 * @type {(rows: Row[]) => {colourOf: (row: Row) => string, shapeOf: (row: Row) => number, legend: {colour: string, shape: number, text: string}[]}} */
function styleOf(rows) {
  const { colours } = data.conventions;
  const [cores, choices] = [columns.get("core"), columns.get("extensions")];
  const used = ({ rows: indices }, some) => [...new Set(some.map((row) => indices[row]))];
  const tinted = choices.values.length > 1 ? choices : cores;
  const order = tinted.values.length <= colours.length ? [...tinted.values.keys()] : used(tinted, [...rows.filter((row) => cell(row, "pareto")), ...rows]);
  const palette = new Map(order.slice(0, colours.length).map((index, place) => [index, colours[place]]));
  const colour = (index) => palette.get(index) ?? OTHER_COLOUR;
  const [present, hasOneCore] = [used(tinted, rows).sort((a, b) => a - b), cores.values.length === 1];
  const shape = (index) => (hasOneCore || tinted === cores ? index : 0);
  const entry = (index) => ({ colour: colour(index), shape: shape(index), text: words(tinted.values[index]).replace(/^none$/, "no extension") });
  const ofCores = hasOneCore || tinted === cores ? [] : used(cores, rows).sort((a, b) => a - b);
  const legend = [
    ...present.filter((index) => palette.has(index)).map(entry),
    ...(present.every((index) => palette.has(index)) ? [] : [{ colour: OTHER_COLOUR, shape: 0, text: "others" }]),
    ...ofCores.slice(0, MOST_LABELS).map((index) => ({ colour: "none", shape: index, text: words(cores.values[index]) })),
  ];
  const shapeOf = (row) => (!hasOneCore ? cores.rows[row] : palette.has(tinted.rows[row]) ? tinted.rows[row] : 0);
  return { colourOf: (row) => colour(tinted.rows[row]), shapeOf, legend };
}

/** Steps through the members that nothing beats in these two figures alone. Along a setting, it joins the best at each value.
 * @type {(members: Marker[], x: string, y: string) => Spot[]} */
function frontLine(members, x, y) {
  const [across, down] = [x, y].map((name) => (figures.get(name)?.better === "more" ? -1 : 1));
  const sorted = members.toSorted((a, b) => across * (a.x - b.x) || down * (b.y - a.y));
  if (!figures.has(x)) return sorted.filter((it, index) => it.x !== sorted[index - 1]?.x);
  if (!figures.has(y)) return members.toSorted((a, b) => a.y - b.y || across * (a.x - b.x)).filter((it, index, all) => it.y !== all[index - 1]?.y);
  const corners = sorted.slice(0, 1);
  for (const marker of sorted) {
    if (down * (marker.y - corners.at(-1).y) > 0) corners.push({ x: marker.x, y: corners.at(-1).y }, marker);
  }
  return corners;
}

/** The picked points, the baseline, the knee, and the front, thinned out evenly if it is long.
 * @type {(view: View, markers: Marker[]) => Marker[]} */
function markersToLabel(view, markers) {
  const members = view.front ? markers.filter(({ row }) => cell(row, "pareto")).sort(leftToRight) : [];
  const stride = members.length > MOST_LABELS ? Math.ceil((2 * members.length) / MOST_LABELS) : 1;
  const isNotable = ({ row }) => row === view.point || row === view.versus || (view.front && (cell(row, "knee") || cell(row, "baseline")));
  const thinned = members.filter((_, index) => index % stride === 0 || index === members.length - 1);
  return [...new Set([...thinned, ...markers.filter(isNotable)])].sort(leftToRight);
}

/** Fills lines from the left, and gives where they end.
 * @type {(drawing: SVGElement, entries: {colour: string, shape: number, text: string}[], top: number, width: number) => number} */
function drawKey(drawing, entries, top, width) {
  let [x, y] = [4, top];
  for (const { colour, shape, text } of entries) {
    const lines = wrapped(text, width - 26);
    if (x > 4 && x + 18 + widthOf(text) > width) [x, y] = [4, y + LINE_HEIGHT + 2];
    drawing.append(svg("path", { d: outline({ x: x + 6, y: y + 9 }, shape, 5), fill: colour, stroke: colour === "none" ? INK : null }));
    drawing.append(...lines.map((line, index) => written(line, x + 16, y + 9 + index * LINE_HEIGHT)));
    [x, y] = [x + 36 + widthOf(text), y + (lines.length - 1) * LINE_HEIGHT];
  }
  return entries.length ? y + LINE_HEIGHT + 8 : top;
}

/** Draws the grid, the ticks and the titles, and gives the box inside them.
 * @type {(drawing: SVGElement, across: Scale, up: Scale, outer: Box) => Box} */
function drawAxes(drawing, across, up, outer) {
  const [top, bottom] = [outer.top + 8, outer.bottom - 42];
  const upTicks = up.ticks(bottom - top, () => 40);
  const frame = { left: 28 + Math.max(0, ...upTicks.map((it) => widthOf(it.text))), right: outer.right - 12, top, bottom };
  const rule = (from, to, stroke) => svg("path", { d: pathThrough([from, to]), stroke });
  for (const { value, text } of upTicks) {
    const y = bottom - up.share(value) * (bottom - top);
    drawing.append(rule({ x: frame.left, y }, { x: frame.right, y }, "#eaeaea"), written(text, frame.left - 6, y, { class: "tick y", fill: GREY, "text-anchor": "end" }));
  }
  for (const { value, text } of across.ticks(frame.right - frame.left, (it) => Math.max(widthOf(it) + 24, 48))) {
    const x = frame.left + across.share(value) * (frame.right - frame.left);
    const middle = Math.min(x, outer.right - widthOf(text) / 2);
    drawing.append(rule({ x, y: top }, { x, y: bottom }, "#eaeaea"), written(text, middle, bottom + 12, { class: "tick x", fill: GREY, "text-anchor": "middle" }));
  }
  drawing.append(
    svg("path", { d: `M${frame.left} ${top}V${bottom}H${frame.right}`, fill: "none", stroke: GREY }),
    written(across.title, (frame.left + frame.right) / 2, bottom + 31, { "text-anchor": "middle" }),
    written(up.title, -(top + bottom) / 2, 9, { "text-anchor": "middle", transform: "rotate(-90)" }),
  );
  return frame;
}

/** One path for each kind of marker, with the front's on top. Gives those that are drawn.
 * @type {(drawing: SVGElement, markers: Marker[], style: ReturnType<typeof styleOf>) => Marker[]} */
function drawMarkers(drawing, markers, style) {
  return [false, true].flatMap((isOnFront) => {
    const [paths, taken, drawn] = [new Map(), new Set(), []];
    for (const marker of markers.filter(({ row }) => cell(row, "pareto") === isOnFront)) {
      const [colour, shape] = [style.colourOf(marker.row), style.shapeOf(marker.row)];
      const place = `${colour} ${shape} ${Math.round(marker.x / MARKER_CELL)} ${Math.round(marker.y / MARKER_CELL)}`;
      if (taken.has(place)) continue;
      taken.add(place);
      drawn.push(marker);
      paths.set(colour, (paths.get(colour) ?? "") + outline(marker, shape, isOnFront ? 5.5 : 3.5));
    }
    paths.forEach((d, fill) => drawing.append(svg("path", { class: "markers", d, fill, opacity: isOnFront ? null : 0.4, stroke: isOnFront ? "#fff" : null })));
    return drawn;
  });
}

/** Writes names if all have room, and otherwise numbers. Gives the key to those, the points that are labelled, and the settings that they all have.
 * @type {(drawing: SVGElement, view: View, markers: Marker[], place: (labels: (Marker & {text: string})[]) => (Place | undefined)[]) => {key: {row: Row, text: string}[], labelled: Row[], shared: string[]}} */
function drawLabels(drawing, view, markers, place) {
  const own = markers.map((it) => it.row);
  const isShared = (axis) => own.length > 1 && varies(axis, view.rows) && !varies(axis, own) && cell(own[0], axis) !== null;
  const shared = data.study.axes.filter(isShared);
  const name = namer(NAMING_COLUMNS.filter((it) => varies(it, view.rows) && !shared.includes(it)));
  const remarks = (row) => ["baseline", "knee"].filter((it) => cell(row, it)).map((it) => ` (${it})`).join("");
  const named = markers.map((marker) => ({ ...marker, text: name(marker.row) + remarks(marker.row), rows: [marker.row] }));
  const isCrowded = !place(named).every(Boolean);
  const numbered = [];
  named.forEach((marker, index) => {
    const twin = numbered.find((it) => Math.hypot(it.x - marker.x, it.y - marker.y) < MARKER_CELL);
    if (twin) Object.assign(twin, { text: `${twin.text}, ${index + 1}`, rows: [...twin.rows, marker.row] });
    else numbered.push({ ...marker, text: `${index + 1}` });
  });
  const [labels, labelled] = [isCrowded ? numbered : named, []];
  place(labels).forEach((at, index) => {
    if (!at) return;
    const { text, row, rows } = labels[index];
    if (at.leader) drawing.append(svg("path", { d: pathThrough(at.leader), stroke: GREY }));
    drawing.append(written(text, at.left, at.top + LINE_HEIGHT / 2, { class: "label", fill: cell(row, "pareto") ? INK : GREY }));
    labelled.push(...rows);
  });
  const key = named.map(({ row, text }, index) => ({ row, text: `${index + 1}: ${text}` })).filter((it) => isCrowded && labelled.includes(it.row));
  return { key, labelled, shared: shared.map((axis) => settingOf(own[0], axis)) };
}

/** Which of the table's rows the plot lacks, and why.
 * @type {(view: View, plotted: Row[]) => string} */
function leftOutSentence(view, plotted) {
  const { x, y } = view.address;
  const reasons = new Map();
  for (const row of plotted.length < view.rows.length ? view.rows : []) {
    const lacking = [x, y].find((name) => cell(row, name) === null);
    const reason = cell(row, "status") !== "ok" ? "failed" : lacking && `without a value of ${view.unit(lacking).title}`;
    if (reason) reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
  }
  const listed = [...reasons].map(([reason, rows]) => `${number(rows)} ${reason}`).join(", ");
  return listed ? `The plot shows ${number(plotted.length)} of the ${count(view.rows.length, "point")}. Left out: ${listed}.` : `The plot shows ${count(plotted.length, "point")}.`;
}

/** One that `standsAlone` has its title and its notes inside it, and no point is picked.
 * @type {(view: View, width: number, standsAlone: boolean) => Plot} */
function plotOf(view, width, standsAlone) {
  const { x, y } = view.address;
  const rows = view.rows.filter((row) => cell(row, "status") === "ok" && cell(row, x) !== null && cell(row, y) !== null);
  const [across, up] = [x, y].map((name) => scaleOf(name, view.unit(name), rows));
  const drawing = svg("svg", { "font-family": FONT, "font-size": TEXT_SIZE, fill: INK }, svg("rect", { width: "100%", height: "100%", fill: "#fff" }));
  const paragraph = (text, top, fill) => wrapped(text, width - 12).reduce((at, line) => (drawing.append(written(line, 4, at + 8, { fill })), at + LINE_HEIGHT), top);
  const top = standsAlone ? paragraph(`${data.study.name}: ${frontTitle(view)}`, 4, INK) : 0;
  const bottom = top + Math.max(320, Math.min(500, width * 0.62));
  const frame = drawAxes(drawing, across, up, { left: 0, top, right: width, bottom });
  const [xSize, ySize] = [x, y].map((name) => view.unit(name).size);
  const markers = rows.map((row) => ({
    row,
    x: frame.left + across.share(cell(row, x) / xSize) * (frame.right - frame.left),
    y: frame.bottom - up.share(cell(row, y) / ySize) * (frame.bottom - frame.top),
  }));

  const members = markers.filter(({ row }) => cell(row, "pareto"));
  const byFront = [...Map.groupBy(members, ({ row }) => cell(row, "front_key")).values()];
  const isApart = (it, index, all) => Math.round(it.x) !== Math.round(all[index - 1]?.x) || Math.round(it.y) !== Math.round(all[index - 1].y);
  const lines = byFront.length > MOST_LINES ? [] : byFront.map((own) => frontLine(own, x, y).filter(isApart));
  drawing.append(...lines.map((line) => svg("path", { class: "front", d: pathThrough(line), fill: "none", stroke: "#999", "stroke-width": 1.5 })));
  const style = styleOf(rows);
  const drawn = drawMarkers(drawing, markers, style);

  const picks = standsAlone ? { point: undefined, versus: undefined } : view;
  for (const { row, x: cx, y: cy } of markers.filter(({ row }) => row === picks.point || row === picks.versus)) {
    drawing.append(svg("circle", { cx, cy, r: 9, fill: "none", stroke: INK, "stroke-width": 1.5, "stroke-dasharray": row === picks.versus ? "3 2" : null }));
  }
  const wanted = markersToLabel({ ...view, ...picks }, markers);
  const solid = [...drawn.filter(({ row }) => cell(row, "pareto")), ...wanted];
  const around = { solid, faint: drawn, lines: lines.flatMap((line) => line.slice(1).flatMap((spot, index) => boxesAlong(line[index], spot))) };
  const inner = { ...frame, left: frame.left + 3, right: width - 2 };
  const { key, labelled, shared } = drawLabels(drawing, view, wanted, (labels) => placeLabels(labels, inner, around));

  const objectives = data.study.objectives.map((name) => figures.get(name).name.toLowerCase()).join(", ");
  const labelledMembers = labelled.filter((row) => cell(row, "pareto")).length;
  const sentences = [
    leftOutSentence(view, rows),
    rows.length > 0 && `Solid: on the front of ${objectives}${view.address.filter.trim() ? ", before any filter" : ""}. Pale: off it.`,
    lines.length > 0 && "The line joins those that are best in these two axes.",
    shared.length > 0 && `Every labelled point has ${shared.join(", ")}.`,
    labelledMembers < members.length && `${number(labelledMembers)} of the ${count(members.length, "solid point")} are labelled.`,
  ].filter(Boolean);
  let end = drawKey(drawing, key.map(({ row, text }) => ({ colour: style.colourOf(row), shape: style.shapeOf(row), text })), bottom + 2, width);
  end = drawKey(drawing, style.legend, end, width);
  const notes = [[...captionOf(view), ...sentences].join(" "), ...standingNotes(view)];
  if (standsAlone) end = notes.reduce((at, note) => paragraph(note, at, GREY), end) + 6;
  filled(drawing, { width, height: Math.ceil(end), viewBox: `0 0 ${width} ${Math.ceil(end)}` }, []);
  return { drawing, markers, sentences };
}

/** The marker nearest to the pointer, and of those in one place one on the front.
 * @type {(plot: Plot, event: MouseEvent) => Marker | undefined} */
function markerAt({ drawing, markers }, event) {
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM().inverse());
  let [nearest, least] = [undefined, 14];
  for (const marker of markers) {
    const distance = Math.hypot(marker.x - at.x, marker.y - at.y) - (cell(marker.row, "pareto") ? 2 : 0);
    if (distance < least) [nearest, least] = [marker, distance];
  }
  return nearest;
}
