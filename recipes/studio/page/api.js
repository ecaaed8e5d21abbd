// The server holds all state. The page asks for changes, and shows the state that comes back.

import { tell } from "./dom.js";

/**
 * @typedef {{word: string, name: string}} Take
 * @typedef {{word: string, warning: string, takes: string[], wanted: number}} Word
 * @typedef {object} State
 * @property {string[]} templates
 * @property {boolean} editable
 * @property {{name: string, actions: string[], guarded: boolean}[]} devices
 * @property {{name: string, word: string}[]} commands
 * @property {Word[]} words
 * @property {boolean} enrolling
 * @property {number | null} progress
 * @property {string} outcome
 * @property {{word: string, takes: number, right: number, mistakes: string[]}[]} review
 * @property {{word: string, name: string | null, instead: string}[]} advice
 * @property {boolean} ready
 * @property {boolean} earlier
 * @property {string} broker
 * @property {boolean} learn
 * @property {boolean} speak
 */

export const UNREACHABLE = "The studio has stopped. Start it again; nothing is lost.";

/** @type {{state: State | null, draw: () => void}} */
export const view = { state: null, draw() {} };

/** Returns whether the server did it. @param {string} path @param {BodyInit} [body] */
export async function request(path, body) {
  try {
    const response = await fetch(`api/${path}`, body === undefined ? {} : { method: "POST", body });
    const content = await response.json();
    if (response.ok) {
      view.state = content;
      view.draw();
    } else tell(content.problem);
    return response.ok;
  } catch {
    tell(UNREACHABLE);
    return false;
  }
}

export const refresh = () => request("state");

/** @param {string} action @param {...(string | number | boolean)} values */
export function act(action, ...values) {
  tell("");
  return request(action, JSON.stringify(values));
}
