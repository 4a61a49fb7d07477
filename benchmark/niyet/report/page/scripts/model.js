// One model on one dataset: its scores, how sure it is, and how to run it again.

function modelView(dataset, row) {
  return [
    el("div.tiles", tiles(dataset, row)),
    row.shared_costs.length && note(sharedText([row])),
    row.trained_on_dataset && note(say("trained_on.note")),
    usageCard(dataset, row.usage ? [row] : []),
    row.warnings.length && card(say("warnings"), say("warnings.note"), row.warnings.map((text) => el("p", quoted(text)))),
    errorCards(dataset, row),
    row.confidence && el("div.pair",
      card(say("histogram"), say("histogram.note"), histogramChart(row)),
      card(say("reliability"), say("reliability.note", { error: points(row.fallback.calibration_error) }), reliabilityChart(row))),
    recipeCard(row),
  ];
}

const quoted = (text) => el("q", { lang: "en" }, text);

function modelFacts(dataset, row) {
  const [low, high] = (row.spread[state.metric] ?? []).map(points);
  return [
    link({}, `← ${dataset.name}`),
    el("span", modelText(row)),
    row.seeds.length > 1 && isRanked(row) && el("span", say("seeds.fact", { count: row.seeds.length, low, high, seed: row.seed })),
    row.author && el("span", say("author", row)),
    row.pretraining && el("span", phrase("pretraining", { pretraining: pretrainingText(row.pretraining) ?? quoted(row.pretraining) })),
    statusTag(row.status),
    baselineTag(row),
    trainedTag(row),
    datasetFlags(dataset),
  ];
}

function coverageDetail(fallback) {
  if (fallback.precision == null) return say("coverage.none", { target: target() });
  return say("coverage.measured", { precision: percent(fallback.precision), target: target() });
}

function tiles(dataset, row) {
  const tile = (label, value, detail, kind = "") => value && el(`div.card.${kind}`, note(label), el("strong", value), detail && note(detail));
  const { fallback, out_of_scope: scoped } = row;
  const gain = row.gains[state.metric];
  const shared = dataset.rows.some((other) => other !== row && rankOf(other) === rankOf(row));
  const short = fallback && fallback.precision == null;
  return [
    tile(metricName(), scoreCell(row, state.metric),
      isRanked(row) && say(shared ? "rank.shared" : "rank.of", { rank: number(rankOf(row)), all: number(dataset.rows.filter(isRanked).length) })),
    gain && tile(say("gain", board), signed(gain.value), say("interval", { interval: span(gain.interval) })),
    otherScores([row]).map((name) => tile(nameOf("score", name), scoreCell(row, name))),
    fallback && tile(say("coverage"), percent(fallback.answered), coverageDetail(fallback), short ? "short" : ""),
    scoped && tile(say("auroc"), aurocCell(row),
      fallback?.out_of_scope_caught != null && say("caught.detail", { recall: percent(fallback.out_of_scope_caught) })),
    costFacts(row).map(([name, value]) => tile(name, value)),
  ];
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
  const files = Object.entries(recipe.files).map((pair) => listing(...pair));
  if (!recipe.command) return card(say("recipe"), say(files.length ? "recipe.endpoint" : "recipe.none"), files);
  const setting = [...hardware.map(hardwareText), ...Object.entries(versions).map((pair) => pair.join(" "))];
  return el("div", { id: "recipe" }, card(say("recipe"), say("recipe.note"),
    listing(say("command"), recipe.command), files,
    note(setting.join(" · "))));
}
