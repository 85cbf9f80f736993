// A small scatter or line chart in SVG.
import { html, svg } from "./dom.js";
import { look } from "./look.js";

/** An axis that spans the values, with round ticks. A tick is a place and its text. */
export function linearAxis(title, values, leastStep = 0) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.05 * (high - low) || 1;
  [low, high] = [low - margin, high + margin];
  const rough = Math.max((high - low) / 5, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const ticks = [];
  for (let k = Math.ceil(low / step); k * step <= high; k++) {
    const text = (k * step + 0).toLocaleString("en", { maximumSignificantDigits: 8 });
    ticks.push([k * step, text.replace("-", "−")]);
  }
  return { title, low, high, ticks };
}

/** `marks` gets the two functions from data to pixels, and returns what to draw. */
export function chart(caption, across, up, marks, [width, height] = [320, 210]) {
  const left = 28 + 6.5 * Math.max(0, ...up.ticks.map(([, text]) => text.length));
  const [right, top, bottom] = [width - 10, 8, height - 38];
  const x = (value) => left + ((value - across.low) / (across.high - across.low)) * (right - left);
  const y = (value) => bottom - ((value - up.low) / (up.high - up.low)) * (bottom - top);
  const text = (attributes, words) =>
    svg("text", { "text-anchor": "middle", fill: look.signs.unsigned, ...attributes }, words);
  const rules = ({ breaks, ticks }) => breaks ?? ticks.map(([at]) => at);
  const grid = [
    ...rules(across).map((at) => `M${x(at)} ${top}V${bottom}`),
    ...rules(up).map((at) => `M${left} ${y(at)}H${right}`),
  ];
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption, "font-size": 11 },
    svg("path", { d: grid.join(""), stroke: "#e6e9ee" }),
    across.ticks.map(([at, words]) => text({ x: x(at), y: bottom + 15 }, words)),
    up.ticks.map(([at, words]) => text({ x: left - 6, y: y(at) + 4, "text-anchor": "end" }, words)),
    text({ x: (left + right) / 2, y: height - 4 }, across.title),
    text({ transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, up.title),
    marks(x, y),
  );
  return html("figure", { class: "chart" }, html("figcaption", {}, caption), plot);
}

export function dot(cx, cy, r, colour, title) {
  return svg("circle", { cx, cy, r, fill: colour }, title && svg("title", {}, title));
}

export function polyline(points) {
  const line = { fill: "none", stroke: look.signs.positive, "stroke-width": 1.6 };
  return svg("polyline", { points: points.join(" "), ...line });
}
