"""The layout of the memory that a core running alone shares with its host.

    the host's job | the camera's job | the queue of results | a slot for each target

A slot has the target's record, which the control unit works on, and then rows of its tables and
learnt memories. All words are little-endian.
"""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bandtrack.dataflow.records import names
from bandtrack.fixed import program
from bandtrack.fixed.config import CoreConfig
from bandtrack.fixed.memories import Extent, learnt_memories
from bandtrack.pipeline.layout import PLANES
from bandtrack.trackers.fast.control import Reach
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import TrackState
from bandtrack_firmware.register_map import WORD_BITS, WORD_BYTES

MAX_TARGETS = WORD_BITS  # a job has a bit for each
# The parts lie on whole cache lines, so that flushing one never writes over another.
LINE_WORDS = 16
LINE_BYTES = LINE_WORDS * WORD_BYTES
QUEUE_ENTRIES = 512
PROJECTION_PITCH = 32  # a channel's weights start at a multiple of this in its table
_PAGE_BYTES = 256  # the longest burst
_WIDEST_BEAT = 128


class Member(NamedTuple):
    doc: str
    kind: str = "<u4"


JOB = {
    "targets": Member("Bit n: track slot n. With none, the core only stores what it has learnt"),
    "number": Member("Comes back as each result's `frame`. The camera counts its own"),
    "base": Member("The first byte of the frame's buffer"),
    "limit": Member("The byte after its last"),
    "address": Member("The frame's first sample; for the camera, in the ring's first frame"),
    "row_stride": Member("Bytes from one row of pixels to the next", "<i4"),
    "line_stride": Member("From one line of a pixel's tile to the next", "<i4"),
    "column_stride": Member("From one column of pixels to the next", "<i4"),
    "lines": Member("Lines in a tile"),
    "samples": Member("Adjacent samples in a line"),
    "wide": Member("1 if samples have 16 bits, 0 if 8"),
}
RESULT = {
    **{name: Member(f"The box's {name}, in pixels", "<f4") for name in "xywh"},
    "confidence": Member("From 0 to 1", "<f4"),
    "found": Member("1, or 0 while the target is hidden, gone or lost", "<f4"),
    **{
        side: Member(f"The {side} edge of all that the next frame may read, in pixels", "<f4")
        for side in Reach._fields
    },
    "slot": Member("The target's"),
    "frame": Member("The job's `number`, or the camera's count of frames"),
    "flags": Member("Bit 0: the camera started the job. Bit 1: the last step clamped a word"),
    "steps": Member("That this target took"),
    "step_cycles": Member("Clocks of the longest of those, with its control and any swap"),
    "cycles": Member("Clocks from the job's start to this result"),
}
FROM_CAMERA, SATURATED = 1, 2


def whole_lines(words: int) -> int:
    return -(-words // LINE_WORDS) * LINE_WORDS


def line_type(members: dict[str, Member]) -> "np.dtype[np.void]":
    kinds = [member.kind for member in members.values()]
    return np.dtype({"names": list(members), "formats": kinds, "itemsize": LINE_BYTES})


HOST_JOB, CAMERA_JOB = 0, LINE_BYTES
QUEUE = _PAGE_BYTES
SLOTS = QUEUE + QUEUE_ENTRIES * LINE_BYTES

# A record is the state, which the core writes back, and the settings, as floats; then these words.
STATE_NAMES = tuple(names(TrackState, (TrackState.__name__,)))
SETTING_NAMES = tuple(names(Settings, (Settings.__name__,)))
COEFFICIENT_NAMES = (
    *(f"picks.{plane}" for plane in range(2)),
    *(f"biases.{plane}" for plane in range(PLANES)),
    *program.COEFFICIENT_WORDS,
)
STATE_WORDS = whole_lines(len(STATE_NAMES))
RECORD_PLACES = {
    **{name: place for place, name in enumerate(STATE_NAMES)},
    **{name: place for place, name in enumerate(SETTING_NAMES + COEFFICIENT_NAMES, STATE_WORDS)},
}
RECORD_WORDS = whole_lines(max(RECORD_PLACES.values()) + 1)

# In the order in which a step needs them. The features can start after the first two, and the
# learning after four.
_GROUPS = (
    ("window", "target", "surround", "projection", "mix"),
    ("kept_histograms", "kept_sample", "kept_first"),
    (
        *("label", "mask", "box_filter", "prior", "support", "emphasis"),
        *("flow_weight_x", "flow_weight_y", "inertia_x", "inertia_y"),
    ),
    ("kept_model", "kept_template", "kept_filter"),
    ("kept_first_centred", "kept_first_filter"),
)
FEATURE_GROUPS, LEARNING_GROUPS = 2, 4
LAYOUT_DIGEST = zlib.crc32(repr((*JOB, *RESULT, RECORD_PLACES, _GROUPS)).encode())


class Group(NamedTuple):
    """Memories that are swapped together. Row n has word n of each, from bit 0 up."""

    members: dict[str, Extent]
    learnt: bool  # the core writes it back; the others are the host's tables
    offset: int  # in the slot
    rows: int


class Slot(NamedTuple):
    groups: tuple[Group, ...]
    row_bits: int
    size: int

    @classmethod
    def of(cls, config: CoreConfig) -> "Slot":
        learnt = learnt_memories(config)
        extents = {**_tables(config), **learnt}
        widest = max(sum(extents[name].bits for name in group) for group in _GROUPS)
        row_bits = max(1 << (widest - 1).bit_length(), _WIDEST_BEAT)
        groups, offset = [], _whole_pages(RECORD_WORDS * WORD_BYTES)
        for group in _GROUPS:
            members = {name: extents[name] for name in group}
            rows = max(extent.depth for extent in members.values())
            groups.append(Group(members, group[0] in learnt, offset, rows))
            offset += _whole_pages(rows * row_bits // 8)
        return cls(tuple(groups), row_bits, offset)

    def host_parts(self) -> Iterator[tuple[int, int]]:
        """The start and stop of the record, and of each group of tables."""
        yield 0, RECORD_WORDS * WORD_BYTES
        for group in self.groups:
            if not group.learnt:
                yield group.offset, group.offset + group.rows * self.row_bits // 8


def _tables(config: CoreConfig) -> dict[str, Extent]:
    return {
        "mix": Extent(program.MIX.width, config.max_bands),
        "projection": Extent(program.PROJECTION.width, config.channels * PROJECTION_PITCH),
        "emphasis": Extent(program.EMPHASIS.width, config.pairs),
        **{name: Extent(form.width, config.grid**2) for name, form in program.MAPS.items()},
    }


def _whole_pages(size: int) -> int:
    return -(-size // _PAGE_BYTES) * _PAGE_BYTES
