// The frame around the views, and how the address leads to one.

const app = document.getElementById("app");
const view = el("div.stack.view");

function current() {
  const dataset = state.view ? undefined : datasetNamed(state.data);
  return { dataset, row: rowNamed(dataset, state.model) };
}

function tabs() {
  const { dataset, row } = current();
  function tab(place, label, chosen) {
    const element = link(place, label);
    if (chosen) element.setAttribute("aria-current", "page");
    return element;
  }
  // From a model's view, another dataset's tab opens the same model there.
  const datasetTab = (one) => tab(
    { data: one.name, model: one !== dataset && rowNamed(one, row?.model) ? row.model : "" }, one.name, one === dataset);
  const group = (caption, links) => el("div", caption && el("small", caption), el("div", links));
  return el("nav",
    board.datasets.length > 1 && group("", tab({ data: "" }, say("overview"), !dataset && !state.view)),
    kinds.map((datasets) => group(kinds.length > 1 && kindName(datasets), datasets.map(datasetTab))),
    board.thesis && group("", tab({ view: "thesis", data: DEFAULTS.data }, say("thesis.tab"), state.view)));
}

function drawView() {
  const { dataset, row } = current();
  replaceContent(view, state.view ? thesisView() : row ? modelView(dataset, row) : dataset ? datasetView(dataset) : overviewView());
}

// The title, its facts, the answer, and a word for a visitor.
function heading() {
  const { dataset, row } = current();
  if (state.view) return [say("thesis.title")];
  if (row) return [row.model, modelFacts(dataset, row)];
  if (dataset) return [dataset.name, datasetFacts(dataset), answers(dataset), datasetText(dataset) && el("p.note.introduction", datasetText(dataset))];
  const [first] = summaries();
  return first ? [kindName(first.kind), summaryFacts(first), summaryAnswer(first), introduction()] : [say("overview")];
}

function drawPage() {
  const { dataset, row } = current();
  const [title, facts, answer, explanation] = heading();
  const nav = tabs();
  document.documentElement.lang = state.lang;
  document.documentElement.dataset.theme = printing ? "light" : state.theme;
  document.documentElement.classList.toggle("printing", printing);
  document.title = `${title} · Niyet`;
  drawView();
  app.replaceChildren(
    el("header", el("div.wrap", el("div.top", el("p.brand", el("b", "Niyet"), el("span", say(board.published ? "subtitle" : "subtitle.own"))), projectLink(), switches()), nav)),
    el("main.wrap",
      unknown.length && el("p.notice", { role: "alert" }, spaced(...unknown.map((one) => say(...one)))),
      el("div.heading", el("h1", { tabindex: -1 }, breakable(title)), el("p.facts", facts)),
      explanation, answer, controls(dataset, row), view),
    el("footer.wrap", aboutNotes()));
  nav.scrollLeft = (nav.querySelector("[aria-current]")?.offsetLeft ?? 0) - innerWidth / 3;
}

function arrive() {
  const returning = history.state?.visited;
  readAddress();
  history.replaceState({ visited: true }, "");
  // Back returns to a view as it was left, but doesn't undo a switch of language.
  if (returning && Object.keys(switched).length) remember(switched);
  drawPage();
  return returning;
}

addEventListener("popstate", () => {
  const returning = arrive();
  app.querySelector("h1").focus({ preventScroll: true });
  if (!returning) scrollTo(0, 0);
});
arrive();
