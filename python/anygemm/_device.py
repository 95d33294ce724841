"""The process's one device, opened on first use."""

import atexit
import os
import threading
import warnings

from . import _native

_lock = threading.Lock()
_device: _native.Device | None = None


def _save_cache(opened: _native.Device, process: int) -> None:
    if os.getpid() != process:  # A forked child must not touch its parent's device.
        return
    try:
        opened.save_cache()
    except (ValueError, RuntimeError) as error:
        warnings.warn(f"anygemm: {error}", stacklevel=1)


def _open() -> _native.Device:
    opened = _native.Device()
    if opened.notice:
        warnings.warn(f"anygemm: {opened.notice}", stacklevel=1)
    atexit.register(_save_cache, opened, os.getpid())
    return opened


def device() -> _native.Device:
    global _device
    if _device is None:
        with _lock:
            _device = _device or _open()
    return _device


def device_name() -> str:
    """The name of the GPU in use."""
    return device().name


def synchronize() -> None:
    """Waits until every call so far has run. Reading a tensor does this by itself."""
    device().finish()
