"""The studio's waits, as seen in Chromium: `python -m tests.benchmarks.studio SPEECH_FOLDER`.

The home has 15 words with two takes each. Ten are one speaker's commands, and five are another's digits.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from playwright.sync_api import expect

from recipes.studio.workspace import Workspace
from tests.benchmarks.conditions import RATE, read
from tests.recipes.studio.test_browser import LONG, browser_page, press, studio, with_microphone

DEVICES, ACTIONS = ("one", "two", "three", "four", "five"), ("on", "off", "up", "down", "left", "right", "go", "stop")
# From sending the block of sound that ends a word, to the first frame that is drawn after its answer.
TIMER = """
window.waits = [];
window.WebSocket = class extends WebSocket {
  sent = [];
  send(data) { this.sent.push(performance.now()); super.send(data); }
  constructor(address) {
    super(address);
    this.addEventListener("message", ({ data }) => {
      const began = this.sent.shift();
      if (data.includes('"heard"')) requestAnimationFrame(() => waits.push(performance.now() - began));
    });
  }
};
"""


def measure(speech, folder):
    def take(word, number):
        name = f"digits/george/george-{word}" if word in DEVICES else f"english/1b4c9b89/{word}"
        samples = read(speech / f"{name}-{number}.flac")
        return 0.3 * samples / np.abs(samples).max()

    workspace = Workspace(folder / "home")
    for device in DEVICES:
        for action in ACTIONS:
            workspace.home.add(device, action)
    for word in workspace.home.words:
        for number in (1, 2):
            workspace.takes.add(word, take(word, number))
    said = [word for goal in zip(DEVICES, ACTIONS, strict=False) for word in (*goal, "yes")]
    sound = np.concatenate([np.r_[np.zeros(2 * RATE), take(word, 3)] for word in said])
    soundfile.write(folder / "said.wav", sound + 3e-4 * np.random.default_rng(0).normal(size=len(sound)), RATE)
    with studio(folder / "home", 0) as address, browser_page(*with_microphone(folder / "said.wav")) as page:
        page.add_init_script(TIMER)
        page.goto(f"{address}#enrol")
        time.sleep(20)  # the studio loads its libraries while the user records
        began = time.perf_counter()
        press(page, "Enrol")
        expect(page.get_by_text("Your system is ready.")).to_be_visible(timeout=LONG)
        print(f"Enrolled in {time.perf_counter() - began:.1f} s")
        press(page, "Talk", "link")
        press(page, "Start listening")
        time.sleep(len(sound) / RATE + 3)
        waits = page.evaluate("waits")
        print(f"{len(waits)} replies: median {np.median(waits):.0f} ms, longest {max(waits):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]), Path(scratch))
