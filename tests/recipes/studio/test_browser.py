"""The studio in real Chromium, with a WAV file as its microphone.

If the variable STUDIO_SCREENSHOTS names a folder, every state that is checked is also pictured there.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from acoustics.audio import read_audio
from recipes.studio.workspace import Workspace
from tests.mosquitto import broker, free_port, subscriber
from tests.programs import found, needs

pytestmark = [needs("chromium"), needs("mosquitto")]
RATE, LONG = 16000, 180_000
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NO_MICROPHONE = "navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', 'NotFoundError'))"
RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}


@contextmanager
def studio(folder, port):
    command = [sys.executable, "-m", "phonetrack", "studio", folder, "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@contextmanager
def browser_page(*arguments):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found("chromium"), args=[*OFFLINE, *arguments])
        page, errors = browser.new_page(), []
        page.on("pageerror", errors.append)
        expect.set_options(timeout=30_000)
        yield page
        assert not errors


def with_microphone(path):
    return [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={path}%noloop",
    ]


def check(page, name):
    """axe finds no violation and nothing overflows, wide and light or narrow and dark."""
    for width, scheme in ((1024, "light"), (340, "dark")):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=scheme)
        results = Axe().run(page, options=RULES)
        assert not results.violations_count, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("STUDIO_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


def press(page, name, role="button"):
    """By the keyboard."""
    page.get_by_role(role, name=name, exact=True).first.press("Enter")


def fill(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).press("Enter")


def prompts(folder):
    """The order in which it will ask for the words."""
    scratch, words = Workspace(folder), [""]
    scratch.home.add_template("One lamp")
    scratch.home.say("lamp", "left")
    while word := scratch.next_word(words[-1]):
        scratch.takes.add(word, np.zeros(10))
        words.append(word)
    return words[1:]


def test_from_an_empty_folder_to_a_message_at_the_broker(speech, tmp_path, cli):
    microphone, folder, port, rng = (
        tmp_path / "microphone.wav",
        tmp_path / "home",
        free_port(),
        np.random.default_rng(0),
    )

    def will_say(takes):
        words = [read_audio(speech / f"english/1b4c9b89/{take}.flac")[0] for take in takes]
        samples = np.concatenate(
            [np.zeros(RATE), *(np.r_[0.3 * word / np.abs(word).max(), np.zeros(2 * RATE)] for word in words)]
        )
        soundfile.write(microphone, samples + 3e-4 * rng.normal(size=len(samples)), RATE)

    with broker(tmp_path) as (mosquitto, mqtt), browser_page(*with_microphone(microphone)) as page:
        with studio(folder, port) as address:
            page.goto(address)
            expect(page.get_by_role("heading", name="Start from a template")).to_be_visible()
            check(page, "home-empty")
            press(page, "One lamp")
            fill(page, "Name of the device", "<img src=x>")
            expect(page.get_by_text("I do not know how this is said.")).to_be_visible()
            check(page, "home")
            press(page, "Remove <img src=x>")
            expect(page.get_by_label("Word for <img src=x>")).to_have_count(0)
            fill(page, "Word for lamp", "left")

            order = prompts(tmp_path / "scratch")
            will_say(f"{word}-{1 + order[:place].count(word)}" for place, word in enumerate(order))
            press(page, "Record", "link")
            press(page, "Start recording")
            expect(page.locator("#prompt")).to_have_text(order[0])
            expect(page.locator("#light")).to_have_text("Listening")
            expect(page.get_by_text("1 of 10 takes")).to_be_visible()
            check(page, "recording")
            expect(page.get_by_text("10 of 10 takes")).to_be_visible(timeout=LONG)
        # The server was killed. It comes back at the same address, with every take.
        press(page, "Enrol", "link")
        expect(page.get_by_role("alert")).to_contain_text("has stopped")
        with studio(folder, port), subscriber(mqtt, "phonetrack/#") as commanded:
            page.goto(f"{address}#record")
            page.reload()
            press(page, "left · 2")
            press(page, "Delete take 1")
            expect(page.get_by_text("9 of 10 takes")).to_be_visible()
            check(page, "takes")
            press(page, "Undo deleting “left”")
            press(page, "Next: enrol", "link")
            press(page, "Enrol")
            expect(page.get_by_role("progressbar")).to_be_visible()
            check(page, "enrolling")
            expect(page.get_by_text("Your system is ready.")).to_be_visible(timeout=LONG)
            check(page, "enrolled")

            press(page, "Settings", "link")
            press(page, "Learn from use")
            expect(page.get_by_role("button", name="Learn from use")).to_have_attribute("aria-pressed", "true")
            fill(page, "Address", f"mqtt://127.0.0.1:{mqtt}")
            expect(page.get_by_text("Connected.")).to_be_visible()
            check(page, "settings")

            will_say(["left-3", "on-3", "yes-3"])
            press(page, "Talk", "link")
            press(page, "Start listening")
            expect(page.get_by_text("I heard “left”")).to_be_visible()
            check(page, "talking")
            expect(page.get_by_text("Last command: lamp on")).to_be_visible()
            assert commanded()[1]["command"] == {"device": "lamp", "action": "on"}
            check(page, "done")

            mosquitto.kill()
            press(page, "Stop")
            expect(page.locator("#light")).to_have_text("Not listening")
            press(page, "Start listening")
            expect(page.get_by_role("alert")).to_contain_text("not delivered")
            check(page, "undelivered")
    takes = [speech / f"english/1b4c9b89/{word}-3.flac" for word in ("left", "off", "yes")]
    assert '"action": "off"' in cli("talk", folder / "system", *takes)[1]


@pytest.mark.parametrize(
    ("script", "explanation"), [("", "may not use"), (NO_MICROPHONE, "no microphone")], ids=["refused", "missing"]
)
def test_a_microphone_that_cannot_be_had_is_explained_to_a_user_with_one_switch(tmp_path, script, explanation):
    def choose(name):
        for _ in range(20):
            page.clock.run_for(2000)
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Space")
        raise AssertionError(f"The focus never came to {name}")

    with (
        studio(tmp_path / "home", 0) as address,
        browser_page("--use-fake-device-for-media-stream", "--deny-permission-prompts") as page,
    ):
        page.add_init_script(script)
        page.clock.install()
        page.goto(address)
        expect(page.get_by_role("button", name="One lamp")).to_be_visible()
        page.keyboard.press("Enter")
        choose("One lamp")
        expect(page.get_by_role("link", name="Next: record")).to_be_visible()
        choose("Next: record")
        expect(page.get_by_role("button", name="Start recording")).to_be_visible()
        choose("Start recording")
        expect(page.get_by_role("alert")).to_contain_text(explanation)
        expect(page.locator("#light")).to_have_text("Not listening")
        check(page, f"microphone-{explanation[:2]}")
