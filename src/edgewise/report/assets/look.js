// How a node or an edge looks, on the screen and in a saved picture alike.
import { edges, nodes, result, signOf, strength, strongestFirst } from "./result.js";

export const look = result.look;
export const FONT = "Helvetica, Arial, sans-serif";
export const FONT_SIZE = 13;
export const DASHES = [6, 4];
export const DARK = { fill: look.ink, border: look.ink, ink: "#ffffff" };
export const INDIRECT_LOOK = { colour: look.border, thickness: 1.5, dashed: true };

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT_SIZE}px ${FONT}`;
export const textWidth = (text) => ruler.measureText(text).width;
export const boxText = (node) => result.boxTexts[node] ?? nodes.name[node];
const boxLines = (node) => boxText(node).split("\n");
export const nodeWidth = (node) => Math.max(16, ...boxLines(node).map(textWidth)) + 20;
/** Python sized the box for Helvetica. In a wider font, the text shrinks to stay inside. */
export const fontSizeIn = (node, width) =>
  FONT_SIZE * Math.min(1, (width - 8) / (nodeWidth(node) - 20));
/** The boxes of one drawing are all as tall as its longest text needs. */
export const boxHeight = (some) =>
  look.nodeHeight + look.lineHeight * Math.max(0, ...some.map((node) => boxLines(node).length - 1));

export function layerFill(layer) {
  return look.layerFills[result.layers.indexOf(layer) % look.layerFills.length] ?? look.fill;
}

export function nodeLook(node, dark) {
  if (dark.nodes.includes(node)) return { ...DARK, darkWords: dark.words };
  return { fill: layerFill(nodes.layer?.[node]), border: look.border, ink: look.ink };
}

export function isDoubted(edge) {
  return look.doubt != null && (edges[look.doubt.column][edge] ?? 1) < look.doubt.bound;
}

export function edgeLook(edge) {
  // Effects between layers can exceed 1, and one such edge must not make the rest hairlines.
  const full = Math.min(strength[strongestFirst[0]], 1) || 1;
  const share = Math.min(strength[edge] / full, 1);
  return {
    colour: look.signs[signOf(edges.weight?.[edge])],
    thickness: look.thinnest + (look.thickest - look.thinnest) * share,
    dashed: isDoubted(edge),
  };
}
