// The details beside the graph: of an edge, a path, a variable, a module or the whole.
import { droppedRow, WHY_DROPPED } from "./answer.js";
import { byClaim } from "./claims.js";
import { rowFacts } from "./columns.js";
import { byId, fill, html, unfolding } from "./dom.js";
import { edgeEvidence, pathEvidence } from "./evidence.js";
import { counted, signed, whole } from "./format.js";
import { edgeChain, evidenceLink, nameLink, nameText, nodeLink, pathRow } from "./links.js";
import { locusRow } from "./loci.js";
import { moduleTitle } from "./places.js";
import {
  edgesAt,
  lagged,
  laggedEdges,
  nodeNamed,
  nodes,
  otherEnd,
  paths,
  result,
  rowOf,
} from "./result.js";
import { passes, state } from "./state.js";
import {
  droppedLinks,
  hotspotsAt,
  leadsOf,
  leftOut,
  lociAt,
  notesOn,
  proxiesOf,
} from "./variables.js";

const busiestFirst = (members) => members.sort((a, b) => edgesAt[b].length - edgesAt[a].length);
const busiest = busiestFirst([...nodes.name.keys()]).filter((node) => edgesAt[node].length);
const unlinked = [...nodes.name.keys()].filter(
  (node) => !edgesAt[node].length && !laggedEdges(node).length,
);
const remark = (...text) => html("p", { class: "hint" }, text);

function titledList(title, items, render, first = 8) {
  if (!items?.length) return null;
  const count = html("span", { class: "count" }, whole(items.length));
  return [html("h3", {}, title, count), unfolding("rows", items, render, first)];
}

function degreeRow(node) {
  return [nodeLink(node), html("span", { class: "hint" }, counted(edgesAt[node].length, "edge"))];
}

const droppedAt = (name) =>
  droppedLinks.filter(({ source, target }) => [source, target].includes(name));

/** Why a name has no edge to show, or why it has more than are shown. */
function standing(name, node) {
  const lead = leadsOf.get(name)?.[0];
  if (leftOut.has(name) && node == null)
    return `It is not in the graph (${leftOut.get(name).reason}).`;
  if (lead && node == null) {
    const why = ` (r = ${signed(lead.r)}), whose edges are drawn. The data can hardly tell them apart.`;
    return ["It is a proxy of ", nameLink(lead.source), why];
  }
  if (node == null) return "It is not in the graph.";
  if (result.details.rim?.includes(name))
    return "It has further edges, beyond the depth that was asked for.";
  if (lagged.has(name)) {
    const [present, steps] = lagged.get(name);
    return ["This is ", nameLink(present), `, ${counted(steps, "step")} earlier.`];
  }
  if (nodes.twin_of?.[node])
    return ["It is a copy of ", nameLink(nodes.twin_of[node]), ", which has its edges."];
  const isAlone = !edgesAt[node].length && !laggedEdges(node).length && !droppedAt(name).length;
  return isAlone && "No edge was found for this variable.";
}

function nodeDetails(node) {
  const [all, earlier] = [edgesAt[node], laggedEdges(node)];
  const hidden = [...all, ...earlier].filter((edge) => !passes(edge)).length;
  const row = (edge) => [nodeLink(otherEnd(edge, node)), evidenceLink(edge, node)];
  const hasLags =
    earlier.length > 0 || all.some((edge) => lagged.has(nodes.name[otherEnd(edge, node)]));
  const told = ["name", "label", "twin_of", ...(nodes.missing?.[node] ? [] : ["missing"])];
  return [
    rowFacts("nodes", rowOf(nodes, node), told),
    byClaim(node, all.filter(passes)).map(({ heading, members }) =>
      titledList(heading, members, row),
    ),
    titledList("Lagged effects", earlier.filter(passes), (edge) => [
      edgeChain(edge),
      evidenceLink(edge),
    ]),
    hasLags &&
      remark("[t-1] after a name is its value one step earlier, [t-2] two steps, and so on."),
    hidden > 0 && remark(`The slider hides ${counted(hidden, "edge")}.`),
  ];
}

function variableDetails(name) {
  const node = nodeNamed.get(name);
  const proxyRow = (end) => (row) => [nameLink(row[end]), `r = ${signed(row.r)}`];
  const locus = (each) => locusRow(each, each.source === name ? "target" : "source");
  const through = paths.filter(({ steps }) => steps.includes(name));
  const dropped = droppedAt(name);
  return [
    html("h2", {}, nameText(name)),
    html("p", {}, standing(name, node)),
    node != null && nodeDetails(node),
    titledList("Links that the preset dropped", dropped, droppedRow),
    dropped.length > 0 && remark(WHY_DROPPED),
    titledList("Loci", lociAt.get(name), locus),
    titledList("Paths", through, pathRow, 5),
    hotspotsAt
      .get(name)
      ?.map((row) => [
        html("h3", {}, "A hotspot"),
        rowFacts("hotspots", row, ["source", "chromosome", "position"]),
      ]),
    titledList("A proxy of", leadsOf.get(name), proxyRow("source"), 4),
    titledList("Its proxies", proxiesOf.get(name), proxyRow("proxy"), 4),
    titledList("What was done to it", notesOn(name), ({ message }) => remark(message)),
  ];
}

function moduleDetails(module) {
  const members = busiestFirst([...result.modules[module].members]);
  return [html("h2", {}, moduleTitle(module)), titledList("Members", members, degreeRow, 15)];
}

function generalDetails() {
  return [
    html("h2", {}, "Explore"),
    remark("Click a variable for its neighbours, or an edge for its evidence."),
    busiest.length > 0 && [
      html("h3", {}, "Most connected"),
      unfolding("rows", busiest, degreeRow, 10),
    ],
    titledList("With no edge", unlinked, nodeLink, 4),
  ];
}

export function showDetails() {
  const panel = byId("panel");
  const hadFocus = panel.contains(document.activeElement);
  const { name, module, path } = state.place;
  if (state.edge != null) fill(panel, edgeEvidence(state.edge));
  else if (name != null) fill(panel, variableDetails(name));
  else if (path != null) fill(panel, pathEvidence(paths[path]));
  else fill(panel, module != null ? moduleDetails(module) : generalDetails());
  panel.scrollTop = 0;
  if (hadFocus) panel.focus({ preventScroll: true });
}
