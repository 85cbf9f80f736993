// Each trait's loci with their mediators, and the tables of hotspots and factors.
import { listing } from "./columns.js";
import { addSection, html, unfolding } from "./dom.js";
import { chance, counted, plainly } from "./format.js";
import { nameLink, pathRow, signedValue } from "./links.js";
import { grouped, paths, tableRows } from "./result.js";
import { hotspots, loci } from "./variables.js";

/** A locus under the name of its other `end`, with its evidence and its paths. */
export function locusRow(locus, end) {
  const { source, target, chromosome, position, effect, q_value, mediators } = locus;
  const own = paths.filter((path) => path.locus === source && path.target === target);
  const place = chromosome != null && ` chr ${chromosome}: ${plainly(position)}`;
  const ofParts = mediators?.split(", ").map((name, k) => [k > 0 && ", ", nameLink(name)]);
  return html(
    "div",
    { class: "locus" },
    nameLink(locus[end]),
    html("span", { class: "hint" }, place, " · ", signedValue(effect), ` · q = ${chance(q_value)}`),
    own.length
      ? unfolding("rows", own, pathRow, 3)
      : html(
          "span",
          { class: "hint" },
          ofParts ? [" · its parts, through ", ofParts] : " · no\u00a0mediator\u00a0found",
        ),
  );
}

/** The traits, those with a mediator first and then the surest, and how to show one. */
export function traitRows() {
  const ordered = [...loci].sort((a, b) => !a.mediators - !b.mediators || a.p_value - b.p_value);
  const render = ([trait, own]) => [
    html("h3", {}, nameLink(trait)),
    own.map((locus) => locusRow(locus, "source")),
  ];
  return [[...grouped(ordered, (locus) => locus.target)], render];
}

export function addHotspots() {
  if (!hotspots.length) return;
  const about = "Loci that move many distant variables, directly or through a hidden factor.";
  addSection(
    "hotspots",
    "Hotspots",
    html("p", { class: "hint" }, about),
    listing("hotspots", hotspots),
  );
}

export function addFactors() {
  const factors = tableRows("factors");
  if (!factors.length) return;
  const about = `The edges are adjusted for ${counted(factors.length, "factor")}, such as batches, cell mixtures or depth. What passes through one is listed here, and is no edge.`;
  addSection(
    "factors",
    "Factors",
    html("p", { class: "hint" }, about),
    listing("factors", factors, 5),
  );
}
