"""A memory for the benches of blocks that reach the workspace through `traffic_signature`."""

from collections import deque

import cocotb
import numpy as np

from bandtrack_hw.axi import Writer
from bandtrack_sim.bench import Bench


class Workspace:
    """`bytes` start as noise. Reads have gaps, and `room` comes and goes."""

    def __init__(self, bench: Bench, size: int, bus_bits: int, pauses: float) -> None:
        self.bytes = np.frombuffer(bench.random.randbytes(size), np.uint8).copy()
        self._bench, self._beat, self._pauses = bench, bus_bits // 8, pauses
        self._loaded = bench.source("memory.loaded", pauses)
        self._places: deque[int] = deque()
        cocotb.start_soon(self._serve())

    @property
    def written(self) -> bool:
        return not self._places

    async def _serve(self) -> None:
        bench, room, excess = self._bench, False, 0
        while True:
            await bench.tick()
            if bench["memory.read.valid"]:
                beats = (self.bytes[at : at + self._beat].tobytes() for at in self._asked("read"))
                self._loaded.send(int.from_bytes(beat, "little") for beat in beats)
            if bench["memory.write.valid"]:
                self._places += self._asked("write")
            if bench["memory.stored.valid"]:
                at, beat = self._places.popleft(), bench["memory.stored.payload"]
                self.bytes[at : at + self._beat] = list(beat.to_bytes(self._beat, "little"))
                excess += 1
                assert excess < Writer.SLACK, "it goes on storing without room"
            if bench.random.random() < 1 / 32 or not self._pauses:
                bench["memory.room"] = room = bench.random.random() >= self._pauses
            excess *= not room

    def _asked(self, kind: str) -> range:
        request = self._bench[f"memory.{kind}.payload"]
        return range(
            request["address"], request["address"] + request["beats"] * self._beat, self._beat
        )
