"""Simulated rooms in which one or two people speak to a microphone array."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyroomacoustics as pra  # type: ignore[import-untyped, unused-ignore]
from numpy.typing import NDArray
from scipy.io import wavfile  # type: ignore[import-untyped, unused-ignore]

Samples = NDArray[np.float64]

RATE = 16000
RT60 = 0.4
SNR_DB = 15
SPEECH_SECONDS = 2.8
LEAD_SECONDS = 0.5


@dataclass(frozen=True)
class Array:
    """Microphones in metres, and how far to either side of +x the talkers stand, in degrees."""

    name: str
    mics: list[list[float]]
    spread: float


ARRAYS = [
    Array("line", [[0, y, 0] for y in (-0.113, 0.036, 0.076, 0.113)], 70),
    Array("circle", [[-0.032, 0, 0], [0, -0.032, 0], [0.032, 0, 0], [0, 0.032, 0]], 180),
]


@dataclass(frozen=True)
class Take:
    """What the array hears, a row a microphone, and where each talker stands."""

    sound: Samples
    azimuths: list[float]


def apart(a: float, b: float) -> float:
    """The angle between two directions, in degrees."""
    return abs((a - b + 180) % 360 - 180)


def read_sentences(folder: Path) -> list[Samples]:
    """The start of each 16 kHz WAV file in a folder, all equally loud."""
    sentences = [
        wavfile.read(path)[1][: int(SPEECH_SECONDS * RATE)].astype(float) for path in sorted(folder.glob("*.wav"))
    ]
    if len(sentences) < 2:
        raise SystemExit(f"{folder} needs two or more 16 kHz mono WAV files of speech; set PARLEY_CORPORA")
    return [sentence / sentence.std() for sentence in sentences]


def render(array: Array, talkers: int, sentences: list[Samples], random: np.random.Generator) -> Take:
    """Talkers 1 to 2 m from the array, at least 40 degrees apart, speak at once in a room of a random size."""
    size = random.uniform([5.5, 5.5, 2.6], [8, 7, 3.2])
    absorption, order = pra.inverse_sabine(RT60, size)
    room = pra.ShoeBox(size, fs=RATE, materials=pra.Material(absorption), max_order=order)
    centre = np.array([*(size[:2] / 2 + random.uniform(-0.5, 0.5, 2)), 1.2])
    room.add_microphone_array((centre + np.array(array.mics)).T)

    azimuths: list[float] = []
    for sentence in random.choice(len(sentences), talkers, replace=False):
        azimuth = random.uniform(-array.spread, array.spread)
        while any(apart(azimuth, other) < 40 for other in azimuths):
            azimuth = random.uniform(-array.spread, array.spread)
        azimuths.append(azimuth)
        place = random.uniform(1, 2) * np.exp(1j * np.radians(azimuth))
        height = random.uniform(0, 0.4)
        room.add_source(centre + [place.real, place.imag, height], signal=sentences[sentence], delay=LEAD_SECONDS)
    room.simulate()

    lead, end = int(LEAD_SECONDS * RATE), int((LEAD_SECONDS + SPEECH_SECONDS) * RATE)
    sound = room.mic_array.signals[:, :end]
    sound = sound / sound[:, lead:].std() + random.normal(0, 10 ** (-SNR_DB / 20), sound.shape)
    return Take(0.03 * sound, azimuths)


def write(path: Path, sound: Samples) -> None:
    """Saves sound as 16-bit WAV."""
    wavfile.write(path, RATE, np.round(sound.T * 32767).astype(np.int16))
