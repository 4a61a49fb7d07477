// One model on one dataset: where it goes wrong, how sure it is, and how to run it again.

const MOST_PAIRS = 200;
const MATRIX_SIZE = 14;

function modelView(dataset, row) {
  const { intents, pairs } = breakdown(dataset, row);
  return [
    el("div.tiles", tiles(dataset, row)),
    row.warnings.length && card(say("warnings"), "", row.warnings.map((text) => el("p", text))),
    intentCards(intents, pairs),
    row.mistakes?.length && mistakesCard(row.mistakes),
    row.confidence && el("div.pair",
      card(say("histogram"), say("histogram.note"), histogramChart(row)),
      card(say("reliability"), say("reliability.note", { error: points(row.fallback.calibration_error) }), reliabilityChart(row))),
    recipeCard(row),
  ];
}

function modelFacts(dataset, row) {
  const [low, high] = (row.spread[state.metric] ?? []).map(points);
  return [
    link({ model: "" }, `← ${dataset.name}`),
    el("span", row.family),
    row.seeds.length > 1 && isRanked(row) && el("span", say("seeds.fact", { count: row.seeds.length, low, high, seed: row.seed })),
    row.author && el("span", say("author", row)),
    row.pretraining && el("span", say("pretraining", row)),
    statusTag(row.status),
    dataset.model_written && el("span.tag.flag", say("model_written")),
    controlName(dataset) && el("span.tag.flag", controlName(dataset)),
  ];
}

function tiles(dataset, row) {
  const tile = (label, value) => value && el("div.card", note(label), el("strong", value));
  const costs = [...new Set([state.cost, "fit_seconds", "latency_ms", "size_bytes"])].slice(0, 3);
  return [
    tile(metricName(), scoreCell(row, state.metric)),
    tile(say("rank"), isRanked(row) && [number(rankOf(row)), el("small", `/ ${dataset.rows.filter(isRanked).length}`)]),
    tile(say("coverage_at", { target: target() }), row.fallback && percent(row.fallback.answered)),
    costs.map((cost) => tile(nameOf("cost", cost), costText(cost, row.costs[cost]))),
  ];
}

// `confusions` is flat: the gold label, the wrong prediction and the rows, for each pair in turn.
function breakdown(dataset, row) {
  const labels = [...dataset.intents, ...row.other_labels].map((name, place) => (
    { name, rows: dataset.support[place] ?? 0, missed: 0, attracted: 0, confusions: [] }));
  const pairs = [];
  for (let at = 0; at < row.confusions.length; at += 3) {
    const [gold, predicted, rows] = row.confusions.slice(at, at + 3);
    pairs.push({ gold: labels[gold], predicted: labels[predicted], rows, fraction: rows / labels[gold].rows });
  }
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
  return { intents: intents.sort((a, b) => a.f1 - b.f1 || b.rows - a.rows), pairs };
}

function intentCards(intents, pairs) {
  const [scores, confusions] = [el("div"), el("div.pair")];
  const search = el("input", { type: "search", id: "intent-filter", oninput: () => narrow(search.value) });

  function narrow(query) {
    const found = intents.filter((intent) => matches(query, intent.name));
    const wanted = new Set(found);
    const involved = pairs.filter((pair) => wanted.has(pair.gold) || wanted.has(pair.predicted));
    replaceContent(scores, intentTable(found));
    replaceContent(confusions, involved.length && [pairsCard(involved), matrixCard(involved)]);
  }

  narrow("");
  return [
    el("section.card",
      el("div.listing", el("div", el("h2", say("intents")), note(say("intents.note"))), field(say("intents.filter"), search)),
      scores),
    confusions,
  ];
}

function intentTable(intents) {
  const mistakenFor = (intent) => intent.confusions.slice(0, 2).map((pair) => [
    el("div", pair.predicted.name, el("small", `×${pair.rows}`))]);
  return table("intents", say("intents"), [
    wordsColumn(say("intent"), (intent) => intent.name, "pinned"),
    { label: "F1", kind: "chosen", value: (intent) => intent.f1, show: (intent) => withBar(points(intent.f1), intent.f1) },
    fractionColumn(say("precision"), (intent) => intent.precision),
    fractionColumn(say("recall"), (intent) => intent.recall),
    countColumn(say("rows"), (intent) => intent.rows),
    { ...wordsColumn(say("mistaken_for"), (intent) => intent.confusions[0]?.predicted.name), show: mistakenFor },
  ], intents, { tall: true });
}

function pairsCard(pairs) {
  const shown = pairs.slice(0, MOST_PAIRS);
  return card(say("pairs"), say("pairs.note", { shown: number(shown.length), all: number(pairs.length) }),
    table("pairs", say("pairs"), [
      { ...countColumn(say("rows"), (pair) => pair.rows), kind: "narrow.chosen" },
      wordsColumn(say("intent"), (pair) => pair.gold.name, "long"),
      wordsColumn(say("predicted_as"), (pair) => pair.predicted.name, "long"),
      fractionColumn(say("fraction"), (pair) => pair.fraction),
    ], shown, { tall: true }));
}

// A whole matrix of 419 intents is unreadable, so this one has those of the worst pairs, side by side.
function matrixCard(pairs) {
  const labels = [...new Set(pairs.flatMap((pair) => [pair.gold, pair.predicted]))].slice(0, isNarrow() ? 10 : MATRIX_SIZE);
  const count = (gold, predicted) => gold.confusions.find((pair) => pair.predicted === predicted)?.rows ?? null;
  const drawn = chart(say("matrix"), 60 + 27 * labels.length, () => {
    const z = labels.map((gold) => labels.map((predicted) => count(gold, predicted)));
    const numbers = labels.map((_, place) => String(place + 1));
    const diagonal = [...labels.keys()];
    return [[
      {
        type: "heatmap", z, zmin: 0, showscale: false, hoverongaps: false, xgap: 2, ygap: 2,
        colorscale: [[0, color("card")], [1, color("bad")]],
        text: z.map((line) => line.map((rows) => number(rows))), texttemplate: "%{text}", textfont: { size: 11 },
        ...hover(labels.map((gold) => labels.map((predicted) => `${asLabel(gold.name)}<br>→ ${asLabel(predicted.name)}`))),
      },
      {
        mode: "text", x: diagonal, y: diagonal, hoverinfo: "skip", textfont: { size: 11, color: color("accent") },
        text: labels.map((label) => number(label.rows - label.missed)),
      },
    ], {
      xaxis: namedAxis(numbers, { title: { text: say("predicted_as"), standoff: 6 }, range: [-0.5, labels.length - 0.5], side: "top", tickangle: 0 }),
      yaxis: namedAxis(labels.map((label, place) => `${shortLabel(label.name)}  ${place + 1}`), { ticklabelstandoff: 6 }),
    }];
  });
  return card(say("matrix"), say("matrix.explained"), drawn);
}

function mistakesCard(mistakes) {
  return card(say("mistakes"), "", table("mistakes", say("mistakes"), [
    wordsColumn(say("text"), (mistake) => mistake.text, "long"),
    wordsColumn(say("intent"), (mistake) => mistake.intent),
    wordsColumn(say("predicted_as"), (mistake) => mistake.answer),
    fractionColumn(say("confidence"), (mistake) => mistake.confidence),
  ], mistakes, { tall: true }));
}

function histogramChart(row) {
  return chart(say("histogram"), 300, () => {
    const { hits, misses } = row.confidence;
    const width = 1 / hits.length;
    const bars = (name, counts, ink) => ({
      type: "bar", name: say(name), x: counts.map((_, bin) => (bin + 0.5) * width), y: counts, marker: { color: color(ink) },
      ...hover(counts.map((rows, bin) => `${number(bin * width, 2)}–${number((bin + 1) * width, 2)}<br>${say(name)}: ${number(rows)}`)),
    });
    const cut = row.fallback.threshold;
    const line = { type: "line", yref: "paper", x0: cut, x1: cut, y0: 0, y1: 1, line: { color: color("quiet"), width: 1, dash: "dash" } };
    return [[bars("hits", hits, "accent"), bars("misses", misses, "bad")], {
      showlegend: true, bargap: 0.2, shapes: cut == null ? [] : [line],
      xaxis: axis(say("confidence"), { range: [0, 1.005], showgrid: false }), yaxis: axis(say("rows")),
    }];
  });
}

function reliabilityChart(row) {
  return chart(say("reliability"), 300, () => {
    const bins = row.confidence.reliability.filter(([rows]) => rows).map(([rows, hits, believed]) => (
      { rows, accuracy: hits / rows, confidence: believed / rows }));
    const most = Math.max(...bins.map((bin) => bin.rows));
    return [[
      { mode: "lines", x: [0, 1], y: [0, 100], hoverinfo: "skip", line: { color: color("quiet"), width: 1, dash: "dash" } },
      {
        mode: "lines+markers", x: bins.map((bin) => bin.confidence), y: bins.map((bin) => 100 * bin.accuracy), cliponaxis: false,
        line: { color: color("accent"), width: 2 },
        marker: { size: bins.map((bin) => 5 + 13 * Math.sqrt(bin.rows / most)), opacity: 1, line: { color: color("card") } },
        ...hover(bins.map((bin) => [
          `${say("confidence")}: ${number(bin.confidence, 2)}`, `${say("score.accuracy")}: ${percent(bin.accuracy)}`,
          say("rows.count", { count: number(bin.rows) }),
        ].join("<br>"))),
      },
    ], { xaxis: axis(say("confidence"), { range: [0, 1.02] }), yaxis: axis(say("score.accuracy"), { range: [0, 104] }) }];
  });
}

function recipeCard({ recipe, versions, hardware }) {
  if (!recipe.command) return card(say("recipe"), say("recipe.none"));
  const setting = [...hardware, ...Object.entries(versions).map((pair) => pair.join(" "))];
  return card(say("recipe"), say("recipe.note"),
    [[say("command"), recipe.command], ...Object.entries(recipe.files)].map(listing),
    note(setting.join(" · ")));
}

function listing([title, text]) {
  const block = el("pre", { tabindex: 0 }, text);
  async function copy({ target: button }) {
    getSelection().selectAllChildren(block);
    // Where the browser refuses, the text stays selected for the reader to copy.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (copied) button.textContent = say("copied");
  }
  return [el("div.listing", el("h3", title), el("button.button", { type: "button", onclick: copy }, say("copy"))), block];
}
