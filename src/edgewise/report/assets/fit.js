// How each layer was fitted: its penalties, the search for them, and convergence.
import { chart, dot, linearAxis, polyline } from "./chart.js";
import { columnOf, listing } from "./columns.js";
import { addSection, html, svg } from "./dom.js";
import { chance, counted, decimal } from "./format.js";
import { look } from "./look.js";
import { result, tableRows } from "./result.js";

function penaltyChart(layer, rows) {
  const varies = rows.some((row) => row.alpha_within !== rows[0].alpha_within);
  const column = varies ? "alpha_within" : "alpha_between";
  const across = linearAxis(
    columnOf("penalty_path", column).label,
    rows.map((row) => row[column]),
  );
  const up = linearAxis(
    "Criterion",
    rows.map((row) => row.criterion),
  );
  const marks = (x, y) =>
    rows.map((row) => {
      const [cx, cy] = [x(row[column]), y(row.criterion)];
      const title = ["within", "between"]
        .filter((part) => row[`alpha_${part}`] != null)
        .map(
          (part) =>
            `Penalty ${part} ${decimal(row[`alpha_${part}`])}: ${row[`edges_${part}`]} edges`,
        )
        .join("\n");
      return [
        row.chosen &&
          svg("circle", {
            class: "chosen",
            cx,
            cy,
            r: 7,
            fill: "none",
            stroke: look.signs.negative,
            "stroke-width": 2,
          }),
        dot(cx, cy, 3, look.signs.positive, title),
      ];
    });
  return chart(`Penalty path of ${layer}. The ring marks the choice.`, across, up, marks);
}

function convergenceChart(layer, rows) {
  const points = rows.map((row) => [row.iteration, Math.log10(row.subgradient)]);
  const across = linearAxis(
    "Iteration",
    points.map(([step]) => step),
    1,
  );
  const powers = points.map(([, power]) => power);
  const up = linearAxis(
    "Relative subgradient",
    [Math.floor(Math.min(...powers)), Math.ceil(Math.max(...powers))],
    1,
  );
  up.ticks = up.ticks.map(([power, text]) => [power, power ? `1e${text}` : "1"]);
  const marks = (x, y) => [
    polyline(points.map(([step, power]) => [x(step), y(power)])),
    points.map(([step, power]) =>
      dot(x(step), y(power), 2.5, look.signs.positive, decimal(10 ** power)),
    ),
  ];
  return chart(`Convergence of ${layer}.`, across, up, marks);
}

export function addFit() {
  const layers = result.details.layers;
  if (!layers?.length) return;
  const path = tableRows("penalty_path").filter((row) => row.criterion != null);
  const steps = tableRows("convergence").filter((row) => row.subgradient > 0);
  const charts = layers.map(({ name }) => {
    const [tried, taken] = [path, steps].map((rows) => rows.filter((row) => row.layer === name));
    return [
      tried.length > 1 && penaltyChart(name, tried),
      taken.length > 1 && convergenceChart(name, taken),
    ];
  });
  const inOneStep = steps
    .filter(({ layer }) => steps.filter((row) => row.layer === layer).length === 1)
    .map(({ layer, iteration, subgradient }) =>
      html(
        "p",
        {},
        `The fit of ${layer} reached a relative subgradient of ${chance(subgradient)} in ${counted(iteration, "iteration")}.`,
      ),
    );
  addSection(
    "fit",
    "Fit",
    listing("layers", layers),
    inOneStep,
    html("div", { class: "charts" }, charts),
  );
}
