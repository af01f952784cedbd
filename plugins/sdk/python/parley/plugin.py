"""What sensors and classifiers share."""

import inspect
import json
import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread
from typing import Any, Generic, TypeVar

import grpc

from parley import options
from parley.v1.plugin_pb2 import ConfigureRequest, DescribeRequest, Description, Needs

PART = 1 << 20
"""The size in bytes that models are cut to."""

MAX_CAUSE = 500
"""An error travels in a header, which gRPC keeps small."""


class Plugin:
    """The first line of a plugin's docstring is its summary. If it is a dataclass, its fields are its options."""

    needs = Needs()
    """What the plugin wants from the host. It may be set on the class, or in __post_init__."""


P = TypeVar("P", bound=Plugin)
M = TypeVar("M")


@contextmanager
def reporting(context: grpc.ServicerContext) -> Iterator[None]:
    """Give the host an exception's cause and the plugin's line, and log the traceback without the SDK's frames."""
    try:
        yield
    except (Exception, SystemExit) as error:
        home = Path(__file__).parent
        frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).parent != home]
        cause = str(error)
        if frames:
            # The first frame is in the plugin's own file. The last may be deep in a library.
            own = [frame for frame in frames if frame.filename == frames[0].filename][-1]
            cause = f"{Path(own.filename).name}:{own.lineno}: {type(error).__name__}: {error}"
            _log_once(f"{cause}\n{''.join(traceback.format_list(frames))}")
        context.abort(grpc.StatusCode.UNKNOWN, cause[:MAX_CAUSE])


@lru_cache(maxsize=16)
def _log_once(report: str) -> None:
    """One mistake would otherwise be logged for every window."""
    logging.getLogger("parley").error("%s", report)


class Service(Generic[P]):
    """The calls that both kinds of plugin answer."""

    kind: str

    def __init__(self, cls: type[P], name: str) -> None:
        self._cls = cls
        self._plugin: P | None = None
        summary = inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
        self._description = Description(name=name, kind=self.kind, summary=summary, options=options.describe(cls))

    @property
    def plugin(self) -> P:
        if self._plugin is None:
            raise RuntimeError("the plugin has not been configured")
        return self._plugin

    def handlers(self) -> dict[str, "grpc.RpcMethodHandler[Any, Any]"]:
        return {
            "Describe": handler(grpc.unary_unary_rpc_method_handler, self.describe, DescribeRequest),
            "Configure": handler(grpc.unary_unary_rpc_method_handler, self.configure, ConfigureRequest),
        }

    def describe(self, request: DescribeRequest, context: grpc.ServicerContext) -> Description:
        return self._description

    def configure(self, request: ConfigureRequest, context: grpc.ServicerContext) -> Needs:
        with reporting(context):
            self._plugin = options.build(self._cls, json.loads(request.options or "{}"))
            return self._plugin.needs

    def close(self, grace: float) -> None:
        """Let go of what the plugin holds, within grace seconds."""


def handler(shape: Callable[..., Any], method: Callable[..., Any], request: Any) -> Any:
    return shape(method, request.FromString, lambda response: response.SerializeToString())


class Stopped(BaseException):
    """The host has hung up. Like KeyboardInterrupt, it passes `except Exception`."""


class Outbox(Generic[M]):
    """Runs a function in a thread, and yields the messages that it puts, and then raises what it raised."""

    def __init__(self, context: grpc.ServicerContext) -> None:
        self.stopped = Event()
        self._messages: Queue[M | BaseException | None] = Queue(maxsize=64)
        if not context.add_callback(self._hang_up):
            self._hang_up()

    def _hang_up(self) -> None:
        self.stopped.set()
        with suppress(Full):  # With messages to read, the reader wakes anyway.
            self._messages.put_nowait(None)

    def put(self, message: M | BaseException | None) -> None:
        """Wait for room. Raises Stopped once the host has hung up."""
        while not self.stopped.is_set():
            with suppress(Full):
                return self._messages.put(message, timeout=0.1)
        raise Stopped

    def run(self, work: Callable[[], None]) -> Iterator[M]:
        Thread(target=self._work, args=(work,), daemon=True).start()
        while (message := self._messages.get()) is not None and not self.stopped.is_set():
            if isinstance(message, BaseException):
                raise message
            yield message

    def _work(self, work: Callable[[], None]) -> None:
        with suppress(Stopped):
            try:
                work()
            except (Exception, SystemExit) as error:
                self.put(error)
            self.put(None)
