import ml_dtypes
import numpy as np


def assert_close(actual, expected, roundings=1, dtype=None):
    """Each rounding to `dtype` has a relative error of at most half its epsilon."""
    actual, expected = np.asarray(actual), np.asarray(expected, np.float64)
    assert actual.shape == expected.shape
    unit = float(ml_dtypes.finfo(dtype or actual.dtype).eps) / 2
    summing = 2.0**-21  # A random walk of float32 roundings, over the few hundred terms used here.
    error = np.linalg.norm(actual.astype(np.float64) - expected)
    assert error <= (roundings * unit + summing) * np.linalg.norm(expected)
