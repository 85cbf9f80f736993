// Names, edges and paths anywhere on the page, as buttons that open them in the graph.
import { cy } from "./canvas.js";
import { isOneWay, leaning, symbolOf } from "./claims.js";
import { button, byId, html } from "./dom.js";
import { decimal, percent, signed } from "./format.js";
import { edgeNamed, edges, endsOf, nodes, signOf, strength } from "./result.js";
import { goTo, selectEdge } from "./state.js";
import { isKnown, labelOf, titleOf } from "./variables.js";

// What a step of a path is written with when it is no edge.
export const INDIRECT = "→…→";

function bringIntoView(id) {
  byId("panel").focus({ preventScroll: true });
  byId(id).scrollIntoView({ block: "nearest" });
}

export function openPlace(place) {
  goTo(place);
  bringIntoView("graph");
}

export function openEdge(edge) {
  if (cy.getElementById(`e${edge}`).length) selectEdge(edge);
  else goTo({ name: nodes.name[edges.target[edge]] }, edge);
  bringIntoView("panel");
}

function keyed(key, control) {
  control.dataset.key = key;
  return control;
}

/** The label, and the name beside it. */
export function nameText(name) {
  const own = html("bdi", {}, name);
  const label = labelOf(name);
  return label ? [html("bdi", {}, label), " ", html("span", { class: "hint" }, own)] : own;
}

export function nameLink(name) {
  if (!isKnown(name)) return html("bdi", {}, name);
  const link = button("name", () => openPlace({ name }), nameText(name));
  return keyed(`name ${name}`, link);
}

export const nodeLink = (node) => nameLink(nodes.name[node]);

export const signedValue = (value) => html("span", { class: signOf(value) }, signed(value));

export const edgeTitle = (edge, symbol = symbolOf(edge)) =>
  endsOf(edge)
    .map((node) => titleOf(nodes.name[node]))
    .join(` ${symbol} `);

/** The edge's weight and confidences in brief, which open its evidence. `seenFrom` is one end. */
export function evidenceLink(edge, seenFrom = null) {
  const role = edges.source[edge] === seenFrom ? "as effect" : "as cause";
  const direction = seenFrom == null || isOneWay(edge) ? "direction" : role;
  const weight = edges.weight?.[edge];
  const confidence = edges.confidence?.[edge];
  const link = button(
    "evidence",
    () => openEdge(edge),
    weight == null ? decimal(strength[edge]) : signedValue(weight),
    confidence != null && ` · ${percent(confidence)}`,
    leaning(edge) != null && ` · ${direction} ${percent(leaning(edge))}`,
  );
  const about = edgeTitle(edge, leaning(edge) == null ? symbolOf(edge) : "→");
  link.title = `Open the evidence for ${about}`;
  return keyed(`edge ${edge}`, link);
}

export function chain(...parts) {
  const linked = parts.map((part, k) =>
    k % 2 ? html("span", { class: "arrow" }, part) : nameLink(part),
  );
  return html("span", { class: "chain" }, linked);
}

export const edgeChain = (edge) =>
  chain(nodes.name[edges.source[edge]], symbolOf(edge), nodes.name[edges.target[edge]]);

export function pathChain({ source, mediator, target }) {
  const step = (from, to) => (edgeNamed(from, to) == null ? INDIRECT : "→");
  return chain(source, step(source, mediator), mediator, step(mediator, target), target);
}

export function pathLink({ number, effect, weight, share }) {
  const size = share == null ? signedValue(weight ?? effect) : `${percent(share)} mediated`;
  const link = button("evidence", () => openPlace({ path: number }), size);
  link.title = "Open this path's route and evidence";
  return keyed(`path ${number}`, link);
}

export const pathRow = (path) => [pathChain(path), pathLink(path)];
