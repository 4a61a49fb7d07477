// All datasets at once, kind after kind, and the notes at the foot of every view.

// The datasets come in order: Turkish that people wrote, then model-written, then the controls.
const kindOf = ({ language, model_written }) => `${language} ${model_written}`;
const kinds = [...Map.groupBy(board.datasets, kindOf).values()];

function kindName(ranking) {
  if (isControl(ranking)) {
    return say(ranking.model_written ? "kind.control.model_written" : "kind.control", { language: languageName(ranking.language) });
  }
  return say(ranking.model_written ? "kind.model_written" : "kind.people");
}

// A board is sparse, so no table holds a model beside a dataset that it lacks. The mean comes first, and
// stands for its datasets, if it compares models and has a winner of each. Else the most evidence does.
function rankingsOf(datasets) {
  const count = (ranking) => ranking.rows.filter(isRanked).length;
  const evidence = (dataset) => count(dataset) * dataset.n;
  const own = datasets.filter(count).toSorted((a, b) => (count(b) > 1) - (count(a) > 1) || evidence(b) - evidence(a));
  const mean = board.means.find((one) => kindOf(one) === kindOf(datasets[0]) && count(one));
  if (!mean) return own;
  const hasWinner = (name) => verdictOf(datasetNamed(name)).best.some((model) => rowNamed(mean, model));
  if (count(mean) < 2 || !mean.datasets.every(hasWinner)) return [...own, mean];
  return [mean, ...own.filter((dataset) => !mean.datasets.includes(dataset.name))];
}

const datasetLink = (name) => link({ data: name }, breakable(name));
const rankingTitle = (ranking) =>
  (isMean(ranking) ? phrase("mean.of", { datasets: listed(ranking.datasets.map(datasetLink)) }) : datasetLink(ranking.name));

function rankingFacts(ranking) {
  const rows = (isMean(ranking) ? ranking.datasets.map(datasetNamed) : [ranking]).reduce((sum, dataset) => sum + dataset.n, 0);
  return [
    el("span", rankingTitle(ranking)),
    el("span", say("models.count", { count: number(ranking.rows.filter(isRanked).length) })),
    el("span", say("rows.count", { count: number(rows) })),
  ];
}

function overviewView() {
  const sections = kinds.map(rankingsOf).filter((rankings) => rankings.length);
  const section = (rankings, place) => [
    place && el("div.kind", el("h2", kindName(rankings[0])), note(kindNote(rankings[0]))),
    rankings.map((ranking) => summaryCard(ranking, ranking === sections[0][0])),
  ];
  return [
    filterNote(), sections.map(section), !sections.length && note(say("verdict.none", { metric: metricName() })),
    unfinished(), board.unaveraged.map(unaveragedNote),
  ];
}

const kindNote = (ranking) => spaced(ranking.model_written && say("kind.model_written.note"), isControl(ranking) && say("kind.control.note"));

const unaveragedNote = ({ model, datasets, settings }) => note(say("mean.missing", {
  model, datasets: datasets.join(", "), settings: settings.join(", ") || say("mean.code"),
}));

function datasetColumn(dataset) {
  const own = (row) => rowNamed(dataset, row.model);
  return {
    key: `data.${dataset.name}`, label: dataset.name, value: (row) => scoreOf(own(row)),
    show: (row) => toResult(dataset, row, el(`span.${rankOf(own(row)) === 1 ? "best" : ""}`, scoreCell(own(row), state.metric))),
  };
}

function othersNote(mean, dataset) {
  const others = rankedRows(dataset).filter((row) => !rowNamed(mean, row.model));
  const entry = (row) => toResult(dataset, row, [breakable(row.model), ` (${points(scoreOf(row))})`]);
  return others.length && el("p.note.others", phrase("mean.others", { dataset: datasetLink(dataset.name), models: listed(others.map(entry)) }));
}

// The first has its verdict above it, as the page's answer.
function summaryCard(ranking, isFirst) {
  const parts = isMean(ranking) ? ranking.datasets.map(datasetNamed) : [];
  const id = isMean(ranking) ? `mean-${ranking.language}${ranking.model_written ? "-model-written" : ""}` : `on-${ranking.name}`;
  const columns = [
    ...leadingColumns(ranking, isMean(ranking) ? say("mean.score", { metric: metricName() }) : undefined),
    ...parts.map(datasetColumn), ...shownCosts().map(costColumn), hardwareColumn(ranking),
  ];
  return el("section.card.summary",
    !isFirst && [el("div", el("h3", rankingTitle(ranking)), !isMean(ranking) && el("p.facts", sizeFacts(ranking))), verdictBox(ranking)],
    table(id, say("ranking"), columns, rankedRows(ranking)),
    parts.map((dataset) => othersNote(ranking, dataset)),
    isFirst ? rankingNotes(ranking) : costNote(ranking));
}

const aboutNotes = () => el("details", el("summary", say("about")),
  ["scores", "means", "interval", "ranks", "costs", board.published && "status"].filter(Boolean).map((topic) => el("p", say(`about.${topic}`))),
  board.superseded && el("p", say("superseded", { count: number(board.superseded) })));
