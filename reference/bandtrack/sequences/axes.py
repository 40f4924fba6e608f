"""Which axis of a stored array is time, height, width and bands: t, h, w and b."""

from pathlib import Path

from bandtrack.errors import InputError

_SYNONYMS = str.maketrans("yxcn", "hwbt", " ,")
# The orders that NumPy, PyTorch and MATLAB users save.
_USUAL_ORDERS = {3: ("hwb", "bhw"), 4: ("thwb", "tbhw", "hwbt")}
_WORDS = {"t": "time", "h": "height", "w": "width", "b": "bands"}


def parse_axes(text: str) -> str:
    axes = text.lower().translate(_SYNONYMS)
    if len(set(axes)) != len(axes) or not {"h", "w"} <= set(axes) <= set(_WORDS):
        raise InputError(
            f"--axes {text}: give each axis in its stored order as t (time), h (height), "
            "w (width) or b (bands), such as hwb or tbhw"
        )
    return axes


def describe_axes(axes: str) -> str:
    return " x ".join(_WORDS[axis] for axis in axes)


def infer_axes(
    path: Path, shape: tuple[int, ...], bands: int | None, mosaic: bool, one_frame: bool
) -> str:
    """The only usual order that fits `shape`; if there are none or several, ask for --axes.

    `bands` is the number of wavelengths, if the file lists them.
    """
    size = "x".join(map(str, shape))
    if len(shape) == 2:
        return "hw"
    if len(shape) not in ((3,) if one_frame else (3, 4)):
        raise InputError(f"{path} holds an array of shape ({size}), which is not a frame")
    orders = _USUAL_ORDERS[len(shape)]
    fitting = [axes for axes in orders if shape[axes.index("b")] == bands]
    if len(fitting) != 1 or mosaic:
        fitting = [axes for axes in fitting or orders if _has_few_bands(shape, axes)]
        if fitting == ["bhw"] and not one_frame:
            # A stack of images may as well be the frames of a video. Mosaics always are.
            fitting = ["thw"] if mosaic else []
    if len(fitting) != 1:
        choices = (*orders, "thw") if len(shape) == 3 and not one_frame else orders
        raise InputError(
            f"{path}: the order of the axes of its {size} array is unclear; give --axes "
            f"{' or '.join(choices)} (t time, h height, w width, b bands)"
        )
    return fitting[0]


def _has_few_bands(shape: tuple[int, ...], axes: str) -> bool:
    size = dict(zip(axes, shape, strict=True))
    return 2 * size["b"] <= min(size["h"], size["w"])
