"""Where jobs run: in this process, in local processes, or on a Dask cluster."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from bandtrack.errors import BandtrackError
from bandtrack_host.evaluation.job import Job, Outcome
from bandtrack_host.running.processes import one_thread, pool_of

Done = Callable[[Job, Outcome], None]
CONNECT_SECONDS = 10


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


@one_thread()
def _in_processes(waiting: deque[Job], done: Done, count: int) -> None:
    """Each process is a pool of its own, since a crash fails every job of its pool."""
    running: dict[Future[Outcome], tuple[Job, ProcessPoolExecutor]] = {}
    others = set(multiprocessing.active_children())

    def start(pool: ProcessPoolExecutor | None) -> None:
        if waiting:
            pool = pool or pool_of(1)
            job = waiting.popleft()
            running[pool.submit(job.perform)] = job, pool
        elif pool is not None:
            pool.shutdown()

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
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        for _, pool in running.values():
            pool.shutdown()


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
