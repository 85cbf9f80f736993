// The meaning of each mark in the present view, and of no others.
import { byId, fill, html, svg } from "./dom.js";
import { DARK, INDIRECT_LOOK, isDoubted, layerFill, look } from "./look.js";
import { edges, isLayered, lagged, nodes, result, signOf } from "./result.js";
import { edgeStroke, nodeBox } from "./strokes.js";

export const ICON = { width: 32, height: 14 };

export function sampleStroke(kind, style) {
  const ends = [0, ICON.width].map((x) => ({ x, y: ICON.height / 2 }));
  return edgeStroke(ends, result.kinds[kind], { colour: look.ink, thickness: 1.5, ...style });
}

const sampleBox = (colours) => nodeBox({ x: 20, y: 7 }, 22, 12, colours);

function lineEntries(lines) {
  const drawn = lines.map((line) => line.data("edge")).filter((edge) => edge != null);
  const entries = [];
  for (const [kind, { meaning }] of Object.entries(result.kinds)) {
    const words = isLayered && kind === "undirected" ? look.withinLayer : meaning;
    if (drawn.some((edge) => edges.kind[edge] === kind)) entries.push([sampleStroke(kind), words]);
  }
  if (drawn.length < lines.length) {
    entries.push([sampleStroke("directed", INDIRECT_LOOK), "indirect: through other variables"]);
  }
  for (const [sign, colour] of Object.entries(look.signs)) {
    if (drawn.some((edge) => signOf(edges.weight?.[edge]) === sign)) {
      entries.push([sampleStroke("undirected", { colour, thickness: 3 }), look.signWords[sign]]);
    }
  }
  if (drawn.length) {
    const wedge = svg("path", { d: "M0 6.6L32 4.5V9.5L0 7.4Z", fill: look.ink });
    entries.push([wedge, "weak to strong"]);
  }
  if (drawn.some(isDoubted)) {
    entries.push([sampleStroke("undirected", { dashed: true }), look.doubt.words]);
  }
  return entries;
}

/** Pairs of an icon and its words, for some of the graph's elements. */
export function legendEntries(shown) {
  const entries = lineEntries(shown.edges());
  const drawn = shown.nodes(".variable").map((box) => box.data("node"));
  for (const layer of result.layers) {
    if (!drawn.some((node) => nodes.layer?.[node] === layer)) continue;
    entries.push([sampleBox({ fill: layerFill(layer), border: look.border }), layer]);
  }
  const dark = shown.nodes("[?darkWords]");
  if (dark.length) entries.push([sampleBox(DARK), dark.data("darkWords")]);
  if (drawn.some((node) => lagged.has(nodes.name[node]))) {
    entries.push([svg("text", { x: 2, y: 11.5, fill: look.ink }, "[t-k]"), "k steps earlier"]);
  }
  return entries;
}

export function legendItems(entries) {
  const icon = (marks) =>
    svg("svg", { ...ICON, class: "legend-icon", "aria-hidden": "true" }, marks);
  return entries.map(([marks, words]) => html("li", {}, icon(marks), words));
}

export const showLegend = (shown) => fill(byId("legend"), legendItems(legendEntries(shown)));
