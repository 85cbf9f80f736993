// An axis of chromosomes, end to end.

export const chromosomeName = (text) => `${text}`.replace(/^chr/i, "");

/** Each chromosome's greatest position among some places. */
export function chromosomeLengths(places) {
  const lengths = new Map();
  for (const { chromosome, position } of places) {
    const name = chromosomeName(chromosome);
    lengths.set(name, Math.max(lengths.get(name) ?? 0, position));
  }
  return lengths;
}

export function genomeAxis(title, lengths) {
  const names = [...lengths.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const total = [...lengths.values()].reduce((sum, length) => sum + length, 0) || 1;
  const starts = new Map();
  const ticks = [];
  let high = 0;
  for (const name of names) {
    const length = Math.max(1.03 * lengths.get(name), total / 100);
    starts.set(name, high);
    if (length > total / 60) ticks.push([high + length / 2, name.slice(0, 6)]);
    high += length;
  }
  const place = ({ chromosome, position }) => starts.get(chromosomeName(chromosome)) + position;
  return { title, low: 0, high, ticks, breaks: [...starts.values(), high], place };
}
