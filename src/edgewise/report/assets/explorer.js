// The graph with its controls, kept in step with the state.
import { cy, drawView, fitView, markEdges, openView, zoomBy } from "./canvas.js";
import { button, byId, fill, html } from "./dom.js";
import { counted, decimal, percent, whole } from "./format.js";
import { showLegend } from "./legend.js";
import { showDetails } from "./panel.js";
import { savePng, saveSvg } from "./picture.js";
import { viewOf } from "./places.js";
import { nodes, result } from "./result.js";
import { arranged } from "./routing.js";
import {
  goBack,
  goTo,
  keyOf,
  measures,
  onChange,
  recall,
  remember,
  selectEdge,
  setFilter,
  state,
} from "./state.js";
import { centreFor, titleOf } from "./variables.js";

// By place: the boxes that were dragged, and where the reader was looking at them from.
const arrangements = new Map();
let drawn = null;

const leastText = () => (state.measure.isShare ? percent : decimal)(state.least);

function statusText() {
  const { title, total, edges: lines } = drawn.view;
  const { name } = state.place;
  const count = cy.edges("[edge]").not(".filtered").length;
  const share =
    count === total ? counted(total, "edge") : `${whole(count)} of ${counted(total, "edge")}`;
  const absent = name != null && centreFor(name) == null ? `${titleOf(name)} is not drawn. ` : "";
  const isPart = name == null && lines.length < total;
  return `${absent}${title}: ${share}.${isPart ? " Search or click to reach the rest." : ""}`;
}

function refresh() {
  markEdges(byId("linked-only").checked);
  showDetails();
  showLegend(cy.elements().not(".filtered"));
  fill(byId("status"), statusText());
  const canGoBack = state.trail.length > 0 || state.edge != null;
  if (!canGoBack && document.activeElement === byId("back")) byId("graph").focus();
  byId("back").hidden = !canGoBack;
  for (const [k, tab] of [...byId("views").children].entries()) {
    tab.setAttribute("aria-pressed", k === state.place.view);
  }
}

function redraw() {
  if (drawn) drawn.arrangement.viewport = { zoom: cy.zoom(), pan: { ...cy.pan() } };
  const key = keyOf(state.place);
  if (!arrangements.has(key)) arrangements.set(key, { moves: new Map() });
  const arrangement = arrangements.get(key);
  drawn = { arrangement, view: viewOf(state.place, cy.width(), state.edge) };
  drawView(arranged(drawn.view, arrangement.moves));
  refresh();
  if (arrangement.moves.size) cy.viewport(arrangement.viewport);
  else openView();
}

function setUpSlider() {
  const [choice, slider] = [byId("measure"), byId("threshold")];
  fill(
    choice,
    measures.map(({ title }) => html("option", {}, title)),
  );
  for (const control of [choice, slider]) {
    control.addEventListener("input", () =>
      setFilter(measures[choice.selectedIndex], +slider.value),
    );
    control.addEventListener("change", () => remember("replaceState"));
  }
  onChange("filter", () => {
    choice.selectedIndex = measures.indexOf(state.measure);
    slider.value = state.level;
    byId("least").textContent = `≥ ${leastText()}`;
    slider.setAttribute("aria-valuetext", `≥ ${leastText()}`);
  });
}

export function setUpExplorer() {
  fill(
    byId("views"),
    result.views.map(({ title }, view) => button(null, () => goTo({ view }), title)),
  );
  const clicks = {
    back: goBack,
    "zoom-in": () => zoomBy(1.3),
    "zoom-out": () => zoomBy(1 / 1.3),
    "zoom-fit": fitView,
    "linked-only": refresh,
    "save-png": () => savePng(drawn.view, leastText()),
    "save-svg": () => saveSvg(drawn.view, leastText()),
  };
  for (const [id, act] of Object.entries(clicks)) byId(id).addEventListener("click", act);
  setUpSlider();

  cy.on("tap", ({ target }) => {
    if (target === cy) selectEdge(null);
    else if (target.isEdge()) selectEdge(target.data("edge") ?? null);
    else goTo({ name: nodes.name[target.data("node")] });
  });
  cy.on("dragfree", ({ target }) => {
    drawn.arrangement.moves.set(target.data("node"), { ...target.position() });
    queueMicrotask(redraw);
  });
  onChange("place", redraw);
  onChange("edge", refresh);
  onChange("filter", () => (state.place.name == null ? refresh() : redraw()));

  // The page must not move under the pointer, so the height is set once, for the overview.
  const { nodes: spots, height } = result.views[0];
  const extent = (ends) => Math.max(...ends) - Math.min(...ends);
  const across = extent(spots.flatMap(({ x, width }) => [x - width / 2, x + width / 2]));
  const wanted = (extent(spots.map(({ y }) => y)) + height) * Math.min(1, cy.width() / across) + 70;
  byId("graph").style.setProperty("--wanted-height", `${Math.round(spots.length && wanted)}px`);
  recall();
  addEventListener("popstate", recall);
  new ResizeObserver(() => (drawn.arrangement.moves.size ? cy.resize() : openView())).observe(
    byId("graph"),
  );
}
