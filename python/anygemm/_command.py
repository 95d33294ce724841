"""Starts the anygemm command, which a wheel keeps beside the libraries that it needs."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    os.execv(Path(__file__).with_name("anygemm"), ["anygemm", *sys.argv[1:]])
