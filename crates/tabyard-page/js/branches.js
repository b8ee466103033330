// Which items of a tree are branches, where `aria-expanded` does not say or says wrong.

import { closestMatch, isMatch, native } from './natives.js';

const SUBTREE = 'ul, ol, [role=group]';
const IN_A_TREE = '[role=tree], [class*=tree i]:not([class*=street i]), [id*=tree i]:not([id*=street i])';
/** An item's toggle or icon is among its first few elements. */
const MOST_MARKED_PARTS = 6;
const CLASS_MARKS = Object.entries({
  '': /(^|[-_])(leaf|noop)$/i,
  expanded: /(^|[-_])(expanded|open(ed)?|(caret|chevron|angle)-down)$/i,
  collapsed: /(^|[-_])(collapsed|closed|expandable|has-?children|branch|folder|(caret|chevron|angle)-right)$/i,
});

/**
 * `''` for a leaf that `aria-expanded` would pass off as a branch, and `null` if there is nothing to add to that.
 * @param {Element} item
 * @param {string} role
 */
export function branchStateOf(item, role) {
  if (!native(item).firstElementChild && role === 'listitem') return null;
  const subtree = native(item).querySelector(SUBTREE);
  const isInATree = role === 'treeitem' || closestMatch(item, IN_A_TREE) !== null;
  if (!subtree && !isInATree) return null;

  const inner = native(item).getElementsByTagName('*');
  const parts = [item, ...Array.from({ length: MOST_MARKED_PARTS }, (_, at) => inner[at] ?? []).flat()].filter(
    (part) => !native(subtree)?.contains(part) && closestMatch(part, 'li, [role=treeitem], [role=listitem]') === item,
  );
  const classes = isInATree ? parts.flatMap((part) => [...native(part).classList]) : [];
  const marked = CLASS_MARKS.find(([, mark]) => classes.some((name) => mark.test(name)))?.[0] ?? null;
  if (marked === '') return marked;
  if (parts.some((part) => isMatch(part, '[aria-expanded], details'))) return null;
  if (!subtree || !native(subtree).firstElementChild) return marked;
  // A subtree that shows is told by its indentation.
  return !native(subtree).checkVisibility() ? 'collapsed' : role === 'treeitem' ? 'expanded' : null;
}
