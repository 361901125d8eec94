// The controls. Each only changes the address, and all that is seen is made anew from that.

const PRINTED_WIDTH = 700;
const MOST_REMARKS = 3;

/** @type {{view: View, plot: Plot, isPrinted: boolean}} */
const now = { view: null, plot: null, isPrinted: false };

/** @type {(term: Term, text: string) => string} */
const filterWith = (term, text) => termsOf(now.view.address.filter).map((it) => (it.text === term.text ? text : it.text.trim())).filter(Boolean).join(" ");

/** What is wrong with the address or the filter, and what would do instead.
 * @type {(view: View) => void} */
function showAdvice(view) {
  const offer = (term) => ({ label, text }) =>
    button(`offer ${label}`, label, () => {
      go({ filter: filterWith(term, text), page: "1" });
      byId("filter").focus();
    });
  const mistake = ({ term, message, offers }) => html("p", { class: "failed" }, message, " ", html("span", { class: "offers" }, ...offers.map(offer(term))));
  const link = (front) => html("a", { href: addressWith({ front: front.key, page: "1", point: "", versus: "" }) }, front.title);
  const isLed = view.front && view.front.key !== view.address.front;
  show(
    "advice",
    view.unknown.length > 0 && html("p", { class: "failed" }, `These results have nothing for this part of the address: ${view.unknown.join(", ")}.`),
    ...view.mistakes.slice(0, 1).map(mistake),
    isLed && html("p", { class: "quiet" }, `The filter names a workload, so this is the front of ${view.front.title}.`),
    view.elsewhere.length > 0 && html("p", {}, "No point of this front passes. Some do on: ", html("span", { class: "offers" }, ...view.elsewhere.slice(0, 2 * MOST_OFFERS).map(link))),
  );
  byId("filter").ariaInvalid = view.mistakes.length > 0;
}

/** @type {(id: string, sentences: string[]) => void} */
function showRemarks(id, sentences) {
  const paragraphs = sentences.slice(0, MOST_REMARKS).map((it) => html("p", {}, it));
  show(id, ...paragraphs, sentences.length > MOST_REMARKS && html("p", {}, `results.json has ${number(sentences.length - MOST_REMARKS)} more.`));
}

/** @type {() => void} */
function showPlot() {
  now.plot = plotOf(now.view, now.isPrinted ? PRINTED_WIDTH : Math.max(280, byId("plot").clientWidth), false);
  show("plot", now.plot.drawing);
  show("plot-caption", now.plot.sentences.join(" "));
  byId("tip").hidden = true;
}

/** @type {() => void} */
function render() {
  const focused = document.activeElement.dataset?.key;
  const view = (now.view = currentView());
  for (const id of ["x", "y"]) show(id, ...AXIS_COLUMNS.map((name) => new Option(view.unit(name).title, name)));
  for (const id of ["x", "y", "show", "filter"]) {
    // Setting the same text again would move the cursor.
    if (byId(id).value !== view.address[id]) byId(id).value = view.address[id];
  }
  byId("front").value = view.front?.key ?? EVERY_FRONT;
  document.title = `${data.study.name}: ${frontTitle(view)}`;
  show("title", view.front ? `Pareto front: ${view.front.title}` : "Every workload's points");
  showAdvice(view);
  showPlot();
  show("failures", view.front?.failures);
  showRemarks("close-calls", view.front?.closeCalls ?? []);
  showPanel(view);
  showInstructions(view);
  showColumnChoices(view);
  showTable(view, now.isPrinted);
  Object.keys(DOWNLOADS).forEach((ending) => (byId(ending).disabled = !view.rows.length));
  const again = [...document.querySelectorAll("[data-key]")].find((it) => it.dataset.key === focused);
  if (focused) (again ?? byId(focused.startsWith("front") ? "panel" : "caption")).focus({ preventScroll: true });
}

/** @type {(event: MouseEvent) => void} */
function showTip(event) {
  const [marker, tip] = [markerAt(now.plot, event), byId("tip")];
  tip.hidden = !marker;
  byId("plot").style.cursor = marker ? "pointer" : "";
  if (!marker) return;
  const value = (name) => `${now.view.unit(name).title}: ${cellText(marker.row, name, now.view.unit(name))}`;
  tip.textContent = [fullName(marker.row), value(now.view.address.x), value(now.view.address.y)].join("\n");
  const width = byId("plot").clientWidth;
  const [left, right] = marker.x < width / 2 ? [`${marker.x + 14}px`, ""] : ["", `${width - marker.x + 14}px`];
  Object.assign(tip.style, { left, right, top: `${marker.y + 10}px` });
}

/** The left and right arrows walk along the front.
 * @type {(event: KeyboardEvent) => void} */
function onPlotKey(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
  const members = now.plot.markers.filter(({ row }) => cell(row, "pareto")).sort(leftToRight);
  const at = members.findIndex(({ row }) => row === now.view.point);
  const next = members[at < 0 ? 0 : at + step];
  if (next) pick(next.row, false, "walking");
  event.preventDefault();
}

/** @type {() => void} */
function start() {
  show("name", data.study.name);
  show("description", data.study.description);
  show("tally", data.tally);
  show("notes", ...data.notes.map((note) => html("p", {}, note)));
  showRemarks("left-out", data.study.left_out.map((note) => `Left out: ${note}`));
  fronts.forEach((front) => byId("front").add(new Option(front.title, front.key)));
  byId("front").add(new Option("every workload's points together", EVERY_FRONT));
  show("show", ...Object.entries(SHOWN).map(([value, text]) => new Option(text, value)));

  byId("front").onchange = ({ target }) => {
    const { leadingTerm, address } = now.view;
    go({ front: target.value, filter: leadingTerm ? filterWith(leadingTerm, "") : address.filter, page: "1", point: "", versus: "" });
  };
  for (const id of ["x", "y"]) byId(id).onchange = ({ target }) => go({ [id]: target.value });
  byId("show").onchange = ({ target }) => go({ show: target.value, page: "1" });
  byId("filter").oninput = ({ target }) => go({ filter: target.value, page: "1", point: "", versus: "" }, "typing");
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    byId(id).onclick = () => go({ page: String(Math.max(1, Math.min(pageOf(now.view) + step, lastPage(now.view)))) });
  }
  Object.keys(DOWNLOADS).forEach((ending) => (byId(ending).onclick = () => download(now.view, ending)));
  Object.assign(byId("plot"), { onmousemove: showTip, onmouseleave: () => (byId("tip").hidden = true), onkeydown: onPlotKey });
  byId("plot").onclick = (event) => {
    const marker = markerAt(now.plot, event);
    if (marker) pick(marker.row, event.shiftKey);
  };

  for (const event of ["viewchange", "popstate", "pageshow"]) addEventListener(event, render);
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      now.isPrinted = event === "beforeprint";
      render();
    });
  }
  NARROW.addEventListener("change", render);
  addEventListener("resize", () => now.view && showPlot());
}

start();
