// What is shown lives in the URL's fragment, so that any view can be sent as a link.

let state;
const readUrl = () => (state = new URLSearchParams(location.hash.slice(1)));
const setting = (name) => state.get(name) ?? "";
readUrl();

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
  history.replaceState(history.state, "", href(changes));
  readUrl();
}

/** One step in the history. From one case to another is none, so that Back always closes the case. */
function go(changes) {
  if (href(changes) === href({})) return;
  if (changes.case && $("dialog").open) history.replaceState(history.state, "", href(changes));
  else history.pushState({ opensCase: Boolean(changes.case) }, "", href(changes));
  show(Boolean(changes.cause));
}

const NO_CASE = { case: "", on: "", failure: "" };

/** Undoes the step that opened the case, so that Back does not lead to the same view again. */
function leaveCase() {
  if (history.state?.opensCase) history.back();
  else remember(NO_CASE);
}

function toggled(name, value, on) {
  const others = state.getAll(name).filter((item) => item !== value);
  return { [name]: on ? [...others, value] : others };
}

/** A link that keeps the other settings as they are when it is followed, not when it was drawn. */
function link(changes, ...children) {
  function onclick(event) {
    event.currentTarget.setAttribute("href", href(changes));
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  }
  return el("a", { href: href(changes), onclick }, children);
}

/** These settings and no others, but for the theme. */
function only(settings) {
  const names = ["view", "q", "device", "only", "severity", "blame", "shared", "state", "worked", "cause"];
  return { ...Object.fromEntries(names.map((name) => [name, ""])), ...NO_CASE, ...settings };
}

/** With a cause, the case opens on its first failure for that cause. */
function caseSettings(result, cause) {
  const failure = cause ? result.evidence.failures.indexOf(failuresFor(result, cause)[0]) + 1 : "";
  return { case: result.id, on: result.column.label, failure };
}

const chosenColumn = () => columns.find((column) => column.label === setting("device"));
const shownColumns = () => (chosenColumn() ? [chosenColumn()] : columns);

function chosenResult() {
  const [id, label] = [setting("case"), setting("on") || setting("device")];
  return id && results.find((each) => each.id === id && (!label || each.column.label === label));
}
