import numpy as np
import pytest
from twosample import _core, _options


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=_core.simd_levels())
def simd(request):
    """Runs a test once for each instruction set that this machine has."""
    token = _options.simd_level.set(request.param)
    yield
    _options.simd_level.reset(token)
