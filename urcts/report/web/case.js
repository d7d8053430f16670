// One case on one device: what the spec says, what happened, and how to see it again.

const shellQuote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function command(label, words) {
  const text = words.map(shellQuote).join(" ");
  const block = el("pre", { "aria-label": label }, text);
  async function copy({ target }) {
    getSelection().selectAllChildren(block);
    // The clipboard is missing on a page served over plain HTTP; the text is then left selected.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    target.textContent = copied ? "Copied" : "Selected";
  }
  return el("div.command", block, el("button", { type: "button", onclick: copy, title: label }, "Copy"));
}

function commands(result, cause) {
  const { column } = result;
  const layers = result.layers && !column.defaultLayers ? ["--layers", result.layers] : [];
  const devices = [column.slug, ...result.peers.split(" ").filter(Boolean)].flatMap((slug) => ["--device", slug]);
  const rerun = [...column.command, "--case", result.id, ...devices, ...layers, ...column.options];
  const subject = cause?.reproducible ? cause.key : result.id;
  const repro = ["urcts", "repro", subject, "--device", column.slug, "--results", column.run.source];
  return [
    el("h3", result.failing ? "Run it again, or get it as a C program" : "Run it again"),
    command("Rerun command", rerun),
    result.failing && command("Reproducer command", repro),
  ];
}

function callLine(line) {
  if (line.startsWith("// ^")) return el("span.failure", line);
  const call = /^(\w+)(\(.*\) -> )([\w ]+)$/s.exec(line);
  if (!call) return el("span.quiet", line);
  const [, name, middle, code] = call;
  return el("span", el("b", name), middle, code === "SUCCESS" ? el("span.quiet", code) : el("b.hue.known", code));
}

function callsBlock(lines) {
  const block = el("pre.calls", { tabindex: 0 }, lines.map(callLine));
  // A long trace opens at its first failure, or else at the call that never returned.
  requestAnimationFrame(() => {
    const line = block.querySelector(".failure") ?? block.lastChild;
    block.scrollTop = line.offsetTop - block.offsetTop - block.clientHeight * 0.7;
  });
  return block;
}

function inferredTag() {
  const label = tag("inferred");
  label.title = "The entry was seen elsewhere, and has not been confirmed on such a device";
  return label;
}

function failureBlock(failure) {
  const cause = causes[failure.cause];
  return [
    el("p.row",
      el("b", strings[failure.symptom]),
      failure.should && tag("should", "should"),
      cause.known ? tag(cause.known, "known") : !failure.should && tag("no known deviation", "unexpected"),
      failure.inferred && inferredTag(),
      el("span.quiet.mono", strings[failure.where])),
    strings[failure.detail] && el("pre", { tabindex: 0 }, strings[failure.detail]),
    strings[failure.stack] && el("pre", { tabindex: 0, "aria-label": "Stack" }, strings[failure.stack]),
  ];
}

function deviationNote(cause) {
  return [
    cause.spec && el("blockquote", cause.spec),
    el("p", cause.reason, " ", cause.link && el("a", { href: cause.link, rel: "noreferrer" }, cause.link)),
  ];
}

/** With `cause`, only the checks that failed for that cause. */
function caseDetails(result, cause) {
  const { evidence } = result;
  const failures = evidence?.failures.filter((failure) => !cause || causes[failure.cause] === cause) ?? [];
  return [
    result.statements.length > 0 && [
      el("h3", "The spec says"),
      texts(result.statements).map((text) => el("blockquote", text)),
    ],
    failures.length > 0 && [el("h3", "Expected against observed"), failures.map(failureBlock)],
    !failures.length && result.message && [el("h3", "Message"), el("pre", result.message)],
    result.unchecked && result.unchecked !== result.message && [el("h3", "Not checked"), el("pre", result.unchecked)],
    evidence?.calls?.length > 0 && [el("h3", "Calls"), callsBlock(texts(evidence.calls))],
    evidence && strings[evidence.log] && [el("h3", "Log"), el("pre.log", { tabindex: 0 }, strings[evidence.log])],
    evidence?.trimmed && el("p.quiet", "Some details are left out to keep this page small; results.json has them."),
    commands(result, cause),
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
  return el("div",
    el("button.close", { type: "button", onclick: () => $("dialog").close() }, "Close"),
    el("h2", result.id),
    el("p.row",
      el(`span.pill.${outcome}`, `${OUTCOMES[outcome].glyph} ${statusText(result)}`),
      caseTags(result),
      el("span", columnName(column)),
      el("span.quiet", `${column.description} · ${seconds(result.duration)}`)),
    result.causes.filter((cause) => cause.known).map((cause) =>
      [el("h3", "Known deviation"), el("p", el("b", cause.title)), deviationNote(cause)]),
    caseDetails(result),
    result.row.results.length > 1 && [
      el("h3", "On each device"),
      el("p.row", result.row.results.map((other) => sibling(other, result))),
    ]);
}
