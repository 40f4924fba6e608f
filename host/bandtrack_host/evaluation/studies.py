"""The five tables of "A Fast Hyperspectral Tracking Method via Channel Selection"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bandtrack_host.evaluation.comparison import Comparison
from bandtrack_host.evaluation.contender import LEAK_LABEL, Contender
from bandtrack_host.evaluation.dataset import Video
from bandtrack_host.evaluation.experiment import Results
from bandtrack_host.evaluation.tables import Published, Section
from bandtrack_host.running import truth_bands
from bandtrack_host.running.choice import TrackerChoice

# HOT 2020's test videos, in its own spelling, and their lengths: other HOT sets reuse the names.
# MHT's boxes on these give the paper's figure for MHT.
_TEST_VIDEOS = (
    "ball:625 basketball:186 board:471 book:601 bus:131 bus2:326 campus:976 car:101 car2:131 "
    "car3:331 card:930 coin:149 coke:731 drive:725 excavator:501 face:279 face2:1111 "
    "forest:530 forest2:363 fruit:552 hand:184 kangaroo:117 paper:278 pedestrain:306 "
    "pedestrian2:363 player:901 playground:800 rider1:336 rider2:210 rubik:526 student:396 "
    "toy1:376 toy2:601 trucker:221 worker:1209 "
)
HOT_TEST_SET = {name: int(frames) for name, frames in re.findall(r"(\w+):(\d+)", _TEST_VIDEOS)}


class Line(NamedTuple):
    """A row of a table. `options` are those of `paper`; None means others' result files."""

    name: str
    published: Published
    options: dict[str, Any] | None = None

    def contender(self, leak: bool) -> Contender | None:
        if self.name == "BACF":
            return Contender(TrackerChoice("bacf"), false_colour=True)
        if self.options is None:
            return None
        leaked = {truth_bands.OPTION: True} if leak and self.options.get("bands") != "all" else {}
        return Contender(TrackerChoice("paper", options=self.options | leaked))


@dataclass(frozen=True)
class Study:
    number: int
    title: str
    lines: tuple[Line, ...]

    @property
    def folder(self) -> str:
        return f"table{self.number}"

    def section(
        self,
        ours: dict[str, Results],
        others: Sequence[Results],
        videos: Sequence[Video],
        protocol: str,
        leak: bool,
    ) -> Section:
        """Fill the rows. Others' trackers that the paper does not list join Table 5."""
        rows, published = {}, {}
        theirs = {_plain(results.label): results for results in others}
        for line in self.lines:
            contender = line.contender(leak)
            label = f"{line.name} {LEAK_LABEL}" if contender and contender.leaks else line.name
            absent = Results(line.name, Path())
            rows[label] = ours[contender.label] if contender else theirs.get(_plain(label), absent)
            published[label] = line.published
        if self.number == len(STUDIES):
            listed = {
                _plain(line.name)
                for one in STUDIES
                for line in one.lines
                if not line.contender(leak)
            }
            for results in others:
                if _plain(results.label) not in listed:
                    rows[results.label + " (files)" * (results.label in rows)] = results
        return Section(
            f"Table {self.number}: {self.title}",
            self.folder,
            Comparison(rows, videos, protocol),
            published if is_hot(videos) else {},
            reference=[line.options for line in self.lines].index({}),
        )


def is_hot(videos: Sequence[Video]) -> bool:
    """HOT is known by its names and sixteen bands, since anyone may use its layout."""
    return any(_test_length(video) and video.bands in (None, 16) for video in videos)


def caveat(videos: Sequence[Video]) -> str | None:
    """Why the paper's figures are absent, or do not compare with these results."""
    if not is_hot(videos):
        return "these are not HOT's videos, so the paper's figures are not shown"
    whole = sum(video.frames == _test_length(video) for video in videos)
    if whole == len(videos) == len(HOT_TEST_SET):
        return None
    return (
        f"the published figures do not compare with these: they are for HOT's {len(HOT_TEST_SET)} "
        f"test videos, and {whole} of the {len(videos)} sequence(s) here are such videos in full"
    )


def _test_length(video: Video) -> int | None:
    return HOT_TEST_SET.get(video.name.lower().removeprefix("vis-"))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _selection(name: str, auc: float, dp20: float) -> Line:
    return Line(name, Published(auc, dp20), {"bands": name})


def _features(name: str, auc: float, dp20: float, fps: float) -> Line:
    return Line(name, Published(auc, dp20, fps), {"features": name.lower()})


_METHOD = Published(0.608, 0.903, 21.928)
STUDIES = (
    Study(
        1,
        "selection strategies",
        (
            _selection("contrast", 0.563, 0.842),
            _selection("entropy", 0.585, 0.866),
            _selection("difference", 0.585, 0.856),
            _selection("contrast+entropy", 0.563, 0.842),
            _selection("contrast+difference", 0.591, 0.856),
            _selection("entropy+difference", 0.581, 0.842),
            Line("all three", Published(0.592, 0.867), {}),
        ),
    ),
    Study(
        2,
        "feature sets",
        (
            _features("HOG", 0.581, 0.854, 86.460),
            _features("BHOG", 0.591, 0.856, 48.683),
            _features("SSHMG", 0.603, 0.904, 39.106),
            _features("HOG+BHOG", 0.588, 0.880, 33.829),
            _features("HOG+SSHMG", 0.601, 0.901, 32.671),
            Line("BHOG+SSHMG", _METHOD, {}),
            _features("HOG+BHOG+SSHMG", 0.607, 0.887, 20.576),
        ),
    ),
    Study(
        3,
        "with and without selection",
        (
            Line("paper", _METHOD, {}),
            Line("no selection", Published(0.568, 0.839, 6.376), {"bands": "all"}),
        ),
    ),
    Study(
        4,
        "colour trackers on false-colour frames",
        (
            Line("paper", _METHOD, {}),
            Line("BACF", Published(0.544, 0.816)),
            Line("KCF", Published(0.408, 0.583)),
            Line("DSST", Published(0.442, 0.705)),
            Line("C-COT", Published(0.557, 0.869)),
            Line("CF-Net", Published(0.543, 0.872)),
        ),
    ),
    Study(
        5,
        "hyperspectral trackers",
        (
            Line("paper", _METHOD, {}),
            Line("MHT", Published(0.586, 0.880, 8.585)),
            Line("DeepHKCF", Published(0.313, 0.550, 7.965)),
            Line("CNHT", Published(0.183, 0.343, 8.101)),
        ),
    ),
)
