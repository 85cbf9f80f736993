// What was done to the data, what the method assumes, and how to run it again.
import { addSection, facts, html, unfolding } from "./dom.js";
import { counted, decimal, isolated, plainly, whole } from "./format.js";
import { nameLink, nodeLink } from "./links.js";
import { grouped, nodes, result } from "./result.js";
import { leadsOf, leftOut } from "./variables.js";

const part = (title, ...body) => html("div", {}, html("h3", {}, title), body);
const bullets = (items, render = (text) => text) => unfolding("bullets", items, render, 40);

function folder(title, pairs) {
  return pairs.length > 0 && html("details", {}, html("summary", {}, title), facts(pairs));
}

/** A long list behind its title, made when it is first opened. */
function foldedList(title, items, render) {
  const details = html("details", {}, html("summary", {}, title));
  const open = () => details.append(...unfolding("inline", items, render, 1000));
  details.addEventListener("toggle", open, { once: true });
  return details;
}

function noteInFull({ kind, message, variables: named }) {
  const isSame = (proxy) => Math.abs(leadsOf.get(proxy)[0].r) === 1;
  const variables = kind === "duplicates" ? [...leadsOf.keys()].filter(isSame) : named;
  const isCut = variables.some((name) => !message.includes(name));
  return [
    message,
    isCut && foldedList(`List ${counted(variables.length, "variable")}`, variables, nameLink),
  ];
}

function setAside() {
  const groups = [...grouped(leftOut.values(), ({ reason }) => reason)];
  const row = ([reason, own]) =>
    own.length > 8
      ? foldedList(`${whole(own.length)} columns: ${reason}`, own, ({ name }) => nameLink(name))
      : [own.map(({ name }, k) => [k > 0 && ", ", nameLink(name)]), `: ${reason}`];
  return groups.length > 0 && part("Not in the graph", bullets(groups, row));
}

function missingCells() {
  const count = (node) => nodes.missing?.[node];
  const gappy = [...nodes.name.keys()].filter(count).sort((a, b) => count(b) - count(a));
  const row = (node) => [nodeLink(node), html("span", { class: "hint" }, ` ${whole(count(node))}`)];
  return gappy.length > 0 && part("Missing cells", unfolding("inline", gappy, row, 30));
}

function knowledgeGiven() {
  const {
    tiers = [],
    closed = [],
    next_only = [],
    forbidden = [],
    required = [],
  } = result.run.settings.knowledge ?? {};
  const tier = (names, k) => [
    `Tier ${k + 1}: ${names.map(isolated).join(", ")}`,
    closed.includes(k + 1) && "; no edges inside it",
    next_only.includes(k + 1) && "; acts on the next tier only",
  ];
  const rule = (title) => (ends) => `${title}: ${ends.map(isolated).join(" → ")}`;
  const lines = [
    ...tiers.map(tier),
    ...required.map(rule("Required")),
    ...forbidden.map(rule("Forbidden")),
  ];
  const about =
    tiers.length > 0 && "No edge points back to an earlier tier. * stands for any text.";
  return (
    lines.length > 0 &&
    part("The knowledge given", bullets(lines), html("p", { class: "hint" }, about))
  );
}

export function addAbout() {
  const { command, inputs, settings, versions, timings } = result.run;
  const { assumptions, covariates } = result.details;
  const listed = (values, show) => Object.entries(values).map(([key, value]) => [key, show(value)]);
  const seconds = (value) => (typeof value === "number" ? `${decimal(value)} s` : plainly(value));
  const hashed = ({ name, file, sha256 }) => [
    file || name,
    sha256 ? `SHA-256 ${sha256}` : "given in Python",
  ];
  addSection(
    "about",
    "Notes and method",
    html(
      "div",
      { class: "halves" },
      part(
        "Notes on the data and the run",
        result.notes.length ? bullets(result.notes, noteInFull) : "There are none.",
      ),
      html(
        "div",
        {},
        setAside(),
        missingCells(),
        covariates?.length > 0 &&
          part("Covariates", `Every layer is adjusted for ${covariates.join(", ")}.`),
        knowledgeGiven(),
        assumptions?.length > 0 && part("What the method assumes", bullets(assumptions)),
      ),
    ),
    command && [html("h3", {}, "To reproduce it"), html("pre", {}, html("code", {}, command))],
    folder("Inputs", inputs.map(hashed)),
    folder("Settings", listed(settings, plainly)),
    folder("Versions", listed(versions, plainly)),
    folder("Timings", listed(timings, seconds)),
  );
}
