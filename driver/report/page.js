// What is selected is named by a key, which the page's address keeps: `k0` for a kernel, `k0-12`
// for one of its ops, or the `data-key` of a bar, a tile, a link or a bank.
const inspector = document.getElementById("inspector");
const hint = inspector.textContent;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const keysIn = (text) => (text ? text.split(" ") : []);
const isKey = (key) => /^[a-z0-9-]+$/.test(key);

function mark(kind, selector) {
  for (const shape of all(selector)) shape.classList.add(kind);
}

function linkTo(key, text) {
  return Object.assign(document.createElement("a"), { href: `#${key}`, textContent: text });
}

// Scrolls within a picture's frame, and leaves the page where it is.
function reveal(frame) {
  const shape = frame.querySelector(".op.selected, tr.selected");
  if (!shape) return;
  const inner = shape.getBoundingClientRect(), outer = frame.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) frame.scrollTop += inner.top - outer.top - outer.height / 2;
  if (inner.right < outer.left || inner.left > outer.right) frame.scrollLeft += inner.left - outer.left - outer.width / 2;
}

function showOp(row, key, clicked) {
  mark("selected", `[data-op="${key}"], [data-ops~="${key}"]`);
  mark("input", `[data-to~="${key}"]`);
  mark("output", `[data-from~="${key}"]`);
  for (const kind of ["input", "output"]) {
    for (const link of all(`.${kind}s a`, row)) mark(kind, `svg [data-op="${link.hash.slice(1)}"]`);
  }
  const [name, place, inputs, outputs, source] = [...row.cells];
  const line = (label, cell) => {
    const part = Object.assign(document.createElement("div"), { className: cell.className });
    part.append(label, ...cell.cloneNode(true).childNodes);
    return part;
  };
  inspector.replaceChildren(line(`${name.textContent} on ${place.textContent}. `, source));
  if (inputs.textContent.trim()) inspector.append(line("Sources: ", inputs));
  if (outputs.textContent.trim()) inspector.append(line("Users: ", outputs));
  row.closest("details").open = true;
  for (const frame of all(".frame", row.closest("details"))) {
    if (!frame.contains(clicked)) reveal(frame);
  }
}

function showShape(shape) {
  shape.classList.add("selected");
  inspector.replaceChildren(shape.querySelector("title").textContent);
  if (shape.dataset.kernel) inspector.append(" ", linkTo(shape.dataset.kernel, "its mapping"));
  for (const key of keysIn(shape.dataset.ops || shape.dataset.from)) {
    inspector.append(" ", linkTo(key, document.getElementById(`row-${key}`).cells[0].textContent));
  }
}

function goToKernel(key) {
  const section = document.getElementById(key);
  section.querySelector("details").open = true;
  section.scrollIntoView();
}

function show(key, clicked) {
  for (const shape of all(".selected, .input, .output")) shape.classList.remove("selected", "input", "output");
  inspector.textContent = hint;
  if (!isKey(key)) return null;
  const row = document.getElementById(`row-${key}`), shape = document.querySelector(`[data-key="${key}"]`);
  if (row) showOp(row, key, clicked);
  else if (shape) showShape(shape);
  return row ? document.querySelector(`.graph [data-op="${key}"]`) : shape;
}

function select(key, clicked) {
  history.replaceState(null, "", key ? `#${key}` : location.href.split("#")[0]);
  show(key, clicked);
}

// Follows the address: on loading, after a link, and with the browser's Back.
function follow() {
  const key = location.hash.slice(1), shape = show(key, null);
  if (shape) {
    const details = shape.closest("details");
    if (details) details.open = true;
    shape.scrollIntoView({ block: "center", inline: "nearest" });
  } else if (/^k\d+$/.test(key) && document.getElementById(key)) goToKernel(key);
}

function choose(event, goes) {
  const shape = event.target.closest("[data-key], [data-op], [data-from]");
  if (!shape || event.target.closest("a")) return;
  select(shape.dataset.key || shape.dataset.op || keysIn(shape.dataset.from)[0], shape);
  if (goes && shape.dataset.kernel) goToKernel(shape.dataset.kernel);
}

// The timeline is one stop for the Tab key, and the arrow keys move along its bars.
const bars = all("#timeline .bar");
if (bars.length) bars[0].setAttribute("tabindex", 0);

function onKey(event) {
  const at = bars.indexOf(event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key];
  if (event.key === "Escape") select("", null);
  else if (at >= 0 && event.key === "Enter") choose(event, true);
  else if (at >= 0 && bars[to]) {
    event.preventDefault();
    bars[at].setAttribute("tabindex", -1);
    bars[to].setAttribute("tabindex", 0);
    bars[to].focus();
  }
}

function save(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  const style = document.createElementNS(svg.namespaceURI, "style");
  style.textContent = document.getElementById("picture-style").textContent;
  svg.prepend(style);
  const file = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: `${figure.dataset.name}.svg` }).click();
}

document.addEventListener("click", (event) => {
  if (event.target.matches(".save")) save(event.target.closest("figure"));
  else choose(event, true);
});
document.addEventListener("focusin", (event) => choose(event, false));
document.addEventListener("keydown", onKey);
document.addEventListener("change", ({ target }) => {
  const option = target.dataset.option;
  if (option) target.closest("figure").querySelector(".neura").classList.toggle(option, target.checked);
});
addEventListener("hashchange", follow);

let closed = [];
addEventListener("beforeprint", () => {
  closed = all("details:not([open])");
  for (const details of closed) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of closed) details.open = false;
});
follow();
