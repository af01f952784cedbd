"""Stock Pipecat on 16 kHz sound from standard input. It prints a line whenever it would ask its language model.

stock.py whisper MODEL recognises the words. stock.py given SOUND LEAD takes them from that sound's script, which
starts after LEAD seconds.
"""

import asyncio
import json
import sys
from collections.abc import AsyncGenerator
from pathlib import Path

from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import Frame, InputAudioRawFrame, LLMContextFrame, StartFrame, TranscriptionFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.settings import STTSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.workers.runner import WorkerRunner
from script import RATE, load

BLOCK = 640
"""The bytes in 20 ms, which is what Pipecat's transports send."""


class Printer(FrameProcessor):
    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMContextFrame):
            last = frame.context.messages[-1]
            if isinstance(last, dict) and last["role"] == "user":
                print(json.dumps(last["content"]), flush=True)
            return
        if isinstance(frame, StartFrame):
            print("ready", flush=True)
        await self.push_frame(frame, direction)


class GivenWords(SegmentedSTTService):
    """At each stop that Pipecat finds, gives the words that have ended since the last."""

    def __init__(self, sound: Path, lead: float) -> None:
        super().__init__(settings=STTSettings(model=None, language=None))
        self.script, self.now = load(sound), -lead

    async def process_audio_frame(self, frame: InputAudioRawFrame, direction: FrameDirection) -> None:
        self.now += frame.num_frames / RATE
        await super().process_audio_frame(frame, direction)

    async def run_stt(self, audio: bytes) -> AsyncGenerator[Frame, None]:
        said = [stretch.text for stretch in self.script if stretch.end <= self.now]
        del self.script[: len(said)]
        if said:
            yield TranscriptionFrame(" ".join(said), "", "")


def whisper(model: str) -> SegmentedSTTService:
    # Imported here, its memory does not count where the words are given.
    from pipecat.services.whisper.stt import WhisperSTTService

    return WhisperSTTService(device="cpu", compute_type="int8", settings=WhisperSTTService.Settings(model=model))


async def main(words: str, source: str, lead: str = "0") -> None:
    stt = whisper(source) if words == "whisper" else GivenWords(Path(source), float(lead))
    # With no strategies given, Smart Turn ends the turns.
    params = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    user = LLMContextAggregatorPair(LLMContext(), user_params=params).user()
    worker = PipelineWorker(Pipeline([stt, user, Printer()]), enable_rtvi=False, cancel_on_idle_timeout=False)
    runner = WorkerRunner()
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    sound = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(sound), sys.stdin)
    while not running.done():
        await worker.queue_frame(InputAudioRawFrame(await sound.readexactly(BLOCK), RATE, 1))


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    asyncio.run(main(*sys.argv[1:]))
