import signal
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonetrack.errors import InputError
from recipes.live.mqtt import NotDelivered, Publisher, identifier
from tests.mosquitto import broker, free_port, subscriber
from tests.programs import needs

COMMAND = {"device": "café #1/+", "action": "on"}
GOAL = tuple(COMMAND.values())


@given(st.lists(st.text(max_size=12), min_size=1, max_size=3))
def test_an_id_is_plain_ascii_whatever_the_names(names):
    assert identifier(*names).replace("_", "").isalnum()
    assert identifier(*names).isascii()
    assert identifier(*names) != identifier(*names, "")


def test_an_id_is_stable():
    assert identifier("Table_Lamp", "on") == identifier("table lamp", "ON") == "table_lamp_on_a808998f"
    assert identifier("灯", "on") != identifier("门", "on")


@pytest.mark.parametrize("url", ["localhost", "http://ann:secret@host", "mqtt://ann:secret/x@host", "mqtt://h/a/#"])
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError, match="looks like") as raised:
        Publisher(url)
    assert "secret" not in str(raised.value)


@needs("mosquitto")
def test_each_goal_is_a_trigger_and_a_command_is_never_retained(tmp_path):
    with broker(tmp_path) as (_, port):
        publisher = Publisher(f"mqtt://127.0.0.1:{port}/flat")
        publisher.announce([GOAL])
        with subscriber(port, "homeassistant/+/+/config") as announced:
            _, trigger = announced()
        assert (trigger["automation_type"], trigger["subtype"]) == ("trigger", "café #1/+ on")
        with subscriber(port, trigger["topic"]) as commanded:
            publisher.publish(COMMAND, {"command": COMMAND})
            assert commanded()[1] == {"command": COMMAND}
        with subscriber(port, "phonetrack/#") as later:
            assert later(0.3) is None


@needs("mosquitto")
def test_a_command_that_a_stalled_broker_missed_is_reported_and_never_arrives(tmp_path):
    with broker(tmp_path) as (process, port), subscriber(port, "phonetrack/#") as commanded:
        publisher = Publisher(f"mqtt://127.0.0.1:{port}")
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(NotDelivered, match="did not answer"):
            publisher.publish(COMMAND, {"number": 1})
        process.send_signal(signal.SIGCONT)
        publisher.publish(COMMAND, {"number": 2})
        assert (commanded()[1], commanded(0.3)) == ({"number": 2}, None)


@needs("mosquitto")
def test_a_password_and_tls(tmp_path, monkeypatch):
    def run(command):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)

    run("mosquitto_passwd -b -c passwords ann s3cr/et")
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run(f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert {names}")
    files = f"certfile {tmp_path}/cert\nkeyfile {tmp_path}/key\npassword_file {tmp_path}/passwords"
    with broker(tmp_path, f"listener {(secure := free_port())} 127.0.0.1\n{files}"):
        with pytest.raises(NotDelivered, match="certificate"):
            Publisher(f"mqtts://ann:s3cr%2Fet@127.0.0.1:{secure}").announce([GOAL])
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        Publisher(f"mqtts://ann:s3cr%2Fet@127.0.0.1:{secure}").announce([GOAL])
        with pytest.raises(NotDelivered, match="authori") as raised:
            Publisher(f"mqtts://ann:guessed@127.0.0.1:{secure}").announce([GOAL])
        assert "guessed" not in str(raised.value)
        monkeypatch.setenv("PHONETRACK_MQTT_PASSWORD", "s3cr/et")
        Publisher(f"mqtts://ann@127.0.0.1:{secure}").announce([GOAL])
