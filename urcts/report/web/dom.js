// Building elements. Text only ever becomes a text node: the page has no innerHTML.

const SVG_TAGS = new Set(["svg", "polyline", "circle", "line", "text", "title"]);

/** An element such as `el("td.number", {title: "…"}, 3)`. Children may nest; false and null are dropped. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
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
const minute = (started) => `${started.slice(0, 16).replace("T", " ")} UTC`;
const byName = (groups) => [...groups].sort(([a], [b]) => a.localeCompare(b));

/** A name that may be broken between its words: after `_`, `/` or `::`, before `[`, and at a capital. */
function breakable(name) {
  return name.split(/(?<=\w[_/]|::)|(?=\[)|(?<=[a-z]{2})(?=[A-Z])/).map((part, index) => [index > 0 && el("wbr"), part]);
}

const identifier = (name) => el("code", breakable(name));
/** Words in which backquotes mark code. */
const prose = (text) => text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? el("code", part) : part));
/** Text alone, unless the address is one of the web. */
const outward = (url, text) => (/^https?:\/\//.test(url) ? el("a", { href: url, rel: "noreferrer" }, text) : text);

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

/** Fills `parent` a page at a time, as far as the item `through`. Returns the button that adds the next page. */
function paged(parent, items, render, pageSize = 100, through = 0) {
  let shown = 0;
  const button = el("button.more", { type: "button", onclick: showPage });
  function showPage() {
    parent.append(...items.slice(shown, shown + pageSize).map(render));
    shown += pageSize;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
  }
  do showPage(); while (shown <= through);
  return button;
}

/** A paged table. A heading that starts with `#` is that of a number. In a narrow window a row is a block. */
function listTable(headings, items, renderRow, kind = "stacked") {
  const heading = (text) => (text[0] === "#" ? el("th.number", text.slice(1)) : el("th", text));
  const body = el("tbody");
  const more = paged(body, items, renderRow, 200);
  return el("div.card.scroll", el(`table.list.${kind}`, el("thead", el("tr", headings.map(heading))), body), more);
}
