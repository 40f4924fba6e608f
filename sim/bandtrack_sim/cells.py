"""What the benches of the feature stages share: their parameters, and orders of words."""

from typing import Any

import numpy as np

from bandtrack.arrays import Ints
from bandtrack.fixed.config import CoreConfig
from bandtrack_sim.bench import Bench, Source, parameters

_TABLE_ROW = 32  # places for each channel in the projection's table


def config() -> CoreConfig:
    return CoreConfig(**parameters()["config"])


def given(name: str) -> Ints:
    return np.array(parameters()[name], np.int64)


def words(maps: Ints) -> list[list[int]]:
    """A stream's payloads for a stack of maps: one for each place, in row-major order."""
    listed: list[list[int]] = maps.reshape(len(maps), -1).T.tolist()
    return listed


async def load_output_tables(bench: Bench, projection: Ints) -> None:
    padding = (0, 0), (0, _TABLE_ROW - projection.shape[1])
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
