// Draws whatever the URL asks for, and keeps the controls in step with it.

const VIEWS = new Map([
  ["", { label: "Overview", draw: matrixView }],
  ["failures", { label: "Failures", draw: failuresView }],
  ["coverage", { label: "Coverage", draw: ledgerView }],
  ["slowest", { label: "Slowest", draw: slowestView }],
]);
const viewName = () => (VIEWS.has(setting("view")) ? setting("view") : "");
const filterCounts = Object.entries(FILTERS)
  .map(([name, { label, keeps }]) => [name, label, results.filter(keeps).length]);

/** Replaces the content of an element, and keeps the focus and the heat map's scrolling where they were. */
function redraw(element, content) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const { scrollTop = 0, scrollLeft = 0 } = element.querySelector(".matrix-frame") ?? {};
  fill(element, content);
  element.querySelector(".matrix-frame")?.scrollTo(scrollLeft, scrollTop);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function chip(settingName, value, label, count) {
  const pressed = setting(settingName) === value;
  const onclick = () => (location.hash = href({ [settingName]: pressed ? "" : value }));
  return el("button", { type: "button", "aria-pressed": pressed, "data-key": value, onclick },
    label, count != null && el("small", ` ${number(count)}`));
}

function chips() {
  if (viewName() === "coverage") return data.states.map(([name, label]) => chip("state", name, label));
  const always = ["unexpected", "untriaged", setting("only"), ...(data.baseline ? ["new", "fixed"] : [])];
  return filterCounts.filter(([name, , count]) => count || always.includes(name)).map((each) => chip("only", ...each));
}

function navigation() {
  return [...VIEWS].map(([name, { label }]) => {
    const anchor = link({ view: name }, label);
    anchor.dataset.key = label;
    if (name === viewName()) anchor.setAttribute("aria-current", "page");
    return anchor;
  });
}

function drawView() {
  redraw($("#view"), VIEWS.get(viewName()).draw());
}

function drawCase() {
  const dialog = $("dialog");
  const [id, label] = [setting("case"), setting("on")];
  const result = id && results.find((each) => each.id === id && (!label || each.column.label === label));
  if (!result) return dialog.close();
  fill(dialog, caseView(result));
  if (dialog.open) dialog.querySelector(".close").focus();
  else dialog.showModal();
}

function draw() {
  document.documentElement.dataset.theme = setting("theme");
  $("#search").value = setting("q");
  $("#column").value = chosenColumn()?.label ?? "";
  $("#summary").hidden = viewName() !== "";
  redraw($("nav"), navigation());
  redraw($("#chips"), chips());
  drawView();
}

function onHashChange() {
  const behindTheCase = () => href({ case: "", on: "" });
  const before = behindTheCase();
  state = new URLSearchParams(location.hash.slice(1));
  if (behindTheCase() !== before) draw();
  drawCase();
}

function switchTheme() {
  const dark = setting("theme") ? setting("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember({ theme: dark ? "light" : "dark" });
  document.documentElement.dataset.theme = setting("theme");
}

let searchTimer;
$("#search").addEventListener("input", ({ target }) => {
  remember({ q: target.value });
  clearTimeout(searchTimer);
  searchTimer = setTimeout(drawView, 120);
});
$("#column").addEventListener("change", ({ target }) => (location.hash = href({ device: target.value })));
$("#filters").addEventListener("submit", (event) => event.preventDefault());
$("#theme").addEventListener("click", switchTheme);
$("dialog").addEventListener("close", ({ target }) => target.open || remember({ case: "", on: "" }));
$("dialog").addEventListener("click", ({ target }) => target === $("dialog") && target.close());
addEventListener("hashchange", onHashChange);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === $("#search")) return;
  event.preventDefault();
  $("#search").focus();
});

fill($("#column"), el("option", { value: "" }, "All devices"), columns.map((column) =>
  el("option", { value: column.label }, column.label + (column.emulated ? " (emulated)" : ""))));
fill($("#summary"), summaryView());
$("#filters").hidden = false;
draw();
drawCase();
$("#view").setAttribute("aria-busy", "false");
