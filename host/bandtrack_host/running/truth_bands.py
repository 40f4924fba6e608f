"""The paper's own selection: bands chosen offline, from the true boxes of the first five frames.

One-pass evaluation allows only the first box, so this is a leak. It is a tracker option, which puts
it in every record and label, but it is settled here: a tracker never sees the truth.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from bandtrack.box import Box
from bandtrack.errors import InputError

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack.streams import Stream
    from bandtrack_host.running.choice import TrackerChoice

OPTION = "bands_from_truth"


def settle_bands(choice: TrackerChoice, sequence: Sequence | Stream) -> TrackerChoice:
    """Replace the option, if it is on, by the bands that the truth chooses."""
    import numpy as np

    from bandtrack.bands.selection import BandSelector
    from bandtrack.frame import Frame
    from bandtrack.nodata import screen
    from bandtrack.sequences import Sequence

    options = dict(choice.options)
    wanted = options.pop(OPTION, False)
    if not isinstance(wanted, bool):
        raise InputError(f"{OPTION} is true or false, not {wanted!r}")
    if wanted:
        if not isinstance(sequence, Sequence) or sequence.truth is None:
            raise InputError(f"{sequence.name} has no truth to choose bands from")
        boxes = sequence.truth[: options.pop("select_frames", 5)]
        present = np.flatnonzero(~np.isnan(boxes[:, 0])).tolist()
        selector = BandSelector(options.get("bands", "paper"), frames=len(present))
        for index in present:
            frame, box = Frame.of(sequence.raw(index), sequence.sensor), Box(*boxes[index])
            selector.observe(screen(frame, box), box)
        options["bands"] = list(selector.ranked)
    return replace(choice, options=options)
