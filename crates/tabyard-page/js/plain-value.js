// Runs by itself in the page's own world, whose built-ins the page may have replaced, so it uses few.

/**
 * A script's value as plain data: awaited, free of cycles and of bounded depth.
 * @param {unknown} pending
 */
export async function plainValue(pending, deepest = 50) {
  let budget = 1_000_000;

  /** @type {(value: any, ancestors: { value: unknown, next: any } | null, depth: number) => unknown} */
  const plain = (value, ancestors, depth) => {
    if (budget-- < 0) throw new RangeError('The value has more than a million parts');
    if (value === undefined || value === null) return null;
    if (typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number') return value - value === 0 ? value : `${value}`;
    if (typeof value === 'function') return `[function ${value.name}]`;
    if (typeof value !== 'object') return value.toString();
    for (let each = ancestors; each; each = each.next) if (each.value === value) return '[circular]';
    if (depth > deepest) return '[too deep]';
    if (value.window === value) return '[window]';
    // A form's fields hide its members by name.
    const member = (/** @type {string} */ name) => Reflect.get(Object.getPrototypeOf(value), name, value);
    if (value instanceof Element) return `<${member('localName')}${member('id') ? `#${member('id')}` : ''}>`;
    if (value instanceof Node) return member('nodeValue') ?? member('nodeName');
    if (value instanceof Error || value instanceof RegExp) return `${value}`;

    const inner = (/** @type {unknown} */ part) => plain(part, { value, next: ancestors }, depth + 1);
    if (typeof value[Symbol.iterator] === 'function') {
      const items = [];
      for (const item of value) items[items.length] = inner(item);
      return items;
    }
    if (typeof value.toJSON === 'function') return inner(value.toJSON());
    /** @type {Record<string, unknown>} */
    const fields = { __proto__: null };
    for (const key in value) if (value[key] !== undefined) fields[key] = inner(value[key]);
    return fields;
  };
  return plain(await pending, null, 0);
}
