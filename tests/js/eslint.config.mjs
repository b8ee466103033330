import js from '@eslint/js';
import globals from 'globals';

import nativeMembers from './native-members.mjs';

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-eval': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['crates/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['crates/tabyard-{page,camofox,bidi}/js/*.js'],
    ignores: ['crates/tabyard-bidi/js/commands.js'],
    plugins: { tabyard: { rules: { 'native-members': nativeMembers } } },
    rules: {
      'tabyard/native-members': 'error',
      'no-multi-str': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: String.raw`TemplateElement[value.raw=/\n *(\n|\x2f[\x2f*]|import |export )/]`,
          message: 'The bundler would drop this line of the template.',
        },
      ],
    },
  },
  { files: ['crates/*/extension/*.js'], languageOptions: { globals: globals.webextensions } },
  { files: ['tests/**/*.mjs', 'packages/npm/*.js'], languageOptions: { globals: globals.node } },
  { files: ['tests/apps/**/*.mjs'], languageOptions: { globals: globals.browser } },
];
