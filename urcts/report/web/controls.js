// The filters, each with the count of what pressing it shows, and what to say of a link that leads nowhere.

function chip(name, value, label, count) {
  const pressed = setting(name) === value;
  const onclick = () => go({ [name]: pressed ? "" : value });
  return el("button", { type: "button", "aria-pressed": pressed, "data-key": `${name}=${value}`, onclick },
    label, el("small", ` ${number(count)}`));
}

/** `choices` are values with their labels. One that would show nothing is left out, unless it is in `always`. */
function chipsFor(name, choices, countOf, always = []) {
  return choices.map(([value, label]) => [value, label, countOf({ [name]: value })])
    .filter(([value, , count]) => count || [...always, setting(name)].includes(value))
    .map((each) => chip(name, ...each));
}

function filterChips(countOf) {
  const choices = Object.entries(FILTERS).map(([name, { label }]) => [name, label]);
  return chipsFor("only", choices, countOf, ["unexpected", "untriaged", ...(data.baseline ? ["new", "fixed"] : [])]);
}

const resultChips = () => filterChips((changes) => selectedResults(changes.only).length);
const failureChips = () => filterChips((changes) =>
  (WITHOUT_CAUSE.includes(changes.only) ? selectedResults(changes.only).length : resultsIn(selectedGroups(changes))));

function facet(label, ...controls) {
  return el("div.chips", { role: "group", "aria-label": label }, el("span.quiet.small", label), controls);
}

function failureFacets() {
  if (WITHOUT_CAUSE.includes(setting("only"))) return null;
  const countOf = (changes) => selectedGroups(changes).length;
  const hasHistory = columns.some((column) => column.history.length > 1);
  const order = el("select", { "aria-label": "Order", "data-key": "sort", onchange: () => go({ sort: order.value }) },
    Object.entries(ORDERS).filter(([value]) => value !== "newest" || hasHistory)
      .map(([value, { label }]) => el("option", { value, selected: value === setting("sort") ? "" : null }, label)));
  return [
    facet("Causes by severity", chipsFor("severity", data.severities, countOf)),
    facet("By who is wrong", chipsFor("blame", Object.entries(BLAMES), countOf)),
    el("div.chips", chipsFor("shared", [["yes", "Shared by adapters"]], countOf), order),
  ];
}

function ledgerChips(name, choices, always) {
  const entries = foundEntries();
  return chipsFor(name, choices, (changes) => wantedEntries(entries, changes).length, always);
}

const workedChips = () => ledgerChips("worked", Object.entries(WORKED), ["nowhere"]);
const stateFacet = () => facet("By state", ledgerChips("state", STATES.map(({ name, label }) => [name, label])));

const notice = (...children) => el("p.notice", children);

function unknownDevice() {
  const wanted = setting("device");
  return wanted && !chosenColumn() && notice(`This page has no device “${wanted}”. It has `,
    columns.map((column) => [link({ device: column.label }, columnName(column)), ", "]),
    "or see ", link({ device: "" }, "all devices"), ".");
}

function unknownCase() {
  if (!setting("case") || chosenResult()) return null;
  const elsewhere = results.filter((result) => result.id === setting("case"));
  const where = elsewhere.length ? ` on “${setting("on") || setting("device")}”` : "";
  return notice(`This page has no case “${setting("case")}”${where}. `,
    elsewhere.map((result) => ["See it on ", link(caseSettings(result), columnName(result.column)), ". "]),
    link(NO_CASE, "Dismiss"));
}

function unknownSettings() {
  const known = {
    view: [...VIEWS.keys()], only: Object.keys(FILTERS), severity: SEVERITIES.map(({ name }) => name),
    blame: Object.keys(BLAMES), state: STATES.map(({ name }) => name), worked: Object.keys(WORKED),
  };
  return Object.entries(known).filter(([name, values]) => setting(name) && !values.includes(setting(name)))
    .map(([name]) => notice(`This page does not know “${name}=${setting(name)}”. `, link({ [name]: "" }, "Dismiss")));
}

/** For a cause that a link names, and that this view does not list. */
function unlistedCause(key) {
  const cause = causes.find((each) => each.key === key);
  if (!cause) return notice(`This page has no cause “${key}”. It may be fixed, or have got an entry with another name.`);
  return notice("This view leaves out ", link(only({ view: "failures", cause: key }), cause.title), ".");
}
