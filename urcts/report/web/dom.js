// Building elements. Text only ever becomes a text node: the page has no innerHTML.

/** An element such as `el("td.number", {title: "…"}, 3)`. Children may nest; false and null are dropped. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value != null) element.setAttribute(name, value);
    }
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== "") element.append(child);
  }
  return element;
}

const $ = (selector) => document.querySelector(selector);
const numberFormat = new Intl.NumberFormat("en");
const number = (value) => numberFormat.format(value);
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const unique = (items) => [...new Set(items)];
const tag = (text, kind = "plain") => el(`span.tag.${kind}`, text);
const nothing = (text) => el("div.card.nothing", text);
const seconds = (value) => (value < 1 ? `${(value * 1000).toFixed(1)} ms` : `${value.toFixed(1)} s`);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function numberCell(count, kind = "plain") {
  return count ? el(`td.number.hue.${kind}`, number(count)) : el("td.number.zero", "·");
}

/** Fills `parent` a page at a time and returns the button that adds the next page. */
function paged(parent, items, render, pageSize = 100) {
  let shown = 0;
  const button = el("button.more", { type: "button", onclick: showPage });
  function showPage() {
    parent.append(...items.slice(shown, shown + pageSize).map(render));
    shown += pageSize;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
  }
  showPage();
  return button;
}

/** A paged table. A heading that starts with `#` is that of a number. */
function listTable(headings, items, renderRow) {
  const heading = (text) => (text[0] === "#" ? el("th.number", text.slice(1)) : el("th", text));
  const body = el("tbody");
  const more = paged(body, items, renderRow, 200);
  return el("div.card.scroll", el("table.list", el("thead", el("tr", headings.map(heading))), body), more);
}
