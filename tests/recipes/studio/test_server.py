"""The studio's server, without a browser."""

import io
import tomllib

import numpy as np
import pytest
import soundfile
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from phonetrack.errors import InputError
from recipes.studio.server import LARGEST_UPLOAD, application
from recipes.studio.systems import is_worse
from recipes.studio.takes import MOST_LEARNT, fault_of
from recipes.studio.workspace import Workspace
from tests.toy import RATE, say

ADDRESS = "127.0.0.1:8750"
WORD = say("a s i", np.random.default_rng(0))[0]


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "studio")


@pytest.fixture
def client(workspace):
    return TestClient(application(workspace, 8750), f"http://{ADDRESS}/{workspace.token}")


@pytest.fixture
def act(client):
    return lambda action, *arguments: client.post(f"/api/{action}", json=arguments).json()


def wav(samples, rate=RATE):
    soundfile.write(content := io.BytesIO(), samples, rate, format="WAV")
    return content.getvalue()


def test_only_our_own_page_with_the_token_gets_in(client, workspace):
    assert client.get("/").status_code == 200
    assert client.get(f"http://{ADDRESS}/api/state").status_code == 403
    assert client.get(f"http://{ADDRESS}/{workspace.token[:-1]}/api/state").status_code == 403
    assert client.get("/api/state", headers={"host": "rebound.test:8750"}).status_code == 403
    assert client.post("/api/enrol", json=[], headers={"origin": "http://127.0.0.1:9"}).status_code == 403
    socket = f"ws://{ADDRESS}/{workspace.token}/api/record/16000"
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(socket, headers={"origin": "http://other.test"}):
        pass


def test_a_folder_with_other_files_is_refused(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="not an empty folder"):
        Workspace(tmp_path)


def test_a_home_is_an_ordinary_ontology_and_its_words_are_checked(act, workspace):
    def warnings(state):
        return {each["word"]: each["warning"][:11] for each in state["words"] if each["warning"]}

    assert not warnings(act("template", "Living room"))
    act("add", "Light", "Right")
    assert warnings(act("add", "../<b>", "on")) == {
        "light": "This sounds",
        "right": "This sounds",
        "../<b>": "I do not kn",
    }
    assert "letters" in act("say", "../<b>", "../x")["problem"]
    assert "already" in act("say", "../<b>", "lamp")["problem"]
    act("remove", "light", ""), act("say", "../<b>", "Zorbly")
    assert "ordinary" in act("pronounce", "zorbly", "qqq")["problem"]
    assert not warnings(act("pronounce", "zorbly", "sore bee"))
    home = tomllib.loads((workspace.folder / "home.toml").read_text())
    assert (home["goals"]["../<b>"], home["commands"], home["confirm"]) == (["on"], {"../<b>": "zorbly"}, ["door"])
    assert all(
        "not understand" in act(*request)["problem"] for request in (["add", 1, 2], ["nothing"], ["template", ""])
    )


@pytest.mark.parametrize(
    ("samples", "fault"),
    [(WORD, ""), (0 * WORD, "silent"), (np.clip(30 * WORD, -1, 1), "clipped"), (WORD[: len(WORD) // 2], "cut off")],
    ids=["good", "silent", "clipped", "cut off"],
)
def test_a_take_is_judged(samples, fault):
    assert fault in fault_of(samples) if fault else not fault_of(samples)


def test_takes_are_added_heard_deleted_and_brought_back(client, act, cli, workspace):
    act("template", "One lamp")
    (name,) = client.post("/api/takes/lamp", content=wav(WORD)).json()["words"][0]["takes"]
    np.testing.assert_allclose(
        soundfile.read(io.BytesIO(client.get(f"/api/takes/lamp/{name}").content))[0], WORD, atol=1e-4
    )
    assert not act("delete", "lamp", name)["words"][0]["takes"]
    assert act("restore", "lamp", name)["words"][0]["takes"] == [name]
    assert cli("check", workspace.folder / "recordings")[0] == 0
    for word, content, problem in (
        ("lamp", b"text", "cannot be used"),
        ("fan", wav(WORD), "not one of"),
        ("lamp", bytes(LARGEST_UPLOAD + 1), "10 MB"),
    ):
        assert problem in client.post(f"/api/takes/{word}", content=content).json()["problem"]
    assert "problem" in act("delete", "..", name)
    assert "problem" in act("delete", "lamp", "../../../studio")


def test_a_take_is_on_disk_when_the_page_is_told_and_a_second_page_takes_the_microphone(client, act, workspace):
    act("template", "One lamp")
    quiet = 0.001 * np.random.default_rng(0).normal(size=2 * RATE)
    address = f"ws://{ADDRESS}/{workspace.token}/api/record/{RATE}"
    with client.websocket_connect(address) as page:
        ((first,), messages) = page.receive_json(), []
        for block in np.array_split(np.r_[quiet, WORD, quiet, np.clip(30 * WORD, -1, 1), quiet].astype("<f4"), 40):
            page.send_bytes(block.tobytes())
            messages += page.receive_json()
        assert messages[0]["saved"]["word"] == first["word"] != messages[0]["word"]
        assert workspace.takes.path(**messages[0]["saved"]).stat().st_size > 2 * len(WORD)
        assert "clipped" in messages[1]["problem"]
        with client.websocket_connect(address) as second:
            assert second.receive_json() == [{"word": messages[0]["word"]}]
            assert "Another window" in page.receive()["reason"]


def test_old_takes_from_use_make_way_and_recorded_ones_stay(workspace):
    recorded = workspace.takes.add("lamp", WORD)
    learnt = [workspace.takes.add("lamp", WORD, learnt=True) for _ in range(MOST_LEARNT + 2)]
    assert workspace.takes.of("lamp") == [recorded, *learnt[2:]]


def test_a_new_system_is_worse_only_beyond_chance():
    before = dict.fromkeys("abcdefgh", True) | {"i": False}
    assert not is_worse(before, before | {"a": False})
    assert not is_worse(before, before | {"a": False, "b": False, "i": True})
    assert is_worse(before, before | dict.fromkeys("abc", False))
