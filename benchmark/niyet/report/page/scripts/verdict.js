// The answer to a ranking: who is best, whether the lead is real, who is cheap, and what each gives up.

const MOST_NAMED = 6;
const verdictOf = (ranking, cost = state.cost) => ranking.verdicts[state.metric][cost];
const bold = (model) => el("b", breakable(model));

function verdictSentence(ranking) {
  const { best, cheapest, unmeasured, pairwise_behind: behind } = verdictOf(ranking);
  const places = new Set(best.map((model) => hardwareOf(rowNamed(ranking, model))));
  const named = best.length > MOST_NAMED ? best.slice(0, MOST_NAMED - 1) : best;
  const others = best.length - named.length;
  const priced = (model) => {
    const { costs, hardware } = rowNamed(ranking, model);
    const place = places.size > 1 && state.cost !== board.same_everywhere ? `, ${hardwareText(hardware[0])}` : "";
    return [bold(model), ` (${costText(state.cost, costs[state.cost])}${place})`];
  };
  const tie = cheapest.length ? "tied" : best.length - unmeasured.length < 2 ? "level" : "unpriced";
  const lacking = ranking.rows.filter((row) => !isRanked(row)).map((row) => row.model);
  const ranked = ranking.rows.length - lacking.length;
  const kind = ["none", lacking.length ? "only" : "alone"][ranked] ?? (best.length === 1 ? "clear" : tie);
  const [metric, cost] = [metricName(), nameOf("noun", state.cost)];
  return spaced(
    phrase(`verdict.${kind}`, {
      best: listed(present([named.map(bold), others && say("others", { count: number(others) })])),
      cheapest: listed(cheapest.map(priced)), cost, metric,
    }),
    best.length > 1 && unmeasured.length && phrase("verdict.unmeasured", { cost, models: listed(unmeasured) }),
    ranked && lacking.length && phrase("verdict.lacking", { metric, models: listed(lacking) }),
    behind.length && el("small", phrase("verdict.pairwise", { top: best[0], models: listed(behind) })));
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
  return el("p.verdict", verdictSentence(ranking), lossLines(ranking, [...named]));
}

const gapText = (key, { value, interval }, model) => phrase(key, { gap: points(value), interval: span(interval, points), model });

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
  const costs = shownCosts().filter((cost) => row.costs[cost] != null);
  const gain = row.gains[state.metric];
  return el("div.card",
    note(role),
    el("div.listing", el("h2", modelName(ranking, row), selfReportedTag(row)), el("strong", scoreCell(row, state.metric))),
    comparison && el("p", comparison),
    gain && el("p", phrase("answer.gain", { gain: signed(gain.value), interval: span(gain.interval), model: board.baseline })),
    el("dl", costs.map((cost) => el("div", el("dt", nameOf("cost", cost)), el("dd", costText(cost, row.costs[cost]))))),
    lossLines(ranking, [model]));
}

function answers(ranking) {
  if (!ranking.rows.length) return undefined;
  const { best, cheapest } = verdictOf(ranking);
  const sentence = el("p.verdict", verdictSentence(ranking));
  if (!best.length) return el("section.answer", sentence);
  const [top, second] = bestFirst(ranking.rows.filter(isRanked)).toSorted((a, b) => (b.model === best[0]) - (a.model === best[0]));
  const trailing = (model) => {
    const gap = rowNamed(ranking, model).behind[state.metric];
    return gap && gapText("answer.behind", gap, top.model);
  };
  const lead = second?.behind[state.metric] && spaced(
    gapText("answer.ahead", second.behind[state.metric], second.model), el("b", say(best.length > 1 ? "answer.unsure" : "answer.real")));
  const tied = cheapest.filter((model) => model !== top.model);
  const [cheap, cost] = cheapChoice(ranking);
  const carded = [top.model, ...tied];
  sentence.append(...lossLines(ranking, best.slice(0, MOST_NAMED).filter((model) => !carded.includes(model))));
  return el("section.answer", sentence, el("div.cards",
    answerCard(ranking, top.model, say(best.length > 1 ? "answer.top" : "answer.best", { metric: metricName() }), lead),
    tied.map((model) => answerCard(ranking, model, say("answer.tied", { cost: nameOf("noun", state.cost) }), trailing(model))),
    cheap && answerCard(ranking, cheap, say("answer.cheap", { cost: nameOf("noun", cost) }), trailing(cheap))));
}
