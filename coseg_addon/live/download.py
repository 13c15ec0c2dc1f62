"""Fetching the weights for image features, as a job."""

import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

from .. import weights
from .worker import Progress, Steps


def download(folder: Path) -> Steps[str]:
    """A thread, which touches nothing of Blender's: unlike a killed worker, it can tidy up."""
    cancelled, share = threading.Event(), 0.0

    def note(done: float) -> None:
        nonlocal share
        if cancelled.is_set():
            raise CancelledError
        share = done

    threads = ThreadPoolExecutor(1)
    fetching = threads.submit(weights.download, folder, note)
    threads.shutdown(wait=False)
    try:
        while not fetching.done():
            megabytes = weights.SIZE / 1e6
            yield Progress(f"Downloading {share * megabytes:.0f} of {megabytes:.0f} MB", share)
            yield None
    finally:
        cancelled.set()
    fetching.result()
    return "Downloaded the weights for Image Features"
