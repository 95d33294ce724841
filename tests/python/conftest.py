import os

import numpy as np
import pytest

os.environ["ANYGEMM_CACHE"] = "off"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["matrix", "tiled", "skinny"])
def route(request):
    return request.param
