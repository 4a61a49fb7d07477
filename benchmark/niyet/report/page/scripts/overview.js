// All datasets at once: for each kind, one table of its models by its datasets.

const MOST_VERDICTS = 3;

// The datasets come in order: Turkish that people wrote, then model-written, then the controls.
const kindOf = ({ language, model_written }) => `${language} ${model_written}`;
const kinds = [...Map.groupBy(board.datasets, kindOf).values()];

// Turkish and people-written are only what a dataset defaults to, so it takes a card to say them.
function kindName(datasets) {
  const [first] = datasets;
  const stated = datasets.every((dataset) => dataset.card);
  if (isControl(first)) {
    return say(first.model_written ? "kind.control.model_written" : "kind.control", { language: languageName(first.language) });
  }
  if (first.model_written) return say(stated ? "kind.model_written" : "kind.model_written.unstated");
  return say(stated ? "kind.people" : board.published ? "glossary.datasets" : "kind.unstated");
}

const kindNote = ([first]) => spaced(first.model_written && say("kind.model_written.note"), isControl(first) && say("kind.control.note"));
const scoredModels = (ranking) => bestFirst(ranking.rows.filter(isScored)).map((row) => row.model);

// Of a dataset's splits, the one with the most models. The most evidence comes first, and a sample
// stands beside its whole.
function sideBySide(datasets) {
  const count = (dataset) => scoredModels(dataset).length;
  const evidence = (dataset) => (count(dataset) > 1 ? count(dataset) * dataset.n : 0);
  const shown = datasets
    .filter((dataset) => count(dataset) && !datasets.some((other) => other.stem === dataset.stem && count(other) > count(dataset)))
    .toSorted((a, b) => evidence(b) - evidence(a));
  const wholeOf = (dataset) => shown.find((other) => other !== dataset && other.stem === dataset.drawn_from && !other.drawn_from);
  return shown.filter((dataset) => !wholeOf(dataset)).flatMap((whole) => [whole, ...shown.filter((dataset) => wholeOf(dataset) === whole)]);
}

// A kind's table. `leads` are the rankings that get a verdict: the mean alone, if it spans the table
// and has a winner of each dataset, and else the datasets. A mean of a few of the models isn't shown.
function summaryOf(kind) {
  const datasets = sideBySide(kind);
  const names = datasets.map((dataset) => dataset.name);
  const mean = board.means.find((one) => one.datasets.every((name) => names.includes(name))
    && 2 * scoredModels(one).length > new Set(datasets.flatMap(scoredModels)).size);
  const hasWinner = (dataset) => verdictOf(dataset).best.some((model) => rowNamed(mean, model));
  const leads = mean?.datasets.length === names.length && datasets.every(hasWinner) ? [mean] : datasets;
  return { kind, datasets, mean, leads, models: [...new Set([...leads, ...datasets].flatMap(scoredModels))] };
}

const summaries = () => kinds.map(summaryOf).filter(({ datasets }) => datasets.length);

const datasetLink = (name) => link({ data: name }, breakable(name));
const rankingTitle = (ranking) =>
  (isMean(ranking) ? phrase("mean.of", { datasets: listed(ranking.datasets.map(datasetLink)) }) : datasetLink(ranking.name));
const trainingText = (dataset) => (dataset.card?.shots
  ? say("training.shots", { count: number(dataset.card.shots) }) : say("training.all", { count: number(dataset.training_rows) }));

const summaryFacts = ({ leads, datasets, models }) => [
  el("span", leads.length > 1 ? say("datasets.count", { count: number(datasets.length) }) : rankingTitle(leads[0])),
  el("span", say("models.count", { count: number(models.length) })),
  datasets.length === 1 && sizeFacts(datasets[0]),
];

const verdictCards = (datasets) => el("section.answer.several", el("div.cards", datasets.slice(0, MOST_VERDICTS).map((dataset) =>
  el("div.card", el("h2", datasetLink(dataset.name), " ", el("small", trainingText(dataset))), el("p", verdictSentence(dataset))))));

const summaryAnswer = ({ leads }, single = answers) => (leads.length > 1 ? verdictCards(leads) : single(leads[0]));

function overviewView() {
  const [first, ...others] = summaries();
  const section = (summary) => [
    el("div.kind", el("h2", kindName(summary.kind)), el("p.facts", summaryFacts(summary)), note(kindNote(summary.kind))),
    summaryAnswer(summary, verdictBox), summaryCard(summary),
  ];
  return [
    filterNote(),
    first ? summaryCard(first, [rankingNote(first.leads), neverRunNote()]) : note(say("verdict.none", { metric: metricName() })),
    others.map(section), unfinished(), board.unaveraged.map(unaveragedNote), glossary(),
  ];
}

const unaveragedNote = ({ model, datasets, settings }) => note(say("mean.missing", {
  model, datasets: datasets.join(", "), settings: settings.join(", ") || say("mean.code"),
}));

// A column of one ranking's rows, for a table whose rows are models' names.
const ofRanking = (ranking, column, absent = () => "") => column && {
  ...column,
  value: (model) => rowNamed(ranking, model) && column.value(rowNamed(ranking, model)),
  show: (model) => (rowNamed(ranking, model) ? (column.show ?? column.value)(rowNamed(ranking, model)) : absent(model)),
};

function absentCell(ranking, model) {
  const begun = board.incomplete.some((one) => one.dataset === ranking.name && one.model === model && !one.train_size);
  return el("span.absent", say(isMean(ranking) ? "no_mean" : begun ? "unfinished" : "not_run"));
}

const standingColumn = (ranking, explained) => ofRanking(ranking, {
  key: isMean(ranking) ? "mean" : `data.${ranking.name}`, kind: "standing", value: scoreOf,
  label: isMean(ranking) ? say("mean") : [breakable(ranking.name), explained && [" ", el("small", trainingText(ranking))]],
  show: (row) => isScored(row) && [rankBadge(row), toResult(ranking, row, scoreCell(row, state.metric)), trainedTag(row)],
}, (model) => absentCell(ranking, model));

function summaryColumns({ datasets, mean, leads }) {
  const [lead] = leads;
  const own = (model) => datasets.map((dataset) => rowNamed(dataset, model)).find(Boolean);
  const only = datasets.length === 1 && lead;
  const name = {
    ...wordsColumn("model", (model) => model, "pinned"),
    show: (model) => [
      modelName(only, own(model)), paretoMark(lead, model), selfReportedTag(own(model)), " ", el("small.what", familyText(own(model)))],
  };
  const costs = [...shownCosts().map(costColumn), priceColumn(), hardwareColumn(lead)].map((column) => ofRanking(lead, column));
  if (leads.length > 1) return [name, ...present([datasets, mean]).map((ranking) => standingColumn(ranking, true)), ...costs];
  const [rank, , score, gain] = leadingColumns(lead, mean && say("mean.score", { metric: metricName() }));
  return [
    ofRanking(lead, rank), name, ofRanking(lead, score, (model) => absentCell(lead, model)), ofRanking(lead, gain),
    ...(only ? [] : mean.datasets.map((dataset) => standingColumn(datasetNamed(dataset)))), ...costs,
  ];
}

function summaryCard(summary, explanation) {
  const { kind, datasets, mean, leads, models } = summary;
  const [lead] = leads;
  const id = datasets.length > 1 ? `mean-${lead.language}${lead.model_written ? "-model-written" : ""}` : `on-${lead.name}`;
  const wanted = new Set((state.best ? leads : datasets).flatMap(shownRows).map((row) => row.model));
  const left = kind.filter((dataset) => scoredModels(dataset).length && !datasets.includes(dataset));
  const leftOut = (dataset) => [
    datasetLink(dataset.name), ` (${protocolText(dataset.protocol)}, ${say("models.count", { count: number(dataset.rows.length) })})`];
  const remarks = [
    ...(leads.length > 1 ? [
      say("standing.note", { metric: metricName() }),
      mean && phrase("standing.mean", { datasets: listed(mean.datasets) }),
      say("standing.costs", { dataset: lead.name }),
    ] : []),
    left.length && phrase("standing.left", { datasets: listed(left.map(leftOut)) }),
  ].filter(Boolean);
  return el("section.card.summary",
    table(id, say("ranking"), summaryColumns(summary), models.filter((model) => wanted.has(model))),
    remarks.length && note(spaced(...remarks)),
    explanation, trainedNote(datasets), costNote(lead));
}
