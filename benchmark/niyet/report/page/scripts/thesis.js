// The thesis's four families: as they score here, and apart from that, as it reports them.

function thesisView() {
  const { thesis } = board;
  const members = (dataset, family) => bestFirst(dataset.rows.filter((row) => isRanked(row) && row.thesis?.family === family));
  const families = thesis.rows.map(([family]) => family);
  const compared = board.datasets.filter((dataset) => families.filter((family) => members(dataset, family).length).length > 1);
  const entry = (dataset, row) => el("div.entry",
    toResult(dataset, row, [el("b", scoreCell(row, state.metric)), " ", el("span.model", row.model)]),
    row.thesis.stand_in && [" ", flag(say("stand_in"))]);
  const datasetColumns = compared.map((dataset) => ({
    key: `data.${dataset.name}`, kind: "words", label: [dataset.name, el("div", datasetFlags(dataset))],
    value: (family) => members(dataset, family).map(scoreOf)[0],
    show: (family) => (members(dataset, family).length ? members(dataset, family).map((row) => entry(dataset, row)) : note(say("not_run"))),
  }));
  const together = (dataset) => link(
    { data: dataset.name, picked: families.flatMap((family) => members(dataset, family)).map((row) => row.model), filter: "", best: "" },
    breakable(dataset.name));
  const reported = thesis.columns.map((name, place) => ({
    key: place ? `thesis.${name}` : "mean", value: ([, scores]) => scores[place], show: ([, scores]) => number(scores[place], 1),
  }));
  return [
    card(say("thesis.here"), say("thesis.here.note", { metric: metricName() }), compared.length ? [
      table("families", say("thesis.here"), [wordsColumn("family", (family) => family, "pinned"), ...datasetColumns], families),
      note(phrase("thesis.together", { datasets: listed(compared.map(together)) })),
    ] : note(say("thesis.nowhere"))),
    card(say("thesis"), say("thesis.note"),
      table("thesis", say("thesis"), [wordsColumn("family", ([family]) => family, "pinned"), ...reported], thesis.rows)),
  ];
}
