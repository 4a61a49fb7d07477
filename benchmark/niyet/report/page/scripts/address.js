// The reader's choices. They live in the address, so that a link, a reload and Back all keep them.

const allModels = [...new Set(board.datasets.flatMap((dataset) => [...dataset.rows, ...dataset.curves].map((row) => row.model)))];
const datasetNamed = (name) => board.datasets.find((dataset) => dataset.name === name);
const rowNamed = (ranking, model) => ranking?.rows.find((row) => row.model === model);

const DEFAULTS = {
  view: "",
  data: board.datasets.length === 1 ? board.datasets[0].name : "",
  model: "",
  metric: board.metric,
  cost: board.cost,
  filter: "",
  best: "",
  families: "",
  intent: "",
  lang: navigator.language.startsWith("tr") ? "tr" : "en",
  theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
};
const ALLOWED = {
  view: board.thesis ? ["thesis"] : [],
  data: board.datasets.map((dataset) => dataset.name),
  model: allModels,
  metric: board.metrics,
  cost: board.costs,
  lang: Object.keys(board.words),
  theme: ["light", "dark"],
};
const SORT = "sort.";
const columnKeys = new Set([
  ...Object.keys(board.words.en),
  ...board.datasets.flatMap(({ name, rows }) => [
    `data.${name}`,
    ...rows.flatMap((row) => [...Object.keys(row.scores).map((score) => `score.${score}`), ...Object.keys(row.drops).map((style) => `style.${style}`)]),
  ]),
]);

// `picked` has the chosen models. `sorts` has each sorted table's column, after a minus if it falls.
const state = { ...DEFAULTS, picked: [], sorts: new Map() };
// What the address names and this page lacks: pairs of a phrase and its blanks.
let unknown = [];

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  unknown = [];
  function known(kind, name, found) {
    if (!found) unknown.push([`unknown.${kind}`, { name }]);
    return found;
  }
  for (const name in DEFAULTS) {
    const value = given.get(name);
    state[name] = value && known(name, value, ALLOWED[name]?.includes(value) ?? true) ? value : DEFAULTS[name];
  }
  state.picked = [...new Set(given.getAll("pick"))].filter((model) => known("model", model, allModels.includes(model)));
  state.sorts = new Map([...given]
    .filter(([name, key]) => name.startsWith(SORT) && known("column", key, columnKeys.has(key.replace(/^-/, ""))))
    .map(([name, key]) => [name.slice(SORT.length), key]));
  if (state.model && !given.get("data")) {
    state.data = board.datasets.find((dataset) => rowNamed(dataset, state.model))?.name ?? state.data;
  }
  if (state.model && !rowNamed(datasetNamed(state.data), state.model)) {
    if (state.data) unknown.push(["unknown.result", { model: state.model, dataset: state.data }]);
    state.model = "";
  }
}

// The language is always written, since the default is the browser's, and a link goes to other browsers.
function address(changes = {}) {
  const { picked, sorts, ...plain } = { ...state, ...changes };
  return `#${new URLSearchParams([
    ...Object.entries(plain).filter(([name, value]) => name === "lang" || value !== DEFAULTS[name]),
    ...picked.map((model) => ["pick", model]),
    ...[...sorts].map(([table, key]) => [SORT + table, key]),
  ])}`;
}

const destinations = new WeakMap();

// To another view, with the other choices as they are when it is followed.
function link(place, ...content) {
  const changes = { view: "", model: "", intent: "", ...place };
  const element = el("a", { href: address(changes) }, content);
  destinations.set(element, changes);
  return element;
}

function remember(changes) {
  Object.assign(state, changes);
  history.replaceState(history.state, "", address());
  for (const element of document.links) {
    if (destinations.has(element)) element.href = address(destinations.get(element));
  }
}
