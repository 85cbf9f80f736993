// A chosen trait's association with the variants along the genome.
import { chart, dot, linearAxis } from "./chart.js";
import { addSection, fill, html, svg } from "./dom.js";
import { chance } from "./format.js";
import { chromosomeLengths, genomeAxis } from "./genome.js";
import { nameLink, openPlace } from "./links.js";
import { look } from "./look.js";
import { grouped, tableRows } from "./result.js";
import { fullName, loci, titleOf } from "./variables.js";

const height = ({ p_value }) => -Math.log10(Math.max(p_value, 1e-300));

function associationChart(trait, rows) {
  if (rows.length === 1) {
    const [{ source, p_value }] = rows;
    return html("p", {}, "The only variant, ", nameLink(source), `, has p = ${chance(p_value)}.`);
  }
  const hasMap = rows.some(({ chromosome }) => chromosome != null);
  const points = rows
    .filter(({ chromosome, position }) => position != null && (chromosome != null || !hasMap))
    .map((row) => ({ chromosome: "", ...row }));
  const across = genomeAxis(
    hasMap ? "Chromosome" : "Variants, in the file's order",
    chromosomeLengths(points),
  );
  const leads = loci
    .filter(({ target }) => target === trait)
    .map((locus) => ({ ...locus, ...points.find(({ source }) => source === locus.source) }))
    .filter((lead) => across.place(lead) >= 0);
  const up = linearAxis("−log₁₀ p", [0, ...[...points, ...leads].map(height)], 1);
  const marks = (x, y) => {
    const mark = (row, radius, colour) =>
      dot(
        x(across.place(row)),
        y(height(row)),
        radius,
        colour,
        `${row.source}: p = ${chance(row.p_value)}`,
      );
    const shade = (row) =>
      across.breaks.findIndex((at) => at > across.place(row)) % 2
        ? look.signs.unsigned
        : look.border;
    const lead = (row) =>
      svg(
        "g",
        { class: "lead", click: () => openPlace({ name: row.source }) },
        mark(row, 4.5, look.signs.negative),
      );
    return [points.map((row) => mark(row, 2, shade(row))), leads.map(lead)];
  };
  const caption = `${titleOf(trait)} against the best variant of each stretch. The large dots are its loci.`;
  return chart(caption, across, up, marks, [Math.min(1100, Math.max(innerWidth, 480)), 260]);
}

export function addAssociations() {
  const scans = grouped(tableRows("associations"), ({ target }) => target);
  if (!scans.size) return;
  const traits = [...scans.keys()];
  const plot = html("div");
  const show = (trait) => fill(plot, associationChart(trait, scans.get(trait)));
  const choice = html(
    "select",
    { "aria-label": "Trait", change: () => show(traits[choice.selectedIndex]) },
    traits.map((trait) => html("option", {}, fullName(trait))),
  );
  show(traits[0]);
  addSection("associations", "Associations", choice, plot);
}
