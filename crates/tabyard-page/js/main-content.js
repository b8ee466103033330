// Puts a page's main content before its menus, and shortens its links' addresses.

/** On a line of its own, before and after what the page calls its main content. */
export const MAIN_MARK = '\ufdd3';
/** Before and after a link's address. */
export const ADDRESS_MARK = '\ufdd4';

const MARKED_ADDRESS = /\ufdd4(.*?)\ufdd4/g;
const MARKED_LINK = /\[[^[\]]*\]\ufdd4.*?\ufdd4/g;
const TRACKING_PARAMETER = /^(utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|ref_src)=/;
const LONGEST_ADDRESS = 120;
/** Fewer links than this before the content are no menu. */
const FEWEST_MENU_LINKS = 8;
/** A line with fewer characters outside links is a caption or a menu's heading. */
const SHORTEST_PROSE = 50;
/** What a line of links alone takes off the worth of the stretch around it, in characters of prose. */
const COST_OF_A_LINK = 25;
const SUREST_WORTH = 1000;
const MOST_LINES_TO_A_TITLE = 40;

/**
 * @param {string} text Markdown with both kinds of marks.
 * @param {{ isWholePage: boolean, hasWholeAddresses: boolean }} options
 */
export function withMainFirst(text, { isWholePage, hasWholeAddresses }) {
  const lines = text.split('\n');
  const [start, end] = (isWholePage && (declaredMain(lines) ?? likelyMain(lines))) || [0, lines.length];
  const [before, main, after] = [lines.slice(0, start), lines.slice(start, end), lines.slice(end)].map((part) =>
    part.join('\n').replaceAll(MAIN_MARK, ''),
  );
  const told = new Set();
  const briefly = (/** @type {string} */ address) => {
    const brief = told.has(address) ? '' : briefAddress(address, isWholePage ? LONGEST_ADDRESS : Infinity);
    told.add(address);
    return brief;
  };
  const withAddresses = (/** @type {string} */ part, /** @type {(address: string) => string} */ shown) =>
    part.replace(MARKED_ADDRESS, (_, address) => {
      const written = (hasWholeAddresses ? address : shown(address)).replaceAll(')', '%29');
      return written && `(${written})`;
    });
  const rest = /\S/.test(before) ? `${after}\n\n(Before the main content:)\n\n${before}` : after;
  return `${withAddresses(main, briefly)}\n${withAddresses(rest, () => '')}`;
}

/**
 * @param {string[]} lines
 * @returns {[number, number] | null}
 */
function declaredMain(lines) {
  const [start, end] = [lines.indexOf(MAIN_MARK), lines.lastIndexOf(MAIN_MARK)];
  return start < end ? [titleAbove(lines, start, /^# /), end] : null;
}

/**
 * The stretch with the most prose and the fewest links, if a menu comes before it.
 * @param {string[]} lines
 * @returns {[number, number] | null}
 */
function likelyMain(lines) {
  let [best, run] = [
    { start: 0, end: 0, worth: 0 },
    { start: 0, worth: 0 },
  ];
  lines.forEach((line, at) => {
    if (run.worth <= 0) run = { start: at, worth: 0 };
    run.worth += worthOf(line);
    if (run.worth > best.worth) best = { ...run, end: at + 1 };
  });
  const start = titleAbove(lines, best.start, /^#{1,2} /);
  const links = lines.slice(0, start).join().match(MARKED_ADDRESS)?.length ?? 0;
  // One sentence in a footer does not outweigh a listing.
  const enough = Math.min(SUREST_WORTH, lines.join('').replace(MARKED_ADDRESS, '').length / 3);
  return best.worth >= enough && links >= FEWEST_MENU_LINKS ? [start, best.end] : null;
}

/** @param {string} line */
function worthOf(line) {
  const [prose, links] = [line.replace(MARKED_LINK, '').length, line.match(MARKED_ADDRESS)?.length ?? 0];
  const isProse = (prose >= SHORTEST_PROSE && prose > 5 * links) || line.startsWith('| ');
  return isProse ? prose : -COST_OF_A_LINK * links;
}

/**
 * The line of the content's own heading, which may stand above a byline and some links.
 * @param {string[]} lines
 * @param {number} start
 * @param {RegExp} heading
 */
function titleAbove(lines, start, heading) {
  if (lines.slice(start, start + MOST_LINES_TO_A_TITLE).some((line) => line.startsWith('# '))) return start;
  const first = Math.max(0, start - MOST_LINES_TO_A_TITLE);
  const above = lines.slice(first, start + 1);
  // A site's name is a heading that is nothing but a link.
  const isTitle = (/** @type {string} */ line) => heading.test(line) && /\p{L}/u.test(line.replace(MARKED_LINK, ''));
  const top = above.findLastIndex((line) => isTitle(line) && line.startsWith('# '));
  const at = top >= 0 ? top : above.findLastIndex(isTitle);
  return at >= 0 && (above.slice(at).join().match(MARKED_ADDRESS)?.length ?? 0) < 2 * FEWEST_MENU_LINKS
    ? first + at
    : start;
}

/**
 * Without the page's own origin and what only tracks. Nothing for a long one, or for a place in the same page.
 * @param {string} address
 * @param {number} longest
 */
function briefAddress(address, longest) {
  const [, place, query = '', fragment = ''] = /^([^?#]*)(?:\?([^#]*))?(#.*)?$/s.exec(address) ?? [];
  const kept = query.split('&').filter((parameter) => parameter && !TRACKING_PARAMETER.test(parameter));
  const isHere = address.split('#')[0] === location.href.split('#')[0] && !/^#[/!]/.test(fragment);
  const isOwn = place.startsWith(`${location.origin}/`) && !place.startsWith(`${location.origin}//`);
  const brief = place.slice(isOwn ? location.origin.length : 0) + (kept.length ? `?${kept.join('&')}` : '') + fragment;
  return isHere || brief.length > longest ? '' : brief;
}
