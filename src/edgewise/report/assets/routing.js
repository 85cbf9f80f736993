// Lines that keep clear of boxes: for those that were dragged, and for lines with no route yet.
import { endsOf } from "./result.js";

const CLEARANCE = 2;
const CORNER_RADIUS = 7;

const span = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
const towards = ([x0, y0], [x1, y1], share) => [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];

/** Whether a segment meets a box, by clipping it to the box's two slabs. */
function crosses(from, to, { centre, half }) {
  let [enters, leaves] = [0, 1];
  for (const axis of [0, 1]) {
    const [gap, run] = [centre[axis] - from[axis], to[axis] - from[axis] || 1e-9];
    const reach = (half[axis] + CLEARANCE) * Math.sign(run);
    enters = Math.max(enters, (gap - reach) / run);
    leaves = Math.min(leaves, (gap + reach) / run);
  }
  return enters <= leaves;
}

/** A route's quadratic spline, as short straight pieces. */
function traced(route) {
  const points = [route[0]];
  for (let k = 1; k < route.length - 1; k++) {
    const from = points.at(-1);
    const to = k === route.length - 2 ? route[k + 1] : towards(route[k], route[k + 1], 0.5);
    for (let step = 1; step <= 8; step++) {
      const share = step / 8;
      points.push(towards(towards(from, route[k], share), towards(route[k], to, share), share));
    }
  }
  return [...points, route.at(-1)];
}

function runsBehind(route, box) {
  const points = traced(route);
  return points.slice(1).some((point, k) => crosses(points[k], point, box));
}

/** The shortest way round the boxes' corners, by A*. With none, the straight line. */
function shortestWay(start, goal, obstacles, corners) {
  const stops = [start, goal, ...corners].map((point) => ({ point, cost: Infinity }));
  stops[0].cost = 0;
  const open = new Set(stops);
  const promise = ({ point, cost }) => cost + span(point, goal);
  while (open.has(stops[1])) {
    const here = [...open].reduce((best, stop) => (promise(stop) < promise(best) ? stop : best));
    if (here.cost === Infinity) return [start, goal];
    open.delete(here);
    for (const stop of open) {
      const cost = here.cost + span(here.point, stop.point) + CORNER_RADIUS;
      if (cost < stop.cost && !obstacles.some((box) => crosses(here.point, stop.point, box))) {
        Object.assign(stop, { cost, before: here });
      }
    }
  }
  const way = [];
  for (let stop = stops[1]; stop; stop = stop.before) way.unshift(stop.point);
  return way;
}

/** Where a line from a box's centre to a point leaves the box. */
export function rimOf({ centre, half }, point) {
  const reach = Math.max(
    ...[0, 1].map((axis) => Math.abs(point[axis] - centre[axis]) / half[axis]),
  );
  return towards(centre, point, 1 / Math.max(reach, 2 ** -20));
}

function detour(from, to, boxes, margin) {
  const corners = boxes
    .flatMap(({ centre: [x, y], half: [across, down] }) =>
      [-1, 1].flatMap((i) =>
        [-1, 1].map((j) => [x + i * (across + margin), y + j * (down + margin)]),
      ),
    )
    .filter((corner) => !boxes.some((box) => crosses(corner, corner, box)));
  const obstacles = boxes.filter((box) => box !== from && box !== to);
  const way = shortestWay(from.centre, to.centre, obstacles, corners);
  [way[0], way[way.length - 1]] = [rimOf(from, way[1]), rimOf(to, way.at(-2))];
  // Controls close on both sides of a corner keep the spline from cutting it.
  const beside = (corner, other) =>
    towards(corner, other, Math.min(CORNER_RADIUS / span(corner, other), 0.4));
  return way.flatMap((point, k) =>
    k && way[k + 1] ? [beside(point, way[k - 1]), point, beside(point, way[k + 1])] : [point],
  );
}

/** The view with boxes at the places in `moves`, and a route for each line that needs a new one. */
export function arranged(view, moves) {
  const spots = view.nodes.map((spot) => ({ ...spot, ...moves.get(spot.node) }));
  const boxes = new Map(
    spots.map(({ node, x, y, width }) => [
      node,
      { centre: [x, y], half: [width / 2, view.height / 2] },
    ]),
  );
  const moved = [...moves.keys()].filter((node) => boxes.has(node));
  const lines = view.edges.map(({ edge, route, ends: given }, k) => {
    const ends = edge == null ? given : endsOf(edge);
    const isSound =
      route && !moved.some((node) => ends.includes(node) || runsBehind(route, boxes.get(node)));
    if (isSound) return { edge, ends, route };
    // Margins that differ keep apart the lines that round the same corner.
    const [from, to] = ends.map((node) => boxes.get(node));
    return { edge, ends, route: detour(from, to, [...boxes.values()], 8 + 4 * (k % 3)) };
  });
  return { ...view, nodes: spots, edges: lines };
}
