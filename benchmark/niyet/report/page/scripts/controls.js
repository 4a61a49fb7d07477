// What the reader can choose: the score, the cost, the models, the language and the theme.

// The language and the theme, once the reader has switched them.
const switched = {};

function choose(changes, redraw = drawPage) {
  const focused = document.activeElement.id;
  remember(changes);
  redraw();
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function chooser(name, kind, options) {
  const option = (value) => el("option", { value, selected: value === state[name] && "" }, nameOf(kind, value));
  return field(say(name), el("select", { id: name, onchange: (event) => choose({ [name]: event.target.value }) }, options.map(option)));
}

const checkbox = (label, checked, changed, more) => el("label.check",
  el("input", { type: "checkbox", checked: checked && "", onchange: (event) => changed(event.target.checked), ...more }), label);

// It lists the models of this view, and any that were picked in another.
function picker(dataset) {
  const here = (model) => !dataset || state.picked.includes(model) || [...dataset.rows, ...dataset.curves].some((row) => row.model === model);
  const summary = el("summary.button");
  const count = () => summary.replaceChildren(present([
    state.families && say("picked.families"), state.picked.length && say("picked", { count: number(state.picked.length) }),
  ]).join(", ") || say("picked.none"));
  const families = checkbox(el("b", say("picked.families")), state.families !== "", (on) => {
    choose({ families: on ? "1" : "" }, drawView);
    count();
  }, { id: "thesis-families" });
  const option = (model) => checkbox(el("span", breakable(model)), state.picked.includes(model), (on) => {
    choose({ picked: on ? [...state.picked, model] : state.picked.filter((other) => other !== model) }, drawView);
    count();
  }, { value: model });
  count();
  return el("div.field", el("span", say("models")),
    el("details", { id: "picker" }, summary, el("div.menu", board.thesis && families, allModels.filter(here).sort(alphabet.compare).map(option))));
}

function controls(dataset, row) {
  const filter = (event) => choose({ filter: event.target.value }, drawView);
  return el("div.controls",
    chooser("metric", "score", board.metrics),
    !row && !state.view && [
      chooser("cost", "cost", board.costs),
      picker(dataset),
      field(say("filter"), el("input", { type: "search", id: "filter", value: state.filter, oninput: filter })),
      checkbox(say("only_best"), state.best !== "", (on) => choose({ best: on ? "1" : "" }, drawView), { id: "best" }),
    ]);
}

function switches() {
  const lang = state.lang === "en" ? "tr" : "en";
  const theme = state.theme === "light" ? "dark" : "light";
  const change = (changes) => () => {
    Object.assign(switched, changes);
    choose(changes);
  };
  return [
    button(board.words[lang].language, change({ lang }), { id: "lang", lang }),
    button(say(`theme.${theme}`), change({ theme }), { id: "theme" }),
  ];
}

const isFiltered = () => Boolean(state.picked.length || state.families || state.filter || state.best);

const filterNote = () => isFiltered() && el("p.note.cut", say("filtered"),
  button(say("show_all"), () => choose({ picked: [], families: "", filter: "", best: "" }), { id: "unfilter" }));

addEventListener("click", ({ target }) => target.closest("#picker") || document.getElementById("picker")?.removeAttribute("open"));
addEventListener("keydown", ({ key, target }) => {
  const open = key === "Escape" && target.closest("#picker");
  if (!open) return;
  open.removeAttribute("open");
  open.firstChild.focus();
});
