"""Sensors, and the service that runs one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from threading import Lock
from typing import Any

import grpc

from parley.plugin import Outbox, Plugin, Service, Stopped, handler, reporting
from parley.v1.observation_pb2 import Observation
from parley.v1.plugin_pb2 import ConfigureRequest, Needs, SensorInput, SensorOutput

__all__ = ["Host", "Sensor", "SensorService", "Stopped"]

MAX_BATCH = 256


class Host:
    """A running sensor's link to Parley. Once the host hangs up, its methods raise Stopped, which ends run."""

    def __init__(self, outbox: Outbox[SensorOutput], inputs: Iterator[SensorInput], stream_clock: bool) -> None:
        self.stream_clock = stream_clock
        """Only t drives the room: start at 0, do not pace, and never drop."""
        self._outbox = outbox
        self._inputs = inputs

    def emit(self, *observations: Observation) -> None:
        """Send observations, in the sensor's own frame and on its own clock. Any thread may call it."""
        for start in range(0, len(observations), MAX_BATCH):
            self._outbox.put(SensorOutput(observations=observations[start : start + MAX_BATCH]))

    def report(self, problem: str | None) -> None:
        """Show a problem in the status while the sensor runs on. None clears it."""
        self._outbox.put(SensorOutput(problem=problem or ""))

    def sleep(self, seconds: float) -> None:
        """Pace a live sensor. With the stream clock it does not wait."""
        if self._outbox.stopped.wait(0 if self.stream_clock else seconds):
            raise Stopped

    def inputs(self) -> Iterator[SensorInput]:
        """What the sensor subscribed to, up to the end that follows the other sensors' last observation."""
        try:
            for item in self._inputs:
                if item.observation.end:
                    return
                yield item
        except grpc.RpcError:
            raise Stopped from None


class Sensor(Plugin, ABC):
    """Turns a device, a file or other sensors' output into observations."""

    @abstractmethod
    def run(self, host: Host) -> None:
        """Open the device and sense. Return when a finite input is used up; after an exception it is run again."""


class SensorService(Service[Sensor]):
    kind = "sensor"

    def __init__(self, cls: type[Sensor], name: str) -> None:
        super().__init__(cls, name)
        self._running = Lock()
        self._stream_clock = False

    def handlers(self) -> dict[str, "grpc.RpcMethodHandler[Any, Any]"]:
        return super().handlers() | {"Sense": handler(grpc.stream_stream_rpc_method_handler, self.sense, SensorInput)}

    def configure(self, request: ConfigureRequest, context: grpc.ServicerContext) -> Needs:
        with self._running:
            self._stream_clock = request.stream_clock
            return super().configure(request, context)

    def sense(self, inputs: Iterator[SensorInput], context: grpc.ServicerContext) -> Iterator[SensorOutput]:
        outbox = Outbox[SensorOutput](context)

        def work() -> None:
            with self._running:
                self.plugin.run(Host(outbox, inputs, self._stream_clock))

        with reporting(context):
            yield from outbox.run(work)

    def close(self, grace: float) -> None:
        self._running.acquire(timeout=grace)
