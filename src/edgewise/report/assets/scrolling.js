// The page scrolls over the graph as everywhere else: by the wheel, and by one finger.
import { cy } from "./canvas.js";
import { byId } from "./dom.js";

export function setUpScrolling() {
  // Cytoscape.js cancels what it handles, so these events must not reach it.
  const intercept = (type, keep) =>
    byId("graph").parentElement.addEventListener(
      type,
      (event) => keep(event) && event.stopPropagation(),
      { capture: true, passive: true },
    );
  intercept("wheel", (event) => !event.ctrlKey && !event.metaKey);

  // A tap still arrives, as the mouse events that the browser makes of it. Two fingers zoom and move.
  let last = null;
  intercept("touchstart", ({ touches, target }) => {
    last = touches.length === 1 && byId("graph").contains(target) ? touches[0] : null;
    return last != null;
  });
  intercept("touchmove", ({ touches: [now] }) => {
    if (last == null) return false;
    const [across, down] = [now.clientX - last.clientX, now.clientY - last.clientY];
    if (Math.abs(across) > Math.abs(down)) cy.panBy({ x: across, y: 0 });
    last = now;
    return true;
  });
  intercept("touchend", () => last != null);
}
