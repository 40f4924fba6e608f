# amaranth: UnusedElaboratable=no
"""The filter's sequencer and datapath, joined."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.filter.datapath import FilterDatapath
from bandtrack_hw.filter.sequencer import Sequencer
from bandtrack_hw.lib.lanes import lane_words
from bandtrack_hw.lib.ports import MOVE, forward, host_ports


class Filter(wiring.Component):
    """`bandtrack.fixed.core.CoreModel.step`, but for the features.

    It may learn the previous sample. It then finds the response's peak in the new one, recentres
    that on the peak and compares it with the template. W is `word_bits`, and L is `lanes`. A table
    is a write port (`addr`, `data`, `en`) of grid x grid words. Settings are steady during a step,
    and `bandtrack.fixed.program` has their formats. The rates, `anchor`, the mask and the support
    are at most 1, and any other words are safe.

    | Port                | Way    | Bits   | Meaning                                             |
    |---------------------|--------|--------|-----------------------------------------------------|
    | `start`             | in     | 1      | A pulse, after `done` or a reset                    |
    | `learn`             | in     | 1      | Blend the last sample into model and template       |
    | `train`             | in     | 1      | And then train the filter                           |
    | `rate`              | in     | 13     | At which the model learns                           |
    | `template_rate`     | in     | 13     | And the template                                    |
    | `anchor`            | in     | 13     | The first sample's share of the model               |
    | `box_weight`        | in     | 12     | Of the box filter on the likelihood                 |
    | `restart`           | in     | 1      | That sample and filter become the first; no shift   |
    | `first_filter`      | in     | 1      | Search with the first filter                        |
    | `anywhere`          | in     | 1      | Find the peak without the prior                     |
    | `label`             | table  | 16     | Spectrum of the wanted response                     |
    | `mask`              | table  | 13     | Support of the filter                               |
    | `box_filter`        | table  | 16     | Spectrum of the likelihood's box filter             |
    | `prior`             | table  | 13     | Taper on the response                               |
    | `support`           | table  | 13     | Weights of the inner products                       |
    | `flow_weight_x`     | table  | 12     | Weights of the flow along rows                      |
    | `flow_weight_y`     | table  | 12     | And along columns                                   |
    | `inertia_x`         | table  | 12     | Weights of the gradient energy along rows           |
    | `inertia_y`         | table  | 12     | And along columns                                   |
    | `emphasis`          | table  | 4      | Weight in the moments; only one word for each pair  |
    | `i`                 | stream | Lx2xW  | In: batches x grid x grid features, with no pause   |
    | `shift`             | stream | 2 x 11 | Out: the peak's y and x, once                       |
    | `shift_x`           | out    | 11     | The peak's x, in cells                              |
    | `shift_y`           | out    | 11     | And its y                                           |
    | `peak`              | out    | 24     | The response there: W bits, with the sign extended  |
    | `rival`             | out    | 24     | The greatest response away from the peak            |
    | `stretch_x`         | out    | 32     | Over `inertia`, the growth along x                  |
    | `stretch_y`         | out    | 32     | And along y                                         |
    | `inertia`           | out    | 32     | Weighted gradient energy                            |
    | `gradient_energy`   | out    | 16     | Sample x sample, over the gradient channels         |
    | `gradient_recent`   | out    | 16     | Sample x template                                   |
    | `gradient_first`    | out    | 16     | Sample x first sample                               |
    | `gradient_template` | out    | 16     | Template x template                                 |
    | `gradient_exponent` | out    | 5      | Bits dropped from those four                        |
    | `colour_energy`     | out    | 16     | Sample x sample, over chroma and brightness         |
    | `colour_recent`     | out    | 16     | Sample x template                                   |
    | `colour_first`      | out    | 16     | Sample x first sample                               |
    | `colour_template`   | out    | 16     | Template x template                                 |
    | `colour_exponent`   | out    | 5      | Bits dropped from those four                        |
    | `saturated`         | out    | 1      | A word of this step was clamped                     |
    | `done`              | out    | 1      | It and the readings hold until the next `start`     |

    The members named `kept_` reach its seven memories of spectra and cells: see `SwapSignature`.

    `i.ready` rises `learning_cycles` after `start`. `done` rises `latency` clocks after the first
    word on `i`, if `shift` has been taken.
    """

    def __init__(self, config: CoreConfig) -> None:
        self._sequencer, self._datapath = Sequencer(config), FilterDatapath(config)
        super().__init__(
            {
                "start": In(1),
                "i": In(stream.Signature(lane_words(config))),
                "shift": Out(stream.Signature(MOVE)),
                "saturated": Out(1),
                "done": Out(1),
                **host_ports(self._sequencer),
                **host_ports(self._datapath),
            }
        )

    def learning_cycles(self, learn: bool = True, train: bool = True) -> int:
        blending = self._datapath.blending_cycles
        training = Sequencer.train_latency + self._datapath.training_cycles
        return learn * (blending + train * training) + Sequencer.change_latency

    @property
    def latency(self) -> int:
        work = self._datapath.searching_cycles + self._datapath.centring_cycles
        return work + Sequencer.change_latency + Sequencer.done_latency

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.sequencer = sequencer = self._sequencer
        m.submodules.datapath = datapath = self._datapath
        wiring.connect(m, sequencer.schedule, datapath.schedule)
        for part in (sequencer, datapath):
            forward(m, self, part, host_ports(part))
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
