// The controls, the table and the open point.

const PAGE_ROWS = 50;
const MOST_SERIES = 24;
const byId = (id) => document.getElementById(id);
const state = { rows: [], markers: [], page: 0, sort: null, direction: 1, selected: null };

// Strings among `children` become text nodes, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function applyControls() {
  const front = data.fronts[byId("front").value];
  const wanted = (name) => (front ? name === front.name : !overallFronts.has(name));
  const tests = [rowTest("front", wanted), ...filterTests(byId("filter").value)];
  if (byId("show").value === "pareto") tests.push(rowTest("pareto", Boolean));
  if (byId("show").value === "failed") tests.push(rowTest("status", (it) => it !== "ok"));
  state.rows = allRows.filter((row) => tests.every((test) => test(row)));
  if (state.sort) sortRows(state.rows, state.sort, state.direction);
  else for (const [name, direction] of [["area_kge", 1], ["pareto", -1]]) sortRows(state.rows, name, direction);
  state.page = 0;
  byId("close-calls").replaceChildren(...(front?.remarks ?? []).map((it) => element("li", "", it)));
  const kept = state.rows.includes(state.selected);
  select(kept ? state.selected : (state.rows.find((row) => cell(row, "knee")) ?? state.rows[0] ?? null));
}

function select(row) {
  state.selected = row;
  showChart();
  showTable();
  byId("point").replaceChildren(...(row === null ? ["No point passes the filter."] : describe(row)));
}

function showChart() {
  state.markers = drawChart(byId("chart"), state.rows, byId("x").value, byId("y").value, state.selected);
}

function showTable() {
  const varies = (name) => state.rows.some((row) => cell(row, name) !== cell(state.rows[0], name));
  const clock = data.speed === "cycles" ? [] : ["clock_ps"];
  const shownFigures = new Set([data.speed, data.speedup, "cycles", ...clock, "energy_nj", ...data.study.objectives, "area_kge", "added_kge"]);
  const names = [...NAMING_COLUMNS.filter((it) => it === "variant" || varies(it)), ...shownFigures];
  const classes = names.map((name) => (isNumeric(name) ? "number" : ""));
  const heading = (name, index) => {
    const title = data.study.axes.includes(name) ? name : name[0].toUpperCase() + name.slice(1);
    const made = element("th", classes[index], element("button", "", titles.get(name) ?? title));
    if (state.sort === name) made.ariaSort = state.direction > 0 ? "ascending" : "descending";
    made.onclick = () => {
      [state.sort, state.direction] = [name, state.sort === name ? -state.direction : 1];
      applyControls();
    };
    return made;
  };
  const line = (row) => {
    const cells = names.map((name, index) => element("td", classes[index], text(row, name)));
    const verdict = element("td", cell(row, "status") === "ok" ? "" : "failed", remark(row));
    const made = element("tr", cell(row, "pareto") ? "pareto" : "", ...cells, verdict);
    made.classList.toggle("selected", row === state.selected);
    made.tabIndex = 0;
    made.onclick = () => {
      select(row);
      byId("point").scrollIntoView({ block: "nearest" });
    };
    made.onkeydown = (event) => event.key === "Enter" && made.click();
    return made;
  };
  const [total, first] = [state.rows.length, state.page * PAGE_ROWS];
  const shown = state.rows.slice(first, first + PAGE_ROWS);
  byId("points").tHead.replaceChildren(element("tr", "", ...names.map(heading), element("th", "", "Standing")));
  byId("points").tBodies[0].replaceChildren(...shown.map(line));
  const [from, to, of] = [first + 1, first + shown.length, total].map(wholeFormat.format);
  byId("count").textContent = total ? `Points ${from} to ${to} of ${of}` : "No points";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_ROWS >= total;
}

// A heading over lines of a name, a figure, and perhaps its share of a whole and its trust.
function section(heading, lines) {
  const line = ({ name, figure, share, trust }) => {
    const cells = [element("td", "", name), element("td", "number", figure)];
    if (share !== undefined) {
      const bar = element("div", "");
      bar.style.width = `${100 * share}%`;
      cells.push(element("td", "share", bar));
    }
    return element("tr", "", ...cells, element("td", "quiet", trust ?? ""));
  };
  return lines.length ? [element("h3", "", heading), element("table", "", ...lines.map(line))] : [];
}

// The points of a mean's machine and variant. A mix of variants gets all those of its machine.
function pointsBehind(mean) {
  const shares = (name) => (row) => cell(row, name) === cell(mean, name);
  const rows = allRows.filter(shares("machine")).filter((row) => !overallFronts.has(cell(row, "front")));
  const same = rows.filter(shares("variant"));
  return (same.length ? same : rows).slice(0, PAGE_ROWS);
}

function opener(row) {
  const made = element("button", "", `${cell(row, "front")}: ${cell(row, "variant")}`);
  made.onclick = () => {
    byId("front").value = data.fronts.findIndex((front) => front.name === cell(row, "front"));
    [byId("filter").value, byId("show").value, state.selected] = ["", "all", row];
    applyControls();
  };
  return made;
}

function describe(row) {
  const isMean = overallFronts.has(cell(row, "front"));
  const good = cell(row, "status") === "ok";
  const trustOf = (name) => cell(row, "trust")[name] ?? "counted";
  const known = [...titles].filter(([name]) => cell(row, name) !== null);
  const lines = known.map(([key, name]) => ({ name, figure: text(row, key), trust: trustOf(key) }));
  const spent = [["instructions", cell(row, "instructions")], ...Object.entries(cell(row, "stalls") ?? {})];
  const causes = spent.sort((a, b) => b[1] - a[1]).map(([name, cycles]) => ({
    name: name.replaceAll("_", " "),
    figure: format("cycles", cycles),
    share: cycles / cell(row, "cycles"),
  }));
  const items = (cell(row, "area_items") ?? []).map(({ name, kge, trust }) => ({
    name,
    figure: format("area_kge", kge),
    share: kge / cell(row, "area_kge"),
    trust,
  }));
  const checked = cell(row, "checked") ? "output checked" : "no expected output to check";
  const verdict = good ? [remark(row), checked].filter(Boolean).join(", ") : `${remark(row)}: ${cell(row, "cause")}`;
  const rerun = isMean
    ? [element("h3", "", "This is a mean: open one of its points"), ...pointsBehind(row).map(opener)]
    : [element("h3", "", "Run it again, in the study's folder"), element("pre", "", cell(row, "command"))];
  return [
    element("h2", "", `${cell(row, "workload")}: ${cell(row, "variant")}`),
    element("p", "", machineName(row)),
    element("p", good ? "quiet" : "failed", verdict),
    ...section("Figures, and how far to trust them", lines),
    ...section("Where the cycles go", good && !isMean ? causes : []),
    ...section("Area items (kGE)", items),
    ...rerun,
  ];
}

function showLegend() {
  const entry = (value, series) => {
    const swatch = Object.assign(element("canvas", ""), { width: 32, height: 32 });
    swatch.getContext("2d").scale(2, 2);
    drawMarker(swatch.getContext("2d"), 8, 8, series, true);
    return element("span", "", swatch, format(SERIES_COLUMN, value));
  };
  const entries = columns.get(SERIES_COLUMN).values.slice(0, MOST_SERIES).map(entry);
  byId("legend").append(...entries, element("span", "quiet", "Solid: on the front. Pale: off it."));
}

function showTip(event) {
  const [marker, tip] = [markerAt(state.markers, event), byId("tip")];
  tip.hidden = !marker;
  byId("chart").style.cursor = marker ? "pointer" : "";
  if (!marker) return;
  const values = ["x", "y"].map((id) => byId(id).value).map((it) => `${titles.get(it) ?? it}: ${text(marker.row, it)}`);
  tip.textContent = [`${cell(marker.row, "variant")} on ${machineName(marker.row)}`, ...values].join("\n");
  const width = byId("chart").clientWidth;
  const [left, right] = marker.x < width / 2 ? [`${marker.x + 14}px`, ""] : ["", `${width - marker.x + 14}px`];
  Object.assign(tip.style, { left, right, top: `${marker.y + 10}px` });
}

function start() {
  document.title = `${data.study.name}: coresweep`;
  byId("name").textContent = data.study.name;
  byId("description").textContent = data.study.description;
  byId("tally").textContent = data.tally;
  byId("notes").append(...data.notes.map((note) => element("p", "", note)));
  data.fronts.forEach((front, index) => byId("front").add(new Option(front.title, index)));
  byId("front").add(new Option("every workload's points together", "all"));
  for (const [id, first] of [["x", "area_kge"], ["y", data.upright]]) {
    const names = [...titles.keys(), ...data.study.axes.filter(isNumeric)];
    names.forEach((name) => byId(id).add(new Option(titles.get(name) ?? name, name)));
    byId(id).value = first;
    byId(id).onchange = showChart;
  }
  byId("front").onchange = byId("filter").oninput = applyControls;
  byId("show").onchange = () => {
    // A mean has no failures of its own: they are among the workloads' points.
    if (byId("show").value === "failed" && data.fronts[byId("front").value]?.overall) byId("front").value = "all";
    applyControls();
  };
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => {
      state.page += step;
      showTable();
    };
  }
  byId("chart").onmousemove = showTip;
  byId("chart").onmouseleave = () => (byId("tip").hidden = true);
  byId("chart").onclick = (event) => select(markerAt(state.markers, event)?.row ?? state.selected);
  new ResizeObserver(showChart).observe(byId("frame"));
  showLegend();
  applyControls();
}

start();
