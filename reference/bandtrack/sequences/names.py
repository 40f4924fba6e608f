"""What the numbers in the names of a folder's files say: their order, and which are bands."""

import re
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from bandtrack.errors import InputError

_DIGITS = re.compile(r"([0-9]+)")
# A time, such as 100.125, t_-0.5, 0,25 or 5e-05. A date or a version has more points.
_TIME = re.compile(r"(?:(?<![^_=])-)?[0-9]+(?:[.,][0-9]+)*(?:e[-+][0-9]+)?")
# The lenses of Parrot's, DJI's and others' cameras, by wavelength.
_LENSES = ("blue", "green|gre|ms_g", "red|ms_r", "red_?edge|reg|ms_re", "(?:ms_)?nir")
_LENS = re.compile(rf"[-_](?:({')|('.join(_LENSES)}))(?=\.\w+$|$)")
# band07, ch7, 550nm, the CAVE data set's scene_ms_07, and the lenses of MicaSense and DJI cameras.
_BAND = re.compile(
    r"(?:(?<![a-z])(?:band|channel|ch|ms)[-_ ]?|(?<=img_\d{4}_)(?=\d\d?\.tif))(\d{1,3})(?!\d)"
    r"|(\d+(?:\.\d+)?)[-_ ]?nm(?![a-z])|(?<=dji_\d{3})([1-5])(?=\.tif)"
)


def natural_key(name: str) -> list[int | str]:
    """Sorts 2.jpg before 10.jpg."""
    return [int(part) if i % 2 else part for i, part in enumerate(_DIGITS.split(name.lower()))]


def family(path: Path) -> str:
    """What the names of a series share."""
    return _TIME.sub("#", _LENS.sub("_lens", path.stem.lower()))


def in_order(files: list[Path]) -> list[Path]:
    """Put a series that is in natural order in order of time, where its numbers have decimals."""
    times = {path: [time.replace(",", ".") for time in _TIME.findall(path.stem)] for path in files}
    every = [time for found in times.values() for time in found if time.count(".") < 2]
    # Nothing prints a time as 1.10 beside 1.9, so those are two counters.
    places = [time.partition(".")[2] for time in every if "." in time and "e" not in time]
    counters = len(set(map(len, places))) > 1 and any(re.fullmatch(r".+0", one) for one in places)
    if counters or all(map(str.isdecimal, every)):
        return files

    def values(time: str) -> list[Decimal]:
        return list(map(Decimal, time.split(".") if time.count(".") > 1 else [time]))

    return sorted(files, key=lambda path: list(map(values, times[path])))


def frame_numbers(files: list[Path]) -> tuple[int, ...] | None:
    """The frame numbers, if the names differ in just one whole number."""
    columns = _varying(files) or _columns(files)[-1:]
    plain = len(columns) == 1 and list(columns[0]) == sorted(columns[0])
    return columns[0] if plain else None


def gaps(numbers: tuple[int, ...] | None) -> tuple[str, ...]:
    steps = list(pairwise(numbers or ()))
    twice = next((a for a, b in steps if a == b), None)
    if twice is not None:
        raise InputError(f"two files have the frame number {twice}: remove one")
    found = [(a, b) for a, b in steps if b > a + 1]
    if not found:
        return ()
    return (f"{len(found)} gap(s) in the frame numbers, first from {found[0][0]} to {found[0][1]}",)


def named_bands(files: list[Path], depth: int) -> tuple[list[list[Path]], tuple[float, ...] | None]:
    """Each frame's files, if the last `depth` parts of their paths name bands; any wavelengths."""
    frames, nanometres = defaultdict(list), False
    for path in files:
        name = _LENS.sub(
            lambda lens: f"_band{lens.lastindex}", "/".join(path.parts[-depth:]).lower()
        )
        if not (matches := list(_BAND.finditer(name))):
            return [], None
        band, nanometres = float(max(matches[-1].groups(""))), bool(matches[-1][2])
        frames[Path("_" + _BAND.sub("", name).replace("/", "_"))].append((band, path))
    names = in_order(sorted(frames, key=lambda name: natural_key(name.name)))
    rows = [sorted(frames[name]) for name in names] if len(frames) < len(files) else []
    wavelengths = tuple(band for band, _ in rows[0]) if rows and nanometres else None
    return [[path for _, path in row] for row in rows], wavelengths


def grid(files: list[Path]) -> list[list[Path]]:
    """The files as a table, if their names count through two numbers, as 1_1, 1_2, 2_1, 2_2 do.

    A clock's seconds and frames do so too, but seldom start and end on a whole second.
    """
    columns = _varying(files)
    if len(columns) < 2 or any("." in time for time in _TIME.findall(files[0].stem)):
        return []
    # Where the frame has several numbers, such as a time and a count, a band may stand first.
    band_first = len(columns) > 2 and len(set(columns[0])) < len(set(columns[-1]))
    cut = 1 if band_first else -1
    keys, inner = (list(zip(*part, strict=True)) for part in (columns[:cut], columns[cut:]))
    rows = defaultdict(list)
    for key, path in zip(keys, files, strict=True):
        rows[key].append(path)
    table = list(rows.values())
    width = len(set(inner))
    full = len(table[0]) == len(table[-1]) == width and len(files) > 0.9 * width * len(table)
    return table if full else []


def _columns(files: list[Path]) -> list[tuple[int, ...]]:
    rows = [[int(digits) for digits in _DIGITS.findall(path.stem)] for path in files]
    return list(zip(*rows, strict=True)) if len(set(map(len, rows))) == 1 else []


def _varying(files: list[Path]) -> list[tuple[int, ...]]:
    return [column for column in _columns(files) if len(set(column)) > 1]
