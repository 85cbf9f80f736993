// The drawing of each place: its title, its boxes and lines, and which boxes are dark.
import { boxHeight, nodeWidth } from "./look.js";
import { neighbourhood } from "./neighbourhood.js";
import { edgeBetween, nodeNamed, nodes, paths, result, targets } from "./result.js";
import { centreFor, titleOf } from "./variables.js";

export function moduleTitle(module) {
  const name = `${nodes.module[result.modules[module].members[0]]}`;
  return /^\d+$/.test(name) ? `Module ${name}` : name;
}

/** A path's route as a staircase, or on a narrow screen as a column. */
function routeView({ source, mediator, target, steps }, room) {
  const along = steps.map((name) => nodeNamed.get(name)).filter((node) => node != null);
  const height = boxHeight(along);
  const stride = room < 600 ? 0 : Math.min(200, (room - 240) / along.length);
  const pairs = along.slice(1).map((node, k) => [along[k], node]);
  const lines = pairs.map((ends) => ({ edge: edgeBetween(...ends), ends }));
  return {
    title: `Path from ${titleOf(source)} to ${titleOf(target)}`,
    nodes: along.map((node, k) => ({
      node,
      x: k * stride,
      y: k * (height + 50),
      width: nodeWidth(node),
    })),
    edges: lines,
    captions: [],
    height,
    total: lines.filter(({ edge }) => edge != null).length,
    dark: { nodes: [nodeNamed.get(mediator)], words: "the mediator" },
  };
}

/** `room` is the canvas's width, and `wanted` an edge to draw however weak it is. */
export function viewOf({ view, module, path, name }, room, wanted) {
  if (path != null) return routeView(paths[path], room);
  const centre = centreFor(name);
  if (centre != null) {
    return {
      ...neighbourhood(centre, room, wanted),
      title: `Around ${titleOf(nodes.name[centre])}`,
      dark: { nodes: [centre], words: "its neighbours are drawn" },
    };
  }
  const dark = { nodes: targets.map(([each]) => nodeNamed.get(each)), words: "target" };
  if (module != null) return { ...result.modules[module], title: moduleTitle(module), dark };
  return { ...result.views[view ?? 0], dark };
}
