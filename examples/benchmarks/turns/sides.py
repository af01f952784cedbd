"""Starts each of the two systems, and reads what it costs."""

import argparse
import asyncio
import fcntl
import json
import os
import socket
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from script import Stretch

from parley.agent import Connection

WARM_UP = 3
"""Seconds of a quiet room before the sound, in which a side finishes loading."""


@dataclass
class Side:
    """A running system: where its input goes, and its turns so far, each with its time and text."""

    process: asyncio.subprocess.Process
    write: Callable[[bytes], object]
    report: Callable[..., None] = lambda **_: None
    give: Callable[[Stretch], None] = lambda _: None
    """Takes a stretch's words, with Unix times."""
    turns: list[tuple[float, str]] = field(default_factory=list)

    def usage(self) -> tuple[float, float]:
        """The CPU seconds and the megabytes (PSS) of all of its processes."""
        cpu = memory = 0.0
        for process in [root := psutil.Process(self.process.pid), *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                cpu += sum(process.cpu_times()[:2])
                memory += process.memory_full_info().pss / 1e6
        return cpu, memory


@asynccontextmanager
async def pipecat(args: argparse.Namespace, sound: Path, words: str) -> AsyncIterator[Side]:
    pipe, program = asyncio.subprocess.PIPE, Path(__file__).with_name("stock.py")
    source = [args.whisper] if words == "whisper" else [str(sound), str(WARM_UP)]
    process = await asyncio.create_subprocess_exec(sys.executable, program, words, *source, stdin=pipe, stdout=pipe)
    assert process.stdin and process.stdout
    side = Side(process, process.stdin.write)

    async def listen(lines: asyncio.StreamReader) -> None:
        async for line in lines:
            side.turns.append((time.monotonic(), json.loads(line)))

    if await process.stdout.readline() != b"ready\n":
        raise RuntimeError("Pipecat did not start")
    listening = asyncio.create_task(listen(process.stdout))
    try:
        yield side
    finally:
        listening.cancel()
        process.kill()
        await process.wait()


@asynccontextmanager
async def parley(args: argparse.Namespace, sound: Path, words: str) -> AsyncIterator[Side]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        broker = f"127.0.0.1:{free.getsockname()[1]}"
    with TemporaryDirectory() as folder:
        os.mkfifo(fifo := Path(folder, "sound"))
        sensors = [{"plugin": "micarray", "options": {"input": str(fifo), "raw": {"channels": 1}}}, {"plugin": "mqtt"}]
        sensors += [{"plugin": "asr", "options": {"language": "en"}}] * (words == "whisper")
        config = Path(folder, "parley.yaml")
        config.write_text(json.dumps({"sensors": sensors, "mqtt": {"listen": broker}, "log": {"level": "warn"}}))
        record = ["--record", args.record / f"{sound.stem}-{words}.jsonl"] if args.record else []
        process = await asyncio.create_subprocess_exec(args.parley, "run", "-c", config, *record)
        connection = Connection(broker=broker)

        async def listen(side: Side) -> None:
            async for decision in connection.decisions():
                if decision.action == "take":
                    side.turns.append((time.monotonic(), decision.text))
                    connection.report(thinking=False)

        def give(said: Stretch) -> None:
            connection.observe({"t": said.end, "words": {"start": said.start, "text": said.text, "final": True}})

        # Opened for reading too, the pipe does not wait for a host that may have failed to start.
        with await asyncio.to_thread(open, fifo, "r+b", 0) as microphone:
            fcntl.fcntl(microphone, fcntl.F_SETPIPE_SZ, 1 << 20)
            side = Side(process, microphone.write, connection.report)
            if words == "given":
                side.give = give
            listening = asyncio.create_task(listen(side))
            try:
                yield side
            finally:
                listening.cancel()
                with suppress(ProcessLookupError):
                    process.terminate()
                await process.wait()
