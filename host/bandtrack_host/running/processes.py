"""Worker processes of one thread each, forked from a server that has done the slow imports."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from bandtrack_host.running.garbage import collect_seldom

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# What a job and a plot need. One that is not installed is passed over.
_PRELOAD = [
    *("bandtrack_host.evaluation.job", "bandtrack_host.evaluation.plots"),
    *("bandtrack.sequences.images", "bandtrack.trackers.fast", "bandtrack.pipeline.core"),
]
_METHOD = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"


def start_server() -> None:
    """Returns at once. Call it early, so that the server imports while the command does."""
    if _METHOD == "forkserver":
        from multiprocessing import forkserver

        forkserver.set_forkserver_preload(_PRELOAD)
        with one_thread():
            forkserver.ensure_running()


def pool_of(count: int) -> ProcessPoolExecutor:
    start_server()
    return ProcessPoolExecutor(count, multiprocessing.get_context(_METHOD), _prepare)


@contextmanager
def one_thread() -> Iterator[None]:
    """Processes that start within this keep to one thread, unless the user has said otherwise."""
    limits = {name: "1" for name in _THREAD_LIMITS if name not in os.environ}
    os.environ.update(limits)
    try:
        yield
    finally:
        for name in limits:
            del os.environ[name]


def _prepare() -> None:
    """Leave Ctrl-C and stdout to the command, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    collect_seldom()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
