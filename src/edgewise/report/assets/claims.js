// What may be said of an edge, in the same words wherever it is said.
import { edges, grouped, result, strength } from "./result.js";

const RANKS = Object.fromEntries(Object.keys(result.claims).map((key, rank) => [key, rank]));

export const claimOf = (edge) => result.claims[edges.claim[edge]];
export const isOneWay = (edge) => claimOf(edge).verbs[0] !== claimOf(edge).verbs[1];

/** The edge's sign in a line of text. An arrow that does not hold is written as a link. */
export function symbolOf(edge) {
  const isDoubtful = edges.kind[edge] === "directed" && !isOneWay(edge);
  return result.kinds[isDoubtful ? "undirected" : edges.kind[edge]].symbol;
}

export function surestFirst(some) {
  const found = (edge) => edges.confidence?.[edge] ?? 1;
  const doubt = (edge) => edges.p_value?.[edge] ?? 1;
  return [...some].sort(
    (a, b) =>
      RANKS[edges.claim[a]] - RANKS[edges.claim[b]] ||
      found(b) - found(a) ||
      doubt(a) - doubt(b) ||
      strength[b] - strength[a],
  );
}

/** Some edges as seen from a node, in groups that share their words: causes, then the rest. */
export function byClaim(node, own) {
  const end = (edge) => (edges.target[edge] === node ? 1 : 0);
  const arriving = (edge) => isOneWay(edge) && end(edge) === 1;
  const groups = grouped(surestFirst(own), (edge) => claimOf(edge).headings[end(edge)]);
  return [...groups]
    .map(([heading, members]) => ({
      heading,
      members,
      claim: edges.claim[members[0]],
      verb: claimOf(members[0]).verbs[end(members[0])],
      doubt: claimOf(members[0]).doubt,
      side: isOneWay(members[0]) ? (arriving(members[0]) ? "incoming" : "outgoing") : "lateral",
    }))
    .sort((a, b) => RANKS[a.claim] - RANKS[b.claim] || a.side.localeCompare(b.side));
}

/** The share of resamples with the edge's direction, where that says which way is likelier. */
export function leaning(edge) {
  // In the first release, which had no shapes, an undecided edge's share was that of no direction.
  const isMeant = edges.kind[edge] === "directed" || "shape" in result.edges;
  return isMeant && edges.kind[edge] !== "bidirected" ? edges.direction_confidence?.[edge] : null;
}
