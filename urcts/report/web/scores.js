// How well each device conforms: the ranking, the scores by area, and the scores over time.

const PARTS = ["core", "experimental"];
const percent = (value) => (value == null ? "none" : `${value.toFixed(1)}%`);
const ranked = (someColumns) => [...someColumns].sort((a, b) => a.rank - b.rank);

/** `name` is a part, or a part and an area, such as `core/usm`. */
const scoreAt = (point, name) => (PARTS.includes(name) ? point[name] : point.areas?.[name]) ?? null;

/** Against the last run that had a score. */
function scoreChange(column, name) {
  const [now, ...earlier] = column.history.map((point) => scoreAt(point, name)).reverse();
  const before = earlier.find((value) => value != null);
  if (now == null || before == null || now === before) return null;
  return el(`span.hue.change.${now > before ? "passed" : "unexpected"}`, { title: `It was ${percent(before)}` },
    ` ${now > before ? "▲" : "▼"}${Math.abs(now - before).toFixed(1)}`);
}

function scoreBar(column, value) {
  const bar = el(column.emulated ? "span.bar.emulated" : "span.bar");
  bar.style.setProperty("--share", `${value}%`);
  return bar;
}

function partCell(column, name, withReason) {
  const { unscored, [name]: { verdict, reason, score } } = column.standing;
  const outcome = { conforms: "passed", "does not conform": "known" }[verdict] ?? "skipped";
  return el("td.standing.divide", { "data-label": name },
    el("div.score",
      score.percent == null
        ? el("span.quiet", unscored ? `No score, as ${unscored}` : "No score")
        : [el("b", percent(score.percent)), scoreBar(column, score.percent), scoreChange(column, name)]),
    el("div.small", el(`span.hue.verdict.${outcome}`, { title: reason }, verdict),
      score.percent != null && el("span.quiet", { title: "The entry points that worked at all" },
        ` · supports ${score.supported} of ${score.entry_points}`)),
    withReason && reason !== unscored && el("div.quiet.small", reason));
}

function severityCells(column) {
  const own = causes.filter((cause) => cause.on[column.index]);
  return SEVERITIES.slice(0, -1).map(({ name, label }, severity) => {
    const count = own.filter((cause) => cause.on[column.index].severity === severity).length;
    const settings = only({ view: "failures", device: column.label, severity: name });
    return el(`td.number${severity ? "" : ".divide"}`, { "data-label": label },
      count ? link(settings, number(count)) : el("span.zero", "·"));
  });
}

function standingRow(column, withReasons) {
  return el("tr",
    el("td.device", { title: column.description },
      link(only({ view: "failures", device: column.label }), el("b", column.adapter), " ", breakable(shortLabel(column))),
      columnTags(column)),
    PARTS.map((name) => partCell(column, name, withReasons)),
    severityCells(column),
    el("td.divide.gate", { "data-label": "gate" },
      column.passed ? el("span.quiet", "passed") : el("span.pill.unexpected", "✗ failed")));
}

const shortLabel = (column) => `${column.detail} ${column.release}`.trim() || column.label;

function standingsTable(someColumns, withReasons = false) {
  const wide = (text) => el("th.divide", { rowspan: 2 }, text);
  return el("div.card.scroll", el("table.list.stacked.standings",
    el("thead",
      el("tr", el("th.device", { rowspan: 2 }, "Device"), wide("Core"), wide("Experimental"),
        el("th.divide", { colspan: SEVERITIES.length - 1 }, "Causes, worst first"), wide("Gate")),
      el("tr", SEVERITIES.slice(0, -1).map(({ label }, index) => el(index ? "th.number" : "th.number.divide", label)))),
    el("tbody", ranked(someColumns).map((column) => standingRow(column, withReasons)))));
}

/** The scale spans the scores that occur, and its ends are written beside it. */
function scoreChart(column, name) {
  const [width, height, left, margin] = [320, 74, 48, 8];
  const runsShown = PARTS.includes(name) ? column.history : column.history.filter((point) => point.areas);
  const points = runsShown.map((point, index) => ({ point, index, value: scoreAt(point, name) }))
    .filter(({ value }) => value != null);
  if (!points.length) return el("span.quiet", "No score");
  const values = points.map(({ value }) => value);
  const [low, high] = [Math.max(0, Math.ceil(Math.min(...values) - 1)), Math.min(100, Math.floor(Math.max(...values) + 1))];
  const x = (index) => left + ((width - left - margin) * index) / Math.max(1, runsShown.length - 1);
  const y = (value) => height - margin - ((height - 2 * margin) * (value - low)) / (high - low || 1);
  const label = `${name} score of ${column.label}: ${values.slice(-10).map(percent).join(", ")}`;
  return [
    el(column.emulated ? "svg.chart.emulated" : "svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
      [low, high].map((value) => [
        el("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
        el("text", { x: left - 8, y: y(value) + 4 }, `${value}%`),
      ]),
      el("polyline", { points: points.map(({ index, value }) => `${x(index)},${y(value)}`).join(" ") }),
      points.map(({ point, index, value }) => el("circle", { cx: x(index), cy: y(value), r: points.length > 60 ? 1.5 : 3 },
        el("title", `${percent(value)} at ${minute(point.started)}, UR ${point.runtime}`)))),
    el("div.quiet.small", `${plural(runsShown.length, "run")}, from ${runsShown[0].started.slice(0, 10)} `
      + `to ${runsShown.at(-1).started.slice(0, 10)}`),
  ];
}

function overTime(someColumns) {
  const known = someColumns.filter((column) => column.history.length > 1);
  if (!known.length) return el("p.quiet", "To see the scores over time, give ", el("code", "urcts report"), " a history.");
  const names = setting("area") ? [setting("area")] : PARTS;
  return [
    el("h2", { id: "over-time" }, "Over time", setting("area") && [" · ", link({ area: "" }, "back to the whole API")]),
    listTable(["Device", ...names], known, (column) => el("tr",
      el("td.device", columnName(column)),
      names.map((name) => el("td.wrap", { "data-label": name }, scoreChart(column, name)))), "stacked.charts"),
  ];
}

function areaCell(column, name, score) {
  if (score?.percent == null) return el("td");
  const title = `${score.supported} of its ${plural(score.entry_points, "entry point")} worked`;
  const cell = el("td.area", { title }, el("b", percent(score.percent)), scoreChange(column, name),
    el("div.minor", `${score.supported} of ${score.entry_points}`));
  cell.style.setProperty("--heat", `${Math.round(3 + score.percent * 0.32)}%`);
  return cell;
}

function areaRows(part, someColumns) {
  const scores = someColumns.map((column) => new Map(column.standing[part].areas));
  const hasHistory = someColumns.some((column) => column.history.length > 1);
  return unique(scores.flatMap((own) => [...own.keys()])).sort().map((area) => {
    const name = `${part}/${area}`;
    const label = hasHistory ? link({ area: name }, breakable(area)) : breakable(area);
    if (hasHistory) label.addEventListener("click", () => $("#over-time").scrollIntoView());
    return el("tr", el("th.area", { scope: "row" }, label),
      someColumns.map((column, index) => areaCell(column, name, scores[index].get(area))));
  });
}

function areaTable(someColumns) {
  return el("div.card.matrix-frame", { onfocusin: uncover }, el("table.matrix.areas",
    { "aria-label": "Scores by area and device" },
    el("thead", el("tr", el("th"), someColumns.map(columnHeading))),
    PARTS.map((part) => el("tbody",
      el("tr.part", el("th", { scope: "rowgroup" }, part)), areaRows(part, someColumns)))));
}

const FORMULA = "Each entry point weighs the same, and earns the share of its cases that passed. One that never worked "
  + "earns nothing, and nor does a skip, a refusal, a layer's answer or a check that could not be made. "
  + "No known deviation raises a score.";

function scoresView() {
  const shown = ranked(shownColumns());
  if (!shown.length) return nothing("No device was tested.");
  const scored = shown.filter((column) => !column.standing.unscored);
  return [
    standingsTable(shown, true),
    el("p.quiet.small", FORMULA),
    scored.length > 0 && [
      el("h2", "By area", el("span.quiet", " · the score, and how many of the area's entry points worked")),
      areaTable(scored),
    ],
    overTime(shown),
  ];
}
