"""A real host and broker for the tests. PARLEY names the program, and plugins/sdk's Go tests set it."""

import asyncio
import itertools
import json
import os
import socket
import subprocess
import unittest

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from parley.connection import Connection

PATIENCE = 60


async def eventually(holds):
    async def wait():
        while not holds():
            await asyncio.sleep(0.01)

    await asyncio.wait_for(wait(), PATIENCE)


class Host:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self):
        env = os.environ | {"PARLEY_MQTT_LISTEN": f"127.0.0.1:{self.port}", "PARLEY_ROOMS_SERVE": "real-*"}
        self.process = subprocess.Popen([os.environ["PARLEY"], "run"], env=env, stderr=subprocess.DEVNULL)

    def stop(self):
        self.process.terminate()
        self.process.wait()


class RoomTest(unittest.IsolatedAsyncioTestCase):
    """Each test has a room. The host serves a real one, and in any other the test sends the decisions."""

    numbers = itertools.count()

    @classmethod
    def setUpClass(cls):
        cls.host = Host()
        cls.addClassCleanup(cls.host.stop)

    async def connect(self, real=False):
        asyncio.get_running_loop().set_debug(False)
        self.room = f"{'real' if real else 'scripted'}-{next(self.numbers)}"
        self.observed, self.subscriptions = [], 0
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.on_connect = lambda *_: self.client.subscribe(f"parley/{self.room}/observe")
        self.client.on_subscribe = lambda *_: setattr(self, "subscriptions", self.subscriptions + 1)
        self.client.on_message = lambda _c, _d, m: self.observed.extend(map(json.loads, m.payload.splitlines()))
        self.client.connect_async("127.0.0.1", self.host.port)
        self.client.loop_start()
        self.addCleanup(self.client.loop_stop)
        self.addCleanup(self.client.disconnect)
        await eventually(lambda: self.subscriptions)
        self.connection = Connection(self.room, "bot", names=["Pepper"], broker=f"127.0.0.1:{self.host.port}")
        if not real:
            self.status = asyncio.create_task(self.repeat_status())
        return self.connection

    async def repeat_status(self):
        """A host repeats its status too. A subscriber can miss a retained message that the broker is still storing."""
        while True:
            self.publish("status", {"online": True}, retain=True)
            await asyncio.sleep(0.5)

    def publish(self, topic, message, retain=False):
        self.client.publish(f"parley/{self.room}/{topic}", json.dumps(message), qos=1, retain=retain)

    def decide(self, action, **fields):
        decision = {"id": str(next(self.numbers)), "action": action, "utterance": "u1", "to": "ana", **fields}
        self.publish("agents/bot/decision", {"decision": decision})

    def reports(self):
        """What the agent has reported apart from joining: the text it speaks, or else its state."""
        states = [o["agent"] for o in self.observed if "agent" in o and "present" not in o["agent"]]
        return [s.get("text") or ("thinking" if s.get("thinking") else "idle") for s in states]

    async def expect(self, *reports):
        await eventually(lambda: len(self.reports()) >= len(reports))
        self.assertEqual(self.reports(), list(reports))
