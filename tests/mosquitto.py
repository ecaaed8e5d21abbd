"""A real MQTT broker on this machine, and a client that hears all that it is sent."""

import getpass
import json
import queue
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.programs import found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as own:
        return own.getsockname()[1]


@contextmanager
def broker(folder, more=""):
    """Yield its process and its open port. `more` may configure other listeners."""
    port = free_port()
    lines = ["per_listener_settings true", f"user {getpass.getuser()}", more, f"listener {port} 127.0.0.1"]
    (folder / "mosquitto.conf").write_text("\n".join([*lines, "allow_anonymous true\n"]))
    with subprocess.Popen([found("mosquitto"), "-c", folder / "mosquitto.conf"], stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield process, port
        finally:
            process.kill()


@contextmanager
def subscriber(port, topic):
    """Yield a function that gives the topic and content of the next message, or None after so many seconds."""
    client, messages = Client(CallbackAPIVersion.VERSION2), queue.Queue()
    client.on_message = lambda client, data, message: messages.put((message.topic, json.loads(message.payload)))
    client.on_subscribe = lambda *_: messages.put("subscribed")
    client.connect("127.0.0.1", port)
    client.subscribe(topic, 1)
    client.loop_start()

    def next_message(seconds=10):
        with suppress(queue.Empty):
            return messages.get(timeout=seconds)

    try:
        assert next_message() == "subscribed"
        yield next_message
    finally:
        client.disconnect()
        client.loop_stop()
