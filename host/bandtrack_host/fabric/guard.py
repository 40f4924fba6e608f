"""A forked process that stops the core if this one is killed, as when Jupyter restarts a kernel."""

import gc
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def guarded(stop: Callable[[], None]) -> Iterator[None]:
    """Call `stop` in a fork, should this process die inside the block.

    The fork shares our mappings. So it reaches the registers, and Linux does not take back the
    buffers until `stop` has returned.
    """
    watched, held = os.pipe()
    with os.fdopen(held, "wb"):
        with os.fdopen(watched, "rb"):
            guard = os.fork()
            if not guard:
                _watch(watched, stop)
        try:
            yield
        finally:
            os.kill(guard, signal.SIGKILL)
            os.waitpid(guard, 0)


def _watch(pipe: int, stop: Callable[[], None]) -> None:
    try:
        gc.disable()  # the garbage, which may hold buffers, is the parent's to free
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd sends it to a whole service
        # A pipe or socket that the parent closes must not stay open here.
        os.closerange(0, pipe)
        os.closerange(pipe + 1, os.sysconf("SC_OPEN_MAX"))
        os.read(pipe, 1)
        stop()
    finally:
        os._exit(0)
