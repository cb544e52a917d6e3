// The data, and the small parts that every view is made of. Text enters the page only through
// `make`, as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const { entries, texts } = data;
const numbers = new Intl.NumberFormat("en");

entries.forEach((entry, id) => {
  entry.id = id;
  entry.title = entry.kind === "build" ? entry.cell : `${entry.name} [${entry.cell}]`;
  entry.bad = data.bad.includes(entry.status);
  entry.images ??= [];
  entry.warnings ??= [];
  entry.growths = [];
});
for (const change of data.changes?.verdicts ?? [])
  if (change.entry !== null) entries[change.entry].change = change;
for (const growth of data.changes?.growths ?? []) entries[growth.entry].growths.push(growth);

/** `name` is a tag and its classes, as in "td.figure". Children that are falsy are left out. */
function make(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes))
    if (key.startsWith("on")) element[key] = value;
    else element.setAttribute(key, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return power ? `${(size / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB` : `${size} B`;
}

const sign = (status) => make("b", { "aria-hidden": true }, data.signs[status] ?? "!");
const statusOf = (entry) => make(`span.${entry.status}`, {}, sign(entry.status), " ", entry.status);
const link = (entry, text = entry.title) => make("button.link", { "data-entry": entry.id }, text);

/** The first `step` items, drawn by `draw`, and a button that shows as many again. */
function paged(items, step, draw, noun) {
  const box = make("div");
  const show = (count) => {
    const more = () => {
      show(count * 2);
      (box.querySelector(":scope > .more") ?? box).focus({ preventScroll: true });
    };
    const rest = items.length - count;
    box.replaceChildren(draw(items.slice(0, count)));
    const words = `${numbers.format(rest)} more ${noun}${rest > 1 ? "s" : ""}`;
    if (rest > 0) box.append(make("button.more", { onclick: more }, words));
  };
  box.tabIndex = -1;
  show(step);
  return box;
}

/** A column has a `title`, the `value` to sort by, and may have a `cell` and be a `figure`. */
function sortableTable(columns, rows) {
  const box = make("div");
  const classes = (column) => (column.figure ? ".figure" : column.wide ? ".wide" : "");
  const show = (sorted, direction) => {
    const head = (column, position) => {
      const onclick = () => {
        show(column, column === sorted ? -direction : column.figure ? -1 : 1);
        box.querySelectorAll("th button")[position].focus();
      };
      const order = { "aria-sort": direction > 0 ? "ascending" : "descending" };
      return make(`th${classes(column)}`, column === sorted ? order : {},
        make("button", { onclick }, column.title));
    };
    const compare = (a, b) => {
      const [x, y] = [sorted.value(a) ?? -1, sorted.value(b) ?? -1];
      return direction * ((x > y) - (x < y));
    };
    const line = (row) =>
      make("tr", {}, columns.map((c) => make(`td${classes(c)}`, {}, (c.cell ?? c.value)(row))));
    const table = (some) =>
      make("div.scroll", {}, make("table.list", {},
        make("thead", {}, make("tr", {}, columns.map(head))), make("tbody", {}, some.map(line))));
    box.replaceChildren(paged(sorted ? [...rows].sort(compare) : rows, 25, table, "row"));
  };
  show(null, 0);
  return box;
}

/** A command or a log. It is laid out only once it is opened. */
function listing(title, position, open = false) {
  if (position === undefined) return null;
  const text = make("pre", { tabindex: 0 }, texts[position]);
  const copy = ({ target }) => {
    getSelection().selectAllChildren(text);
    // Without a clipboard, as over plain HTTP, the text is at least selected.
    target.textContent = "Selected";
    navigator.clipboard?.writeText(texts[position]).then(() => (target.textContent = "Copied"));
  };
  return make("details.listing", open ? { open } : {},
    make("summary", {}, title), make("button.copy", { onclick: copy }, "Copy"), text);
}
