// Building elements. Text only ever goes in as text nodes, so no name can become markup.

import { leftToRight } from "./format.js";

export const byId = (id) => document.getElementById(id);

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and absent items skipped. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false)
      element.append(typeof child === "string" ? leftToRight(child) : child);
  }
  return element;
}

/** An HTML element. An attribute whose value is a function is a listener. */
export function html(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return populate(element, attributes, children);
}

export function button(className, click, ...children) {
  return html("button", { type: "button", class: className, click }, children);
}

/** Terms and their values, without the pairs whose value is absent. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== "" && value !== false);
  const rows = known.map(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]);
  return html("dl", { class: "facts" }, rows);
}

/** A list that shows its first items, and more on request. */
export function unfolding(className, items, render, first, [outer, inner] = ["ul", "li"]) {
  const list = html(outer, { class: className });
  let shown = 0;
  const more = button("link more", () => {
    const next = shown;
    extend(Math.max(50, shown));
    list.children[next].querySelector("button")?.focus();
  });
  function extend(count) {
    for (const item of items.slice(shown, shown + count))
      list.append(html(inner, {}, render(item)));
    shown = list.children.length;
    more.textContent = `${(items.length - shown).toLocaleString("en")} more…`;
    more.hidden = shown === items.length;
  }
  extend(items.length === first + 1 ? items.length : first);
  return [list, more];
}

/** Add a titled card to the page, and a link to it at the top. */
export function addSection(id, title, ...children) {
  const section = html("section", { id, class: "card padded" }, html("h2", {}, title), children);
  document.querySelector("main").append(section);
  byId("contents").append(button("link", () => section.scrollIntoView(), title));
}
