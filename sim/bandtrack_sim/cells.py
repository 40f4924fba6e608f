"""What the benches of the feature stages share: their parameters, tables and pace."""

from typing import Any

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware.workspace import PROJECTION_PITCH
from bandtrack_sim.bench import Bench, Source, parameters


def config() -> CoreConfig:
    return CoreConfig(**parameters()["config"])


def given(name: str) -> Ints:
    return np.array(parameters()[name], np.int64)


async def load_output_tables(bench: Bench, projection: Ints) -> None:
    padding = (0, 0), (0, PROJECTION_PITCH - projection.shape[1])
    # The unused places must not reach any weight.
    await bench.load("projection", np.pad(projection, padding, constant_values=-1).ravel())
    await bench.load("window", given("window").ravel())


async def load_shares(bench: Bench) -> None:
    for name, shares in zip(("target", "surround"), given("shares"), strict=True):
        await bench.load(name, shares.ravel())


async def send_paced(bench: Bench, source: Source, bursts: list[Any], period: int) -> None:
    """Send each list of payloads so that it ends at least `period` clocks after the one before."""
    for burst in bursts:
        source.send(burst)
        while source.queue:
            await bench.tick()
        await bench.tick(period - len(burst) - 1)
