// A ranking is a dataset or a mean over several. These are its rows, columns and notes.

const scoreOf = (row) => row.scores[state.metric];
const rankOf = (row) => row.ranks[state.metric];
const isRanked = (row) => rankOf(row) != null;
const isScored = (row) => scoreOf(row) != null;
const isMean = (ranking) => "datasets" in ranking;
const metricName = () => nameOf("score", state.metric);
const shownCosts = () => [...new Set([state.cost, "latency_ms", "fit_seconds", "size_bytes"])];
const allHardware = [...new Set(board.datasets.flatMap((d) => d.rows.flatMap((row) => row.hardware)))].sort();
const hardwareCode = (name) => `H${allHardware.indexOf(name) + 1}`;
const hardwareOf = (row) => row.hardware.map(hardwareCode).join(" ");
const isMixed = (ranking) => new Set(ranking.rows.flatMap((row) => row.hardware)).size > 1;
const bestFirst = (rows) => rows.toSorted((a, b) => isRanked(b) - isRanked(a) || rankOf(a) - rankOf(b) || scoreOf(b) - scoreOf(a) || 0);
const isPicked = (model, thesis) =>
  (!state.picked.length && !state.families) || state.picked.includes(model) || Boolean(state.families && thesis);

// The filter finds the same rows in either language.
function isWanted(row) {
  const { family, status, author, thesis, checkpoint } = isMean(row) ? rowNamed(datasetNamed(row.datasets[0]), row.model) : row;
  const described = Object.values(board.words).flatMap((words) => [words[`family.${family}`], words[`status.${status}`]]);
  const found = matches(state.filter, row.model, family, author, thesis?.family, checkpoint, ...described);
  return found && isPicked(row.model, thesis) && (!state.best || rankOf(row) === 1);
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
const trainedTag = (row) => row.trained_on_dataset && [" ", flag(say("trained_on"))];
const trainedNote = (rankings) => rankings.some(({ rows }) => rows.some((row) => row.trained_on_dataset)) && note(say("trained_on.note"));
const rankBadge = (row) => isRanked(row) && el(`span.rank.${rankOf(row) === 1 ? "first" : ""}`, number(rankOf(row)));
const baselineTag = (row) => row.model === board.baseline && el("span.tag", say("baseline"));

// A mean has no view of its own, and a link from it would open one dataset's score.
const toResult = (ranking, { model }, content) => (!ranking || isMean(ranking) ? content : link({ data: ranking.name, model }, content));
const modelName = (ranking, row) => toResult(ranking, row, el("span.model", breakable(row.model)));
const paretoMark = (ranking, model) => verdictOf(ranking).unbeaten.includes(model)
  && el("span.pareto", { role: "img", title: say("pareto_optimal"), "aria-label": say("pareto_optimal") }, "◆");

const modelColumn = (ranking, marked = false) => ({
  ...wordsColumn("model", (row) => row.model, "pinned"),
  show: (row) => [modelName(ranking, row), marked && paretoMark(ranking, row.model)],
});

const scoreColumn = (ranking, name, label = nameOf("score", name)) => ({
  key: `score.${name}`, label, kind: name === state.metric ? "chosen" : "", value: (row) => row.scores[name],
  show: (row) => row.scores[name] != null && [toResult(ranking, row, scoreCell(row, name)), name === state.metric && trainedTag(row)],
});

const costCell = (row, cost) => costText(cost, row.costs[cost]) + (row.shared_costs.includes(cost) ? "*" : "");
const sharedText = (rows) => rows.some((row) => row.shared_costs.length) && say("cost.shared");
const costColumn = (cost) => ({
  key: `cost.${cost}`, rising: cost !== "texts_per_second", value: (row) => row.costs[cost], show: (row) => costCell(row, cost),
});

const priceOf = (row) => row.usage?.price_per_1000;
const priceColumn = () => ({ key: "price", rising: true, value: priceOf, show: (row) => dollars(priceOf(row)) });

// Pairs of a name and a value, for those that are known.
const costFacts = (row) => [
  ...shownCosts().map((cost) => [nameOf("cost", cost), costCell(row, cost)]), [say("price"), dollars(priceOf(row))],
].filter(([, value]) => value);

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
  { key: "rank", kind: "narrow", rising: true, value: rankOf, show: rankBadge },
  modelColumn(ranking, true),
  scoreColumn(ranking, state.metric, scoreLabel),
  gainColumn(ranking),
];

const hardwareColumn = (ranking) => isMixed(ranking) && wordsColumn("hardware", (row) => hardwareOf(row) || null);

function otherScores(rows) {
  const extras = rows.flatMap((row) => Object.keys(row.scores)).filter((name) => !board.on_request.includes(name));
  return [...new Set(["weighted_f1", "macro_f1", "accuracy", ...extras])].filter((name) => name !== state.metric);
}

function fullColumns(dataset) {
  return [
    ...leadingColumns(dataset),
    ...otherScores(dataset.rows).map((name) => scoreColumn(dataset, name)),
    dataset.rows.some((row) => row.search_seconds != null) && countColumn("trials", (row) => row.trials),
    { key: "search_time", rising: true, value: (row) => row.search_seconds, show: (row) => costText("fit_seconds", row.search_seconds) },
    ...board.costs.map(costColumn),
    priceColumn(),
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
    sharedText(ranking.rows),
    hasGaps(ranking) && say("cost.unknown"),
    board.baseline && !rowNamed(ranking, board.baseline) && say("baseline.missing", board)));
}

function rankingNote(rankings) {
  const hasTies = ({ rows }) => {
    const ranks = rows.filter(isRanked).map(rankOf);
    return ranks.length > 2 && new Set(ranks).size < ranks.length;
  };
  return note(spaced(say("ranking.note"), rankings.some(hasTies) && say("ranking.ties")));
}
