"""`bandtrack trax`: a tracker for the VOT toolkit, which starts it and sends it frames."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from bandtrack.errors import BandtrackError, InputError
from bandtrack_host.cli import options
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice

CHANNELS = ("color", "ir", "color,ir")


@click.command("trax")
@click.option(
    "--channels",
    type=click.Choice(CHANNELS),
    default=CHANNELS[0],
    show_default=True,
    help="The sequence's images to track. Both become one frame's bands.",
)
@options.with_tracker
def command(choice: TrackerChoice, channels: str) -> None:
    """Answer the VOT toolkit over TraX. Name this command in the workspace's trackers.ini."""
    try:
        import trax
    except ModuleNotFoundError as error:
        raise BandtrackError("trax needs its library: pip install 'bandtrack[vot]'") from error
    if choice.options.get(truth_bands.OPTION):
        raise InputError("TraX gives only the first box: leave out --bands-from-truth")
    names = channels.split(",")
    # The protocol has stdout.
    with redirect_stdout(sys.stderr), choice.open() as tracker:
        try:
            server = trax.Server([trax.Region.RECTANGLE], [trax.Image.PATH], names, choice.tracker)
            while (request := server.wait()).type != trax.TraxStatus.QUIT:
                frame = _frame([Path(request.image[name].path()) for name in names])
                if request.type == trax.TraxStatus.INITIALIZE:
                    # With a confidence, the toolkit would score the first frame as a miss.
                    box, facts = request.objects[0][0].bounds(), {}
                    tracker.init(frame, box)
                else:
                    result = tracker.update(frame)
                    box, facts = result.box, {"confidence": f"{result.confidence:.4f}"}
                server.status([(trax.Rectangle.create(*map(float, box)), facts)])
        except trax.TraxException as error:
            raise BandtrackError(f"the TraX client stopped answering: {error}") from error


def _frame(paths: list[Path]) -> Any:
    import numpy as np

    from bandtrack.sequences.formats import read_frame

    images = [read_frame(path) for path in paths]
    if images[0].shape[:2] != images[-1].shape[:2]:
        raise InputError(f"{paths[0]} and {paths[-1]} differ in size: give one of --channels")
    return np.dstack(images)
