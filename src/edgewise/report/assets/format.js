// Numbers and names as a reader wants them.

export const whole = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => (share == null ? null : `${Math.round(100 * share)}%`);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spoken = (key) => capitalised(key.replaceAll("_", " "));

export function decimal(value) {
  if (value == null) return null;
  const size = Math.abs(value);
  let text = size.toFixed(2);
  if (size >= 100) text = whole(Math.round(size));
  else if (size > 0 && size < 1e-3) text = size.toExponential(1);
  else if (size > 0 && size < 0.1) text = size.toPrecision(2);
  return value < 0 ? `−${text}` : text;
}

export const signed = (value) => (value > 0 ? `+${decimal(value)}` : decimal(value));

/** A p-value or a q-value. */
export function chance(value) {
  if (value === 0) return "< 1e−300";
  return value < 1e-3 ? value.toExponential(1).replace("-", "−") : `${+value.toPrecision(2)}`;
}

/** Text as a search compares it. */
export const folded = (text) =>
  text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** A name in Arabic or Hebrew must not turn the words around it. */
export const isolated = (name) => (RIGHT_TO_LEFT.test(name) ? `\u2068${name}\u2069` : name);

/** Between two such names, a browser would swap the ends of an arrow. */
export const leftToRight = (text) =>
  RIGHT_TO_LEFT.test(text) ? text.replace(/[→←]|->/g, "\u200e$&\u200e") : text;

/** Any value of a column or a setting that the page has no special words for. */
export function plainly(value) {
  if (value == null) return null;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return Number.isInteger(value) ? whole(value) : decimal(value);
  if (Array.isArray(value)) return value.map(plainly).join(", ");
  if (typeof value !== "object") return value;
  const entries = Object.entries(value).filter(([, each]) => plainly(each));
  return entries.map(([key, each]) => `${key}: ${plainly(each)}`).join("; ");
}

/** A long name loses its middle, since names often differ at the end. */
export function shortened(name, length) {
  const letters = [...name.replace(/[\p{C}\s]/gu, " ")];
  if (letters.length <= length) return letters.join("");
  const tail = Math.floor(length / 3);
  return `${letters.slice(0, length - tail - 1).join("")}…${letters.slice(-tail).join("")}`;
}
