"""Publishing commands to an MQTT broker, where Home Assistant finds each goal as a trigger.

Each command has a connection of its own, which is dropped if the broker does not answer in time. So no queue can hold
a command back and send it late.
"""

import json
import os
import re
import socket
import struct
import time
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from phonetrack.errors import InputError
from phonetrack.names import name_key

PORTS = {"mqtt": 1883, "mqtts": 8883}
PASSWORD_VARIABLE = "PHONETRACK_MQTT_PASSWORD"
PATIENCE_SECONDS = 2.0


class NotDelivered(InputError):
    """The message says why, and holds no secret."""


def identifier(*names: str) -> str:
    """ASCII that is the same for every spelling of these names, and different for any others."""
    keys = list(map(name_key, names))
    plain = unicodedata.normalize("NFKD", " ".join(keys)).encode("ascii", "ignore").decode()
    return "_".join([*re.findall(r"[a-z0-9]+", plain[:40]), sha256(json.dumps(keys).encode()).hexdigest()[:8]])


class Publisher:
    """`url` is `mqtt://[user[:password]@]host[:port][/home]`, or `mqtts://` for TLS."""

    def __init__(self, url: str, password: str = "") -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port or PORTS[parts.scheme]
            self._home = parts.path.strip("/") or "home"
            if parts.scheme not in PORTS or not self._host or {"?", "#"} & set(url):
                raise ValueError
            if not re.fullmatch(r"[A-Za-z0-9_-]+", self._home):
                raise ValueError
        except ValueError, KeyError:  # the address may hold a password, so it is not repeated
            raise InputError(
                "A broker's address looks like mqtt://localhost, or mqtts://user@host:8883/home. "
                "In a password, write characters such as / # ? as %2F %23 %3F."
            ) from None
        self._tls, self._user = parts.scheme == "mqtts", unquote(parts.username or "")
        self.password = unquote(parts.password or "") or password or os.environ.get(PASSWORD_VARIABLE, "")
        user = f"{parts.username}@" if parts.username else ""
        self.address = f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"  # with no password

    def topic(self, goal: Sequence[str]) -> str:
        return f"phonetrack/{self._home}/{identifier(*goal)}"

    def announce(self, goals: Sequence[Sequence[str]]) -> None:
        """Home Assistant's discovery. These messages describe triggers and fire none, so the broker keeps them."""
        device = {"identifiers": [f"phonetrack_{self._home}"], "name": f"phonetrack {self._home}"}
        trigger = {"automation_type": "trigger", "type": "command", "device": device}
        messages = {
            f"homeassistant/device_automation/phonetrack_{self._home}_{identifier(*goal)}/config": trigger
            | {"subtype": " ".join(goal), "topic": self.topic(goal)}
            for goal in goals
        }
        self._send(messages, retain=True)

    def publish(self, command: Mapping[str, str], content: Mapping[str, Any]) -> None:
        self._send({self.topic(list(command.values())): content}, retain=False)

    def _send(self, messages: Mapping[str, Mapping[str, Any]], *, retain: bool) -> None:
        client, answers = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False), []
        client.connect_timeout = PATIENCE_SECONDS
        client.on_connect = lambda client, data, flags, reason, properties: answers.append(reason)
        if self._user:
            client.username_pw_set(self._user, self.password or None)
        if self._tls:
            client.tls_set()

        def wait_for(done: Callable[[], object]) -> None:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not done():
                if (client.loop(0.05) or time.monotonic() > deadline) and not done():
                    raise TimeoutError("it did not answer")

        try:
            client.connect(self._host, self._port, keepalive=round(PATIENCE_SECONDS))
            wait_for(lambda: answers)
            if answers[0].is_failure:
                raise ConnectionRefusedError(f"it answered '{answers[0]}'")
            for topic, content in messages.items():
                wait_for(
                    client.publish(topic, json.dumps(content, ensure_ascii=False), qos=1, retain=retain).is_published
                )
            client.disconnect()
        except (OSError, ValueError, RuntimeError) as error:
            if isinstance(connection := client.socket(), socket.socket):
                with suppress(OSError), connection:  # a reset, so that the system does not go on sending
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            reason = getattr(error, "strerror", None) or error
            raise NotDelivered(f"Cannot use the broker at {self.address}: {reason}.") from None
