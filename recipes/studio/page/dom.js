// Building the page. Text is always set as text, so no name can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
export const present = (children) => children.filter((child) => child !== false && child != null);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => el("section", { class: "card" }, el("h2", {}, title), ...children);

/** @param {...Child} children */
export const row = (...children) => el("div", { class: "row" }, ...children);

/** @param {string} text */
export const note = (text) => el("p", { class: "soft" }, text);

/** @param {string} text @param {() => unknown} action @param {Record<string, string>} attributes */
export function button(text, action, attributes = {}) {
  const element = el("button", { type: "button", "data-key": attributes["aria-label"] ?? text, ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} text @param {boolean} on @param {(on: boolean) => unknown} change @param {string} [label] */
export const toggle = (text, on, change, label = text) =>
  button(`${on ? "✓ " : ""}${text}`, () => change(!on), { "aria-pressed": String(on), "aria-label": label });

/** @param {string} label @param {Record<string, string>} attributes */
export const field = (label, attributes = {}) =>
  el("label", {}, label, el("input", { autocomplete: "off", "data-key": label, ...attributes }));

/** @param {HTMLLabelElement[]} fields @param {string} text @param {(...values: string[]) => unknown} submit */
export function form(fields, text, submit) {
  const key = `${text} ${fields[0]?.textContent}`;
  const element = el("form", { class: "row" }, ...fields, el("button", { "data-key": key }, text));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(...[...element.querySelectorAll("input")].map((input) => input.value));
  });
  return element;
}

/** @param {string} problem @param {string} news */
export function tell(problem, news = "") {
  byId("problem").textContent = problem;
  byId("news").textContent = news;
  if (problem) byId("problem").scrollIntoView({ block: "nearest" });
}
