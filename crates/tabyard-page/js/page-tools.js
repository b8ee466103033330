// The tools that a page offers through WebMCP.

import { shorten } from './dom.js';
import { native } from './natives.js';

/** @typedef {{ name: string, description?: string, inputSchema?: unknown, window?: Window }} Tool */
/** @typedef {{ getTools(): Promise<Tool[]>, executeTool(tool: Tool, input: object): Promise<unknown> }} ModelContext */

const MOST_TOOLS = 100;
const LONGEST_TEXT = 10_000;
const LONGEST_ANSWER = 1_000_000;

/** @returns {ModelContext | undefined} */
function modelContext() {
  return Reflect.get(native(document), 'modelContext');
}

/**
 * The document's own come before those that its frames share with it.
 * @param {ModelContext} context
 */
async function toolsOf(context) {
  return (await context.getTools()).sort((a, b) => Number(b.window === window) - Number(a.window === window));
}

/** @param {unknown} value */
function asText(value) {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}

/** `null` where the browser gives this document no WebMCP. */
export async function listPageTools() {
  const context = modelContext();
  if (!context?.getTools) return null;
  return (await toolsOf(context)).slice(0, MOST_TOOLS).map(({ name, description, inputSchema }) => ({
    name,
    description: shorten(asText(description), LONGEST_TEXT),
    inputSchema: shorten(asText(inputSchema), LONGEST_TEXT),
  }));
}

/** @param {{ name: string, input: string }} call The input is JSON text. */
export async function callPageTool({ name, input }) {
  const context = modelContext();
  const tool = context && (await toolsOf(context)).find((each) => each.name === name);
  if (!tool) return 'missing';
  return context.executeTool(tool, JSON.parse(input)).then(
    (answer) => ({ answered: shorten(asText(answer), LONGEST_ANSWER) }),
    (error) => ({ failed: shorten(String(error), LONGEST_TEXT) }),
  );
}
