"""Pairs of channels side by side. Batch b has pair b x lanes + k on lane k.

A map of all the pairs is batches x grid x grid words of the lanes, in that order.
"""

from collections.abc import Sequence

from amaranth import Array, Const, Value
from amaranth.lib import data

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.datapath import Complex, complex_word, parts
from bandtrack_hw.lib.pipeline import Timed


def lane_words(config: CoreConfig) -> data.ArrayLayout:
    """A complex word for each lane."""
    return data.ArrayLayout(complex_word(config.word_bits), config.lanes)


def by_lane(config: CoreConfig, words: Value, age: int = 0) -> list[Complex]:
    """Each lane's complex word."""
    bits = Value.cast(words)
    width = len(bits) // config.lanes
    return [parts(bits.word_select(lane, width), age) for lane in range(config.lanes)]


def map_words(config: CoreConfig) -> int:
    """The clocks that all the pairs take."""
    return config.batches * config.grid**2


def batch_of(config: CoreConfig, place: Value) -> Value:
    """The batch, from a count of `map_words`. It has no bits if there is only one."""
    return place[(config.grid**2).bit_length() - 1 :]


def summing_latency(config: CoreConfig) -> int:
    """The clocks that `Pipeline.total` takes over the lanes."""
    return (config.lanes - 1).bit_length()


def look_up(index: Value, numbers: Sequence[int]) -> Value:
    """`numbers[index]`, for an index within them."""
    if len(set(numbers)) == 1:
        return Const(numbers[0])
    if list(numbers) == list(range(len(numbers))):
        return index
    return Value.cast(Array(numbers)[index])


def locate(config: CoreConfig, pair: Value) -> tuple[Value, Value]:
    """A pair's batch and its lane."""
    batches, lanes = zip(*(divmod(n, config.lanes) for n in range(config.pairs)), strict=True)
    return look_up(pair, batches), look_up(pair, lanes)


def holds(config: CoreConfig, place: Timed, lane: int, pairs: Sequence[int]) -> Timed:
    """Whether the word of `lane` at this count of `map_words` is of one of `pairs`."""
    among = [int(pair in pairs) for pair in range(lane, config.pairs, config.lanes)]
    return Timed(look_up(batch_of(config, place.value), among), place.age)
