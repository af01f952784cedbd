"""Plays the same simulated speech to stock Pipecat and to Parley, in real time, and scores when each takes a turn."""

import argparse
import asyncio
import hashlib
import math
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import psutil
from script import ANSWER, ANSWERED, LULL, RATE, Stretch, load
from sides import WARM_UP, Side, parley, pipecat

SETS = ["overheard/group", "overheard/telephone", "alone/english", "alone/hesitant"]
SYSTEMS = {"pipecat": pipecat, "parley": parley}
ROUNDS = [["pipecat/whisper", "parley/given"], ["parley/whisper", "pipecat/given"]]
"""Who runs at once. No two recognisers compete, and no two sides share a program's pages."""

STAGGER = 1.5
"""Seconds by which the second of a round hears the sound later, so that the two seldom work at the same moment."""

COLUMNS = ["set", "side", "answered", "median s", "quartile s", "wrong takes", "lulls taken", "pauses cut"]
COLUMNS += ["cores", "MB", "other load"]
BLOCK = 0.02
GIVEN_AFTER = 0.2
"""Seconds from speech to its given words. It is the silence after which Pipecat asks for them."""


@dataclass
class Score:
    delays: list[float] = field(default_factory=list)
    wrong: int = 0
    lulls: list[bool] = field(default_factory=list)
    pauses: list[bool] = field(default_factory=list)
    seconds: float = 0
    cpu: float = 0
    others_cpu: float = 0
    megabytes: float = 0

    def add(self, script: list[Stretch], times: list[float]) -> None:
        """A turn belongs to the latest request, or stretch of talk, that has begun."""
        following = [stretch.start for stretch in script[1:]] + [math.inf]
        starts: list[float] = []
        for stretch, until in zip(script, following, strict=True):
            starts.append(stretch.start)
            is_over = until - stretch.end >= LULL
            if stretch.to_agent and not is_over:
                continue
            inside = [t for t in times if starts[0] <= t < until]
            if stretch.to_agent:
                # Only the last turn has the whole request. One that cut a pause may arrive well after that pause.
                answered = bool(inside) and inside[-1] >= stretch.end
                self.delays.append(inside.pop() - stretch.end if answered else math.inf)
                self.pauses += [i < len(inside) for i in range(len(starts) - 1)]
                self.wrong += max(0, len(inside) - (len(starts) - 1))
            else:
                self.wrong += len(inside)
                self.lulls += [any(t >= stretch.end for t in inside)] * is_over
            starts = []

    def row(self) -> str:
        answered, delays = sum(map(math.isfinite, self.delays)), sorted(self.delays) or [math.nan]
        return (
            f"{answered}/{len(self.delays)} | {statistics.median(delays):.2f} | {delays[len(delays) // 4]:.2f} | "
            f"{self.wrong} | {sum(self.lulls)}/{len(self.lulls)} | {sum(self.pauses)}/{len(self.pauses)} | "
            f"{self.cpu / self.seconds:.3f} | {self.megabytes:.0f} | {self.others_cpu / self.seconds:.2f}"
        )


def spoken(args: argparse.Namespace, name: str) -> Path:
    """A set's sound, which is made once. Piper has its own process, so that this one shares no pages with Pipecat."""
    here, recordings, seconds = Path(__file__).parent, args.corpora / name, str(60 * args.minutes)
    sources = [here / "speak.py", here / "script.py", *sorted(recordings.iterdir())]
    key = hashlib.sha256(b"".join(path.read_bytes() for path in sources) + seconds.encode()).hexdigest()[:8]
    sound: Path = args.sounds / f"{recordings.name}-{key}.pcm"
    if not sound.exists():
        args.sounds.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, sources[0], recordings, args.voices, seconds, sound], check=True)
    return sound


def cues(side: Side, script: list[Stretch]) -> list[tuple[float, Callable[[], None]]]:
    """What a side is told besides the sound, which starts now, and when."""
    now = time.time()
    due: list[tuple[float, Callable[[], None]]] = []
    for stretch, after in zip(script, [s.start for s in script[1:]] + [math.inf], strict=True):
        dated = replace(stretch, start=now + stretch.start, end=now + stretch.end)
        due.append((stretch.end + GIVEN_AFTER, partial(side.give, dated)))
        if stretch.to_agent and after > stretch.end + ANSWERED:
            due.append((stretch.end + ANSWER, partial(side.report, speaking=True)))
            due.append((stretch.end + ANSWERED, partial(side.report, speaking=False, text="all right")))
    return due


async def play(side: Side, sound: bytes, script: list[Stretch]) -> None:
    """Send each block once it would have been heard."""
    began, size, due = time.monotonic(), 2 * int(BLOCK * RATE), cues(side, script) if script else []
    for block in range(len(sound) // size):
        await asyncio.sleep(began + (block + 1) * BLOCK - time.monotonic())
        if side.process.returncode is not None:
            raise RuntimeError("the system under test has stopped")
        side.write(sound[block * size : (block + 1) * size])
        while due and due[0][0] <= (block + 1) * BLOCK:
            due.pop(0)[1]()


def machine_cpu() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system)


async def measure(side: Side, sound: Path, after: float, scores: list[Score]) -> list[tuple[float, str]]:
    samples, script = sound.read_bytes(), load(sound)
    await asyncio.sleep(after)
    await play(side, samples[: 2 * RATE] * WARM_UP, [])  # The first second has only the room's noise.
    began, playing = time.monotonic(), asyncio.create_task(play(side, samples, script))
    machine, usage = machine_cpu(), [await asyncio.to_thread(side.usage)]
    while not playing.done():
        await asyncio.wait([playing], timeout=5)
        usage.append(await asyncio.to_thread(side.usage))
    await playing
    cpu = usage[-1][0] - usage[0][0]
    for score in scores:
        score.add(script, [t - began for t, _ in side.turns])
        score.seconds += time.monotonic() - began
        score.cpu += cpu
        score.others_cpu += machine_cpu() - machine - cpu
        score.megabytes = max(score.megabytes, statistics.median(megabytes for _, megabytes in usage))
    return [(t - began, text) for t, text in side.turns]


async def run(args: argparse.Namespace, name: str, sound: Path, entrants: list[str], totals: dict[str, Score]) -> None:
    scores = [Score() for _ in entrants]
    async with AsyncExitStack() as stack:
        sides = []
        for system, words in (entrant.split("/") for entrant in entrants):
            sides.append(await stack.enter_async_context(SYSTEMS[system](args, sound, words)))
        heard = await asyncio.gather(
            *(measure(side, sound, i * STAGGER, [scores[i], totals[entrants[i]]]) for i, side in enumerate(sides))
        )
    if args.verbose:
        lines = [(s.end, f"{'request' if s.to_agent else 'talk'} ends: {s.text}") for s in load(sound)]
        for entrant, turns in zip(entrants, heard, strict=True):
            lines += [(t, f"{entrant.upper()} TAKES: {text}") for t, text in turns]
        for t, line in sorted(lines):
            print(f"{t:7.2f} {line}", file=sys.stderr)
    for entrant, score in zip(entrants, scores, strict=True):
        print(f"| {name} | {entrant} | {score.row()} |", flush=True)


def main() -> None:
    cache, everyone = Path.home() / ".cache", [entrant for entrants in ROUNDS for entrant in entrants]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds overheard and alone")
    parser.add_argument("--whisper", default="base", help="faster-whisper's name or folder for Whisper base")
    parser.add_argument("--voices", type=Path, default=cache / "piper-voices", help="Piper's voices")
    parser.add_argument("--sounds", type=Path, default=cache / "parley-turns", help="where the sound is kept")
    parser.add_argument("--parley", default="parley", help="the program")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--minutes", type=float, default=2, help="of each set")
    parser.add_argument("--only", nargs="*", default=everyone, choices=everyone, help="with none, only make the sound")
    parser.add_argument("--record", type=Path, help="a folder for Parley's recordings, which adds to its CPU time")
    parser.add_argument("--verbose", action="store_true", help="print each stretch of speech and each turn")
    args = parser.parse_args()

    os.environ.pop("OMP_NUM_THREADS", None)  # It would hold only Pipecat's recogniser to fewer threads.
    sounds = {name: spoken(args, name) for name in args.sets}
    totals: dict[str, Score] = defaultdict(Score)
    print(f"| {' | '.join(COLUMNS)} |\n" + "| --- " * len(COLUMNS) + "|")
    for name, sound in sounds.items():
        for entrants in ROUNDS:
            asyncio.run(run(args, name, sound, [entrant for entrant in entrants if entrant in args.only], totals))
    for entrant, total in sorted(totals.items()):
        print(f"| all | {entrant} | {total.row()} |")


if __name__ == "__main__":
    main()
