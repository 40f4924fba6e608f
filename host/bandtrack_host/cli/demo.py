"""`bandtrack demo`: a generated clip on all three backends."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.errors import BandtrackError
from bandtrack_host.cli import options
from bandtrack_host.cli.terminal import note, print_facts, print_json, print_table, progress, say
from bandtrack_host.running.choice import TrackerChoice

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack_host.pictures.animation import Panel
    from bandtrack_host.running.run import Run

SEED = 0
FRAMES = 40  # about ten seconds of simulated RTL
BANDS = 16
SIZE = (192, 128)
TARGET = (26, 30)
PAPER_BANDS = "paper's bands"


@click.command("demo")
@click.option(
    "--out",
    type=options.PATH,
    default="bandtrack-demo",
    show_default=True,
    metavar="FOLDER",
    help="Where the animation and the plot go.",
)
@options.board_option
@options.json_option
def command(out: Path, board: str, as_json: bool) -> None:
    """Generate a hyperspectral clip, and track it in float, in fixed point and on the RTL.

    The target shows only in three dim bands of the sixteen. Nothing is downloaded.
    """
    from tempfile import TemporaryDirectory

    import numpy as np

    from bandtrack.box import Box
    from bandtrack.output import check_own, owning
    from bandtrack.sequences import open_sequence
    from bandtrack.synthetic import generate
    from bandtrack_host.pictures.animation import save_animation
    from bandtrack_host.pictures.band_plot import save_band_plot
    from bandtrack_host.running.band_survey import survey

    animation, plot = out / "track.gif", out / "bands.png"
    names = animation.name, plot.name
    known = names if out == Path("bandtrack-demo") else ()  # The default folder is bandtrack's own.
    check_own(out, names, known)
    choices = _choices(board)
    clip = generate(
        SEED, frames=FRAMES, bands=BANDS, size=SIZE, target=TARGET, few_band=True, size_change=True
    )
    say(f"A generated clip: {FRAMES} frames of {SIZE[0]}x{SIZE[1]}, in {BANDS} bands.")
    say("Its target differs from the background only in the three dimmest.\n")
    with TemporaryDirectory(prefix="bandtrack-demo-") as folder:
        sequence = open_sequence(clip.save(folder))
        runs = {label: _track(label, choice, sequence) for label, choice in choices.items()}
        first = next(iter(choices))
        found = survey(sequence, Box(*clip.truth[0]), "separability", choices[first])
        rows = {label: _facts(run, sequence) for label, run in runs.items()}

    methods = ("paper", "separability")
    separable = found.selectors["separability"].ranked
    with owning(out, names, known):
        save_band_plot(plot, found, methods, "Band scores on a generated clip", clip.wavelengths)
        save_animation(animation, clip, _panels(runs[PAPER_BANDS], runs[first], separable))
    identical = None
    if "fpga" in runs:
        identical = np.array_equal(runs["fpga"].boxes, runs["fixed"].boxes)
    _print(rows, identical, animation, plot)
    if as_json:
        print_json({"runs": rows, "identical": identical, "animation": animation, "plot": plot})
    if identical is False:
        raise BandtrackError(
            "the core's boxes differ from the fixed model's: run bandtrack selftest"
        )


def _choices(board: str) -> dict[str, TrackerChoice]:
    """Each backend that can run here, then the first of them again on the paper's bands."""
    from importlib.util import find_spec

    from bandtrack_host.running.choice import default_backend
    from bandtrack_hw.tools import require_amaranth, require_programs

    backends = ["float", "fixed", "fpga"]
    if find_spec("numba") is None:
        backends.remove("float")
        note("the float backend is left out, since it needs numba")
    if default_backend() != "fpga":
        try:
            require_amaranth("the third backend, the RTL,")
            require_programs("the third backend, the RTL,", "verilator", "g++", "make")
        except BandtrackError as error:
            backends.remove("fpga")
            note(str(error))
    choices = {backend: TrackerChoice("fast", backend, board) for backend in backends}
    return {**choices, PAPER_BANDS: TrackerChoice("fast", backends[0], board, {"bands": "paper"})}


def _panels(paper: Run, ours: Run, separable: tuple[int, ...]) -> list[Panel]:
    """Beside a neighbour that lacks the target, the best band shows it as a patch of colour."""
    from bandtrack_host.pictures.animation import Panel

    best = separable[0]
    plain = min(set(range(BANDS)) - set(separable), key=lambda band: abs(band - best))
    listed = ", ".join(map(str, paper.bands))
    return [
        Panel(f"on the paper's bands: {listed}", paper, paper.bands[::-1]),
        Panel(f"by default; band {best} is red, {plain} cyan", ours, (best, plain, plain)),
    ]


def _track(label: str, choice: TrackerChoice, sequence: Sequence) -> Run:
    from bandtrack_host.running.run import run_tracker

    with progress(label, len(sequence)) as advance:
        # No decoder runs beside the tracker, where it would slow the updates being timed.
        return run_tracker(choice, sequence, on_frame=advance, decoders=0)


def _facts(run: Run, sequence: Sequence) -> dict[str, Any]:
    import numpy as np

    from bandtrack.scoring import score

    assert sequence.truth is not None
    scored = score(run.boxes, sequence.truth, "hot")
    # In so short a run, the retraining at frame 5 would weigh far more in a mean than it should.
    fps = 1 / float(np.median(run.seconds))
    return {"bands": run.bands, "auc": scored.auc, "dp20": scored.dp20, "fps": fps, **run.fabric}


def _print(
    rows: dict[str, dict[str, Any]], identical: bool | None, animation: Path, plot: Path
) -> None:
    print_table(
        ["fast tracker", "bands", "AUC (HOT)", "DP@20", "frames/s here"],
        (
            [
                label,
                ", ".join(map(str, row["bands"])),
                f"{row['auc']:.3f}",
                f"{row['dp20']:.3f}",
                f"{row['fps']:,.0f}",
            ]
            for label, row in rows.items()
        ),
    )
    say("")
    facts: dict[str, object] = {}
    if fabric := rows.get("fpga"):
        facts = {
            "fpga ran on": fabric["device"],
            "core cycles": f"{fabric['cycles_per_frame']:,.0f} a frame, "
            f"{fabric['startup_cycles']:,} at start-up",
            "fpga boxes": "identical to fixed" if identical else "DIFFERENT from fixed",
        }
    print_facts({**facts, "animation": animation, "band scores": plot})
