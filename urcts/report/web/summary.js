// The top of the overview: can I merge, and what changed?

const TOTALS = ["passed", "layer", "unexpected", "known", "should", "unsupported", "skipped"];

function verdictPill(passed) {
  return passed ? el("span.pill.passed", "✓ pass") : el("span.pill.unexpected", "✗ fail");
}

/** A link that narrows the heat map, which may be out of sight. */
function linkToMatrix(changes, ...children) {
  const anchor = link(changes, children);
  anchor.addEventListener("click", () => requestAnimationFrame(() => $("#filters").scrollIntoView()));
  return anchor;
}

function adapterPills() {
  return el("p.row", [...groupBy(columns, (column) => column.adapter)].map(([adapter, own]) => {
    const outcome = own.every((column) => column.passed) ? "passed" : "unexpected";
    const emulated = own.every((column) => column.emulated) && " (emulated)";
    return el(`span.pill.${outcome}`, `${OUTCOMES[outcome].glyph} ${adapter}`, emulated);
  }));
}

function totalCells(someResults) {
  const counts = tally(someResults);
  const cells = TOTALS.map((outcome) =>
    numberCell(counts[outcome], outcome));
  cells[0].classList.add("divide");
  return cells;
}

const shortLabel = (column) => `${column.detail} ${column.release}`.trim() || column.label;

function verdictRows(adapter, itsColumns, byColumn) {
  return itsColumns.map((column, index) => {
    const own = byColumn.get(column) ?? [];
    return el("tr",
      index === 0 && el("th", { rowspan: itsColumns.length, scope: "rowgroup" },
        verdictPill(itsColumns.every((each) => each.passed)), " ", adapter),
      el("td.device", { title: `${column.label}\n${column.description}` },
        itsColumns.length > 1 && [glyph(column.passed ? "passed" : "unexpected"), " "],
        linkToMatrix({ device: column.label },
          shortLabel(column), columnTags(column))),
      totalCells(own.filter((result) => !result.row.experimental)),
      totalCells(own.filter((result) => result.row.experimental)));
  });
}

function verdictTable() {
  const byColumn = groupBy(results, (result) => result.column);
  const totals = () => TOTALS.map((name, index) =>
    el(index ? "th.number" : "th.number.divide", { title: OUTCOMES[name].label },
      name.replace("unsupported", "unsupp.")));
  return el("div.card.scroll", el("table.list", { id: "verdicts" },
    el("thead",
      el("tr", el("th", { rowspan: 2 }, "Adapter"), el("th", { rowspan: 2 }, "Device"),
        ["Core", "Experimental"].map((part) => el("th.divide", { colspan: TOTALS.length }, el("b", part)))),
      el("tr", totals(), totals())),
    [...groupBy(columns, (column) => column.adapter)].map(([adapter, itsColumns]) =>
      el("tbody", verdictRows(adapter, itsColumns, byColumn)))));
}

function changesLine() {
  const counts = ["new", "fixed", "lost"].map((name) => [name, results.filter(FILTERS[name].keeps).length]);
  const links = counts.filter(([, count]) => count).map(([name, count]) =>
    linkToMatrix({ only: name }, el(`span.pill.${name}`, `${number(count)} ${FILTERS[name].label.toLowerCase()}`)));
  if (!data.baseline) return links.length > 0 && el("p.row", { id: "changes" }, links);
  return el("p.row", { id: "changes" }, "Against the baseline:", links.length ? links : "nothing changed.");
}

function runLines(lines, render) {
  const items = runs.flatMap((run) => run[lines].map((text) => (runs.length > 1 ? `${run.source}: ${text}` : text)));
  const list = el("ul.members");
  return items.length > 0 && [list, paged(list, items, render, 8)];
}

function notes() {
  const count = runs.flatMap((run) => run.notes).length;
  return count > 0 && el("details.notes",
    el("summary", `${plural(count, "note")} on absent adapters and unused expectations`),
    runLines("notes", (text) => el("li", text)));
}

function summaryView() {
  const groups = causeGroups(results.filter((result) => result.outcome === "unexpected" || result.change === "new"))
    .filter((group) => group.outcome === "unexpected" || group.members.some((result) => result.change === "new"));
  const started = runs.map((run) => run.started).sort().at(-1)?.slice(0, 16).replace("T", " ");
  const facts = [plural(results.length, "result"), plural(columns.length, "device"), started && `${started} UTC`];
  if (!runs.every((run) => run.whole)) facts.push("not the whole suite");
  const heading = data.passed && !groups.length ? "Nothing unexpected" : "To look at";
  return [
    el("h2", heading, groups.length > 0 && `: ${plural(groups.length, "cause")}`,
      el("span.quiet", ` · ${facts.filter(Boolean).join(" · ")}`)),
    adapterPills(),
    changesLine(),
    runLines("problems", (text) => el("li", glyph("unexpected"), " ", text)),
    groups.length > 0 && causeList(groups, 8),
    el("h2", "Verdicts"),
    columns.length ? verdictTable() : nothing("No device was tested."),
    notes(),
  ];
}
