// For a visitor: what Niyet is, what each dataset and model is, and how to read the page.

// Undefined unless it is built in, and is described in the reader's language.
const datasetText = ({ card }) => card && board.words[state.lang][`dataset.${card.name}`];

function familyText({ family, thesis, checkpoint }) {
  if (!thesis) return nameOf("family", family);
  return family === "finetune" && /multilingual/.test(checkpoint) ? say("multilingual", thesis) : thesis.family;
}

const modelText = (row) => (row.described && board.words[state.lang][`model.${row.model}`])
  || [nameOf("family", row.family), row.checkpoint && [", ", el("code", breakable(String(row.checkpoint)))]];

const projectLink = () => board.project?.link && el("a", { href: board.project.link, id: "project" }, say("project"));

const introduction = () => board.project && el("p.note.introduction", spaced(
  say("introduction"),
  phrase(board.project.install ? "install" : "install.clone", { command: el("code", `pip install ${board.project.install ?? "."}`) })));

const neverRunNote = () => board.never_run.length
  && note(phrase("never_run", { models: el("span", { translate: "no" }, board.never_run.join(", ")) }));

function glossary() {
  const term = (name, ...text) => el("div", el("dt", name), el("dd", text));
  const described = [...Map.groupBy(board.datasets.filter(datasetText), (dataset) => dataset.card.name).values()];
  const rows = Map.groupBy(board.datasets.flatMap((dataset) => dataset.rows), (row) => row.model);
  const credit = ({ source, license }) => el("small", { lang: "en" }, `${source} · ${license}`);
  return el("div.pair.glossary",
    described.length && card(say("glossary.datasets"), "", el("dl", described.map((splits) =>
      term(listed(splits.map((dataset) => datasetLink(dataset.name))), datasetText(splits[0]), " ", credit(splits[0].card))))),
    rows.size && card(say("models"), "",
      el("dl", [...rows.keys()].sort(alphabet.compare).map((model) => term(breakable(model), modelText(rows.get(model)[0]))))));
}

const aboutNotes = () => el("details", { open: printing && "" }, el("summary", say("about")),
  ["scores", "means", "interval", "ranks", "costs", board.published && "status"].filter(Boolean).map((topic) => el("p", say(`about.${topic}`))),
  board.superseded && el("p", say("superseded", { count: number(board.superseded) })));
