// Where a scatter chart's names go: plotly.js would print them over each other and over points.

const MARKER_SIZE = 11;
const LINE_HEIGHT = 15;
const SIDES = {
  "top center": [0, -1], "middle left": [-1, 0], "middle right": [1, 0], "bottom center": [0, 1],
  "top left": [-1, -1], "top right": [1, -1], "bottom left": [-1, 1], "bottom right": [1, 1],
};
const ruler = document.createElement("canvas").getContext("2d");

const overlap = (a, b) => 2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;

// Each name's side of its point, by name. Points are in pixels of `area`, and the first choose first.
// A name that has no room is left out, and shows on hover.
function labelSides(points, area) {
  ruler.font = `${FONT_SIZE}px ${getComputedStyle(document.body).fontFamily}`;
  const taken = points.map(({ x, y }) => ({ x, y, width: MARKER_SIZE, height: MARKER_SIZE }));
  const fits = (box) => box.x >= box.width / 2 && box.x + box.width / 2 <= area.width
    && box.y >= 0 && box.y + box.height / 2 <= area.height && !taken.some((other) => overlap(box, other));
  const gap = MARKER_SIZE / 2 + 2;
  const sides = new Map();
  for (const { name, x, y } of points) {
    const lines = linesOf(name);
    const width = Math.max(...lines.map((line) => ruler.measureText(line).width));
    const height = LINE_HEIGHT * lines.length;
    const free = Object.entries(SIDES)
      .map(([side, [right, down]]) => ({ side, width, height, x: x + right * (gap + width / 2), y: y + down * (gap + height / 2) }))
      .find(fits);
    if (!free) continue;
    taken.push(free);
    sides.set(name, free.side);
  }
  return sides;
}
