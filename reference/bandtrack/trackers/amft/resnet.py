"""ResNet-50 features, from weights that are loaded by name or from a folder."""

import re
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bandtrack.arrays import Floats
from bandtrack.errors import BandtrackError, InputError
from bandtrack.trackers.amft.colour_names import standardise
from bandtrack.trackers.amft.features import GRID, Sampler
from bandtrack.trackers.companion import three_planes
from bandtrack.trackers.view import View

try:
    import torch
    import transformers
except ModuleNotFoundError as error:
    raise BandtrackError(
        "amft-deep and amft-full need PyTorch and Transformers: pip install 'bandtrack[deep]'"
    ) from error

SMOOTH_SAMPLES = 80  # across a view
INPUT = 160  # pixels a side
STAGES = (0, 1, 2)  # conv2 to conv4, at strides of 4, 8 and 16
COMPONENTS = 16  # kept from each


@lru_cache(maxsize=1)
def load(weights: str) -> Any:
    """The network, from safetensors only: a pickled checkpoint could run code as it loads."""
    path = Path(weights)
    hub_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", weights) and not path.exists()
    if not hub_name and not path.is_dir():
        raise InputError(
            f"no such folder as {weights!r}: give the one that holds config.json, "
            "or a Hugging Face name such as microsoft/resnet-50"
        )
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # or it lists the classifier's layers, which are not needed
    try:
        network, report = transformers.ResNetModel.from_pretrained(
            weights, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # the hub, the JSON reader and safetensors share no base class
        cause = str(error).strip().partition("\n")[0]
        source = f"{weights!r}" + (", which is no folder here" if hub_name else "")
        raise InputError(f"cannot load ResNet weights from {source}: {cause}") from error
    finally:
        logging.set_verbosity(verbosity)
    if report["missing_keys"] or len(network.encoder.stages) <= max(STAGES):
        raise InputError(f"{weights!r} does not hold a whole ResNet in the Transformers format")
    return network.eval().to(torch.float32, memory_format=torch.channels_last)


class ResNetFeatures:
    """One pass of the network serves all regions of a view. Make a new one for each track.

    Each stage is reduced to the principal components of the first view.
    """

    def __init__(self, network: Any) -> None:
        self._network = network
        self._bases: list[Floats] = []

    def __call__(self, view: View) -> Sampler:
        stages = [maps - maps.mean(axis=(1, 2), keepdims=True) for maps in self._run(view.planes)]
        self._bases = self._bases or [_principal_axes(maps) for maps in stages]
        reduced = [np.tensordot(*pair, axes=1) for pair in zip(self._bases, stages, strict=True)]
        # Bilinear cuts of coarse maps would show the network's grid, which biases the scale.
        size = SMOOTH_SAMPLES, SMOOTH_SAMPLES
        smooth = np.array(
            [cv2.resize(one, size, interpolation=cv2.INTER_CUBIC) for one in chain(*reduced)]
        )
        return lambda regions: view.cut(smooth, regions, GRID)

    def _run(self, planes: Floats) -> list[Floats]:
        picture = standardise(three_planes(planes)).transpose(1, 2, 0)
        resized = cv2.resize(picture, (INPUT, INPUT), interpolation=cv2.INTER_LINEAR)
        outputs = []
        with torch.inference_mode():
            maps = self._network.embedder(torch.from_numpy(resized[None]).permute(0, 3, 1, 2))
            for stage in self._network.encoder.stages[: max(STAGES) + 1]:
                maps = stage(maps)
                outputs.append(maps[0].numpy())
        return [outputs[index] for index in STAGES]


def _principal_axes(maps: Floats) -> Floats:
    """Components x channels, scaled so that the reduced maps have unit energy a cell."""
    cells = maps.reshape(len(maps), -1)
    axes, strengths, _ = np.linalg.svd(cells, full_matrices=False)
    energy = float((strengths[:COMPONENTS] ** 2).sum()) / cells.shape[1]
    scaled: Floats = axes[:, :COMPONENTS].T / max(energy, 1e-12) ** 0.5
    return scaled
