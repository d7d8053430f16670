// The coverage ledger, for all devices or for the chosen one.

const { coverage } = data;
const STATES = coverage.states.map(([name, label, meaning]) => ({ name, label, meaning }));
/** Where an entry point has returned SUCCESS, in any call that the adapter answered. */
const WORKED = { hardware: "Worked on hardware", emulated: "Worked only emulated", nowhere: "Worked on no device" };

/** For each column, its state of each statement and the codes of each function. */
let columnLedgers;
function ledgerOf(column) {
  columnLedgers ??= coverage.columns.map(({ header, states, returned }) => ({
    states: new Map(coverage.headers[header].map(([key], index) => [key, STATES[states[index]]])),
    codes: new Map(returned.map(([name, codes]) => [strings[name], texts(codes)])),
  }));
  return columnLedgers[column.index];
}

const codesOn = (column, name) => ledgerOf(column).codes.get(name) ?? [];

function ledgerEntries() {
  const { header, states } = coverage.columns[chosenColumn()?.index] ?? coverage.all;
  const shown = shownColumns();
  return coverage.headers[header].map(([key, ...rest], index) => {
    const [name, kind, text, reason] = texts(rest.slice(0, 4));
    const entry = { name, kind, text, reason, experimental: rest[4], state: STATES[states[index]] };
    if (kind !== "entry point") {
      return { ...entry, on: shown.filter((column) => ledgerOf(column).states.get(key)?.name === "run") };
    }
    const on = shown.filter((column) => codesOn(column, name).includes("SUCCESS"));
    const worked = on.some((column) => !column.emulated) ? "hardware" : on.length ? "emulated" : "nowhere";
    return { ...entry, on, worked, codes: unique(shown.flatMap((column) => codesOn(column, name))).sort() };
  });
}

function foundEntries() {
  const words = searchWords();
  return ledgerEntries().filter(({ name, kind, text, codes = [] }) =>
    words.every((has) => [name, kind, text, ...codes].some(has)));
}

/** `changes` gives the entries that other settings would leave. */
function wantedEntries(entries, changes = {}) {
  const [wanted, worked] = ["state", "worked"].map((name) => changes[name] ?? setting(name));
  return entries.filter((entry) => (!wanted || entry.state.name === wanted) && (!worked || entry.worked === worked));
}

function ledgerTotals(entries) {
  const groups = byName(groupBy(entries, (entry) => `${entry.experimental ? "Experimental" : "Core"}: ${entry.kind}`));
  const labelled = (cell, label) => (cell.setAttribute("data-label", label), cell);
  return listTable(["Statements", "#all", ...STATES.map(({ label }) => `#${label}`)], groups, ([label, own]) => el("tr",
    el("td.device", label), labelled(numberCell(own.length), "all"),
    STATES.map((each) => labelled(numberCell(own.filter((entry) => entry.state === each).length, each.name), each.label))));
}

function ledgerLegend() {
  const item = (label, meaning) => el("div", el("dt", label), el("dd", meaning));
  return el("dl.key", { id: "legend" },
    STATES.map(({ name, label, meaning }) => item(tag(label, name), meaning)),
    item(tag("emulated only", "emulated"), "Only over a stand-in driver, which says nothing of hardware."),
    item(tag("worked on no device", "untested"), "No call of it, in any case or its set-up, returned SUCCESS from an adapter."));
}

function devicesLine(verb, on) {
  const words = on.length === 1 ? on[0].label + (on[0].emulated ? " (emulated)" : "") : reach(on);
  if (on.length === 1) return el("div.quiet.small.devices", `${verb} on ${words}`);
  const details = el("details.quiet.small.devices", el("summary", `${verb} on ${words}`));
  const list = () => el("ul.members", on.map((column) => el("li", columnName(column))));
  details.addEventListener("toggle", () => details.append(list()), { once: true });
  return details;
}

function ledgerRow(entry) {
  const { name, state: own, on, codes } = entry;
  return el("tr", { "data-name": name },
    el("td", linkToMatrix(only({ q: name, device: setting("device") }), identifier(name))),
    el("td.state", el("div.row", tag(own.label, own.name),
      on.length > 0 && on.every((column) => column.emulated) && tag("emulated only", "emulated"),
      entry.worked === "nowhere" && tag("worked on no device", "untested"))),
    el("td.wrap", tag(entry.kind), " ", el("span.text", entry.text),
      own.name === "untestable" && el("div.quiet", entry.reason),
      on.length > 0 && devicesLine(codes ? "Worked" : "Run", on),
      codes?.length > 0 && el("div.quiet.small", "Returned ", el("span.codes", codes.join(", ")))));
}

function unlistedCodes() {
  const column = chosenColumn();
  const found = coverage.unlisted.filter((each) => !column || each.columns.includes(column.index));
  return found.length > 0 && [
    el("h2", "Codes that the header does not list for the function"),
    listTable(["Function", "Returned", "On"], found, (each) => el("tr",
      el("td", identifier(each.function)), el("td", identifier(each.code)),
      el("td.wrap", reach(each.columns.map((index) => columns[index]))))),
  ];
}

function partialNote() {
  const partial = shownColumns().filter((column) => !column.run.whole);
  const where = partial.length === shownColumns().length ? "" : ` on ${partial.map((column) => column.label).join(", ")}`;
  return partial.length > 0 && el("p.notice", { id: "partial" },
    `Only a part of the suite ran${where}. What is untested or never worked here may be tested by the rest.`);
}

function ledgerView() {
  const entries = ledgerEntries();
  if (!entries.length) return nothing("These results hold no header's statements.");
  const narrowed = setting("state") || setting("worked") || setting("q");
  const unread = entries.filter((entry) => entry.kind === "unread");
  const listed = wantedEntries(foundEntries()).sort((a, b) => (b.kind === "unread") - (a.kind === "unread"));
  return [
    partialNote(),
    unread.length > 0 && el("p.notice", `${plural(unread.length, "line")} of the header could not be read. `,
      link({ q: "unread", state: "", worked: "" }, "List them")),
    !narrowed && [ledgerTotals(entries), ledgerLegend()],
    el("h2", { id: "total" }, plural(listed.length, setting("worked") ? "entry point" : "statement")),
    listTable(["Function", "State", "The header says"], listed, ledgerRow, "stacked.ledger"),
    narrowed ? ledgerLegend() : unlistedCodes(),
  ];
}
