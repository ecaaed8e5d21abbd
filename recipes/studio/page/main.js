import { refresh, view } from "./api.js";
import { byId, present, tell } from "./dom.js";
import { enrol } from "./enrol.js";
import { home } from "./home.js";
import { microphone } from "./microphone.js";
import { record } from "./record.js";
import { settings } from "./settings.js";
import { talk } from "./talk.js";

/** @type {Record<string, [string, (state: import("./api.js").State) => import("./dom.js").Child[]]>} */
const PAGES = {
  "#home": ["Your home", home],
  "#record": ["Record your words", record],
  "#enrol": ["Enrol", enrol],
  "#talk": ["Talk", talk],
  "#settings": ["Settings", settings],
};
const POLL_MS = 400;
const heading = /** @type {HTMLElement} */ (document.querySelector("h1"));
let poll = 0;

view.draw = () => {
  const { state } = view;
  if (!state) return;
  const name = Object.hasOwn(PAGES, location.hash) ? location.hash : state.ready ? "#talk" : "#home";
  const [title, page] = PAGES[name] ?? ["", home];
  history.replaceState(null, "", name);
  document.title = `${title} · phonetrack studio`;
  heading.textContent = title;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.matches(`[href="${name}"]`) ? "page" : null;

  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const inside = byId("page").contains(focused);
  byId("page").replaceChildren(...present(page(state)));
  if (inside) {
    const controls = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-key]")]);
    (controls.find((each) => each.dataset.key === focused?.dataset.key) ?? heading).focus({ preventScroll: true });
  }
  clearTimeout(poll);
  if (state.enrolling && name === "#enrol") poll = setTimeout(refresh, POLL_MS);
};

addEventListener("hashchange", async () => {
  microphone.stop();
  tell("");
  view.draw();
  heading.focus();
  if (location.hash !== "#settings") await refresh();
});
refresh();
