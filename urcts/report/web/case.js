// One case on one device: what the spec says, what happened, and how to see it again.

/** Each is for `failure`, since the case may have failed for other causes too. */
function commands(result, failure) {
  const { column } = result;
  const failures = result.evidence?.failures ?? [];
  const which = failures.length > 1 ? ["--failure", String(failures.indexOf(failure) + 1)] : [];
  const repro = failure?.debug && ["urcts", "repro", result.id, ...which, "--device", column.slug, "--results", column.run.source];
  return [
    el("h3", "To see it again"),
    command("Run", result.command.map((word) => word ?? result.id)),
    failure?.debug?.length > 0 && command("Debug", texts(failure.debug)),
    repro && command("As C", repro),
    el("p.quiet.small", column.runtimeNote, repro && " The last command reads that run's results file."),
  ];
}

function callLine(line, isOwn) {
  if (line.startsWith("// ^")) return el(isOwn ? "span.failure" : "span.other-failure", line);
  const call = /^(\w+)(\(.*\) -> )([\w ]+)$/s.exec(line);
  if (!call) return el("span.quiet", line);
  const [, name, middle, code] = call;
  return el("span", el("b", name), middle, code === "SUCCESS" ? el("span.quiet", code) : el("b.hue.known", code));
}

/** It opens at this failure, or else at the end, where a call never returned. */
function callsBlock(lines, failure) {
  const block = el("pre.calls", { tabindex: 0 }, lines.map((line, index) => callLine(line, index === failure?.line)));
  requestAnimationFrame(() => {
    const line = block.querySelector(".failure") ?? block.lastChild;
    block.scrollTop = line.offsetTop + line.offsetHeight - block.clientHeight * 0.85;
  });
  return block;
}

function inferredTag() {
  const label = tag("inferred");
  label.title = "The entry was seen elsewhere, and has not been confirmed on such a device";
  return label;
}

function failureBlock(failure, ...links) {
  const cause = causes[failure.cause];
  return [
    el("p.row",
      el("b", strings[failure.symptom]),
      failure.should && tag("should", "should"),
      cause.known ? tag(cause.known, "known") : !failure.should && tag("no known deviation", "unexpected"),
      failure.inferred && inferredTag(),
      el("span.quiet.mono", breakable(strings[failure.where])), links),
    strings[failure.meaning] && el("p", strings[failure.meaning]),
    strings[failure.unclear] && el("p.quiet", `It stays out of the verdict. ${strings[failure.unclear]}`),
    strings[failure.detail] && el("pre", { tabindex: 0 }, strings[failure.detail]),
    strings[failure.stack] && el("pre", { tabindex: 0, "aria-label": "Stack" }, strings[failure.stack]),
  ];
}

function deviationNote(cause) {
  return [cause.spec && el("blockquote", cause.spec), el("p", prose(cause.reason), " ", outward(cause.link, cause.link))];
}

/** `failureBlocks` are those to list, and the calls and commands are for `failure`. */
function caseDetails(result, failureBlocks, failure) {
  const { evidence } = result;
  return [
    result.statements.length > 0 && [
      el("h3", "The spec says"),
      texts(result.statements).map((text) => el("blockquote", text)),
    ],
    evidence && [el("h3", "Expected against observed"), failureBlocks],
    result.message && [el("h3", "Message"), el("pre", result.message)],
    result.unchecked && result.unchecked !== result.message && [el("h3", "Not checked"), el("pre", result.unchecked)],
    evidence?.calls?.length > 0 && [
      el("h3", "Calls"),
      failure.line == null && el("p.quiet", "These do not show where this check failed."),
      callsBlock(texts(evidence.calls), failure),
    ],
    evidence && strings[evidence.log] && [el("h3", "Log"), el("pre.log", { tabindex: 0 }, strings[evidence.log])],
    evidence?.trimmed && el("p.quiet", "Some details are left out to keep this page small; results.json has them."),
    commands(result, failure),
  ];
}

function caseTags(result) {
  return [
    result.change && tag(FILTERS[result.change].label.toLowerCase(), result.change),
    result.evidence?.stability && tag(result.evidence.stability.replace("_", " ")),
    result.row.experimental && tag("experimental"),
    result.layerOnly ? tag("layer only") : result.layers && tag(`layers: ${result.layers}`),
  ];
}

function sibling(result, shown) {
  const anchor = link(caseSettings(result), glyph(result.outcome), " ", columnName(result.column));
  if (result === shown) anchor.setAttribute("aria-current", "true");
  return anchor;
}

function caseView(result) {
  const { column, outcome } = result;
  const failures = result.evidence?.failures ?? [];
  const chosen = failures[Number(setting("failure")) - 1]
    ?? failures.find((failure) => causes[failure.cause].outcome === "unexpected") ?? failures[0];
  const blocks = failures.map((failure, index) => el(failure === chosen && failures.length > 1 ? "div.chosen" : "div",
    failureBlock(failure,
      link(only({ view: "failures", cause: causes[failure.cause].key }), "Its cause"),
      failure !== chosen && link({ ...caseSettings(result), failure: index + 1 }, "Its calls and commands"))));
  return el("div",
    el("button.close", { type: "button", onclick: () => $("dialog").close() }, "Close"),
    el("h2", breakable(result.id)),
    el("p.row",
      el(`span.pill.${outcome}`, `${OUTCOMES[outcome].glyph} ${statusText(result)}`),
      caseTags(result),
      el("span", columnName(column)),
      el("span.quiet", `${column.description} · ${seconds(result.duration)}`)),
    result.causes.filter((cause) => cause.known).map((cause) =>
      [el("h3", "Known deviation"), el("p", el("b", cause.title)), deviationNote(cause)]),
    caseDetails(result, blocks, chosen),
    result.row.results.length > 1 && [
      el("h3", "On each device"),
      el("p.row", result.row.results.map((other) => sibling(other, result))),
    ]);
}
