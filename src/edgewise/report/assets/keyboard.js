// Walking the graph without a mouse.
import { cy, fitView, spotlight, zoomBy } from "./canvas.js";
import { byId } from "./dom.js";
import { counted } from "./format.js";
import { edgesAt, nodes } from "./result.js";
import { goBack, goTo } from "./state.js";
import { titleOf } from "./variables.js";

const HEADINGS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const cursor = () => cy.nodes(".chosen")[0];

function nearestTowards(from, [dx, dy]) {
  const cost = (other) => {
    const x = other.position("x") - from.position("x");
    const y = other.position("y") - from.position("y");
    const ahead = x * dx + y * dy;
    return ahead > 0 ? ahead + 2 * Math.abs(x * dy - y * dx) : Infinity;
  };
  return cy.nodes(".variable:visible").min(cost).ele ?? from;
}

function moveCursor(heading) {
  const next = cursor() ? nearestTowards(cursor(), heading) : cy.nodes(".variable:visible")[0];
  if (!next) return;
  cy.nodes().removeClass("chosen");
  spotlight(next.addClass("chosen"));
  const { x, y } = next.renderedPosition();
  if (x < 0 || y < 0 || x > cy.width() || y > cy.height()) cy.center(next);
  const node = next.data("node");
  byId("status").textContent =
    `${titleOf(nodes.name[node])}: ${counted(edgesAt[node].length, "edge")}. Enter opens it.`;
}

const GRAPH_KEYS = {
  Enter: () => cursor() && goTo({ name: nodes.name[cursor().data("node")] }),
  "+": () => zoomBy(1.3),
  "-": () => zoomBy(1 / 1.3),
  0: fitView,
};

export function setUpKeyboard() {
  byId("graph").addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in HEADINGS) moveCursor(HEADINGS[event.key]);
    else if (event.key in GRAPH_KEYS) GRAPH_KEYS[event.key]();
    else return;
    event.preventDefault();
  });
  byId("graph").addEventListener("blur", () => {
    cy.nodes().removeClass("chosen");
    spotlight(null);
  });
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input[type=search]")) return;
    if (event.key === "Escape") goBack();
    if (event.key === "/") {
      event.preventDefault();
      byId("search").focus();
    }
  });
}
