// The data, the reader's choices, and how words and numbers are written in their language.

const board = JSON.parse(document.getElementById("content").textContent);
const DEFAULTS = {
  data: board.datasets.length === 1 ? board.datasets[0].name : "",
  model: "",
  metric: board.metric,
  cost: board.cost,
  filter: "",
  best: "",
  lang: navigator.language.startsWith("tr") ? "tr" : "en",
  theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
};
const ALLOWED = {
  data: board.datasets.map((dataset) => dataset.name),
  metric: board.metrics,
  cost: board.costs,
  lang: Object.keys(board.words),
  theme: ["light", "dark"],
};
const state = { ...DEFAULTS };

// The choices live in the address, so that a view can be linked to and Back works.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name in DEFAULTS) {
    const value = given.get(name);
    state[name] = value !== null && (ALLOWED[name]?.includes(value) ?? true) ? value : DEFAULTS[name];
  }
}

function address(changes) {
  const chosen = Object.entries({ ...state, ...changes });
  return `#${new URLSearchParams(chosen.filter(([name, value]) => value !== DEFAULTS[name]))}`;
}

// A phrase in parts, so that its blanks can be filled with elements.
function phrase(key, blanks = {}) {
  const words = board.words[state.lang];
  const pattern = (blanks.count === number(1) && words[`${key}.one`]) || words[key];
  return pattern.split(/\{(\w+)\}/).map((part, place) => (place % 2 ? blanks[part] : part));
}

const say = (key, blanks) => phrase(key, blanks).join("");
const nameOf = (kind, key) => board.words[state.lang][`${kind}.${key}`] ?? key;

const formats = new Map();
function number(value, digits = 0, signDisplay = "auto") {
  if (value == null) return "";
  const key = `${state.lang} ${digits} ${signDisplay}`;
  if (!formats.has(key)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
    formats.set(key, new Intl.NumberFormat(state.lang, options));
  }
  return formats.get(key).format(value).replace("-", "−");
}

const points = (fraction) => (fraction == null ? "" : number(100 * fraction, 1));
const percent = (fraction) => say("percent", { value: points(fraction) });
const target = () => say("percent", { value: (100 * board.target_precision).toLocaleString(state.lang) });
const threshold = (value) => (value == null ? say("none") : number(value, value < 0.99 ? 3 : 6));

function inUnits(value, units) {
  const [, scale, unit] = units.findLast(([from]) => value >= from) ?? units[0];
  const scaled = value / scale;
  return `${number(scaled, scaled < 1 ? 2 : scaled < 10 ? 1 : 0)}\u00a0${unit}`;
}

function costText(cost, value) {
  if (value == null) return "";
  if (cost === "texts_per_second") return `${number(value)}/${say("unit.s")}`;
  if (cost.endsWith("_ms")) return inUnits(value, [[0, 1, "ms"]]);
  if (cost.endsWith("_bytes")) return inUnits(value, [[0, 1e3, "kB"], [1e6, 1e6, "MB"], [1e9, 1e9, "GB"]]);
  return inUnits(value, [[0, 1, say("unit.s")], [60, 60, say("unit.min")], [5400, 3600, say("unit.h")]]);
}

function protocolText(protocol) {
  const [, folds, given, seed] = protocol.match(/^(\d+)(?:( given folds)|-fold cv(?:, fold seed (\d+))?)$/) ?? [];
  if (!folds) return nameOf("protocol", protocol);
  return say(given ? "protocol.given" : seed ? "protocol.seeded" : "protocol.cv", { folds, seed });
}

function sizeText(size) {
  if (size == null) return say("size.all");
  return size >= 1 ? say("size.rows", { size }) : say("size.fraction", { size: +(100 * size).toFixed(2) });
}

// Blind to case and to Turkish letters: "SIFRE" finds "şifre".
const searchable = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ı", "i");

function matches(query, ...texts) {
  const whole = searchable(texts.join(" "));
  return searchable(query).split(/\s+/).every((word) => whole.includes(word));
}
