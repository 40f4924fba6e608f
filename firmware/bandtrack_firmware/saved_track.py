"""The file from which a program without Python goes on with a track: a header, then a slot."""

from __future__ import annotations

from typing import Any

import numpy as np

from bandtrack.fixed.config import CoreConfig
from bandtrack.frame import Frame
from bandtrack.sensor import Sensor
from bandtrack_firmware.bus import Fenced
from bandtrack_firmware.frame_store import Part, Placement, sample_type
from bandtrack_firmware.workspace import JOB, LAYOUT_DIGEST, Member, line_type

MAGIC = int.from_bytes(b"BTKT", "little")
FORMAT = 1
FRAME_LAYOUT = tuple(JOB)[tuple(JOB).index("row_stride") :]
HEADER = {
    "magic": Member("BTKT in ASCII"),
    "format": Member("The version of this file's format"),
    "digest": Member("As the register, of the core that saved it"),
    "layout": Member("Likewise"),
    "slot_bytes": Member("That follow this header"),
    "checksum": Member("Makes the sum of the file's 32-bit words 0, modulo 2**32"),
    "frame_bytes": Member("In a frame, whose rows follow each other with no gap"),
    "rows": Member("Of pixels, which in a mosaic are tiles"),
    "columns": Member("Likewise"),
    **{name: JOB[name] for name in FRAME_LAYOUT},
}


def saved_track(
    slot: bytes,
    config: CoreConfig,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    sensor: Sensor | None,
) -> bytes:
    """The file of a track in frames of this shape and type."""
    pixels = np.empty(shape, sample_type(shape, dtype, "the frame of a saved track"))
    tiles = Frame.of(pixels, sensor).stored
    layout = Placement.of(Part(0, 0, tiles), Fenced(0, 0, 0))
    words = (
        *(MAGIC, FORMAT, config.digest, LAYOUT_DIGEST, len(slot), 0),
        *(pixels.nbytes, tiles.shape[0], tiles.shape[2], *layout.strides, *layout.tile),
    )
    header = np.zeros(1, line_type(HEADER))  # its padding too
    header[0] = words
    total = int(np.frombuffer(header.tobytes() + slot, "<u4").sum(dtype=np.uint32))
    header["checksum"] = -total % 2**32
    return header.tobytes() + slot
