// Covers all the repository's JavaScript. It sits here because the packages that it imports do.
import js from '@eslint/js';
import globals from 'globals';

const PAGE = ['app/panel/page/*.js'];

export default [
  js.configs.recommended,
  {
    linterOptions: {reportUnusedDisableDirectives: 'error'},
    rules: {
      'eqeqeq': ['error', 'smart'],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {ignores: PAGE, languageOptions: {globals: globals.nodeBuiltin}},
  {files: PAGE, languageOptions: {globals: globals.browser}},
];
