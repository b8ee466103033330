// The caller's script. It outlives the request that starts it, since the server closes a tab whose request is slow.

/** Works under any content security policy, but only until the request's code first awaits. */
// eslint-disable-next-line no-eval
const runGlobally = eval;

const FUNCTION_LITERAL = /^(async\b\s*)?(function\b|\([^)]*\)\s*=>|[\w$]+\s*=>)/;
const MOST_SPLITS_TRIED = 50;

/**
 * Runs the text once, under the first reading of it that compiles.
 * @param {string} text
 * @returns {Promise<unknown>}
 */
export async function runScript(text) {
  const returning = (/** @type {string} */ expression) => `return (\n${expression.replace(/;\s*$/, '')}\n)`;
  const expression = compile(returning(text));
  if (expression) {
    const value = await expression();
    return typeof value === 'function' && FUNCTION_LITERAL.test(text) ? value() : value;
  }
  const body = compile(text);
  if (!body || isPlainScript(text)) return runGlobally(text);

  // With a top-level `await` or `return` it is a function's body, whose last expression gives the value.
  for (const { index } of [...text.matchAll(/;|\n(?=\s*[\w$'"])/g)].slice(-MOST_SPLITS_TRIED).reverse()) {
    const head = text.slice(0, index + 1);
    const whole = compile(head) && compile(`${head}\n${returning(text.slice(index + 1))}`);
    if (whole) return whole();
  }
  return body();
}

/**
 * @param {string} body
 * @returns {(() => Promise<unknown>) | null}
 */
function compile(body) {
  try {
    return Reflect.construct(runScript.constructor, [body]);
  } catch {
    return null;
  }
}

/** @param {string} text */
function isPlainScript(text) {
  try {
    // A syntax error comes before the first statement.
    runGlobally(`throw null;\n${text}`);
  } catch (thrown) {
    return thrown === null;
  }
}
