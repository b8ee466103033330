import js from '@eslint/js';
import globals from 'globals';

import nativeMembers from './native-members.mjs';

export default [
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-eval': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['crates/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['crates/tabyard-{page,camofox}/js/*.js'],
    plugins: { tabyard: { rules: { 'native-members': nativeMembers } } },
    rules: { 'tabyard/native-members': 'error' },
  },
  { files: ['crates/*/extension/*.js'], languageOptions: { globals: globals.webextensions } },
  { files: ['tests/**/*.mjs'], languageOptions: { globals: globals.node } },
  { files: ['tests/apps/*.mjs'], languageOptions: { globals: globals.browser } },
];
