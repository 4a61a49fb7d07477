// Where a model goes wrong: its intents, its mistakes and its confusions, all under one filter.

const MOST_LISTED = 100;

// A list that is stored flat, as records of so many numbers.
const records = (flat, width) => Array.from({ length: flat.length / width }, (_, at) => flat.slice(at * width, (at + 1) * width));

function breakdown(dataset, row) {
  const labels = [...dataset.intents, ...row.other_labels].map((name, place) => (
    { name, rows: dataset.support[place] ?? 0, missed: 0, attracted: 0, confusions: [] }));
  const pairs = records(row.confusions, 3).map(([gold, predicted, rows]) => (
    { gold: labels[gold], predicted: labels[predicted], rows, fraction: rows / labels[gold].rows }));
  pairs.sort((a, b) => b.rows - a.rows || b.fraction - a.fraction);
  for (const pair of pairs) {
    pair.gold.missed += pair.rows;
    pair.predicted.attracted += pair.rows;
    pair.gold.confusions.push(pair);
  }
  const intents = labels.slice(0, dataset.intents.length);
  for (const intent of intents) {
    const hits = intent.rows - intent.missed;
    const predictions = hits + intent.attracted;
    Object.assign(intent, { precision: hits / (predictions || 1), recall: hits / intent.rows, f1: (2 * hits) / (predictions + intent.rows) });
  }
  const mistakes = row.mistakes && records(row.mistakes, 4).map(([text, gold, predicted, thousandths]) => (
    { text: dataset.texts[text], gold: labels[gold], predicted: labels[predicted], confidence: thousandths && thousandths / 1000 }));
  return { labels, intents: intents.sort((a, b) => a.f1 - b.f1 || b.rows - a.rows), pairs, mistakes };
}

function errorCards(dataset, row) {
  const { labels, intents, pairs, mistakes } = breakdown(dataset, row);
  const [scores, errors] = [el("div"), el("div.stack")];
  const search = el("input", { type: "search", id: "intent-filter", value: state.intent, oninput: () => narrow(search.value) });

  function narrow(intent) {
    remember({ intent });
    fill();
  }

  function open(name) {
    search.value = `"${name}"`;
    narrow(search.value);
    search.focus({ preventScroll: true });
    search.scrollIntoView({ block: "nearest" });
  }

  function fill() {
    const wanted = new Set(labels.filter((label) => matches(state.intent, label.name)));
    const involved = (one) => wanted.has(one.gold) || wanted.has(one.predicted);
    const confused = pairs.filter(involved);
    replaceContent(scores, intentTable(intents.filter((intent) => wanted.has(intent)), open));
    replaceContent(errors,
      pairs.length && (mistakes ? mistakesCard(mistakes.filter(involved)) : textsCard(dataset, row)),
      confused.length && el("div.pair", pairsCard(confused), matrixCard(confused)));
  }

  fill();
  return [
    el("section.card",
      el("div.listing", el("div", el("h2", say("intents")), note(say("intents.note"))), field(say("intents.filter"), search)),
      scores),
    errors,
  ];
}

function intentTable(intents, open) {
  const opener = ({ name }) => el("button.name", { type: "button", onclick: () => open(name) }, breakable(name));
  const mistakenFor = (intent) => intent.confusions.slice(0, 2).map((pair) =>
    el("div", breakable(pair.predicted.name), el("small", `×${number(pair.rows)}`)));
  return table("intents", say("intents"), [
    { ...wordsColumn("intent", (intent) => intent.name, "pinned"), show: opener },
    { key: "f1", kind: "chosen", value: (intent) => intent.f1, show: (intent) => withBar(points(intent.f1), intent.f1) },
    fractionColumn("precision", (intent) => intent.precision),
    fractionColumn("recall", (intent) => intent.recall),
    countColumn("rows", (intent) => intent.rows),
    { ...wordsColumn("mistaken_for", (intent) => intent.confusions[0]?.predicted.name, "long"), show: mistakenFor },
  ], intents, { tall: true, order: "f1" });
}

const errorColumns = () => [nameColumn("intent", (one) => one.gold.name), nameColumn("predicted_as", (one) => one.predicted.name)];

function mistakesCard(mistakes) {
  return card(say("mistakes"), say("mistakes.note", { count: number(mistakes.length) }), table("mistakes", say("mistakes"), [
    wordsColumn("text", (mistake) => mistake.text, "long"),
    ...errorColumns(),
    fractionColumn("confidence", (mistake) => mistake.confidence),
  ], mistakes, { tall: true, most: MOST_LISTED, order: "-confidence" }));
}

function textsCard({ texts_lack: lack }, { errors_command }) {
  if (lack) return card(say("mistakes"), say(`texts.${lack}`), listing(say("texts.page"), `${board.texts_command} --data PATH`));
  return card(say("mistakes"), say(board.published ? "texts.published" : "texts.private"),
    listing(say("texts.page"), board.texts_command), listing(say("texts.workbook"), errors_command));
}

function pairsCard(pairs) {
  return card(say("pairs"), say("pairs.note"), table("pairs", say("pairs"), [
    { ...countColumn("rows", (pair) => pair.rows), kind: "narrow.chosen" },
    ...errorColumns(),
    fractionColumn("fraction", (pair) => pair.fraction),
  ], pairs, { tall: true, most: MOST_LISTED, order: "-rows" }));
}

// A whole matrix of 419 intents is unreadable, so this one has those of the worst pairs, side by side.
function matrixCard(pairs) {
  const involved = [...new Set(pairs.flatMap((pair) => [pair.gold, pair.predicted]))];
  const labels = involved.slice(0, isNarrow() ? 8 : 12);
  const count = (gold, predicted) => gold.confusions.find((pair) => pair.predicted === predicted)?.rows ?? 0;
  const most = Math.max(1, ...labels.flatMap((gold) => labels.map((predicted) => count(gold, predicted))));
  function cell(gold, predicted) {
    if (gold === predicted) return el("td.hit", number(gold.rows - gold.missed));
    const rows = count(gold, predicted);
    return el("td", { fraction: rows / most, title: rows > 0 && `${gold.name} → ${predicted.name}` }, rows && number(rows));
  }
  const matrix = el("table.matrix", { id: "confusions" },
    el("thead", el("tr", el("th", { colspan: 2 }, `${say("predicted_as")} →`), labels.map((_, place) => el("th", { scope: "col" }, number(place + 1))))),
    el("tbody", labels.map((gold, place) => el("tr",
      el("th", { scope: "row" }, breakable(gold.name)), el("td.place", number(place + 1)), labels.map((predicted) => cell(gold, predicted))))));
  const cut = involved.length > labels.length && say("matrix.cut", { shown: number(labels.length), all: number(involved.length) });
  return card(say("matrix"), spaced(say("matrix.explained"), cut), scrolling(say("matrix"), matrix));
}
