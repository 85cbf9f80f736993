// Groups of closely linked variables, and the directions found inside layers.
import { addSection, button, html, unfolding } from "./dom.js";
import { counted, percent } from "./format.js";
import { chain, nodeLink, openEdge, openPlace } from "./links.js";
import { moduleTitle } from "./places.js";
import { edgeNamed, edgesAt, nodes, result, tableRows } from "./result.js";

function moduleCard(module) {
  const { members } = result.modules[module];
  const size = [nodes.layer?.[members[0]], counted(members.length, "variable")];
  const hubsFirst = [...members].sort((a, b) => edgesAt[b].length - edgesAt[a].length);
  return [
    html(
      "h3",
      {},
      moduleTitle(module),
      html("span", { class: "count" }, size.filter(Boolean).join(" · ")),
      button("link", () => openPlace({ module }), "Draw"),
    ),
    unfolding("inline", hubsFirst, nodeLink, 10),
  ];
}

export function addModules() {
  if (!result.modules.length) return;
  addSection(
    "modules",
    "Modules",
    html(
      "p",
      { class: "hint" },
      "Groups that are more closely linked to each other than to the rest of their layer.",
    ),
    unfolding("cards", [...result.modules.keys()], moduleCard, 6),
  );
}

export function addDirections() {
  const arrows = tableRows("oriented").filter(
    ({ kind, source, target }) => kind === "directed" && edgeNamed(source, target) != null,
  );
  if (!arrows.length) return;
  const row = ({ source, target, reason, confidence }) => [
    chain(source, "→", target),
    button(
      "evidence",
      () => openEdge(edgeNamed(source, target)),
      percent(confidence) ?? reason ?? "why",
    ),
  ];
  addSection(
    "directions",
    "Directions",
    html(
      "p",
      { class: "hint" },
      "Edges within a layer whose direction the data settle, each with its confidence or its reason.",
    ),
    unfolding("rows columns", arrows, row, 12),
  );
}
