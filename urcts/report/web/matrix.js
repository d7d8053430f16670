// The heat map: API areas by devices. An area opens into entry points, and those into cases.

const CASES_A_PAGE = 150;
/** A search that leaves no more rows than this opens them all. */
const FEW_ROWS = 40;
const pagesShown = new Map();

function byEntryPoint(someResults) {
  const groups = new Map();
  for (const result of someResults) {
    for (const name of result.row.entryPoints.length ? result.row.entryPoints : ["other"]) {
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name).push(result);
    }
  }
  return groups;
}

/** `key` lets the focus find the same button after the table is drawn again. */
function matrixButton(key, attributes, ...children) {
  return el("button", { type: "button", "data-key": key, ...attributes }, children);
}

/** Reached by the arrow keys, so that Tab takes one step a row. */
function cellButton(key, title, onclick, ...children) {
  return matrixButton(key, { tabindex: -1, title, "aria-label": title, onclick }, children);
}

function heatCell(someResults, key, onclick) {
  if (!someResults) return el("td");
  const counts = tally(someResults);
  const outcome = worst(counts);
  const present = Object.keys(OUTCOMES).filter((name) => counts[name]);
  const title = present.map((name) => `${number(counts[name])} ${OUTCOMES[name].label}`).join(", ");
  const second = outcome !== "passed" && counts.passed ? "passed" : present[1];
  const minor = second && el("span.minor", ` ${OUTCOMES[second].glyph}${counts[second]}`);
  const cell = el(`td.heat.${outcome}`, cellButton(key, title, onclick, glyph(outcome), counts[outcome], minor));
  const share = (counts.unexpected + counts.known + counts.should) / someResults.length;
  if (share) cell.style.setProperty("--heat", `${Math.round(12 + 26 * Math.sqrt(share))}%`);
  return cell;
}

function caseCell(result, key) {
  if (!result) return el("td");
  const title = statusText(result);
  const onclick = () => go(caseSettings(result));
  return el(`td.heat.${result.outcome}`, cellButton(key, title, onclick,
    glyph(result.outcome), result.change && ` ${result.change}`));
}

/** Without the file. */
function shortName(row) {
  const [, test, parameters] = /^(?:.*?::(?:test_)?)?([^[]*)(.*)$/s.exec(row.name);
  return [breakable(test), el("wbr"), el("span.quiet", breakable(parameters))];
}

/** Shows the row on every device, so that a filter does not hide what the others did. */
function caseRow(row, matches, parentKey, shownColumns) {
  const key = `${parentKey}/${row.name}`;
  const outcome = worst(tally(matches));
  const onclick = () => go(caseSettings(matches.find((result) => result.outcome === outcome)));
  return el("tr.depth-2",
    el("th", { scope: "row" }, matrixButton(key, { title: row.name, onclick }, shortName(row))),
    shownColumns.map((column) => caseCell(row.results.find((r) => r.column === column), `${key}/${column.index}`)));
}

function caseRows(someResults, key, { shownColumns }) {
  const order = Object.keys(OUTCOMES);
  const ranked = [...groupBy(someResults, (result) => result.row)]
    .map(([row, matches]) => ({ row, matches, rank: order.indexOf(worst(tally(matches))) }))
    .sort((a, b) => a.rank - b.rank);
  const limit = CASES_A_PAGE * (pagesShown.get(key) ?? 1);
  function onclick() {
    pagesShown.set(key, limit / CASES_A_PAGE + 1);
    drawView();
  }
  return [
    ranked.slice(0, limit).map(({ row, matches }) => caseRow(row, matches, key, shownColumns)),
    ranked.length > limit && el("tr.depth-2", el("th",
      matrixButton(`${key}/more`, { onclick }, `Show more (${number(ranked.length - limit)} left)`))),
  ];
}

function groupRows(label, someResults, key, depth, layout) {
  // Where all rows start open, the URL lists those that were closed.
  const listName = layout.allOpen ? "shut" : "open";
  const listed = state.getAll(listName).includes(key);
  const open = listed !== layout.allOpen;
  function onclick() {
    remember(toggled(listName, key, !listed));
    drawView();
  }
  const byColumn = groupBy(someResults, (result) => result.column);
  const head = el(`tr.depth-${depth}`,
    el("th", { scope: "row" }, matrixButton(key, { "aria-expanded": open, onclick }, breakable(label))),
    layout.shownColumns.map((column) => heatCell(byColumn.get(column), `${key}/${column.index}`, onclick)));
  if (!open) return head;
  if (depth === 1) return [head, caseRows(someResults, key, layout)];
  const entryPoints = byName(byEntryPoint(someResults));
  return [head, entryPoints.map(([name, own]) => groupRows(name, own, `${key}/${name}`, 1, layout))];
}

function moveFocus(event) {
  const steps = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  const cell = event.target.closest("td, th");
  if (!steps[event.key] || !cell || event.altKey) return;
  event.preventDefault();
  const [down, right] = steps[event.key];
  const tableRows = event.currentTarget.rows;
  let row = cell.parentElement.rowIndex + down;
  let column = cell.cellIndex + right;
  for (; tableRows[row] && column >= 0 && column < tableRows[0].cells.length; row += down, column += right) {
    const button = tableRows[row].cells[column]?.querySelector("button");
    if (!button) continue;
    button.focus({ preventScroll: true });
    return button.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

/** The browser does not know that the heading and the first column lie over the cells that scroll. */
function uncover({ target, currentTarget: frame }) {
  const cell = target.closest("td, th");
  if (!cell) return;
  const corner = frame.querySelector("thead th").getBoundingClientRect();
  const { top, left } = cell.getBoundingClientRect();
  frame.scrollBy(cell.cellIndex ? Math.min(0, Math.floor(left - corner.right)) : 0,
    Math.min(0, Math.floor(top - corner.bottom)));
}

function columnHeading(column, _, shown) {
  const heading = el("th", { scope: "col", title: `${column.label}\n${column.description}` },
    el("b", column.adapter), el("div", breakable(column.detail)), el("div", column.release),
    column.emulated && tag("emulated", "emulated"));
  heading.style.width = `${70 / shown.length}%`;
  return heading;
}

function matrixView() {
  const selected = selectedResults();
  if (!selected.length) return nothing("No result matches.");
  const narrowed = Boolean(setting("q") || setting("only"));
  const layout = {
    shownColumns: shownColumns(),
    allOpen: narrowed && new Set(selected.map((result) => result.row)).size <= FEW_ROWS,
  };
  const parts = byName(groupBy(selected, (result) => (result.row.experimental ? "experimental" : "core")));
  const bodies = parts.map(([part, own]) => el("tbody",
    el("tr.part", el("th", { scope: "rowgroup" }, part)),
    byName(groupBy(own, (result) => result.row.area)).map(([area, inArea]) =>
      groupRows(area, inArea, `${part}/${area}`, 0, layout))));
  return [
    el("div.row.legend", Object.entries(OUTCOMES).map(([name, { label }]) => el("span", glyph(name), ` ${label}`)),
      el("span", "Arrow keys move, Enter opens.")),
    el("div.card.matrix-frame", { onfocusin: uncover }, el("table.matrix",
      { onkeydown: moveFocus, "aria-label": "Results by area and device" },
      el("thead", el("tr", el("th"), layout.shownColumns.map(columnHeading))), bodies)),
  ];
}
