// The instructions of a discovery, each with its data flow drawn from top to bottom.

/** @typedef {{label: string, role: string, operands: number[]}} FlowNode */
/** @typedef {{mnemonic: string, share: number, sites: number, executions: number, origins: string[], data_flow: FlowNode[]}} Instruction */
/** @typedef {{node?: FlowNode, level: number, width: number, above: FlowBox[], below: FlowBox[], x: number}} FlowBox Without a node, it is where an edge passes a level. */

const [LEVEL_HEIGHT, NODE_HEIGHT, NODE_GAP] = [42, 20, 10];
const NODE_COLOURS = { input: "#dcecf7", operation: "#fff", memory: "#fbe8cf", output: "#d9f0e6" };
const LAYOUT_SWEEPS = 8;

/** Each node stands as late as its users allow.
 * @type {(nodes: FlowNode[]) => FlowBox[][]} */
function levelsOf(nodes) {
  const boxes = nodes.map((node) => ({ node, level: 0, width: widthOf(node.label) + 14, above: [], below: [], x: 0 }));
  for (const { node, level } of boxes.toReversed()) {
    node.operands.forEach((operand) => (boxes[operand].level = Math.max(boxes[operand].level, level + 1)));
  }
  const levels = Array.from({ length: Math.max(0, ...boxes.map((it) => it.level)) + 1 }, () => []);
  const join = (from, to) => (from.below.push(to), to.above.push(from));
  for (const box of boxes) {
    for (let from of box.node.operands.map((operand) => boxes[operand])) {
      while (from.level > box.level + 1) {
        const passing = from.below.find((it) => !it.node) ?? { level: from.level - 1, width: 0, above: [], below: [], x: 0 };
        if (!passing.above.length) {
          join(from, passing);
          levels[passing.level].push(passing);
        }
        from = passing;
      }
      join(from, box);
    }
    levels[box.level].push(box);
  }
  return levels.reverse();
}

/** Moves each box towards its neighbours on the level before, going down and up in turn.
 * @type {(levels: FlowBox[][]) => void} */
function arrange(levels) {
  const mean = (values) => values.reduce((sum, it) => sum + it, 0) / values.length;
  for (let sweep = 0; sweep < LAYOUT_SWEEPS; sweep++) {
    for (const level of sweep % 2 ? levels : levels.toReversed()) {
      const wish = (box) => {
        const slots = sweep % 2 ? box.above.map((it) => it.x) : box.below.map((it) => it.x + it.above.indexOf(box) - (it.above.length - 1) / 2);
        return slots.length ? mean(slots) : box.x;
      };
      const wishes = new Map(level.map((box) => [box, wish(box)]));
      level.sort((a, b) => wishes.get(a) - wishes.get(b));
      level.forEach((box, index) => {
        const before = level[index - 1];
        box.x = Math.max(wishes.get(box), before ? before.x + (before.width + box.width) / 2 + NODE_GAP : -Infinity);
      });
      const drift = mean(level.map((box) => box.x - wishes.get(box)));
      level.forEach((box) => (box.x -= drift));
    }
  }
}

/** An operation's operands enter it from left to right.
 * @type {(instruction: Instruction) => SVGElement} */
function flowDrawing({ mnemonic, data_flow: nodes }) {
  const levels = levelsOf(nodes);
  arrange(levels);
  const boxes = levels.flat();
  const [left, right] = [Math.min(...boxes.map((it) => it.x - it.width / 2)) - 2, Math.max(...boxes.map((it) => it.x + it.width / 2)) + 2];
  const top = (box) => (levels.length - 1 - box.level) * LEVEL_HEIGHT + 1;
  const edges = boxes.flatMap((box) =>
    box.above.map((from, slot) => {
      const x = box.x + box.width * ((slot + 1) / (box.above.length + 1) - 0.5);
      const [start, end] = [top(from) + NODE_HEIGHT, top(box)];
      const ending = box.node ? "m-3 -4l3 4l3 -4" : `v${NODE_HEIGHT}`;
      return `M${from.x} ${start}C${from.x} ${start + 10} ${x} ${end - 14} ${x} ${end}${ending}`;
    }),
  );
  const drawn = (box) => [
    svg("rect", { x: box.x - box.width / 2, y: top(box), width: box.width, height: NODE_HEIGHT, rx: box.node.role === "operation" ? 10 : 2, fill: NODE_COLOURS[box.node.role], stroke: GREY }),
    written(box.node.label, box.x, top(box) + NODE_HEIGHT / 2, { "text-anchor": "middle" }),
  ];
  const [width, height] = [Math.ceil(right - left), (levels.length - 1) * LEVEL_HEIGHT + NODE_HEIGHT + 2];
  const attributes = { width, height, viewBox: `${left} 0 ${width} ${height}`, "font-family": FONT, "font-size": TEXT_SIZE, role: "img", "aria-label": `The data flow of ${mnemonic}` };
  return svg("svg", attributes, svg("path", { d: edges.join(""), fill: "none", stroke: GREY }), ...boxes.filter((it) => it.node).flatMap(drawn));
}

/** @type {(view: View) => void} */
function showInstructions(view) {
  const card = (it) =>
    html(
      "figure",
      {},
      html("figcaption", {}, html("b", {}, it.mnemonic), ` ${it.share < 0.005 ? "under 1" : number(100 * it.share)}% of the gain`, bar(it.share)),
      html("p", { class: "quiet" }, `${count(it.sites, "place")}, ${count(it.executions, "execution")}. From ${it.origins.join(", ").replaceAll("`", "")}.`),
      html("div", { class: "flow" }, flowDrawing(it)),
    );
  const section = (row) => {
    const instructions = (data.discovered[cell(row, "machine")] ?? []).toSorted((a, b) => b.share - a.share);
    const title = html("h2", {}, `The ${count(instructions.length, "instruction")} of ${words(cell(row, "extensions"))}`);
    const note = html("p", { class: "quiet" }, "Each share is an estimate, from the cycles that the instruction saves at its places.");
    return instructions.length ? [title, note, html("div", { class: "cards" }, ...instructions.map(card))] : [];
  };
  show("instructions", ...[view.point, view.versus].filter((row) => row !== undefined).flatMap(section));
}
