// The answer to a ranking: who is best, whether the lead is real, who is cheap, and what each gives up.

const MOST_NAMED = 6;
const verdictOf = (ranking, cost = state.cost) => ranking.verdicts[state.metric][cost];
const bold = (model) => el("b.model", breakable(model));

const excludesZero = ([low, high]) => low > 0 || high < 0;

// With a baseline, the question is whether to leave it, so this comes before who is best.
function gainSentence(ranking) {
  const [model] = verdictOf(ranking).best;
  const gain = rowNamed(ranking, model)?.gains[state.metric];
  if (!gain) return model && model === board.baseline && el("span.gain", phrase("verdict.baseline", { model: bold(model) }), " ");
  return el("span.gain",
    phrase("verdict.gain", { model: bold(model), baseline: board.baseline, gain: points(gain.value), interval: span(gain.interval) }),
    " ", el("b", say(excludesZero(gain.interval) ? "gain.real" : "gain.unsure")), " ");
}

// For each kind of hardware: its cheapest of the best, with any that are lower by too little to tell.
function cheapestText(ranking) {
  const { best, cheapest, as_cheap: level } = verdictOf(ranking);
  const placeOf = (model) => (state.cost === board.same_everywhere ? "" : hardwareOf(rowNamed(ranking, model)));
  const priced = (model) => {
    const row = rowNamed(ranking, model);
    const place = new Set(best.map(placeOf)).size > 1 ? `, ${hardwareText(row.hardware[0])}` : "";
    return [bold(model), ` (${costCell(row, state.cost)}${place})`];
  };
  return listed(cheapest.map((model) => {
    const peers = level.filter((other) => placeOf(other) === placeOf(model));
    return peers.length ? phrase("verdict.same", { models: listed([...peers, model].map(priced)) }) : priced(model);
  }));
}

// The board's other models in this language, of which a verdict says nothing.
const uncovered = (ranking) => [...new Set(board.datasets
  .filter((dataset) => dataset.language === ranking.language).flatMap(({ rows }) => rows.map((row) => row.model)))]
  .filter((model) => !rowNamed(ranking, model)).sort(alphabet.compare);

function verdictSentence(ranking) {
  const { best, cheapest, as_cheap: level, unmeasured } = verdictOf(ranking);
  const named = best.length > MOST_NAMED ? best.slice(0, MOST_NAMED - 1) : best;
  const others = best.length - named.length;
  const priced = level.length ? "tied.several" : "tied";
  const tie = cheapest.length ? priced : best.length - unmeasured.length < 2 ? "level" : "unpriced";
  const namesOf = (wanted) => ranking.rows.filter(wanted).map((row) => row.model);
  const [lacking, trained] = [namesOf((row) => !isScored(row)), namesOf((row) => isScored(row) && !isRanked(row))];
  const ranked = namesOf(isRanked).length;
  const few = trained.length ? ["unranked", "only_ranked"] : ["none", lacking.length ? "only" : "alone"];
  const kind = few[ranked] ?? (best.length === 1 ? "clear" : tie);
  const [metric, cost, absent] = [metricName(), nameOf("noun", state.cost), uncovered(ranking)];
  return [gainSentence(ranking), spaced(
    phrase(`verdict.${kind}`, {
      best: listed(present([named.map(bold), others && say("others", { count: number(others) })])),
      cheapest: cheapestText(ranking), cost, metric, all: number(ranked),
    }),
    best.length > 1 && unmeasured.length && phrase("verdict.unmeasured", { cost, models: listed(unmeasured) }),
    ranked && lacking.length && phrase("verdict.lacking", { metric, models: listed(lacking) }),
    trained.length && phrase("verdict.trained", { models: listed(trained) }),
    ranked && absent.length && el("small.uncovered", phrase(isMean(ranking) ? "verdict.no_mean" : "verdict.not_run", { models: listed(absent) })))];
}

function pairwiseLine(ranking) {
  const { best, pairwise_behind: behind } = verdictOf(ranking);
  return behind.length && el("small", phrase("verdict.pairwise", { top: best[0], models: listed(behind) }));
}

function losses(ranking, model) {
  const { without_entities, brittle } = verdictOf(ranking);
  const [style, drop] = Object.hasOwn(brittle, model) ? brittle[model] : [];
  return present([
    without_entities.includes(model) && say("loss.entities"),
    style && say("loss.typed", { drop: points(drop), style: nameOf("style", style) }),
  ]);
}

const lossLines = (ranking, models) => models.filter((model) => losses(ranking, model).length).map((model) =>
  el("small.loss", phrase("loss", { model: bold(model), losses: listed(losses(ranking, model)) })));

function verdictBox(ranking) {
  const { best, cheapest } = verdictOf(ranking);
  const named = new Set([...best.slice(0, MOST_NAMED), ...cheapest]);
  return el("p.verdict", verdictSentence(ranking), pairwiseLine(ranking), lossLines(ranking, [...named]));
}

// The interval is the one that decides the ranks, so it is wider in a table of many pairs.
function gapText(key, ranking, { value, corrected }, model) {
  const count = ranking.rows.filter(isRanked).length;
  const interval = say(count > 2 ? "interval.corrected" : "interval", { interval: span(corrected, "auto"), count: number(count) });
  return phrase(key, { gap: points(value), interval, model });
}

// Times from other hardware say nothing, so where the best has no rival on its own, size decides.
function cheapChoice(ranking) {
  const { best, cheaper } = verdictOf(ranking);
  const top = rowNamed(ranking, best[0]);
  const rivals = ranking.rows.filter((row) => isRanked(row) && hardwareOf(row) === hardwareOf(top) && row.costs[state.cost] != null);
  const timed = cheaper || (top.hardware.length === 1 && rivals.includes(top) && rivals.length > 1);
  const cost = timed ? state.cost : board.same_everywhere;
  return [verdictOf(ranking, cost).cheaper, cost];
}

function answerCard(ranking, model, role, comparison) {
  const row = rowNamed(ranking, model);
  const gain = row.gains[state.metric];
  return el("div.card",
    note(role),
    el("div.listing", el("h2", modelName(ranking, row), selfReportedTag(row)), el("strong", scoreCell(row, state.metric))),
    gain && el("p", phrase("answer.gain", { gain: signed(gain.value), interval: span(gain.interval), model: board.baseline })),
    comparison && el("p", comparison),
    el("dl", costFacts(row).map(([name, value]) => el("div", el("dt", name), el("dd", value)))),
    lossLines(ranking, [model]));
}

function answers(ranking) {
  if (!ranking.rows.length) return undefined;
  const { best, cheapest, as_cheap: level } = verdictOf(ranking);
  const sentence = el("p.verdict", verdictSentence(ranking), pairwiseLine(ranking));
  if (!best.length) return el("section.answer", sentence);
  const [top, second] = bestFirst(ranking.rows.filter(isRanked)).toSorted((a, b) => (b.model === best[0]) - (a.model === best[0]));
  const trailing = (model) => {
    const gap = rowNamed(ranking, model).behind[state.metric];
    return gap && gapText("answer.behind", ranking, gap, top.model);
  };
  const gap = second?.behind[state.metric];
  const lead = gap && second.model !== board.baseline && spaced(
    gapText("answer.ahead", ranking, gap, second.model),
    el(top.gains[state.metric] ? "span" : "b", say(excludesZero(gap.corrected) ? "answer.real" : "answer.unsure")));
  const tied = cheapest.filter((model) => model !== top.model);
  const [cheap, cost] = cheapChoice(ranking);
  const carded = [top.model, ...tied];
  sentence.append(...lossLines(ranking, best.slice(0, MOST_NAMED).filter((model) => !carded.includes(model))));
  return el("section.answer", sentence, el("div.cards",
    answerCard(ranking, top.model, say(best.length > 1 ? "answer.top" : "answer.best", { metric: metricName() }), lead),
    tied.map((model) => answerCard(ranking, model, say(level.length ? "answer.tied.several" : "answer.tied", { cost: nameOf("noun", state.cost) }), trailing(model))),
    cheap && answerCard(ranking, cheap, say("answer.cheap", { cost: nameOf("noun", cost) }), trailing(cheap))));
}
