// Failures by root cause: a line per cause, which opens into one example and all its cases.

function member(result) {
  return el("li.row",
    glyph(result.outcome),
    link(caseSettings(result), el("code", result.id)),
    el("span.quiet", columnName(result.column)),
    result.change && tag(result.change, result.change));
}

function causeBody(cause, members) {
  const example = members.find((result) => !result.evidence.trimmed) ?? members[0];
  const list = el("ul.members");
  const more = paged(list, members, member, 12);
  return el("div.body",
    cause.known && deviationNote(cause),
    el("p.row", "For example", el("code", example.id), "on", el("span", columnName(example.column)), caseTags(example)),
    caseDetails(example, cause),
    el("h3", plural(members.length, "result")), list, more);
}

function reach(members) {
  const affected = unique(members.map((result) => result.column));
  const adapters = unique(affected.map((column) => column.adapter + (column.emulated ? " (emulated)" : "")));
  return adapters.join(", ") + (affected.length > adapters.length ? ` · ${affected.length} devices` : "");
}

function causeLine({ cause, members, outcome }) {
  const summary = el("summary",
    el("span.count", glyph(outcome), ` ${number(members.length)}`),
    el("span.title", cause.title),
    members.some((result) => result.change === "new") && tag("new", "new"),
    cause.known && cause.untriaged && tag("untriaged", "should"),
    cause.kind && tag(cause.kind),
    members.some((result) => result.evidence.failures.some((each) => each.inferred && causes[each.cause] === cause))
      && inferredTag(),
    el("span.reach", reach(members)));
  const details = el("details.cause", summary);
  details.addEventListener("toggle", () => {
    if (details.open && details.children.length === 1) details.append(causeBody(cause, members));
    remember(toggled("cause", cause.key, details.open));
  });
  details.open = state.getAll("cause").includes(cause.key);
  return details;
}

/** The causes of these results, the commonest first. */
function causeGroups(someResults) {
  const kept = new Set(someResults.filter((result) => result.evidence));
  const groups = causes.map((cause) => ({
    cause,
    members: cause.results.filter((result) => kept.has(result)),
    outcome: cause.known ? "known" : cause.should ? "should" : "unexpected",
  }));
  return groups.filter((group) => group.members.length).sort((a, b) => b.members.length - a.members.length);
}

function causeList(groups, pageSize) {
  const list = el("div");
  return el("div.card", list, paged(list, groups, causeLine, pageSize));
}

function failuresView() {
  const byOutcome = groupBy(causeGroups(selection()), (group) => group.outcome);
  const headings = { unexpected: "Unexpected", known: "Known deviations", should: "Advice not followed" };
  const sections = Object.entries(headings).filter(([outcome]) => byOutcome.has(outcome));
  if (!sections.length) return nothing("No failure matches.");
  return sections.map(([outcome, heading]) => [
    el("h2", heading, el("span.quiet", ` · ${plural(byOutcome.get(outcome).length, "cause")}`)),
    causeList(byOutcome.get(outcome), 300),
  ]);
}
