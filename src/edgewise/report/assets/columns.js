// Values as Python's registry of columns declares them. An undeclared column is shown plainly.
import { facts, html, unfolding } from "./dom.js";
import { capitalised, chance, decimal, percent, plainly, spoken } from "./format.js";
import { nameLink, signedValue } from "./links.js";
import { result } from "./result.js";
import { isKnown } from "./variables.js";

const NUMBER_FORMATS = { signed: signedValue, decimal, percent, whole: plainly, p: chance };
const FORMATS = {
  ...NUMBER_FORMATS,
  text: plainly,
  cis: (isNear) => (isNear ? "cis" : "trans"),
  name: nameLink,
  names: (text) => unfolding("inline", isKnown(text) ? [text] : text.split(", "), nameLink, 4),
};

export function columnOf(frame, key) {
  const declared = result.columns[frame]?.[key] ?? { label: spoken(key), format: "text" };
  return {
    ...declared,
    key,
    isNumber: declared.format in NUMBER_FORMATS,
    meaning: capitalised(declared.meaning?.replaceAll("`", "") ?? ""),
    show: (value) => (value == null ? null : FORMATS[declared.format](value)),
  };
}

/** The columns that a table lists, of those that have values. */
export function listedColumns(frame, hasValues) {
  const all = Object.keys(result.columns[frame]).map((key) => columnOf(frame, key));
  return all.filter(({ key, listed }) => listed && hasValues(key));
}

export function meanings(columns) {
  const pairs = columns.map(({ label, meaning, values = {} }) => [
    label,
    [meaning, Object.entries(values).map(([value, words]) => html("p", {}, `${value}: ${words}`))],
  ]);
  return html("details", { class: "hint" }, html("summary", {}, "What these mean"), facts(pairs));
}

/** A row's values under their labels, without the columns that are `told` in other words. */
export function rowFacts(frame, row, told = []) {
  const keys = new Set([...Object.keys(result.columns[frame] ?? {}), ...Object.keys(row)]);
  const shown = [...keys].filter((key) => (row[key] ?? "") !== "" && !told.includes(key));
  const columns = shown.map((key) => columnOf(frame, key));
  const pair = ({ key, label, meaning, show, values }) => [
    html("span", { title: meaning }, label),
    [show(row[key]), values?.[row[key]] && html("p", { class: "hint" }, values[row[key]])],
  ];
  return columns.length > 0 && [facts(columns.map(pair)), meanings(columns)];
}

/** A whole table, which shows its first rows and more on request. */
export function listing(frame, rows, first = 8) {
  const columns = listedColumns(frame, (key) => rows.some((row) => plainly(row[key])));
  const align = ({ isNumber }) => ({ class: isNumber && "number" });
  const head = columns.map((each) => html("th", { scope: "col", ...align(each) }, each.label));
  const cells = (row) => columns.map((each) => html("td", align(each), each.show(row[each.key])));
  const [body, more] = unfolding(null, rows, cells, first, ["tbody", "tr"]);
  const table = html("table", { class: "listing" }, html("thead", {}, html("tr", {}, head)), body);
  return [html("div", { class: "scrolls" }, table), more, meanings(columns)];
}
