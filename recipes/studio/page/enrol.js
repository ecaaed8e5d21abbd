import { act } from "./api.js";
import { button, card, el, note, row } from "./dom.js";

/** @typedef {import("./api.js").State} State */

const bar = el("progress", { "aria-label": "Enrolling" });
const outcome = el("p", { role: "status" });

/** @param {State} state */
export function enrol(state) {
  if (state.progress) bar.value = state.progress;
  else bar.removeAttribute("value");
  outcome.textContent = state.enrolling ? "Learning your voice. This takes up to a minute." : state.outcome;
  return [
    card(
      "Learn my voice",
      note("This makes a system from your takes. They stay on this computer."),
      outcome,
      state.enrolling
        ? bar
        : row(
            state.ready && el("a", { href: "#talk", class: "main" }, "Next: talk"),
            button(state.ready ? "Enrol again" : "Enrol", () => act("enrol"), state.ready ? {} : { class: "main" }),
            state.earlier && button("Use the other system", () => act("back")),
          ),
    ),
    state.advice.length > 0 && card("What would help most", ...state.advice.map(advice)),
    state.review.length > 0 &&
      card(
        "How well each word is recognised",
        note("Each take was tried on a recogniser that had not heard it. The real one has heard them all."),
        el(
          "table",
          {},
          el("tr", {}, ...["Word", "Right", "Mistaken for"].map((name) => el("th", { scope: "col" }, name))),
          ...state.review.map(({ word, right, takes, mistakes }) =>
            el(
              "tr",
              {},
              el("th", { scope: "row" }, word),
              el("td", {}, `${right} of ${takes}`),
              el("td", {}, mistakes.join(", ") || "–"),
            ),
          ),
        ),
      ),
  ];
}

/** @param {State["advice"][number]} advice */
function advice({ word, name, instead }) {
  const follow = async () => {
    if (await (name && instead ? act("say", name, instead) : act("more", word, 2))) location.hash = "record";
  };
  return row(button(instead ? `Say “${instead}” in place of “${word}”` : `Record “${word}” twice more`, follow));
}
