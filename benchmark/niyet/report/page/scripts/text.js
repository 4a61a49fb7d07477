// The data, and how words and numbers are written in the reader's language.

const board = JSON.parse(document.getElementById("content").textContent);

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
const signed = (fraction) => number(100 * fraction, 1, "exceptZero");
const span = ([low, high], write = signed) => say("span", { low: write(low), high: write(high) });
const roundPercent = (fraction) => (100 * fraction).toLocaleString(state.lang, { maximumFractionDigits: 2 });
const target = () => say("percent", { value: roundPercent(board.target_precision) });
const threshold = (value) => (value == null ? say("none") : number(value, 3));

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
  return size >= 1 ? say("size.rows", { size: number(size) }) : say("size.fraction", { size: roundPercent(size) });
}

function languageName(code) {
  try {
    return new Intl.DisplayNames(state.lang, { type: "language" }).of(code);
  } catch {
    return code;
  }
}

// Results store the hardware in English, after the chip's own name.
function hardwareText(hardware) {
  return hardware
    .replace(/(?:(\d+) of )?(\d+) cores$/, (_, used, count) => say(used ? "cores.some" : "cores", { used, count }))
    .replace(/shared by (\d+) jobs$/, (_, count) => say("gpu.shared", { count }));
}

// Undefined for a submitter's own words, which have no translation.
function pretrainingText(stated) {
  const [, checkpoint] = stated.match(/^see (\S+)$/) ?? [];
  if (checkpoint) return say("pretraining.see", { checkpoint });
  const [, encoder = "", corpus] = stated.match(/^(\S+: )?(.*)$/s);
  const translated = board.words[state.lang][`corpus.${corpus}`];
  return translated && encoder + translated;
}

// Blind to case and to Turkish letters: SIFRE finds şifre. A query in quotes finds just that name.
const searchable = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ı", "i");

function matches(query, ...texts) {
  const [, exact] = query.match(/^"(.*)"$/s) ?? [];
  if (exact) return texts.includes(exact);
  const whole = searchable(texts.join(" "));
  return searchable(query).split(/\s+/).every((word) => whole.includes(word));
}
