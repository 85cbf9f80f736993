// The drawing of one variable's neighbours: causes left, effects right, the rest above and below.
import { byClaim } from "./claims.js";
import { boxHeight, nodeWidth, textWidth } from "./look.js";
import { edges, edgesAt, endsOf, laggedEdges, otherEnd } from "./result.js";
import { rimOf } from "./routing.js";
import { passes } from "./state.js";

const COLUMN_LENGTH = 14;

/** The edges on one side, with `wanted` first, and a title that fits all of them. */
function sideOf(groups, side, wanted) {
  const own = groups.filter((group) => group.side === side);
  const members = own.flatMap((group) => group.members);
  const title = own.map(({ heading }, k) => (k ? heading.toLowerCase() : heading)).join(", or ");
  return [members.sort((a, b) => (b === wanted) - (a === wanted)), title];
}

/** Below the rest: the variable's earlier values, and what they act on. */
function addLagged(view, lines) {
  const placed = new Set(view.nodes.map(({ node }) => node));
  const top = Math.max(...[...view.nodes, ...view.captions].map(({ y }) => y)) + view.height + 60;
  const columns = [edges.source, edges.target].map((end) =>
    [...new Set(lines.map((edge) => end[edge]))].filter((node) => !placed.has(node)),
  );
  const reach = Math.max(0, ...columns.flat().map(nodeWidth)) + 100;
  for (const [column, members] of columns.entries()) {
    for (const [k, node] of members.entries()) {
      const y = top + k * (view.height + 14);
      view.nodes.push({ node, x: column * reach, y, width: nodeWidth(node) });
    }
  }
  if (columns.flat().length) {
    view.captions.push({ text: "Lagged effects", x: reach, y: top - view.height / 2 - 17 });
  }
  view.edges.push(...lines.map((edge) => ({ edge })));
}

/** `room` is the canvas's width, and `wanted` an edge to draw however weak it is. */
export function neighbourhood(centre, room, wanted) {
  const groups = byClaim(
    centre,
    edgesAt[centre].filter((edge) => edge === wanted || passes(edge)),
  );
  const [incoming, causesTitle] = sideOf(groups, "incoming", wanted);
  const [outgoing, effectsTitle] = sideOf(groups, "outgoing", wanted);
  const [lateral, lateralTitle] = sideOf(groups, "lateral", wanted);
  const earlier = laggedEdges(centre).filter(passes).slice(0, COLUMN_LENGTH);
  const near = [incoming, outgoing, lateral].flatMap((side) => side.slice(0, 3 * COLUMN_LENGTH));
  const height = boxHeight([centre, ...[...near, ...earlier].flatMap(endsOf)]);
  const pitch = height + 8;
  const widthOf = (edge) => nodeWidth(otherEnd(edge, centre));
  const view = {
    nodes: [{ node: centre, x: 0, y: 0, width: nodeWidth(centre) }],
    edges: [],
    captions: [],
    height,
    total: edgesAt[centre].length + laggedEdges(centre).length,
  };
  const put = (edge, x, y, width, port) => {
    view.nodes.push({ node: otherEnd(edge, centre), x, y, width });
    const route = [
      rimOf({ centre: [0, 0], half: [nodeWidth(centre) / 2, height / 2] }, port),
      port,
    ];
    view.edges.push({ edge, route: edges.source[edge] === centre ? route : route.reverse() });
  };

  // Undirected neighbours take the rows, or a free column when they are too many for those.
  const rowLength = room < 600 ? 2 : 4;
  const spills = lateral.length > 2 * rowLength;
  const columns = [
    [-1, incoming, causesTitle],
    [1, outgoing, effectsTitle],
  ].map(([side, members, title]) => {
    if (members.length || !spills) return { side, title, members: members.slice(0, COLUMN_LENGTH) };
    const share = side < 0 && !outgoing.length ? Math.ceil(lateral.length / 2) : lateral.length;
    const taken = lateral.splice(0, Math.min(share, COLUMN_LENGTH));
    return { side, title: lateralTitle, members: taken };
  });
  const inRows = lateral.slice(0, 2 * rowLength);
  const split = inRows.length <= rowLength ? inRows.length : Math.ceil(inRows.length / 2);
  const rows = [inRows.slice(0, split), inRows.slice(split)];
  const spans = rows.map((row) => row.reduce((sum, edge) => sum + widthOf(edge) + 12, 0));

  const tallest = Math.max(...columns.map(({ members }) => members.length));
  const reach = nodeWidth(centre) / 2 + (room < 600 ? 44 : 110 + 5 * tallest);
  for (const { side, title, members } of columns.filter((column) => column.members.length)) {
    const width = Math.max(...members.map(widthOf));
    const x = side * (Math.max(reach, textWidth(title) / 2) + width / 2);
    const top = (-(members.length - 1) * pitch) / 2;
    for (const [k, edge] of members.entries()) {
      const y = top + k * pitch;
      put(edge, x, y, width, [x - (side * width) / 2, y]);
    }
    view.captions.push({ text: title, x, y: top - height / 2 - 17 });
  }
  rows.forEach((row, k) => {
    const side = k ? 1 : -1;
    const y = side * Math.max(120, (tallest * pitch) / 2 + height + 44);
    let left = -spans[k] / 2 + 6;
    for (const edge of row) {
      const x = left + widthOf(edge) / 2;
      put(edge, x, y, widthOf(edge), [x, y - (side * height) / 2]);
      left += widthOf(edge) + 12;
    }
    if (row.length)
      view.captions.push({ text: lateralTitle, x: 0, y: y + side * (height / 2 + 15) });
  });
  addLagged(view, earlier);
  return view;
}
