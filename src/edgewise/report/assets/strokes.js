// Edges and nodes as SVG, for the legend and for saved pictures.
import { svg } from "./dom.js";
import { DASHES } from "./look.js";

const xy = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** The mark at one end of an edge, and the point where the line stops short of it. */
function endMark(mark, tip, from, { colour, thickness }) {
  const length = Math.hypot(tip.x - from.x, tip.y - from.y) || 1;
  const [dx, dy] = [(tip.x - from.x) / length, (tip.y - from.y) / length];
  const at = (back, aside = 0) => ({
    x: tip.x - back * dx - aside * dy,
    y: tip.y - back * dy + aside * dx,
  });
  if (mark === "tail") return { stop: tip };
  if (mark === "circle") {
    const { x, y } = at(4);
    const ring = { cx: x, cy: y, r: 3.5, fill: "#ffffff", stroke: colour, "stroke-width": 1.3 };
    return { stop: at(7), shape: svg("circle", ring) };
  }
  const size = 7 + 1.4 * thickness;
  const d = `M${xy(tip)}L${xy(at(size, size / 2.2))}L${xy(at(size, -size / 2.2))}Z`;
  return { stop: at(size - 1), shape: svg("path", { d, fill: colour }) };
}

/** An edge from the first point to the last. Those between are a quadratic spline's controls. */
export function edgeStroke(points, kind, style) {
  const start = endMark(kind.at_source, points[0], points[1], style);
  const end = endMark(kind.at_target, points.at(-1), points.at(-2), style);
  const bends = points.slice(1, -1);
  const curves = bends.map((bend, k) => {
    const next = bends[k + 1];
    return `Q${xy(bend)} ${xy(next ? { x: (bend.x + next.x) / 2, y: (bend.y + next.y) / 2 } : end.stop)}`;
  });
  const line = svg("path", {
    d: `M${xy(start.stop)}${curves.join("") || `L${xy(end.stop)}`}`,
    fill: "none",
    stroke: style.colour,
    "stroke-width": style.thickness.toFixed(2),
    "stroke-dasharray": style.dashed && DASHES.join(" "),
  });
  return svg("g", {}, line, start.shape, end.shape);
}

export function nodeBox({ x, y }, width, height, { fill, border }) {
  const box = { x: x - width / 2, y: y - height / 2, width, height, rx: Math.min(height / 4, 7) };
  return svg("rect", { ...box, fill, stroke: border });
}
