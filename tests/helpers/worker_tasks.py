"""Functions for workers to run in the tests of the pool."""

import ctypes
import faulthandler
import os
import time
from pathlib import Path

from coseg_addon.errors import CosegError
from coseg_addon.runner.workers.task import report_progress

remembered = []


def remember(value):
    remembered.append(value)
    return list(remembered)


def crash():
    faulthandler._sigsegv()


def refuse():
    raise CosegError("no seeds")


def linger(pid_file=None):
    report_progress(os.getpid())
    if pid_file:
        Path(pid_file).write_text(str(os.getpid()))
        ctypes.PyDLL(None).sleep(600)  # holds the GIL, as a graph cut or an importer does
    time.sleep(600)


def blas_threads():
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    return {library["num_threads"] for library in threadpool_info()}


def blender_objects():
    import bpy

    return sorted(bpy.data.objects.keys())


def crash_on_importing(name):
    """Until the crash itself replaces this worker."""
    from coseg_addon.cli.inputs import opening

    real = opening.imported
    opening.imported = lambda path, shape: crash() if shape == name else real(path, shape)
