// The result that the page shows. Nodes and edges are row numbers into columns.
import { byId } from "./dom.js";

export const result = JSON.parse(byId("result").textContent);

function decode(frame) {
  const columns = Object.entries(frame).map(([name, column]) => [
    name,
    Array.isArray(column) ? column : column.codes.map((code) => column.values[code] ?? null),
  ]);
  return Object.fromEntries(columns.filter(([, cells]) => cells.some((cell) => cell != null)));
}

export const nodes = { name: [], ...decode(result.nodes) };
export const edges = { source: [], target: [], kind: [], claim: [], ...decode(result.edges) };
export const isLayered = result.engine === "layers";
export const nodeNamed = new Map(nodes.name.map((name, node) => [name, node]));
export const targets = Object.entries(result.details.targets ?? {});

/** One row of some columns, as an object. */
export const rowOf = (frame, row) =>
  Object.fromEntries(Object.entries(frame).map(([key, cells]) => [key, cells[row]]));

/** The rows of a further table. */
export function tableRows(name) {
  const frame = decode(result.tables[name] ?? {});
  return (Object.values(frame)[0] ?? []).map((_, row) => rowOf(frame, row));
}

/** The items in lists, by a key or by several. */
export function grouped(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of [keysOf(item)].flat()) {
      if (groups.has(key)) groups.get(key).push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}

export const strength = edges.source.map(
  (_, edge) => edges.strength?.[edge] ?? Math.abs(edges.weight?.[edge] ?? 0),
);
export const strongestFirst = [...strength.keys()].sort((a, b) => strength[b] - strength[a]);

/** Each node's edges, strongest first. */
export const edgesAt = nodes.name.map(() => []);
for (const edge of strongestFirst) {
  edgesAt[edges.source[edge]].push(edge);
  edgesAt[edges.target[edge]].push(edge);
}

export const kindOf = (edge) => result.kinds[edges.kind[edge]];
export const endsOf = (edge) => [edges.source[edge], edges.target[edge]];
export const otherEnd = (edge, node) => edges.source[edge] + edges.target[edge] - node;
export const edgeBetween = (a, b) => edgesAt[a]?.find((edge) => otherEnd(edge, a) === b);
export const edgeNamed = (a, b) => edgeBetween(nodeNamed.get(a), nodeNamed.get(b));

export function signOf(value) {
  if (!value) return "unsigned";
  return value > 0 ? "positive" : "negative";
}

/** By the name of a lagged copy: the variable that it is an earlier value of, and the steps. */
export const lagged = new Map(result.lagged);
const copiesOf = grouped(lagged.keys(), (copy) => lagged.get(copy)[0]);

/** The edges from a variable's earlier values to other variables. */
export function laggedEdges(node) {
  const copies = copiesOf.get(nodes.name[node]) ?? [];
  const all = copies.flatMap((copy) => edgesAt[nodeNamed.get(copy)]);
  return all.filter((edge) => edges.target[edge] !== node);
}

export const paths = tableRows("paths").map((path, k) => ({
  ...path,
  number: k,
  steps: result.routes[k],
}));
