"""Imports matplotlib safely: it refuses to load if MPLBACKEND names a backend that is not installed.

Import this module before matplotlib. Our figures need no backend, and the caller's own pyplot still gets the one that
was asked for.
"""

import os
import sys
from contextlib import suppress

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", None)):
    try:
        import matplotlib

        with suppress(ValueError):
            matplotlib.rcParams["backend"] = _backend
    finally:
        os.environ["MPLBACKEND"] = _backend
