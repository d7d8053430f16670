// The results, unpacked. urcts/report/page_data.py writes what this reads.

const OUTCOMES = {
  unexpected: { glyph: "✗", label: "unexpected" },
  known: { glyph: "◆", label: "known deviation" },
  should: { glyph: "△", label: "failed a should" },
  passed: { glyph: "✓", label: "passed" },
  layer: { glyph: "◇", label: "answered by the validation layer alone" },
  unsupported: { glyph: "○", label: "unsupported" },
  skipped: { glyph: "–", label: "skipped" },
};
const FAILING = new Set(["failed", "crashed", "timed_out"]);

async function unpack() {
  const text = atob($("#data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack();
const { strings, columns, runs } = data;
const texts = (indices) => indices.map((index) => strings[index]);

/** Worst first. */
const SEVERITIES = data.severities.map(([name, label]) => ({ name, label }));
/** Who is wrong. A cause that has no triaged entry has no answer, unless the spec is unclear on it. */
const BLAMES = {
  adapter: "adapter", loader: "loader", driver: "driver", system: "system", unknown: "undiagnosed",
  spec: "unclear spec", suite: "suite",
};

columns.forEach((column, index) => Object.assign(column, { index, run: runs[column.run] }));
/** `on` has what differs from device to device, by the column's index. */
const causes = data.causes.map((cause) => ({
  ...cause, outcome: cause.known ? "known" : cause.should ? "should" : "unexpected", results: [],
}));
for (const cause of causes) cause.alike = cause.alike.map((index) => causes[index]);
const columnsOf = (cause) => Object.keys(cause.on).map((index) => columns[index]);
for (const cause of causes) {
  cause.adapters = unique([cause, ...cause.alike].flatMap(columnsOf).map((column) => column.adapter));
}

/** A row is one test with its parameters, on any backend. */
const rows = data.rows.map(([name, area, experimental, entryPoints]) => ({
  name, area: strings[area], experimental, entryPoints: texts(entryPoints), results: [],
}));

const results = data.results.map((packed) => {
  const [row, column, id, status, outcome, change, duration, message, layers, layerOnly, statements, evidence,
    command, unchecked] = packed;
  const result = {
    row: rows[row], column: columns[column], id: strings[id], status: strings[status], outcome: strings[outcome],
    change: strings[change], duration: duration / 1e4, message: strings[message], layers: strings[layers],
    layerOnly, statements, evidence, command: data.commands[command], unchecked: strings[unchecked],
    failing: FAILING.has(strings[status]),
    causes: evidence ? unique(evidence.failures.map((failure) => causes[failure.cause])) : [],
  };
  result.row.results.push(result);
  for (const cause of result.causes) cause.results.push(result);
  return result;
});

for (const row of rows) {
  const failing = row.results.filter((result) => result.failing);
  const passing = failing.length ? row.results.filter((result) => result.outcome === "passed") : [];
  row.devicesDiffer = passing.length > 0;
  row.adaptersDisagree = failing.some((bad) => passing.some((good) => good.column.adapter !== bad.column.adapter));
}

function tally(someResults) {
  const counts = Object.fromEntries(Object.keys(OUTCOMES).map((outcome) => [outcome, 0]));
  for (const result of someResults) counts[result.outcome]++;
  return counts;
}

/** The outcome that matters most among those counted. */
const worst = (counts) => Object.keys(OUTCOMES).find((outcome) => counts[outcome]);
const glyph = (outcome) => el(`b.hue.${outcome}`, { title: OUTCOMES[outcome].label }, OUTCOMES[outcome].glyph);
const columnName = (column) => [breakable(column.label), columnTags(column)];
const columnTags = (column) => [
  column.emulated && [" ", tag("emulated", "emulated")],
  column.withoutOracle && [" ", tag("without the oracle", "emulated")],
];
const severityTag = (severity) => tag(SEVERITIES[severity].label, `severity.${SEVERITIES[severity].name}`);
const failuresFor = (result, cause) => result.evidence.failures.filter((failure) => causes[failure.cause] === cause);

/** The adapters of these columns, each called emulated unless one of them is hardware. */
function adapterNames(someColumns) {
  return [...groupBy(someColumns, (column) => column.adapter)]
    .map(([adapter, own]) => adapter + (own.every((column) => column.emulated) ? " (emulated)" : ""));
}

function statusText(result) {
  const status = result.status.replace("_", " ");
  const label = OUTCOMES[result.outcome].label;
  return status === label || ["should", "layer"].includes(result.outcome) ? label : `${status}, ${label}`;
}
