"""What runs in each worker process before it takes requests."""

import gc
import logging
import multiprocessing
import os
import threading
from collections.abc import Callable

from flask import Flask

from .front import Front


def load(make_app: Callable[[], Flask]) -> Front:
    # Flask's own format would put the time of a request in the log.
    logging.basicConfig(format="[%(levelname)s] %(message)s")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    front = Front(make_app())
    # Keeps the collector from walking every imported module again and again.
    gc.freeze()
    return front


def _end_with_parent() -> None:
    """A worker that outlived a killed server would keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
