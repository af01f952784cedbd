"""Renders talkers in a reverberant room: room.py SCENE OUT.wav.

SCENE is JSON: {"mics": [[x, y], ...], "talkers": [{"file": "16 kHz.wav", "azimuth": degrees}, ...]}.
"""

import json
import sys

import numpy as np
import pyroomacoustics as pra  # type: ignore[import-untyped, unused-ignore]
from scipy.io import wavfile  # type: ignore[import-untyped, unused-ignore]

RATE, SIZE, RT60, DISTANCE, NOISE = 16000, [5, 4, 2.7], 0.3, 1.1, 3e-4
CENTRE = np.array([1.5, 2.1, 1.2])

scene = json.loads(sys.argv[1])
absorption, order = pra.inverse_sabine(RT60, SIZE)
room = pra.ShoeBox(SIZE, fs=RATE, materials=pra.Material(absorption), max_order=order)
room.add_microphone_array(np.array([CENTRE + [x, y, 0] for x, y in scene["mics"]]).T)
for talker in scene["talkers"]:
    angle = np.radians(talker["azimuth"])
    place = CENTRE + DISTANCE * np.array([np.cos(angle), np.sin(angle), 0.05])
    room.add_source(place, signal=wavfile.read(talker["file"])[1])
room.simulate()
sound = room.mic_array.signals.T
sound = 0.4 * sound / np.abs(sound).max() + np.random.default_rng(1).normal(0, NOISE, sound.shape)
wavfile.write(sys.argv[2], RATE, np.round(sound * 32767).astype(np.int16))
