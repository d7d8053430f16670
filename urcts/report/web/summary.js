// The top of the overview: can I merge, how well does each device conform, and what should be fixed first?

const TOTALS = ["passed", "layer", "unexpected", "known", "should", "unsupported", "skipped"];

/** A link that narrows the heat map, which may be out of sight. */
function linkToMatrix(changes, ...children) {
  const anchor = link(changes, children);
  anchor.addEventListener("click", () => $("#filters").scrollIntoView());
  return anchor;
}

function totalCells(someResults) {
  const counts = tally(someResults);
  const cells = TOTALS.map((outcome) => numberCell(counts[outcome], outcome));
  cells[0].classList.add("divide");
  return cells;
}

function totalsTable() {
  const byColumn = groupBy(results, (result) => result.column);
  const totals = () => TOTALS.map((name, index) =>
    el(index ? "th.number" : "th.number.divide", { title: OUTCOMES[name].label }, name.replace("unsupported", "unsupp.")));
  const row = (column) => el("tr",
    el("td.device", { title: column.description }, linkToMatrix({ device: column.label }, columnName(column))),
    [false, true].map((experimental) =>
      totalCells((byColumn.get(column) ?? []).filter((result) => result.row.experimental === experimental))));
  return el("div.card.scroll", el("table.list", { id: "totals" },
    el("thead",
      el("tr", el("th", { rowspan: 2 }, "Device"),
        ["Core", "Experimental"].map((part) => el("th.divide", { colspan: TOTALS.length }, part))),
      el("tr", totals(), totals())),
    el("tbody", columns.map(row))));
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
    runLines("notes", (text) => el("li", breakable(text))));
}

const groupsOf = (keeps) => sortedGroups(causes
  .map((cause) => causeGroup(cause, cause.results.filter((result) => keeps(result, cause))))
  .filter((group) => group.members.length), "");

function worstKnown() {
  const groups = groupsOf((_, cause) => cause.known);
  return groups.length > 0 && [
    el("h2", "To fix first", el("span.quiet", " · ", link(only({ view: "failures" }), `all ${plural(causes.length, "cause")}`))),
    causeList(groups.slice(0, 5), 5),
  ];
}

function summaryView() {
  const groups = groupsOf((result, cause) => cause.outcome === "unexpected" || result.change === "new");
  const started = runs.map((run) => run.started).sort().at(-1);
  const facts = [plural(results.length, "result"), plural(columns.length, "device"), started && minute(started)];
  if (!runs.every((run) => run.whole)) facts.push("not the whole suite");
  const heading = data.passed && !groups.length ? "Nothing unexpected" : "To look at";
  const problem = (text) => el("li", glyph("unexpected"), " ", text);
  return [
    el("h2", heading, groups.length > 0 && `: ${plural(groups.length, "cause")}`,
      el("span.quiet", ` · ${facts.filter(Boolean).join(" · ")}`)),
    changesLine(),
    data.missing.length > 0 && el("ul.members", data.missing.map(problem)),
    runLines("problems", problem),
    groups.length > 0 && causeList(groups, 8),
    el("h2", "Conformance", el("span.quiet", " · whatever the gate accepts · ", link(only({ view: "scores" }), "by area"))),
    columns.length ? standingsTable(columns) : nothing("No device was tested."),
    columns.length > 0 && el("details.notes", el("summary", "Results by outcome"), totalsTable()),
    notes(),
    !groups.length && worstKnown(),
  ];
}
