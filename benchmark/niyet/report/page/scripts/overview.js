// All datasets at once, and the notes at the foot of every view.

function overviewView() {
  const missing = unfinished();
  const plotted = board.datasets.filter((dataset) => rankedRows(dataset).length);
  const plot = (dataset) => el("section.card",
    el("h2", link({ data: dataset.name }, dataset.name)), el("p.facts", datasetFacts(dataset)),
    intervalChart(rankedRows(dataset)), verdictSentence(dataset));
  return [
    el("section.card", matrixTable(), note(say("matrix.note")), missing, board.unaveraged.map(unaveragedNote)),
    board.means.map((mean, place) => card(meanTitle(mean), say("mean.note", { datasets: mean.datasets.join(", ") }),
      rankingTable(`mean-${place}`, mean, mean.datasets[0]))),
    el("div.pair", plotted.map(plot)),
  ];
}

const meanTitle = (mean) => withControl(say(mean.model_written ? "mean.model_written" : "mean"), mean);

const unaveragedNote = ({ model, datasets, settings }) => note(say("mean.missing", {
  model, datasets: datasets.join(", "), settings: settings.join(", ") || say("mean.code"),
}));

function matrixTable() {
  const rankings = [...board.means, ...board.datasets];
  const models = new Set(rankings.flatMap((ranking) => shownRows(ranking).map((row) => row.model)));
  const lines = [...models].map((model) => ({
    model, rows: rankings.map((ranking) => ranking.rows.find((row) => row.model === model)),
  }));
  const home = (line) => board.datasets.find((dataset) => dataset.rows.some((row) => row.model === line.model)).name;
  const columns = rankings.map((ranking, place) => ({
    label: ranking.name === undefined ? meanTitle(ranking) : `${withControl(ranking.name, ranking)}${ranking.model_written ? "\u00a0†" : ""}`,
    value: (line) => line.rows[place] && scoreOf(line.rows[place]),
    show: ({ model, rows: { [place]: row } }) => {
      if (!row || !isRanked(row)) return "";
      const score = el(`span.${rankOf(row) === 1 ? "best" : ""}`, scoreCell(row, state.metric));
      return ranking.name === undefined ? score : link({ data: ranking.name, model }, score);
    },
  }));
  const names = { ...modelColumn(), show: (line) => link({ data: home(line), model: line.model }, line.model) };
  return table("matrix", say("overview"), [names, ...columns], lines);
}

function footerNotes() {
  const { thesis } = board;
  const columns = thesis.columns.map((name, place) => ({
    label: place ? name : say("mean"), value: ([, scores]) => scores[place], show: ([, scores]) => number(scores[place], 1),
  }));
  return [
    el("details", { open: thesis.relevant && !state.model && "" }, el("summary", say("thesis")),
      note(say("thesis.note", thesis)),
      table("thesis", say("thesis"), [wordsColumn(say("model"), ([model]) => model), ...columns], thesis.rows)),
    el("details", el("summary", say("about")),
      ["scores", "interval", "ranks", "costs", "status"].map((topic) => el("p", say(`about.${topic}`))),
      board.superseded && el("p", say("superseded", { count: number(board.superseded) }))),
  ];
}
