"""The process's one device, opened on first use."""

import atexit
import os
import threading
import warnings

from . import _native

_lock = threading.Lock()
_device: _native.Device | None = None
_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True


def _save_cache(opened: _native.Device) -> None:
    if _forked:
        return
    try:
        opened.save_cache()
    except (ValueError, RuntimeError) as error:
        warnings.warn(f"anygemm: {error}", stacklevel=1)


def _open() -> _native.Device:
    opened = _native.Device()
    if opened.notice:
        warnings.warn(f"anygemm: {opened.notice}", stacklevel=1)
    atexit.register(_save_cache, opened)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_note_fork)
    return opened


def device() -> _native.Device:
    global _device
    if _forked:
        raise RuntimeError('a GPU that is in use does not survive fork: start workers with "spawn"')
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
