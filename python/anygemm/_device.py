"""The process's one device, opened on first use."""

import threading

from . import _native

_lock = threading.Lock()
_device: _native.Device | None = None


def device() -> _native.Device:
    global _device
    if _device is None:
        with _lock:
            _device = _device or _native.Device()
    return _device


def device_name() -> str:
    """The name of the GPU in use."""
    return device().name


def synchronize() -> None:
    """Waits until every call so far has run. Reading a tensor does this by itself."""
    device().finish()
