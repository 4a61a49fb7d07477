// The thesis's four families: its table, run again, beside what it reports; and on other datasets.

const familyRows = (ranking, family) => bestFirst(ranking.rows.filter((row) => isScored(row) && row.thesis?.family === family));
const standInTag = (row) => row.thesis.stand_in && [" ", flag(say("stand_in"))];
const familiesLink = (dataset) => link({ data: dataset.name, families: "1", picked: [], filter: "", best: "" }, breakable(dataset.name));

function thesisView() {
  const { families } = board.thesis;
  const datasets = board.thesis.datasets.map((name) => datasetNamed(name) ?? { name, rows: [] });
  const isRun = ({ name }) => datasets.some((dataset) => familyRows(dataset, name).length);
  const own = board.datasets.filter((dataset) => datasets.includes(dataset));
  const others = board.datasets.filter((dataset) =>
    !own.includes(dataset) && families.filter(({ name }) => familyRows(dataset, name).length).length > 1);
  // Under a score that no model of a family has, it is that score which is lacking, and not a run.
  const lacking = families.filter(({ name }) => !datasets.some(({ rows }) => rows.some((row) => row.thesis?.family === name)));
  return [
    card(say("thesis.table"), say("thesis.table.note", { metric: metricName() }),
      scrolling(say("thesis.table"), thesisTable(datasets, lacking)),
      note(spaced(say("thesis.note"), families.some(isRun) && phrase("thesis.together", { datasets: listed(own.map(familiesLink)) }))),
      trainedNote(own),
      lacking.map((family) => listing(say("thesis.fill", { family: family.name }), family.command))),
    others.length && card(say("thesis.elsewhere"), say("thesis.elsewhere.note", { metric: metricName() }),
      familiesTable(others), note(phrase("thesis.together", { datasets: listed(others.map(familiesLink)) }))),
  ];
}

// Its figures are of other rows, so they have columns of their own.
function thesisTable(datasets, lacking) {
  const names = datasets.map((dataset) => dataset.name);
  const mean = board.means.find((one) => one.datasets.length === names.length && names.every((name) => one.datasets.includes(name)))
    ?? { datasets: names, rows: [] };
  const rankings = [mean, ...datasets];
  const cell = (ranking, model) => {
    const row = rowNamed(ranking, model);
    return el(`td.${isMean(ranking) ? "chosen" : ""}`,
      row ? [toResult(ranking, row, scoreCell(row, state.metric)), trainedTag(row)] : absentCell(ranking, model));
  };
  function lines(family) {
    const members = Map.groupBy(datasets.flatMap((dataset) => familyRows(dataset, family.name)), (row) => row.model);
    const meanOf = ([row]) => rowNamed(mean, row.model)?.scores[state.metric] ?? -1;
    const ours = [...members.values()].toSorted((a, b) => meanOf(b) - meanOf(a) || b.length - a.length).map(([row]) => [
      el("th.pinned", { scope: "row" }, el("div", el("span.model", breakable(row.model)), standInTag(row))),
      rankings.map((ranking) => cell(ranking, row.model)),
    ]);
    const why = lacking.includes(family)
      ? phrase("thesis.needs", { checkpoint: el("code", breakable(family.checkpoint)) }) : say("thesis.unscored", { metric: metricName() });
    const rows = ours.length ? ours : [el("td.long.absent", { colspan: rankings.length + 1 }, el("div", why))];
    const rowspan = rows.length;
    const reported = family.reported.map((score, place) => el(`td.reported.${place ? "" : "chosen"}`, { rowspan }, number(score, 1)));
    const inShort = say("thesis.short", { score: number(family.reported[0], 1) }); // for a phone
    return el("tbody", rows.map((cells, place) =>
      el("tr", !place && el("th.words", { scope: "rowgroup", rowspan, "data-reported": inShort }, family.name), cells, !place && reported)));
  }
  const header = (kind, content, more) => el(`th.${kind}`, { scope: "col", ...more }, content);
  return el("table.thesis", { id: "thesis" },
    el("thead",
      el("tr", el("td", { colspan: 2 }),
        header("words", say(datasets.some((one) => one.model_written) ? "thesis.here.model_written" : "thesis.here"), { colspan: rankings.length }),
        header("words.reported", say("thesis"), { colspan: rankings.length })),
      el("tr", header("words", say("family")), header("pinned", say("model")), [say("mean"), ...names].map((name) => header("", name)),
        [say("mean"), ...board.thesis.columns].map((name) => header("reported", name)))),
    board.thesis.families.map(lines));
}

function familiesTable(datasets) {
  const entry = (dataset, row) => el("div.entry",
    toResult(dataset, row, [el("b", scoreCell(row, state.metric)), " ", el("span.model", row.model)]), standInTag(row), trainedTag(row));
  const columns = datasets.map((dataset) => ({
    key: `data.${dataset.name}`, kind: "words", label: [dataset.name, el("div", datasetFlags(dataset))],
    value: (family) => familyRows(dataset, family).map(scoreOf)[0],
    show: (family) => (familyRows(dataset, family).length
      ? familyRows(dataset, family).map((row) => entry(dataset, row)) : el("span.absent", say("not_run"))),
  }));
  return table("families", say("thesis.elsewhere"), [wordsColumn("family", (family) => family, "pinned"), ...columns],
    board.thesis.families.map(({ name }) => name));
}
