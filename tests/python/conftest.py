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


@pytest.fixture
def on_webgpu():
    return os.environ.get("ANYGEMM_BACKEND") == "webgpu"


@pytest.fixture
def byte_route(route, on_webgpu):
    """For tests that need integer arithmetic within each group of quantised weights."""
    if route == "matrix" and on_webgpu:
        pytest.skip("WGSL cannot scale a matrix by groups, so such products use float16 units")
    return route
