"""Ties a worker's life to its parent's. It imports little, since it is the first thing that a worker does."""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1


def tie_to(parent: int) -> None:
    """On Linux we die with our parent, even in a long import or an endless loop.

    Elsewhere a keeper ends its cell and itself when it next finds its socket closed.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the run's own process tells us to stop
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(0)
