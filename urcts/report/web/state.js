// What is shown lives in the URL's fragment, so that any view can be sent as a link.

let state = new URLSearchParams(location.hash.slice(1));
const setting = (name) => state.get(name) ?? "";

/** The URL with some settings changed. An empty value removes one; an array repeats it. */
function href(changes) {
  const next = new URLSearchParams(state);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const item of [value].flat()) if (item) next.append(name, item);
  }
  return `#${next}`;
}

/** Changes the URL with no step in the history, and leaves drawing to the caller. */
function remember(changes) {
  history.replaceState(null, "", href(changes));
  state = new URLSearchParams(location.hash.slice(1));
}

function toggled(name, value, on) {
  const others = state.getAll(name).filter((item) => item !== value);
  return { [name]: on ? [...others, value] : others };
}

/** A link that keeps the other settings as they are when it is followed, not when it was drawn. */
function link(changes, ...children) {
  const refresh = (event) => event.currentTarget.setAttribute("href", href(changes));
  return el("a", { href: href(changes), onclick: refresh }, children);
}

const caseSettings = (result) => ({ case: result.id, on: result.column.label });

const FILTERS = {
  unexpected: { label: "Unexpected", keeps: (result) => result.outcome === "unexpected" },
  new: { label: "New", keeps: (result) => result.change === "new" },
  fixed: { label: "Fixed", keeps: (result) => result.change === "fixed" },
  lost: { label: "No longer run", keeps: (result) => result.change === "lost" },
  untriaged: { label: "Untriaged", keeps: (result) => result.causes.some((cause) => cause.untriaged) },
  known: { label: "Known", keeps: (result) => result.outcome === "known" },
  disagree: { label: "Adapters disagree", keeps: (result) => result.row.adaptersDisagree },
  differ: { label: "Devices differ", keeps: (result) => result.row.devicesDiffer },
};

const filterOf = (name) => (Object.hasOwn(FILTERS, name) ? FILTERS[name] : null);
const searchWords = () => setting("q").toLowerCase().split(/\s+/).filter(Boolean);
const chosenColumn = () => columns.find((column) => column.label === setting("device"));

function searchText(result) {
  const symptoms = result.evidence?.failures.map((failure) => strings[failure.symptom]);
  const parts = [result.id, result.row.entryPoints, result.column.label, result.status, result.message, symptoms];
  return [parts, result.causes.map((cause) => [cause.title, cause.known])].join(" ").toLowerCase();
}

/** The results that the search, the device and the filter leave. */
function selection() {
  const words = searchWords();
  const column = chosenColumn();
  const filter = filterOf(setting("only"));
  return results.filter((result) =>
    (!column || result.column === column)
    && (!filter || filter.keeps(result))
    && words.every((word) => (result.searchText ??= searchText(result)).includes(word)));
}
