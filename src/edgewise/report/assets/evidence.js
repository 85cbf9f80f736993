// Why an edge is there, and why it points as it does.
import { facts, html } from "./dom.js";
import { capitalised, decimal, percent, plainly, signed, spoken } from "./format.js";
import { edgeChain, signedValue } from "./links.js";
import {
  edgeBetween,
  edges,
  isLayered,
  kindOf,
  nodeNamed,
  nodes,
  result,
  tableRows,
} from "./result.js";

const REASONS = {
  anchor: "A variant moves both, and the second only through the first.",
  collider: "Two causes meet here that are not linked themselves (a collider).",
  propagation: "The other direction would make a cycle, or a collider that the data do not show.",
  knowledge: "It follows from the knowledge given.",
  intervention: "It follows from the rows in which a variable was set by the experimenter.",
  "non-gaussian": "Only this direction leaves noise that is independent of the cause.",
  votes: "The committee voted for it.",
  time: "The cause comes earlier in time.",
};

/** The title and format of each edge column that the page knows, in the order shown. */
export const EDGE_COLUMNS = {
  weight: ["Weight", (value) => value != null && signedValue(value)],
  strength: ["Strength", decimal],
  confidence: ["Confidence", percent],
  direction_confidence: ["Direction confidence", percent],
  votes: ["Votes", percent],
  direct_effect: ["Direct effect", signed],
  total_effect: ["Total effect", signed],
  shrunk_weight: ["Penalised weight", signed],
  allele: ["Counted allele", plainly],
  proxies: ["In linkage with", plainly],
};

const orientations = new Map();
for (const row of tableRows("oriented").filter(({ kind }) => kind === "directed")) {
  orientations.set(edgeBetween(nodeNamed.get(row.source), nodeNamed.get(row.target)), row);
}

function inWords(edge, source, target) {
  const weight = edges.weight?.[edge];
  const trend = weight > 0 ? "They rise together." : "One falls as the other rises.";
  let claim = `${capitalised(kindOf(edge).meaning)}.`;
  if (edges.kind[edge] === "directed") claim = `${source} acts directly on ${target}.`;
  else if (isLayered) claim = "They stay linked when the other variables are held fixed.";
  else if (edges.kind[edge] === "undirected") {
    claim = "They are directly linked, but the data fit either direction.";
  }
  const ranked = [edges.source[edge], edges.target[edge]].filter(
    (node) => weight && /\p{L}/u.test(nodes.levels?.[node] ?? ""),
  );
  const orders = ranked.map(
    (node) => `From low to high, ${nodes.name[node]} is ${nodes.levels[node]}. `,
  );
  return [html("p", {}, claim, weight ? ` ${trend}` : ""), html("p", { class: "hint" }, orders)];
}

function votesOn(edge, source, target) {
  const calls = {
    forward: `${source} → ${target}`,
    backward: `${source} ← ${target}`,
    undecided: "an edge, either way",
    none: "no edge",
    abstain: "abstains",
  };
  const columns = Object.keys(edges).filter((key) => key.startsWith("vote_") && edges[key][edge]);
  const rows = columns.map((column) => {
    const [member, call] = [column.slice("vote_".length), edges[column][edge]];
    const weight = result.details.members?.[member];
    return html(
      "tr",
      { class: `vote-${call}` },
      html("th", { scope: "row" }, member === "lingam" ? "LiNGAM" : member.toUpperCase()),
      html("td", {}, calls[call] ?? call),
      html(
        "td",
        { class: "number", title: "The member's weight" },
        weight != null && `×${+weight.toFixed(2)}`,
      ),
    );
  });
  return (
    rows.length > 0 && [
      html("h3", {}, "Each member's vote"),
      html("table", { class: "votes" }, rows),
    ]
  );
}

function direction(edge) {
  const oriented = orientations.get(edge);
  const reason = oriented?.reason ?? edges.reason?.[edge];
  if (!oriented && !reason) return null;
  return [
    html("h3", {}, oriented ? "Likely direction" : "Why this direction"),
    html(
      "p",
      {},
      oriented && `${oriented.source} → ${oriented.target}. `,
      REASONS[reason] ?? reason,
    ),
  ];
}

export function edgeEvidence(edge) {
  const [source, target] = [nodes.name[edges.source[edge]], nodes.name[edges.target[edge]]];
  const told = /^(source|target|kind|reason|vote_.*)$/;
  const others = Object.keys(edges).filter((key) => !(key in EDGE_COLUMNS || told.test(key)));
  return [
    html("h2", {}, edgeChain(edge)),
    inWords(edge, source, target),
    facts([
      ...Object.entries(EDGE_COLUMNS).map(([key, [title, show]]) => [
        title,
        show(edges[key]?.[edge]),
      ]),
      ...others.map((key) => [spoken(key), plainly(edges[key][edge])]),
    ]),
    edges.direct_effect?.[edge] != null &&
      html(
        "p",
        { class: "hint" },
        `Effects are the change in ${target} per unit of ${source}. `,
        "The total effect includes what passes through other variables.",
      ),
    direction(edge),
    votesOn(edge, source, target),
  ];
}
