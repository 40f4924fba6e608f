# amaranth: UnusedElaboratable=no
import math
import re
from dataclasses import asdict, replace

import numpy as np
import pytest
from amaranth import Cat, Fragment, Module, Value, signed
from amaranth.lib import wiring

import bandtrack
from bandtrack.fixed.config import TINY, CoreConfig
from bandtrack.fixed.core import CoreModel
from bandtrack.fixed.memories import learnt_memories
from bandtrack.fixed.program import CONTROL_WORDS, READING_WORDS, Format
from bandtrack.frame import Frame
from bandtrack_hw.catalogue import BLOCKS
from bandtrack_hw.correlate import Correlate
from bandtrack_hw.fft import Transform
from bandtrack_hw.filter import Filter
from bandtrack_hw.lib.datapath import Datapath, Flow, complex_word
from bandtrack_hw.lib.pipeline import Timed
from bandtrack_hw.lib.tables import TableSignature, table
from bandtrack_sim.runner import run_bench
from tests.hw.benches import FILTER_PARTS, MEETING
from tests.stimuli import random_coefficients, random_step

SHORT = replace(TINY, grid=16, word_bits=10, twiddle_bits=6, guard_bits=0)
LONG = replace(TINY, channels=10, word_bits=24, twiddle_bits=15, guard_bits=12)
# One batch, as on the boards; and two, of which the second has both groups of channels.
WIDE, BATCHED = replace(TINY, lanes=3), replace(TINY, channels=12, lanes=3)
# Of the steps after two restarts: learn, train, first_filter and anywhere.
KINDS = ((1, 1, 1, 0), (1, 1, 0, 1), (1, 0, 0, 0), (0, 1, 0, 1))


def run_block(name, config, **parameters):
    block = BLOCKS[name](config)
    parameters["latency"] = block.cycles(config.grid**2) if name == "train" else block.latency
    if name == "correlate":
        parameters["shift"] = block.shift
    if name == "template":
        parameters["learning_latency"] = block.learning_latency
    run_bench(block, name, {"config": asdict(config), **parameters})


def real_stages(data, config):
    """The model's stages for two frames of a real video, under random coefficients."""
    sequence, model = bandtrack.open_sequence(data / "hot/kangaroo"), CoreModel(config)
    model.load(random_coefficients(np.random.default_rng(0), config))
    for index in range(2):
        model.step(*random_step(np.random.default_rng(3), config, Frame.of(sequence[index] << 6)))
        yield dict(model.stages)


def real_spectra(data, config):
    return next(real_stages(data, config))["spectra"]


@pytest.mark.parametrize("name", FILTER_PARTS)
def test_tiny_block(name):
    run_block(name, TINY)


@pytest.mark.slow
@pytest.mark.parametrize("name", FILTER_PARTS)
def test_block_with_long_words_and_real_spectra(name, data):
    run_block(name, LONG, real=real_spectra(data, LONG))


@pytest.mark.parametrize(
    "name", [n if n != "train" else pytest.param(n, marks=pytest.mark.slow) for n in MEETING]
)
def test_block_with_lanes(name):
    run_block(name, BATCHED)


class Correlation(wiring.Component):
    """The search's three steps in a row, with the filter's spectra in tables."""

    def __init__(self, config):
        self.blocks = Transform(config), Correlate(config), Transform(config)
        self.latency = sum(block.latency for block in self.blocks) + 2
        bits = config.word_bits
        spectra = wiring.In(TableSignature(Format(bits, 0, True), config.pairs * config.grid**2))
        i, o = wiring.In(Flow(complex_word(bits))), wiring.Out(Flow(signed(bits)))
        super().__init__({"real": spectra, "imag": spectra, "i": i, "o": o})

    def elaborate(self, platform):
        m = Module()
        m.submodules += self.blocks
        forward, correlate, inverse = self.blocks
        p = Datapath(m, forward.o.valid)
        filters = [p.load(table(m, port), 0) for port in (self.real, self.imag)]
        p.emit(correlate.i, p.wire(Cat, *filters, Timed(forward.o.payload.word.as_value())))
        m.d.comb += [
            forward.i.valid.eq(self.i.valid),
            forward.i.payload.word.eq(self.i.payload),
            inverse.i.valid.eq(correlate.o.valid),
            inverse.i.payload.inverse.eq(1),
            *(inverse.i.payload.word[k].eq(correlate.o.payload[k]) for k in range(2)),
            self.o.valid.eq(inverse.o.valid),
            self.o.payload.eq(inverse.o.payload.word[0]),
        ]
        return m


def run_correlation(config, **parameters):
    block = Correlation(config)
    parameters.update(config=asdict(config), latency=block.latency)
    run_bench(block, "correlation", parameters)


def test_the_fft_correlation_is_close_to_float():
    """The bounds are some seven times the r.m.s. error that the roundings should leave."""
    run_correlation(TINY, bound=8)


@pytest.mark.slow
def test_the_default_fft_correlation_is_close_to_float_on_real_features(data):
    run_correlation(CoreConfig(), bound=10, real=real_spectra(data, CoreConfig()))


class GivenFeatures(CoreModel):
    def _features(self, crop, control):
        return super()._features(crop, control)[0], self.features


def kept_words(model, block):
    """The words of each of the block's learnt memories, with the real part in the low half."""
    kept = {}
    for name, extent in learnt_memories(model.config).items():
        if name in block.signature.members:
            halves = getattr(model, name.removeprefix("kept_")).reshape(2, -1).astype(object)
            unit = 1 << extent.bits // 2
            kept[name] = (halves[0] % unit + halves[1] % unit * unit).tolist()
    return kept


def run_filter(config, features, **options):
    rng, model, block = np.random.default_rng(1), GivenFeatures(config), Filter(config)
    given = random_coefficients(rng, config)
    model.load(given)
    kept = {}
    frame, steps = Frame.of(np.zeros((8, 8, 16), np.uint16)), []
    for index, model.features in enumerate(features):
        flags = KINDS[index - 2] if index >= 2 else (1, 1, 0, 0)
        kind = dict(zip(("learn", "train", "first_filter", "anywhere"), flags, strict=True))
        crop, control = random_step(rng, config, frame, restart=index < 2, **kind)
        found = model.step(crop, control)
        if index == 1:
            kept = kept_words(model, block)
        readings, settings = (
            {name: getattr(record, name) for name in words if name in block.signature.members}
            for record, words in ((found, READING_WORDS), (control, CONTROL_WORDS))
        )
        readings["saturated"] = any(c.count for n, c in model.clamps.items() if n != "features")
        steps.append(
            {
                "settings": settings,
                "learning_cycles": block.learning_cycles(control.learn, control.train),
                "features": model.features,
                "readings": readings,
            }
        )
    parameters = {
        "anchor": given.anchor,
        "lanes": config.lanes,
        "kept": kept,
        "tables": {
            "emphasis": given.emphasis,
            **{
                name: words for name, words in given.maps.items() if name in block.signature.members
            },
        },
        "latency": block.latency,
        "steps": steps,
    }
    run_bench(block, "filter", parameters, **options)
    return [step["readings"]["saturated"] for step in steps]


def every_kind_of_features(config):
    """Three of noise, then full scale, flat and an impulse."""
    rng, limit = np.random.default_rng(2), 1 << (config.word_bits - 1)
    shape = (2, config.pairs, config.grid, config.grid)
    impulse = np.zeros(shape, np.int64)
    impulse[:, :, 2, 1] = limit // 16
    noise = rng.integers(-limit >> 6, limit >> 6, (3, *shape))
    return [*noise, rng.choice([-limit, limit - 1], shape), np.full(shape, limit >> 7), impulse]


def test_tiny_filter():
    saturated = run_filter(TINY, every_kind_of_features(TINY))
    assert saturated[2:4] == [False, True]
    assert not saturated[-1]


def test_filter_with_lanes():
    run_filter(WIDE, every_kind_of_features(WIDE)[:3], tests="back_to_back")


@pytest.mark.slow
@pytest.mark.parametrize("config", [replace(TINY, channels=8, lanes=2), BATCHED], ids=["2", "3"])
def test_filter_with_lanes_and_batches(config):
    run_filter(config, every_kind_of_features(config))


@pytest.mark.slow
def test_filter_with_short_words():
    run_filter(SHORT, every_kind_of_features(SHORT)[1:4], tests="back_to_back")


@pytest.mark.slow
def test_default_filter_on_real_features(data):
    features = [stages["features"] for stages in real_stages(data, CoreConfig())]
    run_filter(CoreConfig(), features, tests="back_to_back")


def test_learning_hides_under_the_fetch_and_the_search_is_short():
    block = Filter(CoreConfig())
    Fragment.get(block, platform=None)  # Amaranth warns of a block that is never elaborated
    assert block.learning_cycles() < 30_000
    assert block.learning_cycles(train=False) < 6_000
    assert block.learning_cycles(learn=False) == 1
    assert block.latency <= 12_800


def test_four_lanes_halve_the_search_and_learn_under_a_crop_of_97_by_97():
    block = Filter(CoreConfig(lanes=4))
    Fragment.get(block, platform=None)
    assert block.learning_cycles() < 7_000
    assert block.latency < 5_750


def test_the_filters_docstring_has_every_port_with_its_width():
    config = CoreConfig(lanes=2)
    block = Filter(config)
    Fragment.get(block, platform=None)
    listed, actual = {}, {}
    for name, bits in re.findall(r"\| `(\w+)` +\| \w+ +\| ([^|]+)", Filter.__doc__):
        factors = bits.replace("W", str(config.word_bits)).replace("L", str(config.lanes))
        listed[name] = math.prod(map(int, factors.split("x")))
    for name in block.signature.members.keys() - learnt_memories(config).keys():
        port = getattr(block, name)
        actual[name] = len(Value.cast(getattr(port, "payload", getattr(port, "data", port))))
    assert listed == actual
