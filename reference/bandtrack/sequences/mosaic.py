"""Telling raw mosaics from grey images, by the period in their pixels and by their folders."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import InputError
from bandtrack.sensor import Sensor

_SIDES = range(2, 9)
_ODD_SIDES = (9, 10, 12, 15, 20)  # at which larger and oblong tiles repeat, such as 3x5
_JPEG_BLOCK = 8
_MIN_TILES = 5  # along each side of the frame
_CROP = 421  # pixels a side, which are enough to measure
# Frames of 65 real colour and thermal sequences reach a certainty of 6.4 and a share of 0.03, from
# JPEG's blocks. Real HOT frames have certainties of 78 and 100, and shares near 0.5.
_FAINT, _CLEAR = 5.0, 10.0
_MIN_SHARE, _OVER_BLOCKING, _CLEAR_SHARE = 0.005, 0.2, 0.4
_MIN_CONTRAST = 0.015  # a thermal sensor's fixed pattern is a few counts on thousands
_MIN_CORRELATION = 0.2


class _Period(NamedTuple):
    """A `tile` of mean levels that repeats, and how far it stands out from the scene."""

    tile: Floats
    # The share of the steps between neighbours that the tile explains, less chance.
    share: float
    # Its steps in standard errors, in the weaker direction: stripes have only one.
    certainty: float


def find_mosaic(frames: Iterable[Array], named: Sensor | None, path: Path) -> Sensor | None:
    """The mosaic that the first of `frames` to have a period shows, or else the folders name."""
    first, period = None, None
    for pixels in frames:
        first = pixels if first is None else first
        if (plane := grey_plane(pixels)) is not None and (period := _find_period(plane)):
            break
    assert first is not None
    ask = "give --sensor, such as 4x4, 5x5 or none"
    if period is None:
        if named is None or first.ndim != 2 or first.dtype != np.uint16:
            return None
        if _is_smooth(_middle(first, named.rows), named.rows):
            raise InputError(
                f"{path} is named for {named} mosaics, but its frames are smooth: {ask}"
            )
        return named
    tile, side = period.tile, len(period.tile)
    if named is not None and named.rows == side:
        seen = named
    elif named is not None:
        raise InputError(f"{path} is named for {named} mosaics, but repeats every {side}: {ask}")
    elif (
        side in (2, *_ODD_SIDES)
        or _has_halves(tile)
        or (period.certainty < _CLEAR and period.share < _CLEAR_SHARE)
    ):
        # The boxes for a 2x2 colour sensor are usually in photosites.
        raise InputError(f"{path} may be raw mosaics, as it repeats every {side} pixels: {ask}")
    else:
        seen = Sensor(side, side, side * side)
    return replace(seen, bands=15) if named is None and side == 4 and not tile[3, 3] else seen


def grey_plane(pixels: Array) -> Array | None:
    """A grey frame's plane. Video, in particular, often stores it three times."""
    if pixels.ndim == 2:
        return pixels
    same = pixels.shape[2] == 3 and (pixels[::3, ::3] == pixels[::3, ::3, :1]).all()
    return np.ascontiguousarray(pixels[..., 1]) if same else None


def _find_period(plane: Array) -> _Period | None:
    sides = [side for side in (*_SIDES, *_ODD_SIDES) if min(plane.shape) > _MIN_TILES * side]
    periods = [_measure(plane, side) for side in sides]
    # A multiple of the period explains as much as the period does.
    most = max((period.share for period in periods), default=0)
    period = next((period for period in periods if period.share >= 0.95 * most), None)
    if period is None or period.certainty < _FAINT:
        return None
    tile = period.tile
    if period.share < (_OVER_BLOCKING if len(tile) >= _JPEG_BLOCK else _MIN_SHARE):
        return None
    ends = [(abs(tile - end) < np.ptp(tile) / 20).sum() for end in (tile.min(), tile.max())]
    chequered = sum(ends) == tile.size and min(ends) > 1
    faint = tile.std() < _MIN_CONTRAST * abs(tile).mean()
    return None if chequered or (faint and not _follows_light(plane, period)) else period


def _follows_light(plane: Array, period: _Period) -> bool:
    """Filters scale the light, so over any black level their pattern grows with the scene."""
    tiles = _fold(_middle(plane, len(period.tile)), len(period.tile))
    pattern = (tiles * (period.tile - period.tile.mean())).sum(axis=(1, 2))
    spread = np.cov(pattern, tiles.mean(axis=(1, 2)))
    grows = spread[0, 1] > _MIN_CORRELATION * np.sqrt(spread[0, 0] * spread[1, 1])
    return bool(grows) and period.certainty > _CLEAR


def _middle(plane: Array, side: int) -> Floats:
    """Whole tiles from the middle, and a row and column more, without hot pixels or gaps."""
    spans = []
    for size in plane.shape:
        used = (min(size, _CROP) - 1) // side * side
        start = (size - used - 1) // 2 // side * side
        spans.append(slice(start, start + used + 1))
    crop = np.nan_to_num(plane[tuple(spans)].astype(np.float64), posinf=0, neginf=0)
    low, high = np.percentile(crop.ravel()[:: 11 if crop.size > 1e4 else 1], (0.5, 99.5))
    return crop.clip(low, high)


def _fold(values: Floats, side: int) -> Floats:
    """As tiles x side x side."""
    rows, columns = (size // side for size in values.shape)
    tiles = values[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return tiles.transpose(0, 2, 1, 3).reshape(-1, side, side)


def _measure(plane: Array, side: int) -> _Period:
    crop, explained, left = _middle(plane, side), np.zeros(2), np.zeros(2)
    for axis in (0, 1):
        steps = _fold(np.diff(crop, axis=axis), side)
        mean = steps.mean(axis=0)
        # A slope across the scene adds the same to every step.
        explained[axis] = (mean - mean.mean(axis=axis, keepdims=True)).var()
        left[axis] = steps.var(axis=0).mean() + 1e-12 * (steps**2).mean() + 1e-300
    certainty = np.sqrt(len(steps) * explained / left).min()
    share = max((explained - left / len(steps)).sum(), 0) / (explained + left).sum()
    return _Period(_fold(crop, side).mean(axis=0), float(share), float(certainty))


def _has_halves(tile: Floats) -> bool:
    """Whether it repeats within itself one way, as a 2x4 mosaic's does in 4x4."""
    halves = (np.roll(tile, len(tile) // 2, axis) for axis in (0, 1))
    return any((half - tile).std() < tile.std() / 20 for half in halves)


def _is_smooth(crop: Floats, side: int) -> bool:
    """An ordinary picture: neighbours are alike, and no more so within a tile than across two."""
    if min(crop.shape) <= _MIN_TILES * side:
        return False
    near = _fold(abs(np.diff(crop, axis=1)), side).mean(axis=(0, 1))
    far = abs(crop[:, side:] - crop[:, :-side]).mean()
    return bool(near.mean() < 0.8 * far and near[-1] < 1.2 * near[:-1].mean())
