// Failures by cause, worst first: a line per cause, which opens into one example and all its results.

function member(result, cause) {
  return el("li.row",
    el("span", glyph(result.outcome), " ", link(caseSettings(result, cause), identifier(result.id))),
    el("span.quiet", columnName(result.column)),
    result.change && tag(result.change, result.change));
}

function memberList(members, cause, pageSize) {
  const list = el("ul.members");
  return [list, paged(list, members, (result) => member(result, cause), pageSize)];
}

/** On the first device that shows the cause at its worst and has a bug report. Hardware comes first. */
function exampleOf({ cause, members, affected }) {
  const on = (column) => cause.on[column.index];
  const [column] = [...affected].sort((a, b) => on(a).severity - on(b).severity || !on(a).report - !on(b).report);
  const { example: [id, index] = [], report, program } = on(column);
  const own = members.filter((each) => each.column === column);
  const best = own.find((each) => each.id === strings[id]);
  // A search or a filter may leave out the best one.
  const result = best ?? own.find((each) => !each.evidence.trimmed) ?? own[0];
  return { result, failure: best?.evidence.failures[index] ?? failuresFor(result, cause)[0], report, program };
}

function causeButtons(cause, { result, report, program }) {
  const whole = (paragraphs) => () => texts(paragraphs).join("\n\n");
  return el("p.row.actions",
    copyButton("Copy link", () => address({ view: "failures", device: setting("device"), cause: cause.key }),
      "Whoever has another copy of this page can paste the link into its search"),
    report && copyButton("Copy as bug report", whole(report), `Markdown, for ${result.column.label}`),
    program && saveButton("repro.c", whole(program), "It is too long for the bug report"),
    result.failing && el("span.quiet.mono", `cause ${cause.key}`),
    !report && result.failing && el("span.quiet", "This page has no room for its bug report; the last command writes it."));
}

function sharedNote({ alike }) {
  return alike.length > 0 && [
    el("h3", "The same checks fail in the same way on other adapters"),
    el("ul.members", alike.map((other) => el("li",
      link(only({ view: "failures", cause: other.key }), other.title), " ", el("span.quiet", reach(columnsOf(other)))))),
  ];
}

function causeBody(group) {
  const { cause, members, since } = group;
  const example = exampleOf(group);
  const { result, failure } = example;
  return el("div.body",
    causeButtons(cause, example),
    since && el("p.since", "First seen ", outward(since.url, since.text), "."),
    cause.known && deviationNote(cause),
    el("p.row", "For example", identifier(result.id), "on", el("span", columnName(result.column)), caseTags(result)),
    caseDetails(result, failureBlock(failure), failure),
    sharedNote(cause),
    el("h3", plural(members.length, "result")), memberList(members, cause, 12));
}

function reach(affected) {
  const adapters = adapterNames(affected);
  return adapters.join(", ") + (affected.length > adapters.length ? ` · ${affected.length} devices` : "");
}

/** A long list of adapters is left to the tooltip. */
function reachOf(affected) {
  const emulated = affected.filter((column) => column.emulated).length;
  const brief = `${affected.length} devices${emulated ? `, ${emulated} emulated` : ""}`;
  return el("span.reach", { title: reach(affected) }, adapterNames(affected).length > 2 ? brief : reach(affected));
}

function sharedTag({ adapters }) {
  const label = tag(`${adapters.length} adapters`, "shared");
  label.title = `Shared by ${adapters.join(", ")}`;
  return label;
}

function causeLine(group) {
  const { cause, members, affected, severity, since } = group;
  const summary = el("summary",
    el("span.grade", severityTag(severity)),
    el("span.title", cause.title),
    el("span.facts",
      members.some((result) => result.change === "new") && tag("new", "new"),
      since?.now && tag("first seen in this run", "new"),
      cause.known && cause.untriaged && tag("untriaged", "should"),
      cause.blame !== "unknown" && tag(BLAMES[cause.blame]),
      cause.adapters.length > 1 && sharedTag(cause),
      members.some((result) => failuresFor(result, cause).some((failure) => failure.inferred)) && inferredTag(),
      reachOf(affected)),
    el("span.count", { title: plural(members.length, "result") }, glyph(cause.outcome), ` ${number(members.length)}`));
  const details = el("details.cause", { "data-cause": cause.key }, summary);
  const fillBody = () => details.open && details.children.length === 1 && details.append(causeBody(group));
  details.open = isOpen(cause);
  fillBody();
  details.addEventListener("toggle", () => {
    fillBody();
    if (details.isConnected && details.open !== isOpen(cause)) remember(toggled("cause", cause.key, details.open));
  });
  return details;
}

const isOpen = (cause) => state.getAll("cause").includes(cause.key);

/** As many pages as it takes to show every cause that is open. */
function causeList(groups, pageSize) {
  const list = el("div");
  const lastOpen = groups.findLastIndex((group) => isOpen(group.cause));
  return el("div.card", list, paged(list, groups, causeLine, pageSize, lastOpen));
}

/** Results that no longer fail have no cause, and are listed as they are. */
function withoutCauseView() {
  const selected = selectedResults();
  if (!selected.length) return nothing("No result matches.");
  return [
    el("p.quiet", { id: "total" }, `${plural(selected.length, "result")} changed against the baseline.`),
    el("div.card.padded", memberList(selected, null, 100)),
  ];
}

function failuresView() {
  if (WITHOUT_CAUSE.includes(setting("only"))) return withoutCauseView();
  const groups = sortedGroups(selectedGroups(), setting("sort"));
  if (!groups.length) return nothing("No failure matches.");
  const byOutcome = groupBy(groups, (group) => group.cause.outcome);
  const headings = { unexpected: "Unexpected", known: "Known deviations", should: "Advice not followed" };
  return [
    el("p.quiet", { id: "total" }, `${plural(resultsIn(groups), "result")} with ${plural(groups.length, "cause")}.`),
    Object.entries(headings).filter(([outcome]) => byOutcome.has(outcome)).map(([outcome, heading]) => [
      el("h2", heading, el("span.quiet", ` · ${plural(byOutcome.get(outcome).length, "cause")}`)),
      causeList(byOutcome.get(outcome), 100),
    ]),
  ];
}
