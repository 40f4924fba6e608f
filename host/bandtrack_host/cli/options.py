"""Options that several commands share. Importing this loads no NumPy."""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandtrack.box import Box
from bandtrack.catalogue import BACKENDS, TRACKERS
from bandtrack.errors import InputError
from bandtrack_boards import BOARDS, DEFAULT_BOARD, device_tree
from bandtrack_host.cli.terminal import note
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice, default_backend

if TYPE_CHECKING:
    from bandtrack.sequences import Sequence
    from bandtrack.streams import Stream
    from bandtrack_host.live.playback import Demo

Command = Callable[..., Any]
_CONFIG_FILE, _CAMERA = "bandtrack.config", "bandtrack.camera"


class _UserPath(click.Path):
    """Expands `~` where the shell does not, as in `--out=~/a.txt`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the path is empty", param, ctx)
        return Path(value).expanduser() if str(value).startswith("~/") else Path(value)


PATH = _UserPath()


def _parse_box(ctx: click.Context, parameter: click.Parameter, text: str | None) -> Box | None:
    if text is None:
        return None
    try:
        return Box(*map(float, re.split(r"\s*[,;]\s*|\s+", text.strip(" \t,;()[]"))))
    except (TypeError, ValueError) as error:
        raise InputError(f"--box {text}: give four numbers as x,y,w,h") from error


def _parse_bands(ctx: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    from bandtrack.bands.selection import parse_bands

    bands = parse_bands(text)
    return list(bands) if isinstance(bands, tuple) else bands


def _parse_settings(
    ctx: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise InputError(f"--set {pair}: give NAME=VALUE")
        if name in ("sensor", "board", "backend", "name", "config"):
            raise InputError(f"--set {pair}: {name} is not one of a tracker's own options")
        if name == "guide":
            raise InputError(f"--set {pair}: give --guide FOLDER")
        try:
            settings[name.replace("-", "_")] = json.loads(value.lower())
        except ValueError:
            settings[name.replace("-", "_")] = value
    return settings


def _read_config(ctx: click.Context, parameter: click.Parameter, path: Path | None) -> Any:
    if path is None:
        return None
    from bandtrack.fixed.config_file import read_changes

    ctx.meta[_CONFIG_FILE] = path
    return read_changes(path)


def _one_of(names: Any) -> click.Choice[str]:
    return click.Choice(list(names), case_sensitive=False)


PROTOCOL = _one_of(("hot", "hot23", "otb"))
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, and all else on stderr."
)
frames_option = click.option(
    "--frames", metavar="A:B", help="Use the Ath to the Bth frame present, from 1, inclusive."
)
_mosaic_option = click.option(
    "--sensor", metavar="MOSAIC", help="The raw mosaic: 4x4, 5x5, 4x4:15, vis, nir, rednir or none."
)
_camera_options = (
    click.option("--camera", type=PATH, metavar="FILE", help="A camera file, with the next four."),
    click.option("--dark", type=PATH, metavar="PATH", help="Frames taken with the lens covered."),
    click.option("--white", type=PATH, metavar="PATH", help="Frames of a white reference."),
    click.option(
        "--offset", metavar="X,Y", help="The photosite where the first whole tile starts."
    ),
    click.option(
        "--wavelengths", metavar="LIST", help="Nanometres, a file of them, or imec's XML."
    ),
)
axes_option = click.option(
    "--axes", metavar="ORDER", help="A stored array's axes, from t, h, w and b, such as tbhw."
)
variable_option = click.option(
    "--variable", metavar="NAME", help="The array to read from a .mat or .npz file."
)
truth_option = click.option(
    "--truth", type=PATH, metavar="FILE", help="A box file in place of the sequence's own, or none."
)
box_option = click.option(
    "--box", metavar="X,Y,W,H", callback=_parse_box, help="The first box.  [default: the truth's]"
)
boxes_option = click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar="X,Y,W,H",
    callback=lambda ctx, parameter, texts: [_parse_box(ctx, parameter, text) for text in texts],
    help="A target's first box. Repeat it for several.  [default: the truth's]",
)
jsonl_option = click.option(
    "--jsonl",
    type=PATH,
    metavar="FILE",
    help="A JSON line a frame and target, at once; - is stdout.",
)
protocol_option = click.option(
    "--protocol",
    type=PROTOCOL,
    help="How to score.  [default: hot23 for the later HOT sets, otb up to three bands, else hot]",
)
tracker_option = click.option(
    "--tracker", type=_one_of(TRACKERS), default="fast", show_default=True, help="The tracker."
)
backend_option = click.option(
    "--backend",
    type=_one_of(BACKENDS),
    help="Where it runs.  [default: float; fixed with --config or no numba; fpga on a board]",
)
board_option = click.option(
    "--board",
    type=_one_of(BOARDS),
    default=device_tree.default_board,
    help=f"The board, whose core fixed models too.  [default: this one, or {DEFAULT_BOARD}]",
)
config_option = click.option(
    "--config",
    type=PATH,
    metavar="FILE",
    callback=_read_config,
    help="The core's sizes and word lengths, in TOML.  [default: the board's]",
)
bands_option = click.option(
    "--bands",
    metavar="CHOICE",
    callback=_parse_bands,
    help="A selection method, all, or a list from 0 such as 2,5,9.",
)
select_frames_option = click.option(
    "--select-frames", type=click.IntRange(1), metavar="N", help="Score the bands on N frames."
)
bands_from_truth_option = click.option(
    "--bands-from-truth",
    "leak",
    is_flag=True,
    help="Choose bands with five frames of truth, as the paper does. Outputs say so.",
)
guide_option = click.option(
    "--guide",
    type=PATH,
    metavar="FOLDER",
    callback=lambda ctx, parameter, folder: folder and folder.absolute(),
    help="NanoTrack V3's two ONNX files. That network then steers fast.",
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_settings,
    help="One of the tracker's own options. May be repeated.",
)


def stack(command: Command, *decorators: Callable[[Command], Command]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def sensor_option(command: Command) -> Command:
    """Add --sensor and the camera's options. The command gets `sensor` and `camera`."""

    @functools.wraps(command)
    def wrapper(camera: Path | None, **values: Any) -> Any:
        given = {name: values.pop(name) for name in ("dark", "white", "offset", "wavelengths")}
        if camera is None and all(value is None for value in given.values()):
            return command(camera=None, **values)
        from bandtrack.camera import Camera

        described = click.get_current_context().meta[_CAMERA] = Camera(**given, file=camera)
        return command(camera=described, **values)

    return stack(wrapper, _mosaic_option, *_camera_options)


def open_noting(path: Path, truth: Path | None = None, **reading: Any) -> Sequence:
    """Open a sequence with the values of the options above, and show its notes."""
    from bandtrack.sequences import open_sequence

    unwanted = truth is not None and str(truth).lower() == "none"
    sequence = open_sequence(path, truth=False if unwanted else truth, **reading)
    for text in sequence.notes:
        note(text)
    return sequence


def check_destination(path: Path, sequence: Sequence | Stream | Demo) -> list[Path]:
    return check_named(path, sequence.files)


def check_named(path: Path, read: Iterable[Path]) -> list[Path]:
    """Refuse a file that the user named if it is input, and return what this command reads."""
    from bandtrack.output import check_output
    from bandtrack.sequences.layout import is_sequence_data

    context = click.get_current_context()
    # A tracker's own options may name files too, such as its weights.
    named = [context.meta.get(_CONFIG_FILE), *context.params.get("settings", {}).values()]
    if guide := context.params.get("guide"):
        named += guide.glob("*.onnx")
    files = [Path(one) for one in named if isinstance(one, str | Path) and os.path.isfile(one)]  # noqa: PTH113
    inputs = [*read, *files]
    check_output(path, inputs)
    if path.exists() and (is_sequence_data(path) or is_sequence_data(path.resolve())):
        raise InputError(f"will not write over {path}: it is part of a sequence")
    return inputs


def array_options() -> dict[str, str]:
    """This command's --axes and --variable, which `score` needs to count the same frames."""
    given = click.get_current_context().params
    return {name: given[name] for name in ("axes", "variable") if given.get(name)}


def camera_settings() -> dict[str, str]:
    """This command's calibration, for the settings in a record."""
    camera = click.get_current_context().meta.get(_CAMERA)
    return {} if camera is None else {"camera": camera.digest}


def with_sequence(command: Command) -> Command:
    """Add SEQUENCE and the options for reading it. The command gets it open, as `sequence`."""

    @functools.wraps(command)
    def wrapper(sequence: Path, **values: Any) -> Any:
        names = ("frames", "sensor", "camera", "truth", "axes", "variable")
        reading = {name: values.pop(name) for name in names}
        return command(sequence=open_noting(sequence, **reading), **values)

    argument = click.argument("sequence", type=PATH)
    options = (frames_option, sensor_option, truth_option, axes_option, variable_option)
    return stack(wrapper, argument, *options)


def with_tracker(command: Command) -> Command:
    """Add the options that choose a tracker. The command gets a TrackerChoice, as `choice`."""

    @functools.wraps(command)
    def wrapper(
        tracker: str, backend: str | None, board: str, settings: dict[str, Any], **values: Any
    ) -> Any:
        given = {name: values.pop(name) for name in ("bands", "select_frames")}
        given[truth_bands.OPTION] = values.pop("leak") or None
        options = settings | {name: value for name, value in given.items() if value is not None}
        config = values.pop("config")
        backend = backend or default_backend(tracker, config is not None)
        choice = TrackerChoice(tracker, backend, board, options, config or {}, values.pop("guide"))
        return command(choice=choice, **values)

    selection = (bands_option, select_frames_option, bands_from_truth_option)
    core = (backend_option, board_option, config_option)
    return stack(wrapper, tracker_option, *core, *selection, guide_option, set_option)
