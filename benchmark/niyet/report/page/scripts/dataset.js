// One dataset: the ranking, and what perturbations, falling back and less data do to its models.

const isControl = ({ language }) => language !== "tr";
const controlName = ({ language }) => say("control", { language: languageName(language) });
const datasetFlags = (ranking) => [ranking.model_written && flag(say("model_written")), isControl(ranking) && flag(controlName(ranking))];

const sizeFacts = (dataset) => [
  el("span", say("rows.tested", { count: number(dataset.n) })),
  el("span", say("intents.count", { count: number(dataset.intents.length) })),
  el("span", protocolText(dataset.protocol)),
];
const datasetFacts = (dataset) => [sizeFacts(dataset), datasetFlags(dataset)];

function datasetView(dataset) {
  const rows = shownRows(dataset);
  const unscored = dataset.unscored_intents;
  return [
    filterNote(),
    el("section.card",
      dataset.rows.length && [table("ranking", say("ranking"), fullColumns(dataset), rows), rankingNote([dataset]), trainedNote([dataset]), costNote(dataset)],
      rows.some((row) => row.seeds.length > 1) && note(say("seeds.note")),
      unscored.length && note(say("unscored", { intents: unscored.join(", ") })),
      dataset.leaked_rows && note(say("leaked", { count: number(dataset.leaked_rows) })),
      !dataset.rows.length && note(say("unranked")),
      unfinished(dataset.name)),
    rankingCharts(dataset),
    usageCard(dataset, rows.filter((row) => row.usage)),
    perturbedCard(dataset, rows.filter((row) => row.contrast || Object.values(row.drops).some((drops) => state.metric in drops))),
    fallbackCards(dataset, rows.filter((row) => row.fallback)),
    learningCard(dataset, rows),
  ];
}

function unfinished(name) {
  return board.incomplete.filter((one) => !name || one.dataset === name).map((one) => {
    const model = one.train_size ? `${one.model} (${sizeText(one.train_size)})` : one.model;
    return note(say("incomplete", { ...one, model }));
  });
}

function usageCard(dataset, rows) {
  const tokens = (name) => ({ ...countColumn(name, (row) => row.usage[name]), rising: true });
  const columns = [
    modelColumn(dataset), tokens("input_tokens"), tokens("output_tokens"), priceColumn(),
    ...["answered_none", "invalid_answers", "shortlist_recall"].map((name) => fractionColumn(name, (row) => row.usage[name])),
  ];
  return rows.length && card(say("usage"), say("usage.note"), table("usage", say("usage"), columns, rows));
}

function perturbedCard(dataset, rows) {
  const WORST_DROP = 0.2;
  const styles = [...new Set(rows.flatMap((row) => Object.keys(row.drops)))];
  const columns = styles.map((style) => {
    const drop = (row) => row.drops[style]?.[state.metric];
    const heat = (row) => Math.min(Math.max(drop(row) / WORST_DROP, 0), 1);
    return {
      key: `style.${style}`, label: nameOf("style", style), value: (row) => drop(row) && -drop(row),
      show: (row) => drop(row) != null && el("span.heat", { fraction: heat(row) }, signed(-drop(row))),
    };
  });
  const consistency = {
    key: "consistency", value: (row) => row.contrast?.consistency,
    show: ({ contrast }) => contrast && withMargin(contrast.consistency, contrast.consistency_interval),
  };
  const pairs = rows.find((row) => row.contrast)?.contrast.n;
  return rows.length && card(say("perturbed"), styles.length && say("perturbed.note", { metric: metricName() }),
    table("perturbed", say("perturbed"), [modelColumn(dataset), fractionColumn("original", scoreOf), ...columns, consistency], rows),
    pairs && note(say("consistency.note", { count: number(pairs) })));
}

const aurocCell = ({ out_of_scope: found }) => found && withMargin(found.auroc, found.auroc_interval);

function fallbackCards(dataset, rows) {
  const title = say("fallback", { target: target() });
  const estimate = (name) => ({ fallback }) => {
    const interval = fallback[`${name}_interval`];
    return interval ? withMargin(fallback[name], interval) : points(fallback[name]);
  };
  const columns = [
    modelColumn(dataset),
    fractionColumn("coverage", (row) => row.fallback.answered, { kind: "chosen", show: estimate("answered") }),
    fractionColumn("precision", (row) => row.fallback.precision, { show: estimate("precision") }),
    { key: "auroc", value: (row) => row.out_of_scope?.auroc, show: aurocCell },
    fractionColumn("caught", (row) => row.fallback.out_of_scope_caught),
    { key: "threshold", value: (row) => row.fallback.threshold ?? Infinity, show: (row) => threshold(row.fallback.threshold) },
    fractionColumn("calibration", (row) => row.fallback.calibration_error, { rising: true }),
  ];
  const scoped = rows.find((row) => row.out_of_scope)?.out_of_scope;
  return rows.length && el("div.stack",
    card(title, say("fallback.note"), table("fallback", title, columns, rows),
      scoped && note(say("auroc.note", { count: number(scoped.n) }))),
    card(say("curve"), say("curve.note"), coverageChart(rows.slice(0, MOST_LINES)), cutNote(rows.length)));
}

const withLegend = (height, lines) => height + (isNarrow() ? 20 * lines.length : 20);
const cutNote = (count) => count > MOST_LINES && note(say("first_lines", { count: number(MOST_LINES), all: number(count) }));

function coverageChart(rows) {
  const STEADY_COVERAGE = 5;
  return chart(say("curve"), withLegend(300, rows), () => {
    const traces = rows.map((row, place) => {
      const [cuts, coverage, precision] = row.confidence.coverage;
      return {
        name: wrappedLabel(row.model), mode: cuts.length > 1 ? "lines" : "markers",
        x: inPercent(coverage), y: inPercent(precision), line: { color: seriesColor(place), width: 2 },
        ...hover(cuts.map((cut, i) => [
          asLabel(row.model), `${say("threshold")}: ${threshold(cut)}`,
          `${say("coverage")}: ${percent(coverage[i])}`, `${say("precision")}: ${percent(precision[i])}`,
        ].join("<br>"))),
      };
    });
    const level = 100 * board.target_precision;
    // The precision of the first few rows swings widely, and would flatten all the rest.
    const lowest = Math.min(level, ...traces.flatMap(({ x, y }) => y.filter((_, point) => x[point] >= STEADY_COVERAGE)));
    return [traces, {
      showlegend: rows.length > 1,
      xaxis: axis(say("curve.x"), { range: [0, 101] }), yaxis: axis(say("curve.y"), { range: [lowest - 2, 101] }),
      shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: level, y1: level, line: { color: color("quiet"), width: 1, dash: "dash" } }],
    }];
  });
}

function learningCard(dataset, rows) {
  const curves = Map.groupBy(dataset.curves.filter((point) => scoreOf(point) != null), (point) => point.model);
  const unranked = [...curves.keys()].filter((model) => !dataset.rows.some((row) => row.model === model));
  const models = [
    ...rows.map((row) => row.model).filter((model) => curves.has(model)),
    ...unranked.filter((model) => !state.best && isPicked(model) && matches(state.filter, model)),
  ];
  return models.length && card(say("learning"), say("learning.note"),
    learningChart(models.slice(0, MOST_LINES).map((model) => curves.get(model))), cutNote(models.length));
}

function learningChart(curves) {
  return chart(say("learning"), withLegend(320, curves), () => {
    const traces = curves.map((curve, place) => ({
      name: wrappedLabel(curve[0].model), mode: "lines+markers",
      x: curve.map((point) => point.training_rows), y: inPercent(curve.map(scoreOf)),
      line: { color: seriesColor(place), width: 2 }, marker: { size: 7 },
      error_y: { array: inPercent(curve.map((point) => marginOf(point, state.metric))), thickness: 1, width: 0 },
      ...hover(curve.map((point) => `${asLabel(point.model)}<br>${sizeText(point.train_size)}<br>${scoreText(point)}`)),
    }));
    const sizes = traces.flatMap((trace) => trace.x);
    return [traces, { showlegend: true, xaxis: logAxis(say("learning.x"), sizes, (size) => number(size)), yaxis: axis(metricName()) }];
  });
}
