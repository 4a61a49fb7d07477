// A ranking is a dataset or a mean over several. These are its rows, columns and notes.

const scoreOf = (row) => row.scores[state.metric];
const rankOf = (row) => row.ranks[state.metric];
const isRanked = (row) => rankOf(row) != null;
const isMean = (ranking) => "datasets" in ranking;
const metricName = () => nameOf("score", state.metric);
const shownCosts = () => [...new Set([state.cost, "latency_ms", "fit_seconds", "size_bytes"])];
const allHardware = [...new Set(board.datasets.flatMap((d) => d.rows.flatMap((row) => row.hardware)))].sort();
const hardwareCode = (name) => `H${allHardware.indexOf(name) + 1}`;
const hardwareOf = (row) => row.hardware.map(hardwareCode).join(" ");
const isMixed = (ranking) => new Set(ranking.rows.flatMap((row) => row.hardware)).size > 1;
const bestFirst = (rows) => rows.toSorted((a, b) => isRanked(b) - isRanked(a) || rankOf(a) - rankOf(b) || scoreOf(b) - scoreOf(a) || 0);
const isPicked = (model) => !state.picked.length || state.picked.includes(model);

// The filter finds the same rows in either language.
function isWanted(row) {
  const { family, status, author } = isMean(row) ? rowNamed(datasetNamed(row.datasets[0]), row.model) : row;
  const described = Object.values(board.words).flatMap((words) => [words[`family.${family}`], words[`status.${status}`]]);
  const found = matches(state.filter, row.model, family, author, ...described);
  return found && isPicked(row.model) && (!state.best || rankOf(row) === 1);
}

const shownRows = (ranking) => bestFirst(ranking.rows.filter(isWanted));
const rankedRows = (ranking) => shownRows(ranking).filter(isRanked);

const longerSide = (value, [low, high]) => Math.max(value - low, high - value);
const marginOf = (row, name) => longerSide(row.scores[name], row.intervals[name]);
const withMargin = (value, interval) => [points(value), el("small", `±${points(longerSide(value, interval))}`)];

function scoreCell(row, name) {
  if (row.scores[name] == null) return "";
  return row.intervals[name] ? withMargin(row.scores[name], row.intervals[name]) : number(row.scores[name], 3);
}

const scoreText = (row) => `${points(scoreOf(row))} ±${points(marginOf(row, state.metric))}`;
const statusTag = (status) => status && el(`span.tag.${status === "reproduced" ? "good" : "flag"}`, nameOf("status", status));
// Where there is no column of statuses, this one must still show.
const selfReportedTag = (row) => row.status === "self-reported" && [" ", statusTag(row.status)];
const baselineTag = (row) => row.model === board.baseline && el("span.tag", say("baseline"));

// A mean has no view of its own, and a link from it would open one dataset's score.
const toResult = (ranking, { model }, content, more) =>
  (isMean(ranking) ? content : link({ data: ranking.name, model, ...more }, content));
const modelName = (ranking, row) => toResult(ranking, row, el("span.model", breakable(row.model)));

function modelColumn(ranking, optimal = []) {
  const mark = () => el("span.pareto", { role: "img", title: say("pareto_optimal"), "aria-label": say("pareto_optimal") }, "◆");
  return {
    ...wordsColumn("model", (row) => row.model, "pinned"),
    show: (row) => [modelName(ranking, row), optimal.includes(row.model) && mark(), !state.data && selfReportedTag(row)],
  };
}

const scoreColumn = (ranking, name, label = nameOf("score", name)) => ({
  key: `score.${name}`, label, kind: name === state.metric ? "chosen" : "", value: (row) => row.scores[name],
  show: (row) => row.scores[name] != null && toResult(ranking, row, scoreCell(row, name), board.metrics.includes(name) && { metric: name }),
});

const costColumn = (cost) => ({
  key: `cost.${cost}`, rising: cost !== "texts_per_second",
  value: (row) => row.costs[cost], show: (row) => costText(cost, row.costs[cost]),
});

function gainColumn(ranking) {
  const own = (row) => row.model === board.baseline && isRanked(row);
  const show = (row) => {
    const gain = row.gains[state.metric];
    return gain ? [signed(gain.value), el("small", span(gain.interval))] : baselineTag(row);
  };
  return rowNamed(ranking, board.baseline) && {
    key: "gain", label: say("gain", board), value: (row) => (own(row) ? 0 : row.gains[state.metric]?.value), show,
  };
}

const leadingColumns = (ranking, scoreLabel) => [
  {
    key: "rank", kind: "narrow", rising: true, value: rankOf,
    show: (row) => isRanked(row) && el(`span.rank.${rankOf(row) === 1 ? "first" : ""}`, number(rankOf(row))),
  },
  modelColumn(ranking, verdictOf(ranking).unbeaten),
  scoreColumn(ranking, state.metric, scoreLabel),
  gainColumn(ranking),
];

const hardwareColumn = (ranking) => isMixed(ranking) && wordsColumn("hardware", (row) => hardwareOf(row) || null);

function fullColumns(dataset) {
  const extras = dataset.rows.flatMap((row) => Object.keys(row.scores)).filter((name) => !board.on_request.includes(name));
  const scores = [...new Set(["weighted_f1", "macro_f1", "accuracy", ...extras])].filter((name) => name !== state.metric);
  return [
    ...leadingColumns(dataset),
    ...scores.map((name) => scoreColumn(dataset, name)),
    dataset.rows.some((row) => row.search_seconds != null) && countColumn("trials", (row) => row.trials),
    { key: "search_time", rising: true, value: (row) => row.search_seconds, show: (row) => costText("fit_seconds", row.search_seconds) },
    ...board.costs.map(costColumn),
    hardwareColumn(dataset),
    { ...wordsColumn("status", (row) => row.status), show: (row) => statusTag(row.status) },
  ];
}

const hasGaps = ({ rows }) => shownCosts().some((cost) => new Set(rows.map((row) => row.costs[cost] == null)).size > 1);

function costNote(ranking) {
  const { unbeaten, hardware } = verdictOf(ranking);
  const mixed = isMixed(ranking);
  const used = [...new Set(ranking.rows.flatMap((row) => row.hardware))].sort();
  const legend = used.map((name) => `${mixed ? `${hardwareCode(name)}: ` : ""}${hardwareText(name)}`).join("; ");
  const blanks = { metric: metricName(), cost: nameOf("noun", state.cost), hardware: hardwareCode(hardware) };
  return note(spaced(
    unbeaten.length && [el("span.pareto", "◆ "), say(mixed && hardware ? "pareto.mixed" : "pareto", blanks)],
    legend && say(mixed ? "hardware.mixed" : "hardware.one", { legend }),
    hasGaps(ranking) && say("cost.unknown"),
    board.baseline && !rowNamed(ranking, board.baseline) && say("baseline.missing", board)));
}

function rankingNotes(ranking) {
  const ranks = ranking.rows.filter(isRanked).map(rankOf);
  const ties = ranks.length > 2 && new Set(ranks).size < ranks.length;
  return [note(spaced(say("ranking.note"), ties && say("ranking.ties"))), costNote(ranking)];
}
