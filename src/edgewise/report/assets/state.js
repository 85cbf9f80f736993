// What the reader is looking at, and the way back. The address keeps both through a reload.
import {
  edgeNamed,
  edges,
  endsOf,
  nodes,
  paths,
  result,
  strength,
  strongestFirst,
} from "./result.js";
import { isKnown } from "./variables.js";

const LONGEST_TRAIL = 50;

export const measures = [
  { title: "Confidence", values: edges.confidence, top: 1, isShare: true },
  { title: "Direction confidence", values: edges.direction_confidence, top: 1, isShare: true },
  {
    title: edges.strength ? "Strength" : "|Weight|",
    values: strength,
    top: strength[strongestFirst[0]] ?? 1,
  },
  { title: "Votes", values: edges.votes, top: 1, isShare: true },
].filter((measure) => measure.values);

export const state = {
  // One of {view}, {module} and {path}, by number, or {name}.
  place: { view: 0 },
  edge: null,
  // Earlier places, each with the key of the control by which it was left.
  trail: [],
  measure: measures[0],
  // The slider's place, from 0 to 100, and the least value that this stands for.
  level: 0,
  least: 0,
  passing: strongestFirst,
};

const changes = new EventTarget();
const announce = (what) => changes.dispatchEvent(new Event(what));

/** Listen for a change of "place", "edge" or "filter". */
export const onChange = (what, listener) => changes.addEventListener(what, listener);

export const passes = (edge) => (state.measure.values[edge] ?? 0) >= state.least;
export const keyOf = (place) => `${new URLSearchParams(place)}`;

function placeAt(key) {
  const query = new URLSearchParams(key);
  if (isKnown(query.get("name"))) return { name: query.get("name") };
  const lists = { view: result.views, module: result.modules, path: paths };
  for (const [kind, list] of Object.entries(lists)) {
    if (query.has(kind) && list[+query.get(kind)]) return { [kind]: +query.get(kind) };
  }
  return { view: 0 };
}

// A notebook's frame has no address of its own, and must leave the notebook's history alone.
const hasAddress = window.top === window;

export function remember(how = "pushState") {
  if (!hasAddress) return;
  const [from, to] = state.edge == null ? [] : endsOf(state.edge).map((node) => nodes.name[node]);
  const filter = state.level > 0 && { by: state.measure.title, level: state.level };
  const key = keyOf({ ...state.place, ...(from != null && { from, to }), ...filter });
  history[how]({ trail: state.trail }, "", `#${key}`);
}

/** Take up the place in the address. */
export function recall() {
  const query = new URLSearchParams(location.hash.slice(1));
  state.place = placeAt(query);
  state.edge = edgeNamed(query.get("from"), query.get("to")) ?? null;
  state.trail = history.state?.trail ?? [];
  const measure = measures.find(({ title }) => title === query.get("by")) ?? state.measure;
  applyFilter(measure, Math.min(Math.max(+query.get("level") || 0, 0), 100));
  announce("place");
  announce("filter");
}

const origins = { places: new Map(), edge: null };

/** A control in the panel is made anew on the way back, so its twin is found by its key. */
function refocus(origin) {
  const keyed = [...document.querySelectorAll("#panel [data-key]")];
  const twin = keyed.find(({ dataset }) => dataset.key === origin?.dataset.key);
  (origin?.isConnected ? origin : twin)?.focus();
}

export function goTo(place, edge = null) {
  const isNew = keyOf(place) !== keyOf(state.place);
  if (isNew) {
    origins.places.set(keyOf(state.place), document.activeElement);
    state.trail = [...state.trail, keyOf(state.place)].slice(-LONGEST_TRAIL);
  }
  origins.edge = null;
  const how = isNew || edge !== state.edge ? "pushState" : "replaceState";
  Object.assign(state, { place, edge });
  remember(how);
  announce("place");
}

/** Whether there was a step to go back. */
export function goBack() {
  if (state.edge != null) {
    selectEdge(null);
    refocus(origins.edge);
    return true;
  }
  if (!state.trail.length) return false;
  const key = state.trail.pop();
  state.place = placeAt(key);
  remember();
  announce("place");
  refocus(origins.places.get(key));
  return true;
}

export function selectEdge(edge) {
  if (edge === state.edge) return;
  if (edge != null) origins.edge = document.activeElement;
  state.edge = edge;
  remember();
  announce("edge");
}

function applyFilter(measure, level) {
  Object.assign(state, { measure, level, least: (measure.top * level) / 100 });
  state.passing = strongestFirst.filter(passes);
}

export function setFilter(measure, level) {
  applyFilter(measure, level);
  if (state.edge != null && !passes(state.edge)) state.edge = null;
  announce("filter");
}
