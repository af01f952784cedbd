"""What is said and when: read from labelled recordings, and cut down to the moments at which a turn may be taken."""

import csv
import gzip
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

RATE = 16000
LULL = 2.5
"""Seconds of silence after which speech is over. A shorter silence in a request is a pause."""

TALK = 25
"""How many words of talk are kept before each lull or request."""

ANSWER, ANSWERED = 2.6, 3.1
"""When the agent's answer starts and ends, after a request. It makes no sound."""

LONGEST_SILENCE = 5.0


@dataclass
class Stretch:
    """Speech with no pause in it."""

    start: float
    end: float
    text: str
    to_agent: bool


@dataclass
class Passage:
    """A request, or the talk up to a lull or a request. Each piece has the silence that follows it."""

    to_agent: bool
    pieces: list[tuple[str, float]] = field(default_factory=list)


def read(recording: Path) -> list[Stretch]:
    with gzip.open(recording, "rt") as lines:
        observations = [json.loads(line) for line in lines]
    with open(str(recording).replace(".jsonl.gz", ".labels.csv")) as labels:
        requests = {round(float(row["start"]), 2) for row in csv.DictReader(labels) if row["addressee"] == "agent"}
    words = [(o["words"]["start"], o["t"], o["words"]["text"]) for o in observations if "words" in o]
    return [Stretch(start, end, text, round(start, 2) in requests) for start, end, text in words if text]


def passages(recordings: Iterable[Path]) -> Iterator[Passage]:
    for recording in recordings:
        stretches, pieces = read(recording), []
        for stretch, after in pairwise([*stretches, Stretch(float("inf"), 0, "", False)]):
            silence = min(max(0, after.start - stretch.end), LONGEST_SILENCE)
            pieces.append((stretch.text, silence))
            if silence >= LULL or after.to_agent != stretch.to_agent:
                passage = Passage(stretch.to_agent, pieces)
                yield passage if passage.to_agent else last_words(passage)
                pieces = []


def last_words(talk: Passage) -> Passage:
    kept: list[tuple[str, float]] = []
    room = TALK
    for text, silence in reversed(talk.pieces):
        if room > 0:
            kept.insert(0, (" ".join(text.split()[-room:]), silence))
        room -= len(text.split())
    return replace(talk, pieces=kept)


def load(sound: Path) -> list[Stretch]:
    """The script of a sound that speak.py made."""
    return [Stretch(**stretch) for stretch in json.loads(sound.with_suffix(".json").read_text())]
