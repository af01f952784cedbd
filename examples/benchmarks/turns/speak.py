"""Speaks a set of labelled recordings with synthetic voices: speak.py SET VOICES SECONDS SOUND.

It writes 16-bit samples to SOUND, and their script beside it. The same arguments give the same bytes.
"""

import json
import random
import sys
from collections.abc import Iterable
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from numpy.typing import NDArray
from piper import PiperVoice, SynthesisConfig
from script import LONGEST_SILENCE, LULL, RATE, Passage, Stretch, passages

VOICES = ["en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high"]

Sound = NDArray[np.float32]


def synthesize(voice: PiperVoice, pieces: list[str], mark: str) -> list[Sound]:
    """Say the pieces as one sentence, so that no pause has a closing intonation, and then cut it apart."""
    phonemes = [[*(p for sentence in voice.phonemize(piece) for p in sentence), " "] for piece in pieces]
    phonemes[-1][-1] = mark
    ids = voice.phonemes_to_ids([p for piece in phonemes for p in piece])
    sound, lengths = voice.phoneme_ids_to_audio(ids, SynthesisConfig(), include_alignments=True)
    # Each phoneme has two ids, and so has the start.
    cuts = [lengths[: 2 + 2 * count].sum() for count in accumulate(map(len, phonemes[:-1]))]  # type: ignore[index]
    level = 0.3 / np.abs(sound).max()
    return [trim(soxr.resample(part * level, voice.config.sample_rate, RATE)) for part in np.split(sound, cuts)]


def trim(sound: Sound) -> Sound:
    """Drop the silence around speech, so that its end is known, and fade the cuts over 10 ms."""
    loud = np.flatnonzero(np.abs(sound) > 0.006)
    sound = sound[loud[0] : loud[-1] + 1]
    steps = np.arange(len(sound))
    return np.asarray(sound * np.minimum(1, np.minimum(steps, steps[::-1]) / (RATE / 100)), np.float32)


def speak(said: Iterable[Passage], voices: list[PiperVoice], seconds: float) -> tuple[bytes, list[Stretch]]:
    """Return at least so many seconds of sound, up to a lull, and its script."""
    chance = random.Random(1)
    script, sounds, now = [], [], 1.0
    for passage in said:
        for sentence in [passage.pieces] if passage.to_agent else [[piece] for piece in passage.pieces]:
            mark = "," if sentence[-1][1] < 0.5 else "."
            parts = synthesize(chance.choice(voices), [text for text, _ in sentence], mark)
            for (text, silence), part in zip(sentence, parts, strict=True):
                sounds.append(part)
                script.append(Stretch(now, now + len(part) / RATE, text, passage.to_agent))
                now = script[-1].end + silence
        if now > seconds and passage.pieces[-1][1] >= LULL:
            break
    mix = np.random.default_rng(1).normal(0, 0.0005, int((script[-1].end + LONGEST_SILENCE) * RATE))
    for stretch, part in zip(script, sounds, strict=True):
        mix[int(stretch.start * RATE) :][: len(part)] += part
    return (mix * 32767).astype("<i2").tobytes(), script


def main(recordings: Path, folder: Path, seconds: float, out: Path) -> None:
    onnxruntime.set_seed(1)  # Piper's voices draw random numbers.
    voices = [PiperVoice.load(folder / f"{name}.onnx", include_alignments=True) for name in VOICES]
    sound, script = speak(passages(sorted(recordings.glob("*.jsonl.gz"))), voices, seconds)
    out.with_suffix(".json").write_text(json.dumps([asdict(stretch) for stretch in script]))
    out.write_bytes(sound)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]), Path(sys.argv[4]))
