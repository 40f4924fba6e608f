"""The FFT correlation as a whole, against floating point and with no fixed model between.

The design is `Transform`, `Correlate` and `Transform` in a row. The parameters are those of a flow,
and `bound`: the greatest error in the response, in units of its last bit.
"""

from typing import Any

import cocotb
import numpy as np
from scipy import fft

from bandtrack_sim.bench import parameters
from bandtrack_sim.flows import FlowBench, load_tables, words


@cocotb.test()
async def close_to_the_correlation_by_definition(dut: Any) -> None:
    flows = await FlowBench.start(dut)
    config = flows.config
    spectra = fft.fft2(np.tensordot([1, 1j], flows.noise(headroom=4), 1), norm="ortho")
    stored = np.rint([spectra.real, spectra.imag]).astype(np.int64)
    await load_tables(
        flows.bench, {"real": stored[0].swapaxes(1, 2), "imag": stored[1].swapaxes(1, 2)}
    )
    spatial = fft.ifft2(stored[0] + 1j * stored[1], norm="ortho")
    filters = np.stack([spatial.real, spatial.imag]) / 2.0**config.filter_fraction

    samples = [flows.noise(headroom=4), flows.noise(headroom=7)]
    if "real" in parameters():
        real = fft.ifft2(np.tensordot([1, 1j], parameters()["real"], 1), norm="ortho")
        samples.append(np.rint([real.real, real.imag]).astype(np.int64))
    for sample in samples:
        response = await flows.exchange(words(sample))
        # Two orthonormal spectra multiply to the correlation's, divided by the grid's side.
        scale = 2.0 ** (config.response_fraction - config.sample_fraction) / config.grid
        expected = [
            scale * np.vdot(filters, np.roll(sample, (-y, -x), axis=(2, 3)))
            for y, x in np.ndindex(config.grid, config.grid)
        ]
        error = np.abs(np.subtract(response, expected)).max()
        cocotb.log.info(f"worst error {error:.2f}, greatest response {np.abs(expected).max():.0f}")
        assert error <= parameters()["bound"]
