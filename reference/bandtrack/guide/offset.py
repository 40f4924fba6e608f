"""One box as seen from another, which holds while both move and grow together."""

import math
from typing import NamedTuple

from bandtrack.box import Box


class Offset(NamedTuple):
    """The centre's shift in widths and heights, and the logarithms of the sides' ratios."""

    x: float = 0.0
    y: float = 0.0
    w: float = 0.0
    h: float = 0.0

    @classmethod
    def between(cls, base: Box, box: Box) -> "Offset":
        (x, y), (base_x, base_y) = box.centre, base.centre
        sides = math.log(box.w / base.w), math.log(box.h / base.h)
        return cls((x - base_x) / base.w, (y - base_y) / base.h, *sides)

    def of(self, base: Box) -> Box:
        if not any(self):
            return base
        x, y = base.centre
        sides = base.w * math.exp(self.w), base.h * math.exp(self.h)
        return Box.around(x + self.x * base.w, y + self.y * base.h, *sides)

    def towards(self, goal: "Offset", rate: float) -> "Offset":
        return Offset(*(own + rate * (other - own) for own, other in zip(self, goal, strict=True)))

    def within(self, limit: float) -> "Offset":
        return Offset(*(min(max(value, -limit), limit) for value in self))
