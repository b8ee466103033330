import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-eval': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['crates/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['crates/tabyard-page/js/*.js'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: 'CallExpression[callee.property.name=/^(closest|getAttributeNames|matches)$/]',
          message: "A form's field can hide this method: use natives.js.",
        },
      ],
    },
  },
  { files: ['crates/*/extension/*.js'], languageOptions: { globals: globals.webextensions } },
  { files: ['tests/**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['tests/apps/*.mjs'], languageOptions: { globals: globals.browser } },
];
