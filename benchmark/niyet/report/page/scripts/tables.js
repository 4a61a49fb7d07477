// Tables that sort.

const alphabet = new Intl.Collator("tr", { numeric: true });

function ordered(rows, column, direction) {
  const compare = (a, b) => (typeof a === "string" ? alphabet.compare(a, b) : a - b || 0);
  const known = rows.filter((row) => column.value(row) != null);
  known.sort((a, b) => direction * compare(column.value(a), column.value(b)));
  return [...known, ...rows.filter((row) => column.value(row) == null)];
}

// A column has a `key`, which names it in the address, and a `value` to sort by. It may have: a `label`,
// if that isn't the key's phrase; `show`, to write it; a class as `kind`; `rising`, when small values
// come first. One that no row has a value for is left out. Past `most` rows, the rest are a click away.
// `order` is the sort until the reader chooses one.
function table(id, label, allColumns, rows, { tall = false, most = Infinity, order } = {}) {
  const currentSort = () => state.sorts.get(id) ?? order;
  if (printing) most = Infinity;
  const columns = allColumns.filter((column) => column && (!rows.length || rows.some((row) => column.value(row) != null)));
  const [body, cut] = [el("tbody"), el("p.note.cut")];
  const headers = columns.map((column) =>
    el(`th.${column.kind ?? ""}`, { scope: "col" },
      el("button", { type: "button", onclick: () => sortBy(column) }, column.label ?? say(column.key))));

  function sortBy({ key, rising }) {
    const [first, second] = rising ? [key, `-${key}`] : [`-${key}`, key];
    remember({ sorts: new Map(state.sorts).set(id, currentSort() === first ? second : first) });
    fill();
  }

  function cell(column, row) {
    const content = column.show ? column.show(row) : column.value(row);
    return column.kind === "pinned" ? el("th.pinned", { scope: "row" }, el("div", content)) : el(`td.${column.kind ?? ""}`, content);
  }

  function showAll() {
    most = Infinity;
    fill();
  }

  function fill() {
    const sort = currentSort();
    const chosen = columns.find(({ key }) => sort === key || sort === `-${key}`);
    const direction = sort === chosen?.key ? 1 : -1;
    headers.forEach((header, place) => {
      if (columns[place] === chosen) header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      else header.removeAttribute("aria-sort");
    });
    const lines = (chosen ? ordered(rows, chosen, direction) : rows).slice(0, most).map((row) =>
      el("tr", columns.map((column) => cell(column, row))));
    replaceContent(body, lines.length ? lines : el("tr", el("td.empty", { colspan: columns.length }, say("nothing"))));
    replaceContent(cut, rows.length > most && [
      say("cut", { shown: number(most), all: number(rows.length) }), button(say("show_all"), showAll)]);
    if (chosen) queueMicrotask(() => reveal(box, headers[columns.indexOf(chosen)])); // once it is on the page
  }

  const box = scrolling(label, el("table", { id }, el("thead", el("tr", headers)), body), tall);
  fill();
  return [box, cut];
}

// On a phone, the column that explains the order may lie beyond the edge.
function reveal(box, header) {
  const beyond = header.getBoundingClientRect().right - box.getBoundingClientRect().right;
  if (beyond > 0) box.scrollLeft += Math.ceil(beyond);
}

const scrolling = (label, content, tall) =>
  el(`div.scroll.${tall ? "tall" : ""}`, { tabindex: 0, role: "group", "aria-label": label }, content);

const wordsColumn = (key, value, kind = "words") => ({ key, value, kind, rising: true });
const nameColumn = (key, value, kind = "long") => ({ ...wordsColumn(key, value, kind), show: (row) => breakable(value(row)) });
const countColumn = (key, value) => ({ key, value, show: (row) => number(value(row)) });
const fractionColumn = (key, value, more) => ({ key, value, show: (row) => points(value(row)), ...more });
