"""The bytes that a host writes to a target's slot of the workspace, and the state that it reads."""

from collections.abc import Iterable, Sequence

import numpy as np

from bandtrack.arrays import Array, Ints
from bandtrack.dataflow.records import assemble, flatten
from bandtrack.dataflow.single import single
from bandtrack.fixed.program import COEFFICIENT_WORDS, Coefficients
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import TrackState
from bandtrack_firmware.register_map import WORD_BYTES
from bandtrack_firmware.workspace import PROJECTION_PITCH, STATE_WORDS, Group, Slot

_CHUNK_BITS = 64


def tables(given: Coefficients) -> dict[str, Ints]:
    """Each table's words, from its first."""
    gap = PROJECTION_PITCH - given.projection.shape[1]
    projection = np.pad(given.projection, ((0, 0), (0, gap)))
    found = {"mix": given.mix, "projection": projection, "emphasis": given.emphasis, **given.maps}
    return {name: np.ravel(table) for name, table in found.items()}


def state_bytes(state: TrackState) -> Array:
    """The start of a record."""
    return _floats(flatten(TrackState, state)).view(np.uint8)


def read_state(start: Array) -> TrackState:
    state: TrackState = assemble(TrackState, start.view("<f4").tolist())
    return state


def record(state: TrackState, settings: Settings, coefficients: Sequence[int]) -> Array:
    """The bytes of a whole record."""
    start = state_bytes(state)
    rest = _floats(vars(settings).values()), np.array(coefficients, "<i4")
    padded = np.pad(start, (0, STATE_WORDS * WORD_BYTES - start.size))
    return np.concatenate([padded, *(part.view(np.uint8) for part in rest)])


def fill(
    slot: Array, layout: Slot, given: Coefficients, state: TrackState, settings: Settings
) -> None:
    """Write a new track's record and tables. Its training will set the learnt memories."""
    scalars = [*given.picks, *given.biases, *(getattr(given, name) for name in COEFFICIENT_WORDS)]
    head = record(state, settings, scalars)
    slot[: head.size] = head
    words = tables(given)
    for group in layout.groups:
        if not group.learnt:
            rows = _rows(group, layout.row_bits, words).ravel().view(np.uint8)
            slot[group.offset :][: rows.size] = rows


def _floats(numbers: Iterable[float]) -> Array:
    return np.array([single(number) for number in numbers], "<f4")


def _rows(group: Group, row_bits: int, words: dict[str, Ints]) -> Array:
    rows, at = np.zeros((group.rows, row_bits // _CHUNK_BITS), "<u8"), 0
    for name, (bits, _) in group.members.items():
        table = (words[name] & (1 << bits) - 1).astype(np.uint64)
        chunk, shift = divmod(at, _CHUNK_BITS)
        rows[: len(table), chunk] |= table << np.uint64(shift)
        if shift + bits > _CHUNK_BITS:
            rows[: len(table), chunk + 1] |= table >> np.uint64(_CHUNK_BITS - shift)
        at += bits
    return rows
