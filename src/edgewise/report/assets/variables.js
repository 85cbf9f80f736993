// What is known of a name, whether it is in the graph or not.
import { isolated } from "./format.js";
import { grouped, lagged, nodeNamed, nodes, result, tableRows } from "./result.js";

export const leftOut = new Map(tableRows("left_out").map((row) => [row.name, row]));
export const loci = tableRows("loci");
export const hotspots = tableRows("hotspots");
export const lociAt = grouped(loci, (locus) => [locus.source, locus.target]);
export const hotspotsAt = grouped(hotspots, (hotspot) => hotspot.source);
export const droppedLinks = tableRows("dropped").sort((a, b) => b.votes - a.votes);

const proxyRows = tableRows("proxies").sort((a, b) => Math.abs(b.r) - Math.abs(a.r));
/** By a variant's name: its rows as a proxy, and as the variant with the edge. Closest first. */
export const leadsOf = grouped(proxyRows, (row) => row.proxy);
export const proxiesOf = grouped(proxyRows, (row) => row.source);

// These name variables to which nothing was done, and the page has a place of its own for each.
const SHOWN_ELSEWHERE = ["undecided", "no-majority", "duplicates"];
const WHOLE_LAYER = ["transform", "depth", "hidden factors"];
const treatments = result.notes.filter(({ kind }) => !SHOWN_ELSEWHERE.includes(kind));
const notesNaming = grouped(treatments, (note) => note.variables);

/** The notes that say what was done to a variable. */
export function notesOn(name) {
  const layer = nodes.layer?.[nodeNamed.get(name)];
  const own = lagged.get(name)?.[0] ?? (layer ? name.replace(`${layer}:`, "") : name);
  const toAll = ({ kind, variables, message }) =>
    WHOLE_LAYER.includes(kind) && !variables.length && message.split(/:| was /)[0] === layer;
  const naming = [name, own].flatMap((each) => notesNaming.get(each) ?? []);
  return [...new Set([...naming, ...treatments.filter(toAll)])];
}

/** The names that the page knows of, but that are no nodes. */
export const outsiders = new Set(
  [leftOut, leadsOf, lociAt, hotspotsAt, notesNaming]
    .flatMap((known) => [...known.keys()])
    .filter((name) => !nodeNamed.has(name)),
);
export const isKnown = (name) => nodeNamed.has(name) || outsiders.has(name);

export const labelOf = (name) => nodes.label?.[nodeNamed.get(name)] ?? leftOut.get(name)?.label;
export const fullName = (name) => (labelOf(name) ? `${labelOf(name)} (${name})` : name);
/** The label and the name, safe to put into a sentence. */
export const titleOf = (name) => isolated(fullName(name));

/** The node whose neighbours are drawn for a name: its own, or the one that stands for it. */
export function centreFor(name) {
  return nodeNamed.get(name) ?? nodeNamed.get(leadsOf.get(name)?.[0].source);
}
