"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from bandtrack.errors import BandtrackError
from bandtrack_host.evaluation.job import Job, Outcome
from bandtrack_host.running.garbage import collect_seldom

Done = Callable[[Job, Outcome], None]
CONNECT_SECONDS = 10
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run_jobs(jobs: Sequence[Job], done: Done, processes: int, cluster: str | None) -> None:
    """Call `done` here as each job ends. No job's failure stops another."""
    # The longest go first, so that the workers finish together.
    by_length = sorted(jobs, key=lambda job: -job.video.frames)
    if cluster is not None and jobs:
        _on_cluster(by_length, done, cluster)
    elif min(processes, len(jobs)) > 1:
        _in_processes(deque(by_length), done, min(processes, len(jobs)))
    else:
        _here(jobs, done)


def _here(jobs: Sequence[Job], done: Done) -> None:
    for job in jobs:
        outcome = Outcome()
        try:
            job.perform(outcome)
        except KeyboardInterrupt:
            outcome.error = "interrupted"
            raise
        finally:
            done(job, outcome)


def _in_processes(waiting: deque[Job], done: Done, count: int) -> None:
    """Each process is a pool of its own, since a crash fails every job of its pool."""
    running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
    others = set(multiprocessing.active_children())
    limits = {name: "1" for name in _THREAD_LIMITS if name not in os.environ}

    def start(pool: ProcessPoolExecutor | None) -> None:
        if waiting:
            pool = pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)
            job = waiting.popleft()
            running[pool.submit(job.perform)] = job, pool
        elif pool is not None:
            pool.shutdown()

    os.environ.update(limits)
    try:
        for _ in range(count):
            start(None)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                crashed = isinstance(future.exception(), BrokenProcessPool)
                start(None if crashed else pool)
                died = "its process died: the tracker crashed, or ran out of memory"
                done(job, Outcome(error=died) if crashed else future.result())
    finally:
        for name in limits:
            del os.environ[name]
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        for _, pool in running.values():
            pool.shutdown()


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


def _on_cluster(jobs: Sequence[Job], done: Done, address: str) -> None:
    try:
        from distributed import Client, as_completed
    except ModuleNotFoundError as error:
        raise BandtrackError("--cluster needs Dask: pip install 'bandtrack[cluster]'") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BandtrackError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        futures = {client.submit(Job.perform, job, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # Dask passes on whatever went wrong at the far end.
                outcome = Outcome(error=f"on the cluster: {error!r:.300}")
            done(futures[future], outcome)
