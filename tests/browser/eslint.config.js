// Patterns start at the repository's root, where `make lint-web` runs.

import js from '@eslint/js';
import globals from 'globals';

/** Each folder of web/ may import only from those before it. */
const LAYERS = ['model', 'page', 'server', 'picture', 'input', 'panel'];

const layering = LAYERS.map((layer, index) => ({
  files: [`web/${layer}/**`],
  rules: {
    'no-restricted-imports': ['error', {
      patterns: ['../*.js', ...LAYERS.slice(index + 1).map((later) => `../${later}/*`)],
    }],
  },
}));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      'eqeqeq': 'error',
      'max-len': ['error', 100],
      'max-lines-per-function': ['error', 50],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML']
        .map((property) => ({ property, message: 'Text enters the page as text.' }))],
    },
  },
  ...layering,
  { files: ['tests/**'], languageOptions: { globals: globals.node } },
];
