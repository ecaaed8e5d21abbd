import { act, view } from "./api.js";
import { button, card, el, note, row, tell } from "./dom.js";
import { listen, microphone } from "./microphone.js";

/** @typedef {import("./microphone.js").Message} Message */

const ECHO_MS = 400; // that a room takes to fall silent
const question = el("p", { class: "question", id: "question", "aria-live": "polite" });
/** @type {Message} */
let shown = {};
/** @type {SpeechSynthesisUtterance | undefined} */
let speaking;

/** @param {import("./api.js").State} state */
export function talk({ ready, broker }) {
  if (!ready)
    return [note("First record your words, and enrol."), el("a", { href: "#enrol", class: "main" }, "Go to Enrol")];
  const { choices = [], heard, belief = [], done, learnt = [] } = microphone.on ? shown : {};
  if (!microphone.on) question.textContent = "Ready?";
  return [
    el(
      "section",
      { class: "card centre", "aria-label": "The question" },
      question,
      row(
        ...choices.map(({ word, meaning }) =>
          el("p", { class: "chip" }, word === meaning ? word : `${word} (${meaning})`),
        ),
      ),
      ...microphone.indicator,
      button(microphone.on ? "Stop" : "Start listening", microphone.on ? microphone.stop : start, {
        class: "main",
        "data-key": "start",
      }),
    ),
    heard !== undefined &&
      card(
        heard ? `I heard “${heard}”` : "That was no command",
        ...belief.map(({ goal, chance }) =>
          el(
            "div",
            { class: "row spread" },
            el("p", {}, `${goal}: ${Math.round(100 * chance)}%`),
            el("progress", { "aria-label": `Belief in ${goal}`, value: String(chance) }),
          ),
        ),
      ),
    done &&
      card(
        `Last command: ${done.goal}`,
        note(done.delivered ? "It was sent to your home." : "It was not sent anywhere."),
        learnt.length > 0 && row(button("That was wrong: do not learn from it", () => unlearn(learnt))),
      ),
    !broker && note("No home is connected yet, so commands are only shown here. Connect one under Settings."),
  ];
}

function start() {
  shown = {};
  listen("talk", (message) => {
    const { problem = "", done } = message;
    const news = done && !problem ? `${done.delivered ? "Done" : "Understood"}: ${done.goal}.` : "";
    const asked = message.question !== shown.question || message.belief ? message.question : "";
    shown = { ...shown, belief: [], ...(done && { learnt: [] }), ...message };
    question.textContent = shown.question ?? "";
    tell(problem, news);
    view.draw();
    if (view.state?.speak) speak(news || (done ? problem : asked));
  });
}

/** @param {import("./api.js").Take[]} takes */
async function unlearn(takes) {
  shown.learnt = [];
  for (const { word, name } of takes) await act("delete", word, name);
}

/** Only a voice on this computer is used, since others would send the text away. @param {string} [text] */
function speak(text) {
  if (!text) return;
  const voice = speechSynthesis.getVoices().find((each) => each.localService && each.lang.startsWith("en"));
  if (!voice) return tell("This computer has no English voice, so nothing is said aloud.");
  const utterance = Object.assign(new SpeechSynthesisUtterance(text), { voice });
  const hearAgain = () => {
    if (speaking === utterance) microphone.deafened = false;
  };
  utterance.onend = utterance.onerror = () => setTimeout(hearAgain, ECHO_MS);
  speaking = utterance;
  microphone.deafened = true;
  speechSynthesis.cancel();
  speechSynthesis.speak(utterance);
}

speechSynthesis.getVoices(); // some browsers begin to load them only when asked
