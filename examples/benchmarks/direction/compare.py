"""Compares micarray's direction with pyroomacoustics' SRP-PHAT in simulated rooms: error, and CPU time."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyroomacoustics as pra  # type: ignore[import-untyped, unused-ignore]
from rooms import (
    ARRAYS,
    RATE,
    RT60,
    SNR_DB,
    Array,
    Samples,
    Take,
    apart,
    read_sentences,
    render,
    write,
)

ROOT = Path(__file__).resolve().parents[3]
FRAME, HOP, BAND = 512, 256, [250, 6000]
# The peer gets the last 256 ms for each estimate, which is about as much as micarray remembers.
PEER_FRAMES = 15
FOUND_WITHIN = 20


@dataclass(frozen=True)
class Estimate:
    """The direction at one moment."""

    t: float
    azimuth: float
    second: float | None = None


def child_seconds() -> float:
    """The CPU time of all the programs that have run."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sense(parley: str, array: Array, sound: Samples) -> tuple[list[Estimate], float]:
    """Runs `parley sense`, and returns its estimates and the CPU time of the host and the plugin together."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "take.wav"), sound)
        sensor = {"plugin": "micarray", "options": {"input": "take.wav", "mics": array.mics}}
        config = Path(folder, "parley.yaml")
        config.write_text(json.dumps({"clock": "stream", "sensors": [sensor]}))
        before = child_seconds()
        output = subprocess.run([parley, "sense", "-c", config], stdout=subprocess.PIPE, check=True).stdout
        seconds = child_seconds() - before
    sounds = [(line["t"], line.get("sound", {})) for line in map(json.loads, output.splitlines())]
    return [Estimate(t, s["azimuth"], s.get("second_azimuth")) for t, s in sounds if "azimuth" in s], seconds


def peer(array: Array, sound: Samples, times: list[float]) -> tuple[list[Estimate], float]:
    """Runs pyroomacoustics at the same moments, over the same band and azimuths, and returns the same."""
    grid = np.arange(-180, 180, 2) if array.spread == 180 else np.arange(-90, 91, 2)
    srp = pra.doa.SRP(np.array(array.mics).T[:2], RATE, FRAME, azimuth=np.radians(grid))
    before = time.process_time()
    spectra = pra.transform.stft.analysis(sound.T, FRAME, HOP, win=pra.hann(FRAME)).transpose(2, 1, 0)
    estimates = []
    for t in times:
        end = round(t * RATE / HOP)
        srp.locate_sources(spectra[:, :, max(0, end - PEER_FRAMES) : end], freq_range=BAND)
        estimates.append(Estimate(t, float(grid[np.argmax(srp.grid.values)])))
    return estimates, time.process_time() - before


def talkers_at(takes: list[Take], t: float) -> list[float]:
    """Where the talkers stand at a time in the takes, laid end to end."""
    length: int = takes[0].sound.shape[1]
    return takes[min(len(takes) - 1, int(t * RATE - 1) // length)].azimuths


def joined(takes: list[Take]) -> Samples:
    """The takes' sound, end to end."""
    return np.concatenate([take.sound for take in takes], axis=1)


def compare(parley: str, array: Array, singles: list[Take], pairs: list[Take]) -> None:
    """Prints one array's figures."""
    sound = joined(singles)
    length = sound.shape[1] / RATE
    ours, our_seconds = sense(parley, array, sound)
    theirs, their_seconds = peer(array, sound, [estimate.t for estimate in ours])
    print(f"{array.name}: {len(singles)} rooms, {length:.0f} s, {len(ours)} estimates")
    for name, estimates, seconds in ("parley sense", ours, our_seconds), ("pyroomacoustics", theirs, their_seconds):
        median, tail = np.percentile([apart(e.azimuth, talkers_at(singles, e.t)[0]) for e in estimates], [50, 90])
        print(
            f"  {name:16} median error {median:4.1f}°, 90th percentile {tail:5.1f}°, {seconds / length:6.2%} of a core"
        )
    print(f"  speed ratio      {their_seconds / our_seconds:.1f}")

    def finds_both(e: Estimate) -> bool:
        found = [e.azimuth] if e.second is None else [e.azimuth, e.second]
        return all(any(apart(f, talker) < FOUND_WITHIN for f in found) for talker in talkers_at(pairs, e.t))

    both = np.mean([finds_both(estimate) for estimate in sense(parley, array, joined(pairs))[0]])
    phantom = np.mean([estimate.second is not None for estimate in ours])
    print(f"  second direction both talkers in {both:.0%} of estimates; a second for one talker in {phantom:.0%}")


def main() -> None:
    """Renders the rooms and compares on each array."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parley", help="the binary; left out, it is built from this checkout")
    parser.add_argument(
        "--rooms", type=int, default=20, help="rooms with one talker for each array; half as many have two"
    )
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    parley = arguments.parley or subprocess.check_output(["go", "tool", "-n", "parley"], cwd=ROOT, text=True).strip()
    sentences = read_sentences(Path(os.environ.get("PARLEY_CORPORA", ROOT.parent / "shared" / "corpora"), "speech"))
    random = np.random.default_rng(arguments.seed)
    print(f"simulated rooms: RT60 {RT60} s, noise {SNR_DB} dB under the speech")
    for array in ARRAYS:
        singles = [render(array, 1, sentences, random) for _ in range(arguments.rooms)]
        pairs = [render(array, 2, sentences, random) for _ in range((arguments.rooms + 1) // 2)]
        compare(parley, array, singles, pairs)


if __name__ == "__main__":
    main()
