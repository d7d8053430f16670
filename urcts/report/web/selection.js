// The results and causes that the device, the search and the filters leave.

/** Where causes are listed, a filter is asked about each cause of a result. */
const FILTERS = {
  unexpected: { label: "Unexpected", keeps: (result, cause) => (cause ?? result).outcome === "unexpected" },
  new: { label: "New", keeps: (result) => result.change === "new" },
  fixed: { label: "Fixed", keeps: (result) => result.change === "fixed" },
  lost: { label: "No longer run", keeps: (result) => result.change === "lost" },
  untriaged: {
    label: "Untriaged", keeps: (result, cause) => (cause ? [cause] : result.causes).some((each) => each.untriaged),
  },
  known: { label: "Known", keeps: (result, cause) => (cause ?? result).outcome === "known" },
  disagree: { label: "Adapters disagree", keeps: (result) => result.row.adaptersDisagree },
  differ: { label: "Devices differ", keeps: (result) => result.row.devicesDiffer },
};
/** These keep results that may have no failure, and so no cause. */
const WITHOUT_CAUSE = ["fixed", "lost"];

/** What a cause can be chosen by, from its group. */
const FACETS = {
  severity: (group) => SEVERITIES[group.severity].name,
  blame: (group) => group.cause.blame,
  shared: (group) => (group.cause.adapters.length > 1 ? "yes" : "no"),
};

const keepsOf = (name) => (Object.hasOwn(FILTERS, name) ? FILTERS[name].keeps : () => true);

/** Every chip's count starts from the same search, so that is done once. */
function onceASearch(find) {
  let last = {};
  return () => {
    const key = JSON.stringify([setting("device"), setting("q")]);
    if (last.key !== key) last = { key, found: find(searchWords(), setting("device")) };
    return last.found;
  };
}

const isFound = (result, cause, words, device) =>
  (!device || result.column.label === device) && words.every((has) => resultHas(result, cause, has));
const foundResults = onceASearch((words, device) => results.filter((result) => isFound(result, null, words, device)));
const foundByCause = onceASearch((words, device) =>
  causes.map((cause) => [cause, cause.results.filter((result) => isFound(result, cause, words, device))]));

function selectedResults(filter = setting("only")) {
  const keeps = keepsOf(filter);
  return foundResults().filter((result) => keeps(result));
}

/** A cause with some of its results. Its severity is the worst on their devices. */
function causeGroup(cause, members) {
  const affected = unique(members.map((result) => result.column));
  const severity = Math.min(...affected.map((column) => cause.on[column.index].severity));
  const since = affected.map((column) => cause.on[column.index].since).filter(Boolean)
    .sort((a, b) => a.started.localeCompare(b.started))[0];
  return { cause, members, affected, severity, since };
}

/** `changes` gives the groups that other settings would leave. */
function selectedGroups(changes = {}) {
  const value = (name) => changes[name] ?? setting(name);
  if (WITHOUT_CAUSE.includes(value("only"))) return [];
  const keeps = keepsOf(value("only"));
  return foundByCause()
    .map(([cause, found]) => causeGroup(cause, found.filter((result) => keeps(result, cause))))
    .filter((group) => group.members.length
      && Object.entries(FACETS).every(([name, of]) => !value(name) || of(group) === value(name)));
}

const resultsIn = (groups) => new Set(groups.flatMap((group) => group.members)).size;

const blameRank = (group) => Object.keys(BLAMES).indexOf(group.cause.blame);
const doubts = (group) => 2 * (group.cause.blame === "spec") + group.affected.every((column) => column.emulated);
/** Of one severity, what is only emulated comes later, and an unclear spec last. Then the commonest comes first. */
const worstFirst = (a, b) => a.severity - b.severity || doubts(a) - doubts(b) || b.members.length - a.members.length;
const ORDERS = {
  "": { label: "Worst first", compare: () => 0 },
  blame: { label: "By who is wrong", compare: (a, b) => blameRank(a) - blameRank(b) },
  results: { label: "Most results first", compare: (a, b) => b.members.length - a.members.length },
  adapters: { label: "Most adapters first", compare: (a, b) => b.cause.adapters.length - a.cause.adapters.length },
  newest: { label: "Newest first", compare: (a, b) => (b.since?.started ?? "").localeCompare(a.since?.started ?? "") },
};

function sortedGroups(groups, order) {
  const { compare } = ORDERS[Object.hasOwn(ORDERS, order) ? order : ""];
  return groups.sort((a, b) => compare(a, b) || worstFirst(a, b));
}
