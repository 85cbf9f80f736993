// The graph on the screen, drawn by Cytoscape.js.
import { byId } from "./dom.js";
import {
  boxText,
  DASHES,
  edgeLook,
  FONT,
  FONT_SIZE,
  fontSizeIn,
  INDIRECT_LOOK,
  look,
  nodeLook,
  textWidth,
} from "./look.js";
import { kindOf, nodes, result } from "./result.js";
import { passes, state } from "./state.js";
import { titleOf } from "./variables.js";

const ARROW_SHAPES = { tail: "none", arrow: "triangle", circle: "circle" };
const LARGEST_FIT = 1.25;
// On a narrow screen, a view opens no smaller than this, at which labels have 10 pixels.
const LEAST_LEGIBLE = 0.8;

const stylesheet = Object.entries({
  node: {
    label: "data(label)",
    width: "data(width)",
    height: "data(height)",
    "text-wrap": "wrap",
    "text-max-width": 2000,
    "line-height": look.lineHeight / FONT_SIZE,
    "font-family": FONT,
    "font-size": FONT_SIZE,
    "text-valign": "center",
  },
  ".variable": {
    shape: "round-rectangle",
    "font-size": "data(fontSize)",
    color: "data(ink)",
    "background-color": "data(fill)",
    "border-color": "data(border)",
    "border-width": 1,
  },
  ".caption": {
    color: look.signs.unsigned,
    "font-weight": "bold",
    "background-opacity": 0,
    events: "no",
  },
  edge: {
    width: "data(thickness)",
    "curve-style": "straight",
    "source-endpoint": "data(leaves)",
    "target-endpoint": "data(arrives)",
    "line-color": "data(colour)",
    "line-dash-pattern": DASHES,
    "source-arrow-color": "data(colour)",
    "target-arrow-color": "data(colour)",
    "source-arrow-shape": "data(atSource)",
    "target-arrow-shape": "data(atTarget)",
    "source-arrow-fill": "data(sourceFill)",
    "target-arrow-fill": "data(targetFill)",
    "arrow-scale": 1.15,
  },
  "edge[?dashed]": { "line-style": "dashed" },
  "edge[weights]": {
    "curve-style": "unbundled-bezier",
    "edge-distances": "endpoints",
    "control-point-weights": "data(weights)",
    "control-point-distances": "data(distances)",
  },
  ".dragged": {
    "curve-style": "straight",
    "source-endpoint": "outside-to-node",
    "target-endpoint": "outside-to-node",
  },
  ".filtered": { display: "none" },
  ".faded": { opacity: 0.18 },
  ".chosen": { "underlay-color": "#f0c419", "underlay-opacity": 0.6, "underlay-padding": 5 },
}).map(([selector, style]) => ({ selector, style }));

export const cy = cytoscape({
  container: byId("graph"),
  style: stylesheet,
  minZoom: 0.05,
  maxZoom: 3,
  boxSelectionEnabled: false,
  autounselectify: true,
});

/** Cytoscape.js takes a route's ends from the nodes' centres, and its bends from those ends. */
function routed(from, to, route) {
  const [[x0, y0], [x1, y1]] = [route[0], route.at(-1)];
  const ends = {
    leaves: `${x0 - from.x}px ${y0 - from.y}px`,
    arrives: `${x1 - to.x}px ${y1 - to.y}px`,
  };
  const bends = route.slice(1, -1);
  if (!bends.length) return ends;
  const [dx, dy] = [x1 - x0, y1 - y0];
  const length = Math.hypot(dx, dy);
  return {
    ...ends,
    weights: bends.map(([x, y]) => ((x - x0) * dx + (y - y0) * dy) / length ** 2),
    distances: bends.map(([x, y]) => ((y - y0) * dx - (x - x0) * dy) / length),
  };
}

/** A line without an edge is an indirect step of a path. */
function edgeElement({ edge, ends, route }, spots) {
  const [from, to] = ends.map((node) => spots.get(node));
  const { at_source, at_target } = edge == null ? result.kinds.directed : kindOf(edge);
  const data = {
    id: edge == null ? `step${from.node}` : `e${edge}`,
    source: `n${from.node}`,
    target: `n${to.node}`,
    edge,
    atSource: ARROW_SHAPES[at_source],
    atTarget: ARROW_SHAPES[at_target],
    sourceFill: at_source === "circle" ? "hollow" : "filled",
    targetFill: at_target === "circle" ? "hollow" : "filled",
  };
  return {
    data: {
      ...data,
      ...(edge == null ? INDIRECT_LOOK : edgeLook(edge)),
      ...routed(from, to, route),
    },
  };
}

export function drawView(view) {
  const spots = new Map(view.nodes.map((spot) => [spot.node, spot]));
  cy.batch(() => {
    cy.elements().remove();
    cy.add([
      ...view.nodes.map(({ node, x, y, width }) => ({
        data: {
          id: `n${node}`,
          node,
          width,
          height: view.height,
          label: boxText(node),
          fontSize: fontSizeIn(node, width),
          ...nodeLook(node, view.dark),
        },
        position: { x, y },
        classes: "variable",
      })),
      ...view.captions.map(({ text, x, y }) => ({
        data: { label: text, width: 1.1 * textWidth(text), height: look.nodeHeight },
        position: { x, y },
        classes: "caption",
      })),
      ...view.edges.map((each) => edgeElement(each, spots)),
    ]);
  });
}

/** Hide what fails the filter, and with `linkedOnly` the boxes that then have no line. */
export function markEdges(linkedOnly) {
  cy.batch(() => {
    for (const line of cy.edges()) {
      const edge = line.data("edge");
      line.toggleClass("chosen", edge != null && edge === state.edge);
      line.toggleClass("filtered", edge != null && edge !== state.edge && !passes(edge));
    }
    for (const box of cy.nodes(".variable")) {
      const isAlone = !box.connectedEdges().not(".filtered").length && !box.data("darkWords");
      box.toggleClass("filtered", linkedOnly && isAlone);
    }
  });
}

export function fitView() {
  cy.resize();
  cy.fit(undefined, 14);
  if (cy.zoom() > LARGEST_FIT) cy.zoom(LARGEST_FIT).center();
  // A short drawing rises into the part of the canvas that is on the screen.
  const below = byId("graph").getBoundingClientRect().bottom - innerHeight;
  const above = cy.elements().renderedBoundingBox().y1 - 14;
  if (below > 0 && above > 0) cy.panBy({ x: 0, y: -Math.min(below / 2, above) });
}

/** Fit the view, or on a narrow screen show its heart at a size that can be read. */
export function openView() {
  fitView();
  if (cy.width() >= 600 || cy.zoom() >= LEAST_LEGIBLE) return;
  const dark = cy.nodes("[?darkWords]")[0];
  cy.zoom(LEAST_LEGIBLE).center(dark ?? cy.nodes().max((box) => box.degree()).ele);
  // With a box at the drawing's edge in the middle, half of the screen would be empty.
  const { x1, x2, w } = cy.elements().renderedBoundingBox();
  if (w > cy.width()) cy.panBy({ x: Math.min(0, 8 - x1) + Math.max(0, cy.width() - 8 - x2), y: 0 });
}

export function zoomBy(factor) {
  const renderedPosition = { x: cy.width() / 2, y: cy.height() / 2 };
  cy.zoom({ level: cy.zoom() * factor, renderedPosition });
}

/** Fade all but one node and its neighbours; with no node, fade nothing. */
export function spotlight(element) {
  cy.batch(() => {
    cy.elements().removeClass("faded");
    if (!element) return;
    const lines = element.connectedEdges().not(".filtered");
    cy.elements()
      .not(lines)
      .not(lines.connectedNodes())
      .not(element)
      .not(".caption")
      .addClass("faded");
  });
}

cy.on("mouseover", ".variable, edge", ({ target }) => {
  byId("graph").style.cursor = "pointer";
  if (!target.isNode()) return;
  byId("graph").title = titleOf(nodes.name[target.data("node")]);
  if (state.place.name == null) spotlight(target);
});
cy.on("mouseout remove", () => {
  byId("graph").style.cursor = "";
  byId("graph").title = "";
});
cy.on("drag", ({ target }) => target.connectedEdges().addClass("dragged"));
cy.on("mouseout", () => spotlight(null));
