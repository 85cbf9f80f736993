// Why an edge or a path is there, and why it points as it does.
import { chart, dot, linearAxis, polyline } from "./chart.js";
import { claimOf, leaning } from "./claims.js";
import { columnOf, rowFacts } from "./columns.js";
import { html } from "./dom.js";
import { percent, shortened } from "./format.js";
import { chain, edgeChain, evidenceLink, INDIRECT, pathChain } from "./links.js";
import { look } from "./look.js";
import { edgeNamed, edges, endsOf, nodes, result, rowOf, tableRows } from "./result.js";
import { titleOf } from "./variables.js";

const byEdge = (rows) => new Map(rows.map((row) => [edgeNamed(row.source, row.target), row]));
const orientations = byEdge(tableRows("oriented").filter(({ kind }) => kind === "directed"));
const curves = byEdge(result.curves);
const aside = (...text) => html("p", { class: "hint" }, text);

function inWords(edge, source, target) {
  const weight = edges.weight?.[edge];
  const { verbs, doubt } = claimOf(edge);
  const trend = weight > 0 ? " They rise together." : " One falls as the other rises.";
  const isOpen = ["undecided", "open"].includes(edges.claim[edge]) && leaning(edge) != null;
  const ranked = endsOf(edge).filter((node) => weight && /\p{L}/u.test(nodes.levels?.[node] ?? ""));
  return [
    html("p", {}, `${source} ${verbs[0]} ${target}${doubt}.`, weight ? trend : ""),
    isOpen &&
      aside(`${source} → ${target} has the support of ${percent(leaning(edge))} of the resamples.`),
    edges.kind[edge] === "two-way" && aside("Each direction won the vote at one of its ends."),
    ranked.map((node) =>
      aside(`From low to high, ${titleOf(nodes.name[node])} is ${nodes.levels[node]}.`),
    ),
  ];
}

function fittedCurve(edge) {
  if (!curves.has(edge)) return null;
  const { x: values, y: typical, levels, across: cause, up: effect } = curves.get(edge);
  const across = linearAxis(shortened(cause, 40), values);
  if (levels.length) {
    const every = Math.ceil(levels.length / 7);
    const ticks = levels.map((level, k) => [
      values[k],
      shortened(level, (42 * every) / levels.length),
    ]);
    across.ticks = ticks.filter((_, k) => k % every === 0);
  }
  const marks = (x, y) => {
    const points = values.map((value, k) => [x(value), y(typical[k])]);
    const dots = levels.map((level, k) => dot(...points[k], 3, look.signs.positive, level));
    return [polyline(points), dots];
  };
  const caption = `${effect} at each value of ${cause}, averaged over its other causes.`;
  const up = linearAxis(shortened(effect, 30), typical);
  return [html("h3", {}, "Fitted curve"), chart(caption, across, up, marks, [290, 210])];
}

const voteColumns = Object.keys(edges).filter((key) => key.startsWith("vote_"));

/** Why the edge, or its arrow, is there although no member voted for it. */
function lackOfVotes(edge) {
  const anyCalls = (...calls) => voteColumns.some((key) => calls.includes(edges[key][edge]));
  if (endsOf(edge).some((node) => nodes.twin_of?.[node])) {
    return "No member was asked, since one is a copy of the other.";
  }
  if (anyCalls("forward", "backward", "undecided")) {
    const isOverruled = edges.kind[edge] === "directed" && !anyCalls("forward");
    return isOverruled && "No member voted for this direction. It rests on the reason above.";
  }
  const isRequired = edges.reason?.[edge] === "knowledge";
  const why = "the whole graph fits the data better with it, while a member sees one neighbourhood";
  return `No member voted for this edge. It is here because ${isRequired ? "the knowledge requires it, or " : ""}${why}.`;
}

function votesOn(edge, source, target) {
  const words = {
    forward: `${source} → ${target}`,
    backward: `${source} ← ${target}`,
    undecided: "an edge, either way",
    none: "no edge",
    abstain: "abstains",
  };
  const calls = voteColumns.map((key) => [key.slice("vote_".length), edges[key][edge]]);
  if (!calls.some(([, call]) => call)) return null;
  const rows = calls.map(([member, call]) => {
    const [name, method] = result.members[member] ?? [member];
    const weight = result.details.members?.[member];
    return html(
      "tr",
      { class: `vote-${call}` },
      html("th", { scope: "row" }, name),
      html("td", {}, words[call] ?? call, method && aside(method)),
      html("td", { class: "number" }, weight != null && `×${+weight.toFixed(2)}`),
    );
  });
  return [
    html("h3", {}, "Each member's vote"),
    html("p", {}, lackOfVotes(edge)),
    html("table", { class: "votes" }, rows),
    aside(
      "Each member is a method of its own. × is its weight: how much its vote counts. ",
      result.details.design?.reconciled &&
        "The votes only start the search, which may overrule them.",
    ),
  ];
}

function direction(edge) {
  if (orientations.has(edge)) {
    const told = ["source", "target", "kind", "layer"];
    return [
      html("h3", {}, "Why this direction"),
      rowFacts("oriented", orientations.get(edge), told),
    ];
  }
  const reason = edges.reason?.[edge];
  if (!reason) return null;
  const holds = !["undecided", "seldom"].includes(edges.claim[edge]);
  return [
    html("h3", {}, holds ? "Why this direction" : "Why the best graph has an arrow"),
    html("p", {}, columnOf("edges", "reason").values?.[reason] ?? reason),
  ];
}

export function edgeEvidence(edge) {
  const [source, target] = endsOf(edge).map((node) => titleOf(nodes.name[node]));
  const told = ["source", "target", "kind", "claim", "reason", ...voteColumns];
  if (!edges.few_carriers?.[edge]) told.push("few_carriers");
  return [
    html("h2", {}, edgeChain(edge)),
    inWords(edge, source, target),
    rowFacts("edges", rowOf(edges, edge), told),
    fittedCurve(edge),
    direction(edge),
    votesOn(edge, source, target),
  ];
}

export function pathEvidence(path) {
  const { source, mediator, target, steps } = path;
  const step = (to, k) => {
    const edge = edgeNamed(steps[k], to);
    if (edge != null) return html("li", {}, edgeChain(edge), evidenceLink(edge));
    return html(
      "li",
      {},
      chain(steps[k], INDIRECT, to),
      html("span", { class: "hint" }, "indirect"),
    );
  };
  const isIndirect = edgeNamed(source, mediator) == null || edgeNamed(mediator, target) == null;
  return [
    html("h2", {}, pathChain(path)),
    html("p", {}, `${titleOf(source)} moves ${titleOf(target)} through ${titleOf(mediator)}.`),
    isIndirect &&
      aside(`${INDIRECT} is an indirect step: no edge, but a route through other variables.`),
    rowFacts("paths", path, ["source", "mediator", "target", "route", "steps", "number", "module"]),
    html("h3", {}, "Route"),
    html("ul", { class: "rows" }, steps.slice(1).map(step)),
  ];
}
