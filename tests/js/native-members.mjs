// An ESLint rule: the members of a node that may be a form or a document are read through `native()`.

import { fileURLToPath } from 'node:url';
import ts from 'typescript';

/** The page's named elements hide the members of these. */
const EXPOSED_TYPES = ['HTMLFormElement', 'Document'];

const configFile = fileURLToPath(new URL('tsconfig.json', import.meta.url));
const { fileNames, options } = ts.getParsedCommandLineOfConfigFile(configFile, {}, ts.sys);
const program = ts.createProgram(fileNames, options);
const checker = program.getTypeChecker();

/** @param {string} name */
function globalType(name) {
  return checker.getDeclaredTypeOfSymbol(checker.resolveName(name, undefined, ts.SymbolFlags.Type, false));
}

/** @param {ts.Node} node */
function mayBeExposed(node) {
  const own = checker.getTypeAtLocation(node);
  const type = checker.getBaseConstraintOfType(own) ?? own;
  return (type.isUnion() ? type.types : [type]).some(
    (each) =>
      (each.getProperty('nodeType') || each.symbol?.name === 'EventTarget') &&
      EXPOSED_TYPES.some((name) => checker.isTypeAssignableTo(globalType(name), each)),
  );
}

/**
 * @param {ts.Node} node
 * @param {string} name
 */
function isCallOf(node, name) {
  return ts.isCallExpression(node) && node.expression.getText() === name;
}

/**
 * Whether the code around the node reads a member of it by name.
 * @param {ts.Node} node
 */
function hasMemberRead(node) {
  const { parent } = node;
  if (ts.isPropertyAccessExpression(parent)) return parent.expression === node;
  if (ts.isElementAccessExpression(parent))
    return parent.expression === node && !parent.argumentExpression.getText().startsWith('Symbol.');
  if (ts.isVariableDeclaration(parent)) return parent.initializer === node && ts.isObjectBindingPattern(parent.name);
  if (ts.isBinaryExpression(parent))
    return (
      parent.operatorToken.kind === ts.SyntaxKind.InKeyword &&
      parent.right === node &&
      !parent.left.getText().startsWith('Symbol.')
    );
  return isCallOf(parent, 'Reflect.get') && parent.arguments[0] === node;
}

export default {
  meta: {
    fixable: 'code',
    messages: {
      hidden: 'This may be a form or a document, whose named elements hide its members: read it through native().',
      kept: 'What native() gives is no node: read a member of it at once.',
    },
  },
  create: (context) => ({
    Program() {
      /** @param {ts.Node} node */
      const visit = (node) => {
        const report = (messageId, fix) =>
          context.report({ messageId, fix, loc: context.sourceCode.getLocFromIndex(node.getStart()) });
        if (isCallOf(node, 'native')) {
          if (!hasMemberRead(node)) report('kept');
        } else if (ts.isObjectBindingPattern(node)) {
          if (!node.parent.initializer && mayBeExposed(node)) report('hidden');
        } else if (hasMemberRead(node) && mayBeExposed(node)) {
          const wrap = (fixer) => fixer.replaceTextRange([node.getStart(), node.end], `native(${node.getText()})`);
          // Wrapping would part a cast from its comment.
          report('hidden', ts.getJSDocTypeTag(node) ? null : wrap);
        }
        ts.forEachChild(node, visit);
      };
      // The types are those of the file on disk, so any other text of it is left for the next run.
      const file = program.getSourceFile(context.filename);
      if (file?.text === context.sourceCode.text) ts.forEachChild(file, visit);
    },
  }),
};
