// The present view with its legend, saved as SVG or PNG.
import { cy } from "./canvas.js";
import { html, svg } from "./dom.js";
import { counted, shortened, whole } from "./format.js";
import { ICON, legendEntries } from "./legend.js";
import { FONT, FONT_SIZE, look, textWidth } from "./look.js";
import { kindOf, nodes, result } from "./result.js";
import { passes, state } from "./state.js";
import { edgeStroke, nodeBox } from "./strokes.js";

const PAGE_MARGIN = 16;
const PNG_SCALE = 3;
// Some browsers refuse a canvas with more pixels than this.
const PNG_PIXELS = 16e6;

function drawnEdge(line) {
  const points = [line.sourceEndpoint(), ...(line.controlPoints() ?? []), line.targetEndpoint()];
  const edge = line.data("edge");
  return edgeStroke(points, edge == null ? result.kinds.directed : kindOf(edge), line.data());
}

function drawnNode(box) {
  const { x, y } = box.position();
  const { label, width, height, ink, fontSize } = box.data();
  const place = { x, y: y + 0.35 * FONT_SIZE, "text-anchor": "middle" };
  if (box.hasClass("caption")) {
    return svg("text", { ...place, fill: look.signs.unsigned, "font-weight": "bold" }, label);
  }
  const texts = label.split("\n").map((line, k, lines) => {
    const down = (k - (lines.length - 1) / 2) * look.lineHeight;
    return svg("text", { ...place, y: place.y + down, fill: ink, "font-size": fontSize }, line);
  });
  return svg("g", {}, nodeBox({ x, y }, width, height, box.data()), texts);
}

/** The legend in rows from (left, top), and where it ends. */
function drawnLegend(shown, left, top, width) {
  let [x, y] = [left, top];
  const items = legendEntries(shown).map(([icon, name]) => {
    const words = shortened(name, 50);
    const span = ICON.width + textWidth(words) + 24;
    if (x > left && x + span > left + width) [x, y] = [left, y + 22];
    const text = svg("text", { x: ICON.width + 6, y: 11.5, fill: look.ink }, words);
    const item = svg("g", { transform: `translate(${x} ${y})` }, icon, text);
    x += span;
    return item;
  });
  return { items, bottom: y + ICON.height };
}

/** What the picture is of, and what it leaves out. */
function footnotes(view, shown, least) {
  const part = (count, total, noun) =>
    count < total ? `${whole(count)} of ${counted(total, noun)}` : `all ${counted(total, noun)}`;
  const lines = part(shown.edges("[edge]").length, result.totalEdges, "edge");
  const boxes = part(shown.nodes(".variable").length, nodes.name.length, "variable");
  const measure = state.measure.title.toLowerCase();
  return [
    `${shortened(view.title, 120)}: ${lines} and ${boxes}.`,
    ...(state.least > 0 ? [`Edges with ${measure} under ${least} are left out.`] : []),
  ];
}

function picture(view, least) {
  const isOut = (each) => each.data("edge") != null && !passes(each.data("edge"));
  const shown = cy
    .elements()
    .not(".filtered")
    .filter((each) => !isOut(each));
  const notes = footnotes(view, shown, least);
  const bounds = shown.boundingBox();
  const inner = Math.max(bounds.w, 420, ...notes.map(textWidth));
  const x = bounds.x1 - (inner - bounds.w) / 2 - PAGE_MARGIN;
  const y = bounds.y1 - PAGE_MARGIN;
  const legend = drawnLegend(shown, x + PAGE_MARGIN, bounds.y2 + 24, inner);
  const width = Math.ceil(inner + 2 * PAGE_MARGIN);
  const height = Math.ceil(legend.bottom + 22 * notes.length + PAGE_MARGIN - y);
  const note = (text, k) =>
    svg(
      "text",
      { x: x + PAGE_MARGIN, y: legend.bottom + 22 * (k + 1), fill: look.signs.unsigned },
      text,
    );
  const root = svg(
    "svg",
    {
      width,
      height,
      viewBox: [x, y, width, height].join(" "),
      "font-family": FONT,
      "font-size": FONT_SIZE,
    },
    svg("rect", { x, y, width, height, fill: "#ffffff" }),
    shown.edges().map(drawnEdge),
    shown.nodes().map(drawnNode),
    legend.items,
    notes.map(note),
  );
  return new XMLSerializer().serializeToString(root);
}

function download(blob, { title }, ending) {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  const name = `${[...words.join("-")].slice(0, 60).join("")}.${ending}`;
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function saveSvg(view, least) {
  download(new Blob([picture(view, least)], { type: "image/svg+xml" }), view, "svg");
}

export async function savePng(view, least) {
  const image = html("img", {
    src: `data:image/svg+xml,${encodeURIComponent(picture(view, least))}`,
  });
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(PNG_PIXELS / (image.width * image.height)));
  const [width, height] = [image.width, image.height].map((side) => Math.floor(side * scale));
  const canvas = html("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  canvas.toBlob((blob) => download(blob, view, "png"));
}
