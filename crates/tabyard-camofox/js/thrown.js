// What a script has thrown, in words.

/** @param {unknown} thrown */
export function wordsOfThrown(thrown) {
  try {
    const isData = typeof thrown === 'object' && !(thrown instanceof Error);
    return (isData ? JSON.stringify(thrown) : String(thrown)).slice(0, 2000);
  } catch {
    return 'a value that cannot be shown';
  }
}
