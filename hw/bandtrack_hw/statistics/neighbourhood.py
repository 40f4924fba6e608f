"""From a raster of samples to each pixel's 8-bit level and those of its four neighbours."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.bands.sums import WHITE, Region
from bandtrack.fixed.statistics import GAIN_BITS, GAIN_FRACTION, LEVEL_BITS, SAMPLE_BITS
from bandtrack_hw.lib.pipeline import delay

# A line-buffer word is rewritten two clocks after it is read, so a column may not come round
# again sooner than this.
MIN_ROW_CYCLES = 3

CROSS = data.StructLayout(
    {
        **dict.fromkeys(("centre", "left", "right", "up", "down"), LEVEL_BITS),
        **dict.fromkeys(("centre_in_target", "right_in_target", "down_in_target"), 1),
    }
)


def setup_layout(max_side: int) -> data.StructLayout:
    """The frame's size, the gain to 8 bits, and the target's `Region`."""
    side = range(max_side + 1)
    return data.StructLayout(
        {"width": side, "height": side, "gain": GAIN_BITS, **dict.fromkeys(Region._fields, side)}
    )


class Neighbourhood(wiring.Component):
    """Gives one `CROSS` for each sample, in raster order, with the frame's edges replicated.

    `stop` abandons a frame and `begin` starts one. A cross needs the row below it, so after the
    last sample the scan runs on by itself for a row and a pixel; `last` marks the final cross.
    The output cannot be stalled.
    """

    def __init__(self, max_side: int) -> None:
        self._max_side = max_side
        super().__init__(
            {
                "setup": In(setup_layout(max_side)),
                "stop": In(1),
                "begin": In(1),
                "i": In(stream.Signature(SAMPLE_BITS)),
                "o": Out(stream.Signature(CROSS, always_ready=True)),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        setup = self.setup
        step, x, y = self._scan(m)

        # Clocks 1 to 4: the level.
        product = delay(m, delay(m, self.i.payload) * delay(m, setup.gain))
        scaled = delay(m, (product + (1 << GAIN_FRACTION - 1))[GAIN_FRACTION:])
        level = delay(m, Mux(scaled[LEVEL_BITS:].any(), WHITE, scaled[:LEVEL_BITS]))

        # Clocks 2 to 4: the two rows above it.
        m.submodules.lines = lines = memory.Memory(
            shape=2 * LEVEL_BITS, depth=self._max_side, init=[]
        )
        read, write = lines.read_port(), lines.write_port()
        step, x, y = delay(m, step, 2), delay(m, x, 2), delay(m, y, 2)
        m.d.comb += read.addr.eq(x)
        rows = delay(m, read.data)
        middle, upper = rows[:LEVEL_BITS], rows[LEVEL_BITS:]
        step, x, y = delay(m, step, 2), delay(m, x, 2), delay(m, y)
        m.d.comb += [write.en.eq(step), write.addr.eq(x), write.data.eq(Cat(level, middle))]

        # Clock 5: a column of three, whose middle is in row y - 1.
        top_row, bottom_row = delay(m, y == 1), delay(m, y == setup.height)
        y = delay(m, y)
        column = {
            "centre": middle,
            "up": Mux(top_row, middle, upper),
            "down": Mux(bottom_row, middle, level),
            "first": x == 0,
            "past_left": x >= setup.left,
            "before_right": x < setup.right,
            "past_top": y > setup.top,
            "before_bottom": y <= setup.bottom,
            "down_past_top": y >= setup.top,
            "down_before_bottom": y < setup.bottom,
            "above_frame": y == 0,
            "below_frame": y > setup.height,
        }
        self._cross(m, delay(m, step), {name: delay(m, part) for name, part in column.items()})
        return m

    def _scan(self, m: Module) -> tuple[Signal, Signal, Signal]:
        """Whether the scan moves on in this clock, and from which column and row."""
        x, y = Signal(range(self._max_side)), Signal(range(self._max_side + 2))
        running, flushing, ending, row_end, step = (Signal() for _ in range(5))
        pause = Signal(MIN_ROW_CYCLES - 1)
        narrow = delay(m, self.setup.width < MIN_ROW_CYCLES)
        single = delay(m, self.setup.width == 1)
        last_but_one = delay(m, (self.setup.width - 2)[: len(x)])
        last_row = delay(m, (self.setup.height - 1)[: len(y)])
        in_last_row = y == last_row

        m.d.comb += self.i.ready.eq(running & ~pause[0] & ~flushing)
        m.d.comb += step.eq(running & ~pause[0] & (flushing | self.i.valid))
        m.d.sync += pause.eq(pause >> 1)
        with m.If(step):
            m.d.sync += [x.eq(x + 1), row_end.eq(x == last_but_one), running.eq(~ending)]
            with m.If(row_end):
                m.d.sync += [x.eq(0), y.eq(y + 1), row_end.eq(single)]
                m.d.sync += [flushing.eq(flushing | in_last_row), ending.eq(flushing)]
                m.d.sync += pause.eq(narrow.replicate(len(pause)))
        with m.If(self.begin):
            m.d.sync += [x.eq(0), y.eq(0), row_end.eq(single)]
            m.d.sync += [running.eq(1), flushing.eq(0), ending.eq(0)]
        with m.If(self.stop):
            m.d.sync += running.eq(0)
        return step, x, y

    def _cross(self, m: Module, step: Signal, new: dict[str, Signal]) -> None:
        """Each new column completes the cross of the one before."""
        old = {name: Signal.like(part, name=name) for name, part in new.items()}
        left = Signal(LEVEL_BITS)
        with m.If(step):
            m.d.sync += [old[name].eq(part) for name, part in new.items()]
            m.d.sync += left.eq(Mux(new["first"], new["centre"], old["centre"]))

        in_rows = old["past_top"] & old["before_bottom"]
        in_columns = old["past_left"] & old["before_right"]
        cross = self.o.payload
        m.d.sync += [
            # The first column of a frame follows whatever the last frame left behind.
            self.o.valid.eq(step & ~old["above_frame"] & ~new["above_frame"]),
            self.last.eq(step & new["below_frame"]),
            cross.centre.eq(old["centre"]),
            cross.up.eq(old["up"]),
            cross.down.eq(old["down"]),
            cross.left.eq(left),
            cross.right.eq(Mux(new["first"], old["centre"], new["centre"])),
            cross.centre_in_target.eq(in_rows & in_columns),
            cross.right_in_target.eq(in_rows & new["past_left"] & new["before_right"]),
            cross.down_in_target.eq(in_columns & old["down_past_top"] & old["down_before_bottom"]),
        ]
