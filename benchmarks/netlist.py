"""What a design holds before synthesis. Counting takes seconds, where Yosys takes minutes."""

import math
import re
from typing import Any, NamedTuple

from amaranth.back import rtlil

# A DSP slice multiplies signed words of 25 and 18 bits; wider ones are cut, less their signs.
_SLICE = (17, 24)
_PRODUCT = re.compile(
    r"cell \$mul .*\n.*A_SIGNED (\d)\n.*\n.*A_WIDTH (\d+)\n.*B_WIDTH (\d+)\n.*\n.*A (.*)\n.*B (.*)"
)


class Cost(NamedTuple):
    dsp: int
    memory_bits: int
    register_bits: int


def count(component: Any) -> Cost:
    text = rtlil.convert(component, emit_src=False)
    dsp = 0
    for signed, a_bits, b_bits, *operands in _PRODUCT.findall(text):
        if not any(re.fullmatch(r"\d+'[01]+", operand) for operand in operands):
            sizes = sorted(int(bits) - int(signed) for bits in (a_bits, b_bits))
            dsp += math.prod(math.ceil(n / most) for n, most in zip(sizes, _SLICE, strict=True))
    memories = re.findall(r"memory width (\d+) size (\d+)", text)
    registers = re.findall(r"cell \$dff .*\n.*WIDTH (\d+)", text)
    return Cost(dsp, sum(int(w) * int(d) for w, d in memories), sum(map(int, registers)))
