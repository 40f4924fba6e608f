import pytest

from bandtrack_hw.catalogue import BLOCKS
from tests.hw.benches import TESTS, node, run_pytest
from tests.hw.faults import FAULTS


def test_every_block_has_a_bench_and_a_planted_fault():
    assert set(TESTS) == {*BLOCKS, "core"}
    assert {fault.block for fault in FAULTS} == set(BLOCKS)


def test_each_bench_names_one_test():
    found = run_pytest(["--collect-only", *map(node, TESTS)], {}, capture_output=True, text=True)
    assert f"{len(TESTS)} tests collected" in found.stdout


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_the_fault_still_applies(fault):
    compile(fault.planted(), fault.file, "exec")


def test_a_fault_that_does_not_apply_is_an_error():
    with pytest.raises(LookupError, match="no longer applies"):
        FAULTS[0]._replace(right="no such line").planted()
