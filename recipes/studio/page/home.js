import { act } from "./api.js";
import { button, card, el, field, form, note, row, toggle } from "./dom.js";

/** @typedef {import("./api.js").State} State */

/** @param {State} state */
export function home(state) {
  return [
    note("List what you want to control. Each device and each action gets one word to say."),
    !state.editable && el("p", { class: "warning" }, "This home was written by hand. Change it in home.toml."),
    state.editable &&
      !state.devices.length &&
      card("Start from a template", row(...state.templates.map((name) => button(name, () => act("template", name))))),
    ...state.devices.map(device),
    state.editable &&
      card(
        "Add a device",
        form([field("Name of the device")], "Add", (name = "") => act("add", name, "")),
      ),
    state.commands.length > 0 && card("What to say", ...state.commands.map((each) => command(each, state))),
    state.commands.length > 0 && el("a", { href: "#record", class: "main" }, "Next: record"),
  ];
}

/** @param {State["devices"][number]} device */
function device({ name, actions, guarded }) {
  /** @param {string} action */
  const removable = (action) =>
    button(`${action} ✕`, () => act("remove", name, action), { "aria-label": `Remove ${action} from ${name}` });
  return card(
    name,
    actions.length ? row(...actions.map(removable)) : note("It needs an action, such as “on”."),
    form([field(`Another action for ${name}`)], "Add", (action = "") => act("add", name, action)),
    row(
      toggle("Always confirm", guarded, (on) => act("guard", name, on), `Always confirm ${name}`),
      button("Remove", () => act("remove", name, ""), { "aria-label": `Remove ${name}` }),
    ),
  );
}

/** @param {State["commands"][number]} command @param {State} state */
function command({ name, word }, state) {
  const warning = state.words.find((each) => each.word === word)?.warning;
  return el(
    "div",
    { class: "stack" },
    form([field(`Word for ${name}`, { value: word })], "Change", (chosen = "") => act("say", name, chosen)),
    warning ? el("p", { class: "warning", role: "status" }, warning) : null,
    warning?.startsWith("I do not know") &&
      form([field(`Words that sound like ${word}`)], "Use", (sounds = "") => act("pronounce", word, sounds)),
  );
}
