"""A scene filmed by a noisy snapshot camera, one frame at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import BandtrackError, InputError
from bandtrack.sensor import Sensor
from bandtrack.synthetic.actor import Actor

# Fitted to the frame-to-frame differences of real HOT video, whose counts run to about 400.
READ_VARIANCE = 0.7
SHOT_VARIANCE = 0.025  # per count of signal


@dataclass(frozen=True)
class Clip:
    """A generated sequence: `len`, iteration, `clip[i]` (H x W x bands, uint16) and `truth`.

    A frame depends only on the clip and its index, so frames may be read in any order.
    """

    name: str
    background: Floats  # H x W x bands of float32, in sensor counts
    actors: tuple[Actor, ...]  # from back to front
    truth: Floats  # frames x 4
    light: Floats  # frames x bands: the illumination, as a factor
    seed: int
    wavelengths: tuple[float, ...] | None = None  # nanometres

    def __len__(self) -> int:
        return len(self.truth)

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Array:
        index = range(len(self))[index]
        signal = self.background.copy()
        for actor in self.actors:
            actor.draw(signal, index)
        signal *= self.light[index].astype(np.float32)
        noise = np.random.default_rng([self.seed, index]).standard_normal(signal.shape, np.float32)
        noise *= np.sqrt(READ_VARIANCE + SHOT_VARIANCE * signal)
        signal += noise
        frame: Array = np.clip(signal + 0.5, 0, np.iinfo(np.uint16).max).astype(np.uint16)
        return frame

    @property
    def sensor(self) -> Sensor:
        """The smallest square mosaic that holds the bands."""
        bands = self.background.shape[2]
        side = math.ceil(math.sqrt(bands))
        return Sensor(side, side, bands)

    def mosaic(self, index: int) -> Array:
        """A frame as the raw image of `sensor`. A spare filter reads 0, as on HOT's RedNIR."""
        cube, side = self[index], self.sensor.rows
        height, width, bands = cube.shape
        tiles = np.pad(cube, ((0, 0), (0, 0), (0, side * side - bands)))
        tiles = tiles.reshape(height, width, side, side).transpose(0, 2, 1, 3)
        return tiles.reshape(height * side, width * side)

    def save(self, root: Path | str) -> Path:
        """Write mosaics and truth under `root` in HOT's layout, and return the folder to open.

        That is `<name>/HSI` for 16 bands, `HSI-NIR/<name>` for 25 and `HSI-RedNIR/<name>` for 15.
        """
        layouts = {
            16: (self.name, "HSI"),
            25: ("HSI-NIR", self.name),
            15: ("HSI-RedNIR", self.name),
        }
        folder = Path(root).joinpath(*layouts[self.sensor.bands])
        if folder.is_dir() and any(folder.iterdir()):
            raise InputError(f"{folder} already holds files: save the clip somewhere else")
        folder.mkdir(parents=True, exist_ok=True)
        for index in range(len(self)):
            encoded, png = cv2.imencode(".png", self.mosaic(index))
            if not encoded:
                raise BandtrackError(f"OpenCV could not encode frame {index + 1} as PNG")
            (folder / f"{index + 1:04}.png").write_bytes(png.tobytes())
        np.savetxt(folder / "groundtruth_rect.txt", self.truth, fmt="%.2f", delimiter="\t")
        return folder
