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

// As the terminal does, it rounds the float's exact digits, and a tie to the even one.
const formats = new Map();
function number(value, digits = 0, signDisplay = "auto") {
  if (value == null) return "";
  const key = `${state.lang} ${digits} ${signDisplay}`;
  if (!formats.has(key)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay, roundingMode: "halfEven" };
    formats.set(key, new Intl.NumberFormat(state.lang, options));
  }
  return formats.get(key).format(value.toFixed(60)).replace("-", "−");
}

const points = (fraction) => (fraction == null ? "" : number(100 * fraction, 1));
const percent = (fraction) => say("percent", { value: points(fraction) });
const signed = (fraction) => number(100 * fraction, 1, "exceptZero");

// An end that would round to zero gets another digit, since its sign is the verdict.
function span(interval, signDisplay = "exceptZero") {
  const digits = interval.some((end) => end && Math.abs(100 * end) < 0.05) ? 2 : 1;
  const [low, high] = interval.map((end) => number(100 * end, digits, signDisplay));
  return say("span", { low, high });
}

const roundPercent = (fraction) => (100 * fraction).toLocaleString(state.lang, { maximumFractionDigits: 2 });
const target = () => say("percent", { value: roundPercent(board.target_precision) });
const threshold = (value) => (value == null ? say("none") : number(value, 3));

// The units and digits are the terminal's. Each is given with the value from which it is used.
function costUnits(cost) {
  if (cost.endsWith("_ms")) return [[0, 1, "ms", 2], [1, 1, "ms", 1], [100, 1, "ms", 0]];
  if (cost.endsWith("_bytes")) {
    return ["B", "kB", "MB", "GB"].flatMap((unit, power) => [[1e3 ** power, 1e3 ** power, unit, 1], [10 * 1e3 ** power, 1e3 ** power, unit, 0]]);
  }
  return [[0, 1, say("unit.s"), 1], [10, 1, say("unit.s"), 0], [60, 60, say("unit.min"), 1], [5400, 3600, say("unit.h"), 1]];
}

function costText(cost, value, isTick = false) {
  if (value == null) return "";
  if (cost === "texts_per_second") return `${number(value)}/${say("unit.s")}`;
  const units = costUnits(cost);
  const [, scale, unit, digits] = units.findLast(([from]) => value >= from) ?? units[0];
  return `${number(value / scale, isTick && value % scale === 0 ? 0 : digits)}\u00a0${unit}`;
}

// To the cent, or to three digits where that says more.
const dollars = (price) => (price == null ? "" : say("dollars", { value: number(price, price > 0 ? Math.max(2, 2 - Math.floor(Math.log10(price))) : 2) }));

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
