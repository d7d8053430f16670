// Draws whatever the URL asks for, and keeps the controls in step with it.

const VIEWS = new Map([
  ["", { label: "Overview", draw: matrixView, chips: resultChips }],
  ["scores", { label: "Scores", draw: scoresView }],
  ["failures", { label: "Failures", draw: failuresView, chips: failureChips, facets: failureFacets }],
  ["coverage", { label: "Coverage", draw: ledgerView, chips: workedChips, facets: stateFacet }],
  ["slowest", { label: "Slowest", draw: slowestView, chips: resultChips }],
]);
const viewName = () => (VIEWS.has(setting("view")) ? setting("view") : "");

/** Replaces the content of an element, and keeps the focus and the heat map's scrolling where they were. */
function redraw(element, content) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const { scrollTop = 0, scrollLeft = 0 } = element.querySelector(".matrix-frame") ?? {};
  fill(element, content);
  element.querySelector(".matrix-frame")?.scrollTo(scrollLeft, scrollTop);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function navigation() {
  return [...VIEWS].map(([name, { label }]) => {
    const anchor = link({ view: name }, label);
    anchor.dataset.key = label;
    if (name === viewName()) anchor.setAttribute("aria-current", "page");
    return anchor;
  });
}

/** A device that the page lacks shows nothing, which no one can take for that device's results. */
function drawView() {
  redraw($("#view"), unknownDevice() ? null : VIEWS.get(viewName()).draw());
}

function drawSelection() {
  const { chips, facets } = unknownDevice() ? {} : VIEWS.get(viewName());
  redraw($("#chips"), chips?.());
  redraw($("#facets"), facets?.());
  drawView();
}

function drawCase() {
  const dialog = $("dialog");
  const result = chosenResult();
  if (!result) return dialog.close();
  fill(dialog, caseView(result));
  if (dialog.open) dialog.querySelector(".close").focus();
  else dialog.showModal();
  if (setting("failure")) dialog.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

function draw() {
  document.documentElement.dataset.theme = setting("theme");
  $("#search").value = setting("q");
  $("#search").hidden = !VIEWS.get(viewName()).chips;
  $("#column").value = setting("device");
  fill($("#summary"), viewName() === "" && !unknownDevice() && summaryView());
  redraw($("nav"), navigation());
  drawSelection();
}

/** Scrolls to the cause that was opened last. */
function revealCause() {
  const key = state.getAll("cause").at(-1);
  if (!key || unknownDevice() || !["", "failures"].includes(viewName())) return;
  const line = $(`.cause[data-cause="${CSS.escape(key)}"]`);
  if (!line) return $("#notices").append(unlistedCause(key));
  line.scrollIntoView();
  line.querySelector("summary").focus({ preventScroll: true });
}

/** Follows a change of the URL. `isLink` says that it came from a link, and not from a filter or Back. */
function show(isLink) {
  const behindTheCase = () => href(NO_CASE);
  const before = behindTheCase();
  readUrl();
  if (isLink || behindTheCase() !== before) draw();
  fill($("#notices"), unknownDevice(), unknownCase(), unknownSettings());
  drawCase();
  if (isLink && !viewName() && ["q", "only", "open"].some(setting)) $("#filters").scrollIntoView();
  if (isLink && !$("dialog").open) revealCause();
  if (isLink && $("#notices").children.length) scrollTo(0, 0);
  if (!history.state) history.replaceState({}, "");
}

function switchTheme() {
  const dark = setting("theme") ? setting("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember({ theme: dark ? "light" : "dark" });
  document.documentElement.dataset.theme = setting("theme");
}

let searchTimer;
$("#search").addEventListener("input", ({ target }) => {
  // A link to someone else's copy of the page leads to the same place in this one.
  const pasted = /^\S*(#(?:view|cause|case)=\S+)$/.exec(target.value.trim());
  if (pasted) return location.assign(pasted[1]);
  remember({ q: target.value });
  clearTimeout(searchTimer);
  searchTimer = setTimeout(drawSelection, 120);
});
$("#column").addEventListener("change", ({ target }) => go({ device: target.value }));
$("#filters").addEventListener("submit", (event) => event.preventDefault());
$("#theme").addEventListener("click", switchTheme);
$("dialog").addEventListener("close", ({ target }) => !target.open && chosenResult() && leaveCase());
$("dialog").addEventListener("click", ({ target }) => target === $("dialog") && target.close());
addEventListener("popstate", () => show(!history.state));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === $("#search")) return;
  event.preventDefault();
  $("#search").focus();
});

fill($("#column"), el("option", { value: "" }, "All devices"), columns.map((column) =>
  el("option", { value: column.label }, column.label + (column.emulated ? " (emulated)" : ""))));
$("#filters").hidden = false;
show(true);
$("#view").setAttribute("aria-busy", "false");
