"""Python plugins that show what the SDK gave them."""

import ctypes
import json
import logging
import subprocess
import sys
import time
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Literal

import numpy as np

import parley

print("printed at import", end="")


@dataclass
class Inner:
    depth: int = 2


@dataclass
class Probe(parley.Classifier):
    """Does what a case's text says."""

    input: Path | None = None
    hold: timedelta = timedelta(milliseconds=250)
    mode: Literal["fast", "exact"] = "fast"
    gains: dict[str, float] = field(default_factory=dict)
    inner: Inner = field(default_factory=Inner)
    token: parley.Secret = parley.Secret("")
    needs = parley.Needs(streams=True, audio=True, before=2)

    def train(self, data):
        print("training")
        logging.warning("a warning")
        data.progress(0.5)
        return {
            "options": [str(self.input), self.hold.total_seconds(), self.mode, self.gains, self.inner.depth, self.token],
            "points": data.point("x").tolist(),
            "absent": bool(np.isnan(data.point("absent")).all()),
            "stream": data.stream("s")[:, -1].tolist(),
            "before": np.nan_to_num(data.before, nan=-1).tolist(),
            "audio": [sound.tolist() for sound in data.audio],
            "rest": [data.labels.tolist(), data.weights.tolist(), data.groups, data.seed, data.text],
        }

    def save(self, model):
        return json.dumps(model).encode() + b" " * (5 << 20)

    def load(self, schema, saved):
        return json.loads(saved)

    def classify(self, model, cases):
        if cases.text[0] == "raise":
            return 1 / 0
        if cases.text[0] == "seize":
            print("seizing the interpreter")
            ctypes.PyDLL(None).sleep(600)
        if cases.text[0] == "flat":
            return [0.5, 0.5]
        return np.tile([0.25, 0.75], (len(cases), 1))


class Timed(parley.Classifier):
    """Reads all of each case, and answers with the seconds that it took over that."""

    needs = parley.Needs(streams=sys.argv[-1] == "streams")

    def train(self, data):
        return None

    def classify(self, model, cases):
        values = cases.streams if self.needs.streams else cases.points
        began = time.perf_counter()
        answers = np.full((len(cases), 2), values.sum() * 0)
        took = time.perf_counter() - began
        return answers + [took, 1 - took]


class Echo(parley.Sensor):
    """Says the id of a child process, and then repeats its inputs."""

    needs = parley.Needs(speech=True)

    def run(self, host):
        child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL)
        host.emit(parley.Observation(t=0, source=str(child.pid)))
        for item in host.inputs():
            if item.observation.source == "raise":
                raise OSError("unplugged")
            if item.observation.source == "complain":
                host.report("too dark")
            host.emit(item.observation)


parley.serve({"probe": Probe, "timed": Timed, "echo": Echo}[sys.argv[1]])
