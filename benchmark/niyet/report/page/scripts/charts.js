// Charts. Each is drawn by plotly.js as it nears the screen, so that none holds up the table.

const MOST_LINES = 8;
const FONT_SIZE = 12;
const waiting = new Map();
const watcher = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && setTimeout(draw, 0, entry.target)),
  { rootMargin: "200px" });

const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const seriesColor = (place) => color("series").split(" ")[place];
const isNarrow = () => !printing && innerWidth <= 640;
// plotly.js reads some HTML in labels, so a name must be escaped.
const asLabel = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const labelWidth = () => (isNarrow() ? 18 : 28);
const wrappedLabel = (name) => linesOf(name).map(asLabel).join("<br>");
const inPercent = (fractions) => fractions.map((fraction) => 100 * fraction);
const hover = (texts) => ({ hovertext: texts, hoverinfo: "text" });

function linesOf(name) {
  const lines = [""];
  for (const part of partsOf(name).flatMap((long) => long.match(new RegExp(`.{1,${labelWidth()}}`, "gsu")) ?? [])) {
    if (lines.at(-1).length + part.length > labelWidth() && lines.at(-1)) lines.push("");
    lines[lines.length - 1] += part;
  }
  return lines;
}

function axis(title, more) {
  return {
    title: { text: title, standoff: 8 },
    gridcolor: color("line"), linecolor: color("line"), zeroline: false, fixedrange: true, automargin: true,
    exponentformat: "none", separatethousands: true, // not 10k, which is English
    ...more,
  };
}

// Ticks at round multiples of the powers of ten, as many as have room.
function logAxis(title, values, write) {
  const [low, high] = [Math.log10(Math.min(...values)), Math.log10(Math.max(...values))];
  const margin = Math.max(0.18 * (high - low), 0.25);
  const powers = Array.from({ length: Math.ceil(high - low + 2 * margin) + 1 }, (_, up) => 10 ** (Math.floor(low - margin) + up));
  const inRange = (tick) => Math.log10(tick) >= low - margin && Math.log10(tick) <= high + margin;
  const choices = [[1, 2, 5], [1, 3], [1]].map((steps) => powers.flatMap((power) => steps.map((step) => step * power)).filter(inRange));
  const tickvals = choices.find((ticks) => ticks.length <= (isNarrow() ? 4 : 7)) ?? choices.at(-1);
  return axis(title, { type: "log", range: [low - margin, high + margin], tickvals, ticktext: tickvals.map(write) });
}

const namedAxis = (names, more) =>
  axis("", { tickvals: [...names.keys()], ticktext: names, range: [names.length - 0.5, -0.5], showgrid: false, ...more });

// `describe` takes the width, and gives the traces and the layout, when the chart's turn comes.
function chart(label, height, describe) {
  const element = el("div.chart", { role: "img", "aria-label": label });
  element.style.height = `${height}px`;
  waiting.set(element, describe);
  watcher.observe(element);
  return element;
}

function forget(element) {
  waiting.delete(element);
  watcher.unobserve(element);
}

function draw(element) {
  if (document.readyState === "loading") return addEventListener("DOMContentLoaded", () => draw(element));
  const describe = waiting.get(element);
  forget(element);
  if (!describe || !element.isConnected) return;
  // Starting plotly.js takes longer than all the rest of the page.
  if (!window.Plotly) document.head.append(el("script", document.getElementById("plotly").textContent));
  const [traces, layout] = describe(element.clientWidth);
  Plotly.newPlot(element, traces, {
    margin: { l: 10, r: 14, t: 8, b: 10 },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(element).fontFamily, size: FONT_SIZE, color: color("muted") },
    hoverlabel: { bgcolor: color("card"), bordercolor: color("quiet"), font: { color: color("text") }, align: "left" },
    separators: state.lang === "tr" ? ",." : ".,",
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    showlegend: false, dragmode: false, hovermode: "closest",
    ...layout,
  }, { displayModeBar: false, responsive: !printing, showTips: false });
}

function replaceContent(container, ...children) {
  container.querySelectorAll(".chart").forEach(forget);
  container.querySelectorAll(".js-plotly-plot").forEach((drawn) => Plotly.purge(drawn));
  container.replaceChildren();
  for (const child of present(children)) container.append(child);
}
