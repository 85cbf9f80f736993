// The edges as a table that sorts, filters and turns pages.

import { listedColumns, meanings } from "./columns.js";
import { addSection, button, fill, html } from "./dom.js";
import { folded, whole } from "./format.js";
import { edgeTitle, nodeLink, openEdge } from "./links.js";
import { edges, endsOf, grouped, kindOf, nodes, result } from "./result.js";
import { onChange, state } from "./state.js";
import { fullName, leadsOf } from "./variables.js";

const PAGE_LENGTH = 15;
const declared = listedColumns("edges", (key) => edges[key]);

let nameRanks;
/** Names are collated once, since that is slow, and edges then sort by rank. */
function nameRank(node) {
  if (!nameRanks) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    const order = [...nodes.name.keys()].sort((a, b) => compare(nodes.name[a], nodes.name[b]));
    nameRanks = new Map(order.map((each, rank) => [each, rank]));
  }
  return nameRanks.get(node);
}

function tableColumns() {
  const end = (title, column) => ({
    title,
    key: (edge) => nameRank(column[edge]),
    cell: (edge) => nodeLink(column[edge]),
  });
  const measured = declared.map(({ key, label, show, isNumber }) => ({
    title: label,
    key: (edge) => edges[key][edge],
    cell: (edge) => show(edges[key][edge]),
    isNumber,
  }));
  return [
    end("Source", edges.source),
    {
      title: "Kind",
      key: (edge) => edges.kind[edge],
      cell: (edge) => html("span", { title: edges.kind[edge] }, kindOf(edge).symbol),
    },
    end("Target", edges.target),
    ...measured,
  ];
}

/** A choice among the groups that edges fall into, where there are several, and its test. */
function facet(noun, groupsOf, change) {
  const groups = [...grouped(edges.kind.keys(), groupsOf).keys()].sort();
  const options = [`Any ${noun}`, ...groups].map((group) => html("option", {}, group));
  const choice = html("select", { "aria-label": `Filter edges by ${noun}`, change }, options);
  return {
    control: groups.length > 1 && choice,
    admits: (edge) =>
      !choice.selectedIndex || groupsOf(edge).includes(groups[choice.selectedIndex - 1]),
  };
}

function layersOf(edge) {
  if (result.layers.length < 2) return [];
  const [from, to] = endsOf(edge).map((node) => nodes.layer[node]);
  return [from === to ? `within ${from}` : `${from} → ${to}`];
}

function kindsOf(edge) {
  const isCis = edges.cis?.[edge];
  return isCis == null ? [edges.kind[edge]] : [edges.kind[edge], isCis ? "cis" : "trans"];
}

let foldedTitles;
/** For each node, whether the query is in its name or label, or is the name of a proxy of it. */
function namedBy(query) {
  foldedTitles ??= nodes.name.map((name) => folded(fullName(name)));
  const proxies = [...leadsOf.keys()].filter((proxy) => folded(proxy) === query);
  const leads = new Set(proxies.flatMap((proxy) => leadsOf.get(proxy).map(({ source }) => source)));
  return foldedTitles.map((title, node) => title.includes(query) || leads.has(nodes.name[node]));
}

/** Empty cells go last, whichever way the column is sorted. */
function sortedBy(rows, { key }, way) {
  return rows
    .map((edge) => [key(edge), edge])
    .sort(([a], [b]) => (a == null) - (b == null) || way * ((a > b) - (a < b)))
    .map(([, edge]) => edge);
}

function tableRow(edge, columns) {
  const evidence = button("link", () => openEdge(edge), "Evidence");
  evidence.setAttribute("aria-label", `Evidence for ${edgeTitle(edge)}`);
  const cells = columns.map(({ cell, isNumber }) =>
    html("td", { class: isNumber && "number" }, cell(edge)),
  );
  return html("tr", {}, cells, html("td", { class: "number" }, evidence));
}

export function addEdgeTable() {
  const columns = tableColumns();
  const body = html("tbody");
  const range = html("span", { class: "hint", role: "status" });
  const filter = html("input", {
    type: "search",
    placeholder: leadsOf.size ? "Filter by name or proxy" : "Filter by name",
    "aria-label": "Filter edges by name",
    input: select,
  });
  const facets = [facet("layer", layersOf, select), facet("kind", kindsOf, select)];
  const previous = button(null, () => turnTo(start - PAGE_LENGTH), "Previous");
  const next = button(null, () => turnTo(start + PAGE_LENGTH), "Next");
  const headers = columns.map((column) =>
    html(
      "th",
      { scope: "col", class: column.isNumber && "number" },
      button("sort", () => sort(column), column.title),
    ),
  );
  let [rows, start, order] = [[], 0, null];

  function turnTo(first) {
    start = first;
    const page = rows.slice(start, start + PAGE_LENGTH);
    fill(
      body,
      page.map((edge) => tableRow(edge, columns)),
    );
    const span = `${whole(start + 1)}–${whole(start + page.length)} of ${whole(rows.length)}`;
    range.textContent =
      (rows.length ? span : "No edges") + (state.least > 0 ? " that pass the slider" : "");
    previous.disabled = start === 0;
    next.disabled = start + PAGE_LENGTH >= rows.length;
  }

  function select() {
    const query = folded(filter.value.trim());
    const named = query && namedBy(query);
    rows = state.passing.filter((edge) => facets.every(({ admits }) => admits(edge)));
    if (named) rows = rows.filter((edge) => endsOf(edge).some((node) => named[node]));
    if (order) rows = sortedBy(rows, order.column, order.way);
    turnTo(0);
  }

  function sort(column) {
    const firstWay = column.isNumber ? -1 : 1;
    order = { column, way: order?.column === column ? -order.way : firstWay };
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[columns.indexOf(column)].setAttribute(
      "aria-sort",
      order.way > 0 ? "ascending" : "descending",
    );
    select();
  }

  onChange("filter", select);
  const head = html("thead", {}, html("tr", {}, headers, html("td")));
  addSection(
    "edges",
    "Edges",
    html(
      "div",
      { class: "pager" },
      filter,
      facets.map(({ control }) => control),
      range,
      previous,
      next,
    ),
    html("div", { class: "scrolls" }, html("table", { class: "listing" }, head, body)),
    declared.length > 0 && meanings(declared),
  );
}
