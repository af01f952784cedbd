"""The host holds a plugin's standard input open, so its end is the host's end, however that came."""

import os
import signal
import sys
from typing import NoReturn


def wait() -> None:
    """Return once the host has gone."""
    while os.read(0, 4096):
        pass


def exit_with_children() -> NoReturn:
    """End the process group that the host made for the plugin, without waiting for any thread."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def die_with_host() -> None:
    """Have Linux do the killing, which works even while a long C call holds the interpreter."""
    if sys.platform == "linux" and os.getpgrp() == os.getpid():
        import fcntl

        fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)
