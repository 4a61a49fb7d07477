// A ranking's two charts: scores with their intervals, and quality against cost.

const rankColors = (rows) => rows.map((row) => color(rankOf(row) === 1 ? "accent" : "quiet"));

function intervalChart(rows, least = 0) {
  const lines = Math.max(...rows.map((row) => linesOf(row.model).length));
  const height = Math.max(least, 70 + rows.length * Math.max(rows.length > 12 ? 20 : 34, 6 + 15 * lines));
  return chart(say("intervals"), height, () => {
    const trace = (first) => {
      const own = rows.filter((row) => (rankOf(row) === 1) === first);
      const ink = color(first ? "accent" : "quiet");
      const reach = (end) => own.map((row) => 100 * Math.abs(row.intervals[state.metric][end] - scoreOf(row)));
      return {
        mode: "markers", x: inPercent(own.map(scoreOf)), y: own.map((row) => rows.indexOf(row)),
        marker: { color: ink, size: 10 },
        error_x: { array: reach(1), arrayminus: reach(0), color: ink, thickness: 2.5, width: 0 },
        ...hover(own.map((row) => `${asLabel(row.model)}<br>${scoreText(row)}`)),
      };
    };
    const names = rows.map((row) => wrappedLabel(row.model));
    return [[trace(true), trace(false)], {
      xaxis: axis(metricName()),
      yaxis: namedAxis(names, { tickfont: { color: color("text") }, ticklabelstandoff: 8 }),
    }];
  });
}

// A chart for each kind of hardware, since times from two kinds say nothing of each other.
function costCharts(ranking) {
  const anywhere = state.cost === board.same_everywhere;
  const priced = rankedRows(ranking).filter((row) => row.costs[state.cost] > 0 && (anywhere || row.hardware.length === 1));
  const groups = [...Map.groupBy(priced, (row) => (anywhere ? "" : row.hardware[0]))];
  const drawn = groups.filter(([, rows]) => rows.length > 1);
  const left = rankedRows(ranking).filter((row) => !drawn.some(([, rows]) => rows.includes(row)));
  return present([
    drawn.map(([hardware, rows]) => [
      hardware && isMixed(ranking) && el("h3", hardwareText(hardware)),
      costChart(rows, verdictOf(ranking).unbeaten),
    ]),
    drawn.length && left.length && note(phrase("tradeoff.left", { models: listed(left.map((row) => row.model)) })),
  ]);
}

function costChart(rows, optimal) {
  const costOf = (row) => row.costs[state.cost];
  const isOptimal = (row) => optimal.includes(row.model);
  // Wide enough for the axes, so that plotly.js leaves the points where their labels expect them.
  const margin = { l: 64, r: 14, t: 16, b: 48 };
  const height = 320;
  return chart(say("tradeoff"), height, (width) => {
    const frontier = rows.filter(isOptimal).toSorted((a, b) => scoreOf(a) - scoreOf(b));
    const scores = inPercent(rows.map(scoreOf));
    const [low, high] = [Math.min(...scores), Math.max(...scores)];
    const room = Math.max(0.14 * (high - low), 0.5);
    const xaxis = logAxis(nameOf("cost", state.cost), rows.map(costOf), (value) => costText(state.cost, value, true));
    const range = [low - room, high + room];
    const area = { width: width - margin.l - margin.r, height: height - margin.t - margin.b };
    const point = (row) => ({
      name: row.model,
      x: (area.width * (Math.log10(costOf(row)) - xaxis.range[0])) / (xaxis.range[1] - xaxis.range[0]),
      y: (area.height * (range[1] - 100 * scoreOf(row))) / (range[1] - range[0]),
    });
    const sides = labelSides([...frontier.toReversed(), ...rows.filter((row) => !isOptimal(row))].map(point), area);
    return [[
      {
        mode: "lines", x: frontier.map(costOf), y: inPercent(frontier.map(scoreOf)), hoverinfo: "skip",
        line: { color: color("flag"), width: 1, dash: "dot", shape: "hv" },
      },
      {
        mode: "markers+text", x: rows.map(costOf), y: scores, cliponaxis: false,
        text: rows.map((row) => (sides.has(row.model) ? wrappedLabel(row.model) : "")),
        textposition: rows.map((row) => sides.get(row.model) ?? "top center"), textfont: { color: color("text") },
        marker: { color: rankColors(rows), size: MARKER_SIZE, symbol: rows.map((row) => (isOptimal(row) ? "diamond" : "circle")) },
        ...hover(rows.map((row) => `${asLabel(row.model)}<br>${scoreText(row)}<br>${costCell(row, state.cost)}`)),
      },
    ], { margin, xaxis, yaxis: axis(metricName(), { range }) }];
  });
}

function rankingCharts(ranking) {
  const rows = rankedRows(ranking);
  const costs = costCharts(ranking);
  return rows.length && el("div.pair",
    card(say("intervals"), say("intervals.note"), intervalChart(rows, costs.length && 300)),
    costs.length && card(say("tradeoff"), verdictOf(ranking).unbeaten.length && say("tradeoff.note"), costs));
}
