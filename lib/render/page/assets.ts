export { SCRIPT } from './script.ts';
export { STYLESHEET } from './stylesheet.ts';
