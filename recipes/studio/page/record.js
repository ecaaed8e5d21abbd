import { act, refresh, request, view } from "./api.js";
import { button, card, el, note, row, tell } from "./dom.js";
import { listen, microphone } from "./microphone.js";

/** @typedef {import("./api.js").Take} Take */

const LARGEST_UPLOAD = 10_000_000;
const prompt = el("p", { class: "prompt", id: "prompt", "aria-live": "polite" });
/** @type {{saved?: Take, deleted?: Take, opened?: string}} */
const recent = {};

/** @param {import("./api.js").State} state */
export function record({ words }) {
  if (!words.length)
    return [note("First describe your home."), el("a", { href: "#home", class: "main" }, "Go to Home")];
  const wanted = words.reduce((sum, each) => sum + each.wanted, 0);
  const done = words.reduce((sum, each) => sum + Math.min(each.takes.length, each.wanted), 0);
  const { saved, deleted } = recent;
  if (!microphone.on) prompt.textContent = done < wanted ? "Ready?" : "All done";
  return [
    el(
      "section",
      { class: "card centre", "aria-label": "Recording" },
      note("Say each word once, in your own time. You can stop, and go on another day."),
      prompt,
      ...microphone.indicator,
      done < wanted
        ? button(microphone.on ? "Stop" : "Start recording", microphone.on ? microphone.stop : start, {
            class: "main",
            "data-key": "start",
          })
        : el("a", { href: "#enrol", class: "main", "data-key": "start" }, "Next: enrol"),
      el("progress", { "aria-label": "Takes recorded", max: String(wanted), value: String(done) }),
      note(`${done} of ${wanted} takes`),
      row(
        saved && button(`Hear “${saved.word}”`, () => play(saved), { "data-key": "hear" }),
        saved && button(`Redo “${saved.word}”`, () => remove(saved).then(start), { "data-key": "redo" }),
      ),
    ),
    card(
      "Your takes",
      row(...words.map(opener)),
      ...words.filter((each) => each.word === recent.opened).map(takesOf),
      deleted && row(button(`Undo deleting “${deleted.word}”`, () => restore(deleted))),
    ),
  ];
}

function start() {
  prompt.textContent = "…";
  listen("record", ({ problem, word, saved }) => {
    if (problem) tell(`${problem} Nothing was kept.`);
    if (saved) {
      recent.saved = saved;
      tell("", `Saved “${saved.word}”.`);
      refresh();
    }
    if (word) prompt.textContent = word;
    else if (word === "") microphone.stop();
  });
}

/** @param {import("./api.js").Word} word */
function opener({ word, takes }) {
  const open = () => {
    recent.opened = recent.opened === word ? undefined : word;
    view.draw();
  };
  return button(`${word} · ${takes.length}`, open, {
    "aria-pressed": String(recent.opened === word),
    "data-key": word,
  });
}

/** @param {import("./api.js").Word} word */
function takesOf({ word, takes }) {
  const files = el("input", { type: "file", accept: "audio/*", multiple: "" });
  files.addEventListener("change", () => upload(word, [...(files.files ?? [])]));
  /** @param {string} name @param {number} index */
  const take = (name, index) =>
    el(
      "div",
      { class: "row spread" },
      el("p", {}, `“${word}”, take ${index + 1}${name.startsWith("learnt") ? ", from use" : ""}`),
      row(
        button("Hear", () => play({ word, name }), { "aria-label": `Hear take ${index + 1}` }),
        button("Delete", () => remove({ word, name }), { "aria-label": `Delete take ${index + 1}` }),
      ),
    );
  return el(
    "div",
    { class: "stack divided" },
    ...takes.map(take),
    row(button("Record one more", () => act("more", word, 1).then(start))),
    el("label", {}, `Add recordings of “${word}”, of up to 10 MB each`, files),
  );
}

/** @param {Take} take */
function play({ word, name }) {
  microphone.stop();
  new Audio(`api/takes/${encodeURIComponent(word)}/${name}`).play().catch(() => tell("That take cannot be played."));
}

/** @param {Take} take */
function remove(take) {
  Object.assign(recent, { deleted: take, saved: undefined });
  return act("delete", take.word, take.name);
}

/** @param {Take} take */
function restore(take) {
  recent.deleted = undefined;
  return act("restore", take.word, take.name);
}

/** @param {string} word @param {File[]} files */
async function upload(word, files) {
  for (const file of files) {
    if (file.size > LARGEST_UPLOAD) return tell(`${file.name} is larger than 10 MB.`);
    if (!(await request(`takes/${encodeURIComponent(word)}`, file))) return;
    tell("", `Added ${file.name}.`);
  }
}
