"""NanoTrack V3's two ONNX files, checked and run on one thread."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bandtrack.arrays import Array, Floats
from bandtrack.errors import BandtrackError, InputError

BACKBONE, HEAD = FILES = ("nanotrack_backbone.onnx", "nanotrack_head.onnx")
TEMPLATE_SIDE, SEARCH_SIDE = 127, 255  # pixels
POINTS, STRIDE = 15, 16  # the head answers at 15 x 15 points, so many pixels apart
MAX_BYTES = 2**25  # each file has under 2 MB
# The shapes of each file's inputs, and then of its outputs.
_SHAPES = {
    BACKBONE: [(1, 3, SEARCH_SIDE, SEARCH_SIDE), (1, 96, 16, 16)],
    HEAD: [(1, 96, 8, 8), (1, 96, 16, 16), (1, 2, POINTS, POINTS), (1, 4, POINTS, POINTS)],
}


def read_files(folder: Path) -> tuple[bytes, ...]:
    if not folder.is_dir():
        raise InputError(f"the guide {folder} is not a folder: give the one with {BACKBONE}")
    for path in (folder / name for name in FILES):
        if not path.is_file():
            raise InputError(f"{path} is missing: docs/guide.md says where it is published")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is far too large to be NanoTrack V3's")
    try:
        return tuple((folder / name).read_bytes() for name in FILES)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error


def digest(folder: Path) -> str:
    """Tells one set of weights from another, wherever they lie."""
    return hashlib.sha256(b"".join(read_files(folder))).hexdigest()[:12]


class Network:
    """Keeps nothing between calls, so targets and threads may share it."""

    def __init__(self, folder: Path, files: tuple[bytes, ...]) -> None:
        self._source = folder, files
        self._backbone, self._head = (
            _session(folder / name, data) for name, data in zip(FILES, files, strict=True)
        )

    def __reduce__(self) -> tuple[Callable[..., "Network"], tuple[Any, ...]]:
        return load, self._source

    def features(self, crop: Array) -> Floats:
        """Of a square RGB crop, from 0 to 255."""
        planes = np.ascontiguousarray(crop.transpose(2, 0, 1)[None, ::-1], np.float32)
        features: Floats = _run(self._backbone, planes)[0]
        return features

    def compare(self, template: Floats, search: Floats) -> tuple[Floats, Floats]:
        """Each point's log-odds of the target, and its distances to left, top, right and bottom."""
        logits, distances = _run(self._head, template, search)
        return logits[0, 1] - logits[0, 0], distances[0]


@lru_cache(maxsize=2)
def load(folder: Path, files: tuple[bytes, ...]) -> Network:
    return Network(folder, files)


def _run(session: Any, *inputs: Floats) -> Any:
    names = (one.name for one in session.get_inputs())
    return session.run(None, dict(zip(names, inputs, strict=True)))


def _session(path: Path, data: bytes) -> Any:
    try:
        import onnx
        import onnxruntime
    except ModuleNotFoundError as error:
        raise BandtrackError(
            f"a guide's files need {error.name}: pip install 'bandtrack[guide]'"
        ) from error

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Its errors are raised, and need not be printed too.
    try:
        model = onnx.load_model_from_string(data)
        ends = [end.type.tensor_type.shape.dim for end in (*model.graph.input, *model.graph.output)]
        shapes = [tuple(axis.dim_value for axis in end) for end in ends]
        if not shapes:
            raise EOFError
        if shapes == _SHAPES[path.name]:
            # The backbone is published for search crops alone, but takes the template too.
            if path.name == BACKBONE:
                for end, name in zip(ends, ("pixels", "cells"), strict=True):
                    end[2].dim_param = end[3].dim_param = name
            return onnxruntime.InferenceSession(
                model.SerializeToString(), options, providers=["CPUExecutionProvider"]
            )
    except Exception as error:  # The errors of these libraries share no narrower class.
        raise InputError(f"{path} is cut short, or is not an ONNX file") from error
    if shapes in _SHAPES.values():
        raise InputError(f"{path} holds the other half of the network: are the two files swapped?")
    raise InputError(f"{path} is not NanoTrack V3's: its inputs and outputs are {shapes[:4]}")
