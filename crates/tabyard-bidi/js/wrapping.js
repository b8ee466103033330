// Hears of the page's calls without changing what they do.

const { apply } = Reflect;

/**
 * Calls `note` whenever a method or a setter has run. The wrapper has the original's name and length, and looks native.
 * @param {object} owner
 * @param {string} name
 * @param {(receiver: any, args: any[], result: any) => unknown} note
 */
export function after(owner, name, note) {
  const member = Object.getOwnPropertyDescriptor(owner, name);
  const part = member?.set ? 'set' : 'value';
  if (!member?.[part]) return;
  member[part] = new Proxy(member[part], {
    apply: (original, receiver, args) => {
      const result = apply(original, receiver, args);
      try {
        note(receiver ?? window, args, result);
      } catch {
        // The page may have broken a built-in, which must not fail its own call.
      }
      return result;
    },
  });
  Object.defineProperty(owner, name, member);
}
