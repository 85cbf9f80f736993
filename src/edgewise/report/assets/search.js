// Finding any name that the page knows, by part of it or of its label.
import { byId, fill, html } from "./dom.js";
import { counted, folded, signed, whole } from "./format.js";
import { nameText } from "./links.js";
import { edgesAt, laggedEdges, nodeNamed, nodes, result } from "./result.js";
import { goBack, goTo } from "./state.js";
import { labelOf, leadsOf, outsiders } from "./variables.js";

const MOST_MATCHES = 10;

let entries;
const degree = (name) => edgesAt[nodeNamed.get(name)]?.length ?? -1;

/** Whole matches first, then those that begin so; among equals, the busiest. */
function matching(query) {
  entries ??= [...nodes.name, ...outsiders].map((name) => ({
    name,
    texts: [name, labelOf(name)].filter(Boolean).map(folded),
  }));
  const fit = (text) => (text === query) + text.startsWith(query) + text.includes(query);
  return entries
    .filter(({ texts }) => texts.some((text) => text.includes(query)))
    .map(({ name, texts }) => ({ name, rank: Math.max(...texts.map(fit)), edges: degree(name) }))
    .sort((a, b) => b.rank - a.rank || b.edges - a.edges)
    .slice(0, MOST_MATCHES)
    .map(({ name }) => name);
}

function inBrief(name) {
  const [node, lead] = [nodeNamed.get(name), leadsOf.get(name)?.[0]];
  if (node == null)
    return lead ? `proxy of ${lead.source}, r = ${signed(lead.r)}` : "not in the graph";
  const count = counted(edgesAt[node].length + laggedEdges(node).length, "edge");
  return [nodes.layer?.[node], count].filter(Boolean).join(" · ");
}

function whyNone() {
  const listedOf = (name) => nodes.layer?.filter((layer) => layer === name).length ?? 0;
  const partial = (result.details.layers ?? []).filter(
    ({ name, variables }) => listedOf(name) < variables,
  );
  const reasons = partial.map(
    ({ name, variables }) =>
      ` Of the ${whole(variables)} in ${name}, it lists only those with an edge and their proxies.`,
  );
  return `No variable in this report has that name.${reasons.join("")}`;
}

export function setUpSearch() {
  const [box, list] = [byId("search"), byId("matches")];
  let [matches, active, cameFrom] = [[], 0, null];

  function clear() {
    box.value = "";
    suggest();
  }

  function choose(name) {
    clear();
    goTo({ name });
  }

  function option(name, k) {
    return html(
      "li",
      {
        id: `match-${k}`,
        role: "option",
        "aria-selected": `${k === active}`,
        click: () => choose(name),
      },
      html("span", {}, nameText(name)),
      html("span", { class: "hint" }, inBrief(name)),
    );
  }

  function showMatches(isOpen) {
    if (isOpen)
      fill(list, matches.length ? matches.map(option) : html("li", { class: "hint" }, whyNone()));
    list.hidden = !isOpen;
    box.setAttribute("aria-expanded", isOpen);
    box.setAttribute("aria-activedescendant", isOpen && matches.length ? `match-${active}` : "");
  }

  function suggest() {
    const query = folded(box.value.trim());
    matches = query ? matching(query) : [];
    active = 0;
    showMatches(query !== "");
  }

  /** Escape empties the box, then goes back, and once at the start gives the focus back. */
  function leave() {
    if (box.value) return clear();
    goBack();
    if (byId("back").hidden) cameFrom?.focus();
  }

  box.addEventListener("input", suggest);
  box.addEventListener("focus", ({ relatedTarget }) => {
    cameFrom = relatedTarget;
    suggest();
  });
  box.addEventListener("blur", () => showMatches(false));
  // The box must keep the focus, or the list would close before the click lands.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return leave();
    if (!matches.length) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter") choose(matches[active]);
    if (!step) return;
    event.preventDefault();
    active = (active + step + matches.length) % matches.length;
    showMatches(true);
  });
}
