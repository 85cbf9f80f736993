// What the page opens on: a target's causes and effects, each trait's loci, or the surest edges.
import { byClaim, isOneWay, surestFirst } from "./claims.js";
import { button, byId, fill, html, unfolding } from "./dom.js";
import { counted, percent, whole } from "./format.js";
import { chain, edgeChain, evidenceLink, INDIRECT, nameLink, nodeLink, pathRow } from "./links.js";
import { traitRows } from "./loci.js";
import {
  edges,
  edgesAt,
  laggedEdges,
  nodeNamed,
  otherEnd,
  paths,
  result,
  strongestFirst,
  targets,
} from "./result.js";
import { droppedLinks, hotspots, loci } from "./variables.js";

const FIRST_SHOWN = 6;

const hint = (...text) => html("span", { class: "hint" }, text);
const finding = (title, ...body) =>
  html("div", { class: "card padded finding" }, html("h2", {}, title), body);
const rows = (items, render) => unfolding("rows columns", items, render, FIRST_SHOWN);

function numbersHint() {
  const size = edges.strength ? "strength, signed where it has a sign" : "weight";
  const direction = edges.direction_confidence ? " and with its direction" : "";
  const sureness = edges.confidence ? `, and the share of resamples with it${direction}` : "";
  return hint(`With each link's ${size}${sureness}. Click a number for the evidence.`);
}

function spokenList(items) {
  return items.map((item, k) => [k > 0 && (k === items.length - 1 ? " and " : ", "), item]);
}

/** `subject` is what the edges are seen from, and `node` its number. */
function claimSentence(subject, node, { verb, members, doubt }) {
  const mention = (edge) =>
    html("span", { class: "mention" }, nodeLink(otherEnd(edge, node)), evidenceLink(edge, node));
  const text = [subject, ` ${verb} `, spokenList(members.map(mention)), `${doubt}.`];
  return html("p", { class: "sentence" }, text);
}

function targetFinding([name, roles]) {
  const node = nodeNamed.get(name);
  const groups = byClaim(node, edgesAt[node] ?? []);
  const earlier = laggedEdges(node);
  const ofCopies = [...new Set(earlier.map((edge) => edges.source[edge]))].map((copy) => {
    const own = earlier.filter((edge) => edges.source[edge] === copy);
    return byClaim(copy, own).map((group) => claimSentence(nodeLink(copy), copy, group));
  });
  const has = (side) => groups.some((group) => group.side === side);
  const lacking = [
    !has("incoming") && "cause",
    !has("outgoing") && !earlier.some(isOneWay) && "effect",
  ].filter(Boolean);
  return finding(
    [nameLink(name), numbersHint()],
    groups.map((group) => claimSentence("It", node, group)),
    ofCopies,
    lacking.length > 0 &&
      html("p", { class: "sentence" }, `No direct ${lacking.join(" or ")} was identified.`),
    roles.blanket?.length > 0 &&
      html(
        "p",
        { class: "hint" },
        "To predict it, these are enough (its Markov blanket): ",
        spokenList(roles.blanket.map(nameLink)),
        ".",
      ),
  );
}

function edgesFinding() {
  const isWeighed = edges.confidence || edges.p_value;
  const ranked = isWeighed ? surestFirst(strongestFirst) : strongestFirst;
  const found = ranked.filter((edge) => edges.claim[edge] !== "seldom");
  if (!found.length) {
    if (droppedLinks.length && !strongestFirst.length) return null;
    const text = strongestFirst.length
      ? "No link was found in as many as half of the resamples."
      : "No direct link was found between any two variables.";
    return finding(strongestFirst.length ? "No sure edges" : "No edges", html("p", {}, text));
  }
  const row = (edge) => [edgeChain(edge), evidenceLink(edge)];
  const title = isWeighed ? "Surest links" : "Strongest links";
  return finding([title, numbersHint()], rows(found, row));
}

function layersFinding() {
  const caution = `The order of the layers is assumed. A step written ${INDIRECT} runs through other variables.`;
  if (loci.length) {
    return finding(
      [
        "Each trait's loci",
        hint(
          "With each one's effect on the trait, its q-value and any mediator. ",
          paths.length > 0 && caution,
        ),
      ],
      unfolding("cards", ...traitRows(), FIRST_SHOWN),
    );
  }
  return paths.length > 0 && finding(["Strongest paths", hint(caution)], rows(paths, pathRow));
}

function hotspotsFinding() {
  const row = ({ source, chromosome, targets: count, layer }) => [
    html("span", {}, nameLink(source), chromosome != null && hint(` chromosome ${chromosome}`)),
    hint(`moves ${whole(count)} of ${layer}`),
  ];
  return (
    hotspots.length > 0 &&
    finding(["Hotspots", hint("Loci with many targets.")], rows(hotspots, row))
  );
}

export const droppedRow = ({ source, target, votes }) => [
  chain(source, "—", target),
  hint(`${percent(votes)} of the votes`),
];
export const WHY_DROPPED =
  "These are neighbours, but the published rule draws an edge only where one direction wins enough of the votes. The default preset keeps such links.";

function droppedFinding() {
  if (!droppedLinks.length) return null;
  return finding(
    ["Links that the preset dropped", hint(WHY_DROPPED)],
    rows(droppedLinks, droppedRow),
  );
}

function adviceFinding() {
  const { undecided, variables, first_tier, flags } = result.details.advice ?? {};
  if (!undecided) return null;
  const copy = button("link", () => navigator.clipboard.writeText(flags), "Copy");
  return html(
    "div",
    { id: "advice", class: "card padded finding advice" },
    html("b", {}, `The data leave the direction of ${counted(undecided, "edge")} undecided. `),
    [
      "It would help most to place ",
      spokenList(variables.map(nameLink)),
      " in time, with --tier. ",
    ],
    flags && ["If nothing here causes ", spokenList(first_tier.map(nameLink)), ", add "],
    flags && [html("code", {}, flags), " ", navigator.clipboard && window.top === window && copy],
  );
}

export function showAnswer() {
  const unsettled = (result.details.layers ?? []).filter((layer) => layer.converged === false);
  const warning = (text) => html("p", { class: "warning" }, text);
  byId("headline").textContent = result.headline;
  fill(
    byId("answer"),
    unsettled.map(({ name }) =>
      warning(`The fit of ${name} did not converge, so its edges may change.`),
    ),
    result.notes.filter(({ kind }) => kind === "cycle").map(({ message }) => warning(message)),
    result.totalEdges > strongestFirst.length &&
      warning(
        `This page holds the strongest ${whole(strongestFirst.length)} edges. All are in edges.csv.`,
      ),
    targets.length
      ? targets.map(targetFinding)
      : layersFinding() || [hotspotsFinding(), edgesFinding()],
    droppedFinding(),
    adviceFinding(),
  );
}
