// The table of the view's rows. It is one stop for Tab, and the arrows move within it.

const PAGE_ROWS = 50;
const MOST_PRINTED_ROWS = 1000;
/** The characters that go across A4. A wider table is printed as cards, as on a narrow screen. */
const PRINTED_CHARACTERS = 130;
const NARROW = matchMedia("screen and (max-width: 700px)");

/** @type {(view: View) => number} */
const lastPage = (view) => Math.max(1, Math.ceil(view.rows.length / PAGE_ROWS));

/** @type {(view: View) => number} */
const pageOf = (view) => Math.min(Number(view.address.page), lastPage(view));

/** @type {(view: View, name: string) => HTMLElement} */
function heading(view, name) {
  const { sort } = view.address;
  const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : null;
  const sorter = button(`sort ${name}`, view.unit(name).title, () => go({ sort: sort === name ? `-${name}` : name, page: "1" }), { title: figures.get(name)?.meaning });
  return html("th", { scope: "col", class: isNumeric(name) ? "number" : null, "aria-sort": order }, sorter);
}

/** From far down the table, the open points are out of sight.
 * @type {(event?: Event) => void} */
function goToPanel(event) {
  event?.stopPropagation();
  byId("panel").scrollIntoView({ block: "nearest" });
  byId("panel").focus({ preventScroll: true });
}

/** @type {(event: KeyboardEvent, row: Row) => void} */
function onRowKey(event, row) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const line = event.currentTarget;
  const moves = { ArrowDown: line.nextSibling, ArrowUp: line.previousSibling, Home: line.parentNode.firstChild, End: line.parentNode.lastChild };
  if (moves[event.key]) {
    [line.tabIndex, moves[event.key].tabIndex] = [-1, 0];
    moves[event.key].focus();
  } else if (event.target === line && (event.key === "Enter" || event.key === " ")) {
    const isSecond = event.shiftKey || event.key === " ";
    if (!isSecond && line.ariaCurrent === "true") goToPanel();
    else pick(row, isSecond);
  } else {
    return;
  }
  event.preventDefault();
}

/** @type {(view: View, isPrinted: boolean) => void} */
function showTable(view, isPrinted) {
  const first = isPrinted ? 0 : (pageOf(view) - 1) * PAGE_ROWS;
  const rows = view.rows.slice(first, first + (isPrinted ? MOST_PRINTED_ROWS : PAGE_ROWS));
  const focused = Number(document.activeElement.closest("tr[data-row]")?.dataset.row);
  const stop = [focused, view.point].find((row) => rows.includes(row)) ?? rows[0];
  const classes = view.shown.map((name) => (NAMING_COLUMNS.includes(name) ? "name" : isNumeric(name) ? "number" : "remark"));
  const line = (row) => {
    const cells = view.shown.map((name, index) => {
      const isAxis = data.study.axes.includes(name);
      const kind = [classes[index], isAxis && "setting", isAxis && isNumeric(name) && "number"].filter(Boolean).join(" ");
      return html("td", { class: kind, "data-title": view.unit(name).title }, cellText(row, name, view.unit(name)));
    });
    const compare = (event) => (event.stopPropagation(), pick(row, true));
    const isOpen = row === view.point || row === view.versus;
    const action = button(`action ${row}`, isOpen ? "Details ↑" : "Compare", isOpen ? goToPanel : compare, { tabindex: -1 });
    const kinds = [cell(row, "pareto") && "pareto", cell(row, "status") !== "ok" && "failed", row === view.point && "point", row === view.versus && "versus"];
    // Selecting a row's text in order to copy it is no choice of that row.
    const onclick = (event) => (event.shiftKey || getSelection().isCollapsed) && pick(row, event.shiftKey);
    const attributes = { class: kinds.filter(Boolean).join(" "), "data-row": row, "data-key": `row ${row}`, tabindex: row === stop ? 0 : -1, "aria-current": row === view.point };
    const onmousedown = (event) => event.shiftKey && event.preventDefault();
    return html("tr", { ...attributes, onclick, onmousedown, onkeydown: (event) => onRowKey(event, row) }, ...cells, html("td", { class: "action" }, action));
  };
  const head = html("thead", {}, html("tr", {}, ...view.shown.map((name) => heading(view, name)), html("th", { class: "action", "aria-label": "Compare" })));
  show("points", rows.length > 0 && head, html("tbody", {}, ...rows.map(line)));

  const longestWord = (name) => Math.max(...[view.unit(name).title, ...rows.map((row) => cellText(row, name, view.unit(name)))].flatMap((it) => it.split(/[ -]/)).map((it) => it.length));
  const characters = view.shown.reduce((sum, name) => sum + longestWord(name) + 1.5, 0);
  byId("points").classList.toggle("as-cards", isPrinted ? characters > PRINTED_CHARACTERS : NARROW.matches);
  const isPartial = rows.length < view.rows.length;
  const range = `Rows ${number(first + 1)} to ${number(first + rows.length)}${isPrinted ? "; the CSV file has them all." : ""}`;
  show("caption", captionOf(view).join(" "), " ", view.hiddenRepeats > 0 && button("repeats", "Show them", () => go({ show: "all", page: "1" })));
  show("range", isPartial && range);
  byId("pager").hidden = !isPartial;
  byId("previous").ariaDisabled = pageOf(view) === 1;
  byId("next").ariaDisabled = pageOf(view) === lastPage(view);
}

/** @type {(view: View) => void} */
function showColumnChoices(view) {
  const choice = (name) => {
    const others = view.wanted.filter((it) => it !== name);
    const onchange = (event) => go({ columns: (event.target.checked ? [...others, name] : others).map(encodeName).join(" ") });
    const box = html("input", { type: "checkbox", "data-key": `column ${name}`, checked: view.wanted.includes(name) ? "" : null, onchange });
    return html("label", { title: name }, box, view.unit(name).title);
  };
  const hasValues = (name) => columns.get(name).values.some((it) => it !== null);
  show("column-choices", ...PLAIN_COLUMNS.filter(hasValues).map(choice), button("usual columns", "The usual ones", () => go({ columns: "" })));
}
