"""A process that holds some of the targets.

Much of a quick tracker's update is Python, which threads cannot run side by side. The process is
started afresh, because forking is unsafe beside threads, and `multiprocessing` would run the
user's script again.
"""

import mmap
import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np

from bandtrack.arrays import Array
from bandtrack.errors import BandtrackError
from bandtrack.tracker import Response, Result, Tracker

AVAILABLE = hasattr(os, "memfd_create") and bool(sys.executable)
_START = f"import sys; sys.path[:] = sys.argv[3:]; import {__name__} as w; w.serve(*sys.argv[1:3])"


class SharedFrame:
    """Memory that every worker sees, for frames like `frame`."""

    def __init__(self, frame: Array) -> None:
        self.descriptor = os.memfd_create("bandtrack frame")
        weakref.finalize(self, os.close, self.descriptor)
        os.ftruncate(self.descriptor, frame.nbytes)
        self.layout = frame.shape, frame.dtype
        self.pixels = _mapped(self.descriptor, *self.layout)


class Worker:
    """Each `send` names a method of `_Held`, and is answered by one `receive`."""

    def __init__(self, shared: SharedFrame) -> None:
        self._connection, theirs = Pipe()
        self._owed = self.ready = False
        passed = theirs.fileno(), shared.descriptor
        # In a session of its own, Ctrl-C does not reach it: it ends when the connection does.
        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _START, *map(str, [*passed, *sys.path])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=passed,
            start_new_session=True,
        )
        theirs.close()
        self.close = weakref.finalize(self, _end, process)

    def start(self, pickled: bytes, shared: SharedFrame) -> None:
        """Warm it up on a copy of a tracker, without waiting. If that fails, it stays idle."""

        def warm_up() -> None:
            with suppress(BandtrackError):
                self.ask("warm_up", pickled, *shared.layout)
                self.ready = True

        threading.Thread(target=warm_up, daemon=True).start()

    def send(self, *call: Any) -> None:
        if self._owed:  # Ctrl-C came between the last question and its answer.
            self.receive()
        try:
            self._connection.send(call)
        except OSError as error:
            raise _gone() from error
        self._owed = True

    def receive(self) -> Any:
        try:
            answer = self._connection.recv()
        except (EOFError, OSError) as error:
            raise _gone() from error
        self._owed = False
        if isinstance(answer, Exception):
            raise answer
        return answer

    def ask(self, *call: Any) -> Any:
        self.send(*call)
        return self.receive()


class Remote:
    """Stands in for a tracker that has moved to a worker."""

    def __init__(self, worker: Worker, number: int, tracker: Tracker) -> None:
        worker.ask("take", number, tracker)
        self.worker, self._number = worker, number
        self.bands, self.check_frame = tracker.bands, tracker.check_frame

    @property
    def response(self) -> Response | None:
        response: Response | None = self.worker.ask("response", self._number)
        return response

    def recall(self) -> Tracker:
        tracker: Tracker = self.worker.ask("give", self._number)
        return tracker


class _Held:
    """The worker's own side."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._trackers: dict[int, Tracker] = {}

    def warm_up(self, pickled: bytes, shape: tuple[int, ...], dtype: "np.dtype[Any]") -> None:
        """Load the kernels with a copy of a tracker, so that no real frame waits for them."""
        self._frame = _mapped(self._descriptor, shape, dtype)
        pickle.loads(pickled).update(self._frame.copy())

    def take(self, number: int, tracker: Tracker) -> None:
        self._trackers[number] = tracker

    def give(self, number: int) -> Tracker:
        return self._trackers.pop(number)

    def response(self, number: int) -> Response | None:
        return self._trackers[number].response

    def update(self) -> dict[int, tuple[Result, tuple[int, ...]]]:
        return {n: (one.update(self._frame), one.bands) for n, one in self._trackers.items()}


def serve(connection_descriptor: str, frame_descriptor: str) -> None:
    connection, held = Connection(int(connection_descriptor)), _Held(int(frame_descriptor))
    try:
        while True:
            name, *arguments = connection.recv()
            try:
                answer = getattr(held, name)(*arguments)
            except Exception as error:  # It is raised again on the other side.
                answer = error
            connection.send(answer)
    except (EOFError, OSError):
        return


def _mapped(descriptor: int, shape: tuple[int, ...], dtype: "np.dtype[Any]") -> Array:
    return np.frombuffer(mmap.mmap(descriptor, 0), dtype).reshape(shape)


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()


def _gone() -> BandtrackError:
    return BandtrackError("the process that held some of the targets has ended")
