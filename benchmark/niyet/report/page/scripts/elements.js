// Elements and tables. Names only ever become text nodes; no markup is parsed.

function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "fraction") element.style.setProperty("--fraction", value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);
const note = (text) => el("p.note", text);
const card = (title, explanation, ...content) =>
  el("section.card", el("h2", title), explanation && note(explanation), content);
const field = (label, control) => el("label.field", el("span", label), control);
const link = (changes, ...content) => el("a", { href: address(changes) }, content);
const withBar = (text, fraction) => [text, el("span.bar", { fraction })];

function listed(items) {
  const parts = new Intl.ListFormat(state.lang).formatToParts(items.map(() => "item"));
  const left = [...items];
  return parts.map((part) => (part.type === "element" ? left.shift() : part.value));
}

const sortings = new Map();
const alphabet = new Intl.Collator("tr", { numeric: true });

function ordered(rows, column, direction) {
  const compare = (a, b) => (typeof a === "string" ? alphabet.compare(a, b) : a - b);
  const group = column.within ?? (() => "");
  const known = rows.filter((row) => column.value(row) != null);
  known.sort((a, b) => compare(group(a), group(b)) || direction * compare(column.value(a), column.value(b)));
  return [...known, ...rows.filter((row) => column.value(row) == null)];
}

// A column has a `label`, a `value` to sort by, and perhaps: `show`, to write it; a class as `kind`;
// `rising`, when small values come first; `within`, for groups that are sorted apart.
// One that no row has a value for is left out.
function table(id, label, allColumns, rows, { tall = false } = {}) {
  const columns = allColumns.filter((column) => !rows.length || rows.some((row) => column.value(row) != null));
  const body = el("tbody");
  const headers = columns.map((column) =>
    el(`th.${column.kind ?? ""}`, { scope: "col" },
      el("button", { type: "button", title: column.title, onclick: () => sortBy(column) }, column.label)));

  function sortBy(column) {
    const before = sortings.get(id);
    const first = column.rising ? 1 : -1;
    sortings.set(id, { label: column.label, direction: before?.label === column.label ? -before.direction : first });
    fill();
  }

  function cell(column, row) {
    const value = column.value(row);
    const content = column.show ? column.show(row) : value;
    return column.kind === "pinned" ? el("th.pinned", { scope: "row", title: value }, content) : el(`td.${column.kind ?? ""}`, content);
  }

  function fill() {
    const { label, direction } = sortings.get(id) ?? {};
    const chosen = columns.find((column) => column.label === label);
    headers.forEach((header, place) => {
      if (columns[place] === chosen) header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      else header.removeAttribute("aria-sort");
    });
    const lines = (chosen ? ordered(rows, chosen, direction) : rows).map((row) =>
      el("tr", columns.map((column) => cell(column, row))));
    const nothing = el("tr", el("td.empty", { colspan: columns.length }, say("nothing")));
    body.replaceChildren(...(lines.length ? lines : [nothing]));
  }

  fill();
  return el(`div.scroll.${tall ? "tall" : ""}`, { tabindex: 0, role: "group", "aria-label": label },
    el("table", { id }, el("thead", el("tr", headers)), body));
}

const wordsColumn = (label, value, kind = "words") => ({ label, value, kind, rising: true });
const countColumn = (label, value) => ({ label, value, show: (row) => number(value(row)) });
const fractionColumn = (label, value, more) => ({ label, value, show: (row) => points(value(row)), ...more });
