// Where the time went.

function slowestView() {
  const selected = selectedResults().sort((a, b) => b.duration - a.duration);
  if (!selected.length) return nothing("No result matches.");
  const total = selected.reduce((sum, result) => sum + result.duration, 0);
  return [
    el("p.quiet", { id: "total" }, `${plural(selected.length, "result")} took ${seconds(total)} together.`),
    listTable(["#Time", "#Share", "Case", "Device"], selected, (result) => el("tr",
      el("td.number", seconds(result.duration)),
      el("td.number.quiet", `${total ? ((100 * result.duration) / total).toFixed(1) : 0} %`),
      el("td.wrap", glyph(result.outcome), " ", link(caseSettings(result), identifier(result.id))),
      el("td", columnName(result.column)))),
  ];
}
