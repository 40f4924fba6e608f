import pytest

from bandtrack.synthetic import generate
from tests.environments import build_wheel


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    generated = generate(1, frames=6, size=(128, 96), target=(22, 26))
    return generated.save(tmp_path_factory.mktemp("clip"))
