"""Progress: a bar that leaves nothing behind in a terminal or notebook, or lines in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
LOG = logging.getLogger("mlkit.progress")


def watched(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield `items`, showing how many have arrived if someone is there to see."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython and ipython.get_ipython(), "kernel", None)
    if kernel is None and LOG.isEnabledFor(logging.INFO):  # a command whose output goes to a log
        for done, item in enumerate(items, 1):
            if done * 10 // total > (done - 1) * 10 // total:
                LOG.info(f"{label}: {done} of {total}")
            yield item
    elif kernel is None:
        yield from tqdm(items, label, total, leave=False, disable=None)
    elif kernel.get_parent()["content"].get("allow_stdin"):  # false when run in a batch
        yield from _in_notebook(items, total, label)
    else:
        yield from items


def _in_notebook(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    from IPython.display import DisplayHandle

    place = DisplayHandle()
    try:
        start = time.monotonic()
        place.display({"text/plain": tqdm.format_meter(0, total, 0, 80, label)}, raw=True)
        for done, item in enumerate(items, 1):
            meter = tqdm.format_meter(done, total, time.monotonic() - start, 80, label)
            place.update({"text/plain": meter}, raw=True)
            yield item
    finally:
        place.update({"text/plain": ""}, raw=True)  # dropped when the notebook is saved
