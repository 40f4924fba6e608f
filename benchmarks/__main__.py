"""Measure, and write the page of figures."""

import os
import time
from importlib import import_module
from pathlib import Path

import click

from benchmarks import ONE_THREAD

ROOT = Path(__file__).parents[1]
# Each section's title, and the function of a `Setup` that measures it and gives its text.
SECTIONS = {
    "accuracy": ("Accuracy on real video", "accuracy.on_videos"),
    "holding": ("Cuts, returns and bad frames", "holding.interruptions"),
    "others": ("Accuracy of the other trackers", "accuracy.of_others"),
    "sensor": ("Accuracy through a simulated sensor", "accuracy.through_sensor"),
    "clips": ("Accuracy on hyperspectral clips", "accuracy.on_clips"),
    "guide": ("With a guide", "guide.with_guide"),
    "speed": ("Speed of update", "speed.beside_peer"),
    "sizes": ("Speed by target and frame size", "speed.by_size"),
    "selection": ("Speed of band selection", "speed.selection"),
    "commands": ("Speed of whole commands", "commands.whole_commands"),
    "live": ("Live tracking", "live.timings"),
    "core": ("The core", "core.cycles"),
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--peer",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The Python of an environment with opencv-contrib. Without it, CSRT is left out.",
)
@click.option(
    "--page",
    type=click.Path(dir_okay=False, path_type=Path),
    default=ROOT / "docs" / "benchmarks.md",
    help="The page to update.  [default: docs/benchmarks.md]",
)
def main(sections: tuple[str, ...], peer: Path | None, page: Path) -> None:
    """Run the given sections, or all. Real data is read from the folder in BANDTRACK_DATA."""
    os.environ.update(ONE_THREAD)
    from bandtrack.errors import BandtrackError
    from bandtrack.output import check_output
    from benchmarks.clips import DATA
    from benchmarks.page import machine, update_page
    from benchmarks.passes import Setup

    if not DATA.is_dir():
        raise click.ClickException(f"{DATA} is absent: set BANDTRACK_DATA to the real sequences")
    try:
        check_output(page)
        for name in sections or SECTIONS:
            title, home = SECTIONS[name]
            module, function = home.split(".")
            click.echo(f"## {title}\n")
            start = time.perf_counter()
            text = getattr(import_module(f"benchmarks.{module}"), function)(Setup(DATA, peer))
            click.echo(f"{text}\n\n({time.perf_counter() - start:.0f} s)\n")
            text += f"\n\n`python -m benchmarks {name}` on {machine()}."
            update_page(page, (heading for heading, _ in SECTIONS.values()), {title: text})
    except BandtrackError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
