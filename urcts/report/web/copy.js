// Getting text out of the page, wherever it was opened.

/** A page that is served over plain HTTP has no `navigator.clipboard`, and a browser may refuse it. */
async function copyText(text, button) {
  if (await navigator.clipboard?.writeText(text).then(() => true, () => false)) return true;
  if (button.nextSibling?.tagName === "TEXTAREA") button.nextSibling.remove();
  const area = el("textarea", { readonly: "", "aria-label": "The text to copy" }, text);
  button.after(area);
  area.select();
  if (!document.execCommand("copy")) return false;
  area.remove();
  button.focus();
  return true;
}

function copyButton(label, makeText, title) {
  const button = el("button", { type: "button", title, onclick }, label);
  async function onclick() {
    button.textContent = await copyText(makeText(), button) ? "Copied" : "Selected: press Ctrl+C";
    setTimeout(() => (button.textContent = label), 2000);
  }
  return button;
}

function saveButton(name, makeText, title) {
  function onclick() {
    const url = URL.createObjectURL(new Blob([makeText()], { type: "text/plain" }));
    el("a", { href: url, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  }
  return el("button", { type: "button", title, onclick }, `Save ${name}`);
}

/** The page's address with these settings and no others. */
function address(settings) {
  return `${location.href.split("#")[0]}#${new URLSearchParams(Object.entries(settings).filter(([, value]) => value))}`;
}

const shellQuote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function command(label, words) {
  const quoted = words.map(shellQuote);
  const shown = quoted.map((word, index) => [index > 0 && " ", /^--[\w-]+$/.test(word) ? el("span.option", word) : breakable(word)]);
  return el("div.command", el("span.quiet", label), el("pre", { "aria-label": label }, shown),
    copyButton("Copy", () => quoted.join(" "), label));
}
