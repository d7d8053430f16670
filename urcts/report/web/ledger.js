// The coverage ledger, for all devices or for the chosen one.

function ledgerEntries() {
  const { header, states } = chosenColumn()?.ledger ?? data.ledger;
  return data.headers[header].map(([name, kind, text, reason, experimental], index) => ({
    name: strings[name], kind: strings[kind], text: strings[text], experimental, reason: strings[reason],
    state: data.states[states[index]],
  }));
}

function ledgerTotals(entries) {
  const groups = byName(groupBy(entries, (entry) => `${entry.experimental ? "Experimental" : "Core"}: ${entry.kind}`));
  const headings = ["Statements", "#all", ...data.states.map(([, label]) => `#${label}`)];
  return listTable(headings, groups, ([label, own]) => el("tr",
    el("td", label), numberCell(own.length),
    data.states.map((each) => numberCell(own.filter((entry) => entry.state === each).length, each[0]))));
}

function ledgerRow(entry) {
  const [name, label] = entry.state;
  return el("tr",
    el("td", link({ view: "", q: entry.name, only: "" }, el("code", entry.name))),
    el("td", tag(entry.kind)),
    el("td.wrap", entry.text, name === "untestable" && el("div.quiet", entry.reason)),
    el("td", tag(label, name)));
}

function unlistedCodes() {
  const column = chosenColumn();
  const found = data.unlisted.filter((each) => !column || each.columns.includes(column.index));
  return found.length > 0 && [
    el("h2", "Codes that the header does not list for the function"),
    listTable(["Function", "Returned", "On"], found, (each) => el("tr",
      el("td", el("code", each.function)), el("td", el("code", each.code)),
      el("td.wrap", reach(each.columns.map((index) => ({ column: columns[index] })))))),
  ];
}

function ledgerView() {
  const entries = ledgerEntries();
  if (!entries.length) return nothing("These results hold no header's statements.");
  const words = searchWords();
  const wanted = (entry) => (!setting("state") || entry.state[0] === setting("state"))
    && words.every((word) => `${entry.name} ${entry.kind} ${entry.text}`.toLowerCase().includes(word));
  const unread = entries.filter((entry) => entry.kind === "unread");
  const listed = unique([...unread, ...entries.filter(wanted)]);
  return [
    ledgerTotals(entries),
    el("h2", plural(listed.length, "statement")),
    listTable(["Function", "Kind", "The header says", "State"], listed, ledgerRow),
    unlistedCodes(),
  ];
}
