# amaranth: UnusedElaboratable=no
"""The filter's sequencer and datapath, joined."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.filter.datapath import FilterDatapath
from bandtrack_hw.filter.sequencer import Sequencer
from bandtrack_hw.lib.datapath import complex_word
from bandtrack_hw.lib.ports import MOVE, forward, host_ports


class Filter(wiring.Component):
    """`bandtrack.fixed.core.CoreModel.step`, but for the features.

    It learns the previous sample, finds the response's peak in the new one, recentres that on the
    peak and takes its moments. W is `word_bits`. A table is a write port (`addr`, `data`, `en`) of
    grid x grid words. Settings are steady during a step, and `bandtrack.fixed.program` has their
    formats. `rate`, `anchor` and the mask are at most 1, and any other words are safe.

    | Port            | Way    | Bits   | Meaning                                                |
    |-----------------|--------|--------|--------------------------------------------------------|
    | `start`         | in     | 1      | A pulse, after `done` or a reset                       |
    | `rate`          | in     | 13     | At which the model learns                              |
    | `anchor`        | in     | 13     | The first sample's share of the model                  |
    | `box_weight`    | in     | 17     | Of the box filter on the likelihood                    |
    | `restart`       | in     | 1      | The last sample becomes the anchor; the shift is 0     |
    | `label`         | table  | 16     | Spectrum of the wanted response                        |
    | `mask`          | table  | 13     | Support of the filter                                  |
    | `box_filter`    | table  | 16     | Spectrum of the likelihood's box filter                |
    | `prior`         | table  | 13     | Taper on the response                                  |
    | `flow_weight_x` | table  | 12     | Weights of the flow along rows                         |
    | `flow_weight_y` | table  | 12     | And along columns                                      |
    | `inertia_x`     | table  | 12     | Weights of the gradient energy along rows              |
    | `inertia_y`     | table  | 12     | And along columns                                      |
    | `emphasis`      | table  | 4      | Weight in the moments; only one word for each pair     |
    | `i`             | stream | 2 x W  | In: pairs x grid x grid features, with no pause        |
    | `shift`         | stream | 2 x 11 | Out: the peak's y and x, once                          |
    | `shift_x`       | out    | 11     | The peak's x, in cells                                 |
    | `shift_y`       | out    | 11     | And its y                                              |
    | `peak`          | out    | 24     | The response there: W bits, with the sign extended     |
    | `stretch_x`     | out    | 32     | Over `inertia`, the growth along x                     |
    | `stretch_y`     | out    | 32     | And along y                                            |
    | `inertia`       | out    | 32     | Weighted gradient energy                               |
    | `saturated`     | out    | 1      | A word of this step was clamped                        |
    | `done`          | out    | 1      | It and the readings hold until the next `start`        |

    `i.ready` rises `learning_cycles` after `start`. `done` rises `latency` clocks after the first
    word on `i`, if `shift` has been taken.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._sequencer, self._datapath = Sequencer(), FilterDatapath(config)
        super().__init__(
            {
                "start": In(1),
                "i": In(stream.Signature(complex_word(config.word_bits))),
                "shift": Out(stream.Signature(MOVE)),
                "saturated": Out(1),
                "done": Out(1),
                **host_ports(self._datapath),
            }
        )

    @property
    def learning_cycles(self) -> int:
        work = self._datapath.blending_cycles + self._datapath.training_cycles
        return work + Sequencer.train_latency + Sequencer.change_latency

    @property
    def latency(self) -> int:
        work = self._datapath.searching_cycles + self._datapath.centring_cycles
        return work + Sequencer.change_latency + Sequencer.done_latency

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sequencer = sequencer = self._sequencer
        m.submodules.datapath = datapath = self._datapath
        wiring.connect(m, sequencer.schedule, datapath.schedule)
        forward(m, self, datapath, host_ports(datapath))
        m.d.comb += [
            sequencer.start.eq(self.start),
            self.i.ready.eq(sequencer.accepting),
            datapath.features.valid.eq(self.i.valid & self.i.ready),
            datapath.features.payload.eq(self.i.payload),
            self.shift.valid.eq(sequencer.offering),
            self.shift.payload.x.eq(datapath.shift_x),
            self.shift.payload.y.eq(datapath.shift_y),
            sequencer.shift_taken.eq(self.shift.ready),
            self.done.eq(sequencer.done),
        ]
        m.d.sync += self.saturated.eq((self.saturated | datapath.clamped) & ~self.start)
        return m
