// Each SNP's position against its gene's. Local effects fall on the diagonal.
import { chart, dot } from "./chart.js";
import { addSection, html, svg } from "./dom.js";
import { plainly, whole } from "./format.js";
import { chromosomeLengths, genomeAxis } from "./genome.js";
import { legendItems, sampleStroke } from "./legend.js";
import { edgeChain, edgeTitle, openEdge } from "./links.js";
import { look } from "./look.js";
import { edges, endsOf, nodes, strongestFirst } from "./result.js";

const MOST_DOTS = 5000;
// Genomes that differ in length by this factor are in different units, such as cM and bases.
const OTHER_UNITS = 10_000;
const DOT_KINDS = new Map([
  [true, ["cis", look.ink]],
  [false, ["trans", "#cc79a7"]],
  [null, ["an edge", look.signs.unsigned]],
]);

const isPlaced = (node) => nodes.chromosome?.[node] != null && nodes.position?.[node] != null;
const placeOf = (node) => ({ chromosome: nodes.chromosome[node], position: nodes.position[node] });
const dotKind = (edge) => DOT_KINDS.get(edges.cis?.[edge] ?? null);

function positionChart(located) {
  const sides = [edges.source, edges.target].map((end) => {
    const layers = new Set(located.map((edge) => nodes.layer[end[edge]]));
    const own = [...nodes.name.keys()].filter(
      (node) => isPlaced(node) && layers.has(nodes.layer[node]),
    );
    const places = own.map(placeOf);
    const longest = Math.max(...chromosomeLengths(places).values()) || 1;
    return { title: `Chromosome and position of ${[...layers].join(", ")}`, places, longest };
  });
  const ratio = sides[0].longest / sides[1].longest;
  const scale = Math.max(ratio, 1 / ratio) > OTHER_UNITS ? ratio : 1;
  const rescaled = (place) => ({ ...place, position: scale * place.position });
  const lengths = chromosomeLengths([...sides[0].places, ...sides[1].places.map(rescaled)]);
  const [across, up] = sides.map(({ title }) => genomeAxis(title, lengths));
  const shown = located.slice(0, MOST_DOTS).reverse();
  const diagonal = { colour: look.border, thickness: 1 };
  const marks = (x, y) => [
    svg("path", {
      class: "diagonal",
      d: `M${x(0)} ${y(0)}L${x(up.high)} ${y(up.high)}`,
      stroke: look.border,
    }),
    shown.map((edge) => {
      const [from, to] = endsOf(edge).map(placeOf);
      const radius = shown.length > 500 ? 1.6 : 3;
      const mark = dot(
        x(across.place(from)),
        y(up.place(rescaled(to))),
        radius,
        dotKind(edge)[1],
        edgeTitle(edge),
      );
      mark.addEventListener("click", () => openEdge(edge));
      return mark;
    }),
  ];
  const keys = [...new Set(shown.map(dotKind))].map(([words, colour]) => [
    dot(24, 7, 3.5, colour),
    words,
  ]);
  const which = located.length > MOST_DOTS ? ` The strongest ${whole(MOST_DOTS)} are shown.` : "";
  const caption = `One dot per edge. A vertical band is a locus that acts on many genes.${which}`;
  const same = scale === 1 ? "the same position" : "about the same position: the units differ";
  return [
    chart(caption, across, up, marks, [680, 560]),
    html(
      "ul",
      { class: "legend" },
      legendItems([...keys, [sampleStroke("undirected", diagonal), same]]),
    ),
  ];
}

function onlyEdge(edge) {
  const [from, to] = endsOf(edge).map(
    (node) => `${plainly(nodes.position[node])} on chromosome ${nodes.chromosome[node]}`,
  );
  return html(
    "p",
    {},
    "One edge has both positions: ",
    edgeChain(edge),
    `, from ${from} to ${to}.`,
  );
}

export function addPositions() {
  const located = strongestFirst.filter((edge) => {
    const [from, to] = endsOf(edge);
    return isPlaced(from) && isPlaced(to) && nodes.layer[from] !== nodes.layer[to];
  });
  if (!located.length) return;
  const body =
    located.length > 1
      ? html("div", { class: "genome" }, positionChart(located))
      : onlyEdge(located[0]);
  addSection("positions", "Positions", body);
}
