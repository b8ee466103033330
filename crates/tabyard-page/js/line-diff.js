// Which lines of one text are still there in another.

/**
 * For each of the later lines, the index of the same line among the earlier ones, or -1. Lines that occur once in both
 * are paired first, so that a moved or inserted row does not take its neighbours' look-alike lines along.
 * @param {string[]} before
 * @param {string[]} after
 */
export function pairLines(before, after) {
  const pairs = after.map(() => -1);
  const ranges = [[0, before.length, 0, after.length]];
  for (let range; (range = ranges.pop());) {
    let [from, to, start, end] = range;
    while (from < to && start < end && before[from] === after[start]) pairs[start++] = from++;
    while (from < to && start < end && before[to - 1] === after[end - 1]) pairs[--end] = --to;
    if (from === to || start === end) continue;
    const [old, fresh] = [soleIndexes(before, from, to), soleIndexes(after, start, end)];
    const shared = [...fresh].flatMap(([line, at]) =>
      (old.get(line) ?? -1) >= 0 && at >= 0 ? [[old.get(line) ?? 0, at]] : [],
    );
    if (!shared.length) continue;
    for (const [was, now] of longestRising(shared)) {
      pairs[now] = was;
      ranges.push([from, was, start, now]);
      [from, start] = [was + 1, now + 1];
    }
    ranges.push([from, to, start, end]);
  }
  return pairs;
}

/**
 * Each line of a range with its index, or with -1 if it occurs twice.
 * @param {string[]} lines
 * @param {number} start
 * @param {number} end
 */
function soleIndexes(lines, start, end) {
  /** @type {Map<string, number>} */
  const indexes = new Map();
  for (let at = start; at < end; at++) indexes.set(lines[at], indexes.has(lines[at]) ? -1 : at);
  return indexes;
}

/**
 * The longest series of these pairs whose first members rise.
 * @param {number[][]} pairs
 */
function longestRising(pairs) {
  /** The last pair of the best series of each length. @type {number[]} */
  const ends = [];
  const previous = pairs.map(([value], at) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (pairs[ends[middle]][0] < value) low = middle + 1;
      else high = middle;
    }
    ends[low] = at;
    return ends[low - 1] ?? -1;
  });
  const series = [];
  for (let at = ends.at(-1) ?? -1; at >= 0; at = previous[at]) series.push(pairs[at]);
  return series.reverse();
}
