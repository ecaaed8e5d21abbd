import { act, view } from "./api.js";
import { card, field, form, note, row, tell, toggle } from "./dom.js";
import { PACES, scanning, setPace } from "./scanning.js";

/** @param {import("./api.js").State} state */
export function settings({ broker, learn, speak }) {
  /** @param {string} address @param {string} password */
  const connect = async (address = "", password = "") => {
    if (await act("connect", address, password)) tell("", address ? "Connected." : "Disconnected.");
  };
  /** @param {[string, number]} pace */
  const pace = ([name, seconds]) =>
    toggle(name, scanning.seconds === seconds, () => {
      setPace(seconds);
      view.draw();
    });
  return [
    card(
      "Connect a home",
      note("Commands go to an MQTT broker, where Home Assistant finds them. Leave the address empty for none."),
      form(
        [
          field("Address, such as mqtt://localhost", { value: broker, spellcheck: "false" }),
          field("Password, if it has one", { type: "password", autocomplete: "current-password" }),
        ],
        "Connect",
        connect,
      ),
    ),
    card(
      "Questions aloud",
      note("It does not listen while it speaks."),
      row(toggle("Speak the questions", speak, (on) => act("switch", "speak", on))),
    ),
    card(
      "Keep up with my voice",
      note("This stores audio on this computer: the words of commands that you confirmed become takes."),
      row(toggle("Learn from use", learn, (on) => act("switch", "learn", on))),
    ),
    card(
      "Single switch",
      note("The outline moves from button to button by itself, and Space or Enter presses the one that it is on."),
      row(...Object.entries(PACES).map(pace)),
    ),
  ];
}
