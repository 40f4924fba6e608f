"""A bus that records the core's answers and gives them again, so that its host is timed alone."""

from collections import deque
from collections.abc import Callable
from typing import Any

from bandtrack_firmware.bus import Bus, TwoWayBuffer


class Replay:
    """After `rewind`, the same calls must come in the same order, and none reaches the core."""

    def __init__(self, bus: Bus) -> None:
        self.device, self._bus = bus.device, bus
        self._recorded: list[Any] = []
        self._left: deque[Any] | None = None

    def rewind(self) -> None:
        self._left = deque(self._recorded)

    def answer(self, call: Callable[..., Any], *arguments: object) -> Any:
        if self._left is not None:
            return self._left.popleft()
        self._recorded.append(call(*arguments))
        return self._recorded[-1]

    def read(self, offset: int) -> int:
        return self.answer(self._bus.read, offset)

    def write(self, offset: int, word: int) -> None:
        self.answer(self._bus.write, offset, word)

    def wait(self, offset: int, mask: int, cycles: int) -> int:
        return self.answer(self._bus.wait, offset, mask, cycles)

    def allocate(self, size: int) -> "_Buffer":
        return _Buffer(self, self._bus.allocate(size))


class _Buffer:
    def __init__(self, replay: Replay, buffer: TwoWayBuffer) -> None:
        self.array, self.address, self.free = buffer.array, buffer.address, buffer.free
        self._replay, self._buffer = replay, buffer

    def flush(self, start: int = 0, stop: int | None = None) -> None:
        self._replay.answer(self._buffer.flush, start, stop)

    def invalidate(self, start: int = 0, stop: int | None = None) -> None:
        self.array[start:stop] = self._replay.answer(self._written, start, stop)

    def _written(self, start: int, stop: int | None) -> Any:
        self._buffer.invalidate(start, stop)
        return self.array[start:stop].copy()
