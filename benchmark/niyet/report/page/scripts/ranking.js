// What any ranked table gets, a dataset's or a mean's: columns, the verdict and two charts.

const MOST_NAMED = 6;
const scoreOf = (row) => row.scores[state.metric];
const rankOf = (row) => row.ranks[state.metric];
const isRanked = (row) => rankOf(row) != null;
const metricName = () => nameOf("score", state.metric);
const verdictOf = (ranking) => ranking.verdicts[state.metric][state.cost];
const allHardware = [...new Set(board.datasets.flatMap((d) => d.rows.flatMap((row) => row.hardware)))].sort();
const hardwareOf = (row) => row.hardware.map((name) => `H${allHardware.indexOf(name) + 1}`).join(" ");
const bestFirst = (rows) => rows.toSorted((a, b) => isRanked(b) - isRanked(a) || rankOf(a) - rankOf(b) || scoreOf(b) - scoreOf(a) || 0);

function isWanted(row) {
  const found = matches(state.filter, row.model, row.family, row.author, row.status && nameOf("status", row.status));
  return found && (!state.best || rankOf(row) === 1);
}

const shownRows = (ranking) => bestFirst(ranking.rows.filter(isWanted));
const rankedRows = (ranking) => shownRows(ranking).filter(isRanked);

function marginOf(row, name) {
  const [low, high] = row.intervals[name];
  return Math.max(row.scores[name] - low, high - row.scores[name]);
}

function scoreCell(row, name) {
  if (row.scores[name] == null) return "";
  if (!row.intervals[name]) return number(row.scores[name], 3);
  return [points(row.scores[name]), el("small", `±${points(marginOf(row, name))}`)];
}

const scoreText = (row) => `${points(scoreOf(row))} ±${points(marginOf(row, state.metric))}`;
const statusTag = (status) => status && el(`span.tag.${status === "reproduced" ? "good" : "flag"}`, nameOf("status", status));

function modelColumn(data, optimal = []) {
  const mark = () => el("span.pareto", { role: "img", title: say("pareto_optimal"), "aria-label": say("pareto_optimal") }, "◆");
  return {
    ...wordsColumn(say("model"), (row) => row.model, "pinned"),
    show: (row) => [link({ data, model: row.model }, row.model), optimal.includes(row.model) && mark()],
  };
}

const searchColumns = () => [
  { label: say("trials"), value: (row) => row.trials, show: (row) => row.trials && number(row.trials) },
  {
    label: say("search_time"), rising: true, within: hardwareOf,
    value: (row) => row.search_seconds, show: (row) => costText("fit_seconds", row.search_seconds),
  },
];

function rankingTable(id, ranking, data) {
  const rows = shownRows(ranking);
  const extras = rows.flatMap((row) => Object.keys(row.scores)).filter((name) => !board.on_request.includes(name));
  const scores = [...new Set([state.metric, "weighted_f1", "macro_f1", "accuracy", ...extras])];
  const mixed = new Set(ranking.rows.flatMap((row) => row.hardware)).size > 1;
  const hardware = [...new Set(rows.flatMap((row) => row.hardware))].sort();
  const optimal = verdictOf(ranking).unbeaten;
  const columns = [
    {
      label: say("rank"), kind: "narrow", rising: true, value: rankOf,
      show: (row) => isRanked(row) && el(`span.rank.${rankOf(row) === 1 ? "first" : ""}`, number(rankOf(row))),
    },
    modelColumn(data, optimal),
    ...scores.map((name) => ({
      label: nameOf("score", name), kind: name === state.metric ? "chosen" : "",
      value: (row) => row.scores[name], show: (row) => scoreCell(row, name),
    })),
    ...(ranking.rows.some((row) => row.search_seconds != null) ? searchColumns() : []),
    ...board.costs.map((cost) => ({
      label: nameOf("cost", cost), rising: cost !== "texts_per_second",
      within: cost === board.same_everywhere ? undefined : hardwareOf,
      value: (row) => row.costs[cost], show: (row) => costText(cost, row.costs[cost]),
    })),
    wordsColumn(say("hardware"), (row) => (mixed && hardwareOf(row)) || null),
    { ...wordsColumn(say("status"), (row) => row.status), show: (row) => statusTag(row.status) },
  ];
  const legend = hardware.map((name) => (mixed ? `${hardwareOf({ hardware: [name] })}: ${name}` : name)).join("; ");
  return [
    table(id, say("ranking"), columns, rows),
    verdictSentence(ranking),
    el("p.note",
      say("ranking.note"),
      optimal.length && [el("span.pareto", "◆ "), say("pareto_optimal"), "."],
      legend && [" ", say(mixed ? "hardware.mixed" : "hardware.one", { legend })]),
  ];
}

function verdictSentence(ranking) {
  const { best, cheapest, unmeasured } = verdictOf(ranking);
  const rowOf = (model) => ranking.rows.find((row) => row.model === model);
  const places = new Set(best.map((model) => hardwareOf(rowOf(model))));
  const named = best.length > MOST_NAMED ? best.slice(0, MOST_NAMED - 1) : best;
  const others = best.length - named.length;
  const priced = (model) => {
    const place = places.size > 1 && state.cost !== board.same_everywhere ? `, ${rowOf(model).hardware[0]}` : "";
    return [el("b", model), ` (${costText(state.cost, rowOf(model).costs[state.cost])}${place})`];
  };
  const tie = cheapest.length ? "tied" : best.length - unmeasured.length < 2 ? "level" : "unpriced";
  const lacking = ranking.rows.filter((row) => !isRanked(row)).map((row) => row.model);
  const ranked = ranking.rows.length - lacking.length;
  const kind = ["none", lacking.length ? "only" : "alone"][ranked] ?? (best.length === 1 ? "clear" : tie);
  const metric = metricName();
  const cost = nameOf("noun", state.cost);
  return el("p.verdict", phrase(`verdict.${kind}`, {
    best: listed(present([named.map((model) => el("b", model)), others && say("others", { count: number(others) })])),
    cheapest: listed(cheapest.map(priced)),
    cost,
    metric,
  }), best.length > 1 && unmeasured.length > 0 && [" ", phrase("verdict.unmeasured", { cost, models: listed(unmeasured) })],
  ranked > 0 && lacking.length > 0 && [" ", phrase("verdict.lacking", { metric, models: listed(lacking) })]);
}

const rankColors = (rows) => rows.map((row) => color(rankOf(row) === 1 ? "accent" : "quiet"));

function intervalChart(rows, least = 0) {
  const height = Math.max(least, 70 + rows.length * (rows.length > 12 ? 20 : 34));
  return chart(say("intervals"), height, () => {
    const trace = (first) => {
      const own = rows.filter((row) => (rankOf(row) === 1) === first);
      const ink = color(first ? "accent" : "quiet");
      const reach = (end) => own.map((row) => 100 * Math.abs(row.intervals[state.metric][end] - scoreOf(row)));
      return {
        mode: "markers", x: inPercent(own.map(scoreOf)), y: own.map((row) => rows.indexOf(row)),
        marker: { color: ink, size: 10 },
        error_x: { array: reach(1), arrayminus: reach(0), color: ink, thickness: 2.5, width: 0 },
        ...hover(own.map((row) => `${asLabel(row.model)}<br>${scoreText(row)}`)),
      };
    };
    const names = rows.map((row) => shortLabel(row.model));
    return [[trace(true), trace(false)], {
      xaxis: axis(metricName()),
      yaxis: namedAxis(names, { tickfont: { color: color("text") }, ticklabelstandoff: 8 }),
    }];
  });
}

// A chart for each kind of hardware, since times from two kinds say nothing of each other.
function costCharts(ranking) {
  const anywhere = state.cost === board.same_everywhere;
  const priced = rankedRows(ranking).filter((row) => row.costs[state.cost] > 0 && (anywhere || row.hardware.length === 1));
  const groups = [...Map.groupBy(priced, (row) => (anywhere ? "" : row.hardware[0]))];
  return groups.map(([hardware, rows]) => [
    groups.length > 1 && el("h3", hardware),
    costChart(rows, verdictOf(ranking).unbeaten),
  ]);
}

function costChart(rows, optimal) {
  const costOf = (row) => row.costs[state.cost];
  const isOptimal = (row) => optimal.includes(row.model);
  return chart(say("tradeoff"), 300, () => {
    const frontier = rows.filter(isOptimal).toSorted((a, b) => scoreOf(a) - scoreOf(b));
    const scores = inPercent(rows.map(scoreOf));
    const [low, high] = [Math.min(...scores), Math.max(...scores)];
    const room = Math.max(0.14 * (high - low), 0.5);
    const xaxis = logAxis(nameOf("cost", state.cost), rows.map(costOf), (value) => costText(state.cost, value));
    const range = [low - room, high + room];
    const place = (row) => [
      (Math.log10(costOf(row)) - xaxis.range[0]) / (xaxis.range[1] - xaxis.range[0]),
      (100 * scoreOf(row) - range[0]) / (range[1] - range[0]),
    ];
    const labelled = uncrowded([...frontier.toReversed(), ...rows.filter((row) => !isOptimal(row))], place);
    return [[
      {
        mode: "lines", x: frontier.map(costOf), y: inPercent(frontier.map(scoreOf)), hoverinfo: "skip",
        line: { color: color("flag"), width: 1, dash: "dot", shape: "hv" },
      },
      {
        mode: "markers+text", x: rows.map(costOf), y: scores, cliponaxis: false,
        text: rows.map((row) => (labelled.includes(row) ? shortLabel(row.model, 20) : "")),
        textposition: "top center", textfont: { color: color("text") },
        marker: { color: rankColors(rows), size: 11, symbol: rows.map((row) => (isOptimal(row) ? "diamond" : "circle")) },
        ...hover(rows.map((row) => `${asLabel(row.model)}<br>${scoreText(row)}<br>${costText(state.cost, costOf(row))}`)),
      },
    ], { xaxis, yaxis: axis(metricName(), { range }) }];
  });
}

// Those whose labels have room, in order of their claim to it. The rest are named on hover.
function uncrowded(rows, place) {
  const kept = [];
  for (const row of rows) {
    const [x, y] = place(row);
    const clashes = (other) => {
      const letters = Math.min(row.model.length, 20) + Math.min(other.model.length, 20);
      return Math.abs(place(other)[0] - x) < letters * (isNarrow() ? 0.012 : 0.007) && Math.abs(place(other)[1] - y) < 0.07;
    };
    if (!kept.some(clashes)) kept.push(row);
  }
  return kept;
}

function rankingCharts(ranking) {
  const rows = rankedRows(ranking);
  const costs = costCharts(ranking);
  return rows.length && el("div.pair",
    card(say("intervals"), say("intervals.note"), intervalChart(rows, costs.length && 300)),
    costs.length && card(say("tradeoff"), say("tradeoff.note"), costs));
}
