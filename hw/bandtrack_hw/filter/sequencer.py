"""The order of the filter's work."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from bandtrack.fixed.config import CoreConfig
from bandtrack_hw.lib.ports import ports

# What the sequencer tells the datapath, and the pulses that it gets back.
SCHEDULE = wiring.Signature(
    {
        # Levels. They say whose words the FFT's results are.
        "blending": Out(1),
        "training": Out(1),
        "searching": Out(1),
        "centring": Out(1),
        # Pulses
        "replay_sample": Out(1),
        "train": Out(1),
        "template_stored": In(1),
        "filter_stored": In(1),
        "features_taken": In(1),
        "peak_found": In(1),
        "moments_found": In(1),
    }
)


class Sequencer(wiring.Component):
    """Takes the datapath through a step. Each state ends on one of the datapath's pulses.

    | State  | Through the FFT                             | Ends on           |
    |--------|---------------------------------------------|-------------------|
    | BLEND  | The model's goal, to cells for the template | `template_stored` |
    | TRAIN  | Each batch of the filter, there and back    | `filter_stored`   |
    | ACCEPT | The features, while `accepting` is high     | `features_taken`  |
    | SEARCH | The last of those, then the response        | `peak_found`      |
    | CENTRE | The recentred sample, back to cells         | `moments_found`   |

    `offering` is high from the peak until `shift_taken`. `done` follows both that and the moments.
    BLEND is left out without `learn`, and TRAIN without both that and `train`.
    """

    change_latency = 1  # from a pulse to the next state
    train_latency = 1  # from `template_stored` to `train`
    done_latency = 1  # from the state DONE to `done`

    def __init__(self, config: CoreConfig) -> None:
        super().__init__(
            {
                **ports(config, "learn", "train"),
                "start": In(1),
                "schedule": Out(SCHEDULE),
                "accepting": Out(1),
                "offering": Out(1),
                "shift_taken": In(1),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, schedule = Module(), self.schedule

        def go(state: str, on: Any) -> None:
            with m.If(on):
                m.next = state

        def begin() -> None:
            go("BLEND", on=self.start & self.learn)
            go("ACCEPT", on=self.start & ~self.learn)

        with m.FSM() as fsm:
            with m.State("IDLE"):
                begin()
            with m.State("BLEND"):
                m.d.comb += schedule.blending.eq(1)
                go("TRAIN", on=schedule.train)
                go("ACCEPT", on=schedule.template_stored & ~self.train)
            with m.State("TRAIN"):
                m.d.comb += schedule.training.eq(1)
                go("ACCEPT", on=schedule.filter_stored)
            with m.State("ACCEPT"):
                m.d.comb += [schedule.searching.eq(1), self.accepting.eq(1)]
                go("SEARCH", on=schedule.features_taken)
            with m.State("SEARCH"):
                m.d.comb += schedule.searching.eq(1)
                go("CENTRE", on=schedule.peak_found)
            with m.State("CENTRE"):
                m.d.comb += schedule.centring.eq(1)
                go("DONE", on=schedule.moments_found)
            with m.State("DONE"):
                begin()

        # The sample is read twice: to be learnt, and, once it is the new one, to be recentred.
        m.d.comb += schedule.replay_sample.eq(self.start & self.learn | schedule.peak_found)
        m.d.sync += [
            schedule.train.eq(schedule.template_stored & self.train),
            self.offering.eq(schedule.peak_found | self.offering & ~self.shift_taken),
            self.done.eq(fsm.ongoing("DONE") & ~self.offering & ~self.start),
        ]
        return m
