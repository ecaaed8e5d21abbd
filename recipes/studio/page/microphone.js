// The microphone's raw samples go to the server, which finds the words in them and answers every block.

import { UNREACHABLE, view } from "./api.js";
import { el, tell } from "./dom.js";

/**
 * @typedef {object} Message
 * @property {string} [problem]
 * @property {string} [word] to record next
 * @property {import("./api.js").Take} [saved]
 * @property {string} [question]
 * @property {{word: string, meaning: string}[]} [choices]
 * @property {string} [heard]
 * @property {{goal: string, chance: number}[]} [belief]
 * @property {{goal: string, delivered: boolean}} [done]
 * @property {import("./api.js").Take[]} [learnt]
 */

const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const QUIET_MS = 1000; // without an answer, after which it is not listening
const MOST_WAITING = 100; // blocks. Sound that waits longer could lead to a command that comes late.
/** @type {Record<string, string>} */
const EXPLANATIONS = {
  NotAllowedError: "The browser may not use the microphone. Allow it with the icon beside the address, and try again.",
  NotFoundError: "There is no microphone. Plug one in, and try again.",
  NotReadableError: "Another program is using the microphone. Close it, and try again.",
};

const meter = el("meter", { "aria-label": "Microphone level", min: "-70", max: "0", high: "-3", value: "-70" });
const light = el("p", { class: "soft", id: "light" }, "Not listening");

export const microphone = {
  indicator: [meter, light],
  on: false,
  deafened: false, // while the page itself makes a sound, so that it never answers itself
  stop() {},
};

/** @param {"record" | "talk"} purpose @param {(message: Message) => void} receive */
export async function listen(purpose, receive) {
  microphone.stop();
  tell("");
  const context = new AudioContext();
  /** @type {MediaStream | undefined} */
  let stream;
  /** @type {WebSocket | undefined} */
  let socket;
  let [running, answered, waiting] = [true, -QUIET_MS, 0];
  const show = () => {
    const arriving = running && performance.now() - answered < QUIET_MS;
    light.textContent = !arriving ? "Not listening" : microphone.deafened ? "Speaking" : "Listening";
    if (!arriving) meter.value = meter.min;
  };
  const timer = setInterval(show, 200);
  /** @param {string} [problem] */
  const stop = (problem) => {
    for (const track of stream?.getTracks() ?? []) track.stop();
    if (!running) return;
    running = microphone.on = false;
    clearInterval(timer);
    socket?.close();
    context.close();
    show();
    if (problem) tell(problem);
    view.draw();
  };
  Object.assign(microphone, { on: true, stop: () => stop() });
  view.draw();

  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
    await context.audioWorklet.addModule("capture.js");
  } catch (error) {
    return stop(EXPLANATIONS[/** @type {Error} */ (error).name] ?? `The microphone cannot be used: ${error}`);
  }
  if (!running) return stop();
  stream.getTracks()[0]?.addEventListener("ended", () => stop("The microphone was unplugged."));
  const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: /** @type {const} */ ("explicit") };
  const capture = new AudioWorkletNode(context, "capture", options);
  const server = new WebSocket(`api/${purpose}/${Math.round(context.sampleRate)}`);
  socket = server;
  let told = "";
  server.onclose = (event) => stop(event.reason || told || UNREACHABLE);
  server.addEventListener("message", () => stream && context.createMediaStreamSource(stream).connect(capture), {
    once: true,
  });
  server.onmessage = (event) => {
    if (waiting) [answered, waiting] = [performance.now(), waiting - 1];
    /** @type {Message[]} */
    const messages = JSON.parse(event.data);
    told = messages.at(-1)?.problem ?? "";
    messages.forEach(receive);
  };
  capture.port.onmessage = (/** @type {MessageEvent<Float32Array<ArrayBuffer>>} */ { data }) => {
    if (!running || waiting >= MOST_WAITING) return;
    if (microphone.deafened) data.fill(0);
    meter.value = 20 * Math.log10(Math.max(...data.map(Math.abs), 1e-6));
    server.send(data);
    waiting++;
  };
}
