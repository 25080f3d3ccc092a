"""Spreads a command's work over the machine's cores."""

import gc
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MIN_ITEMS = 32  # fewer are done sooner than processes start
WARM_UP_ITEMS = 4  # done before forking, so that the copies share what those imported and counted
MAX_PROCESSES = 8
ITEMS_IN_A_TASK = 8

_work: Callable[[int], Any]  # set only in a worker, which inherits it without pickling


def forked_map(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """As `map`, but `function` may run in a copy of this process, so only its result is sure to last.

    Only Linux can fork safely. What a worker does not deliver is done here.
    """
    done = min(len(items), WARM_UP_ITEMS)
    yield from map(function, items[:done])
    if sys.platform == "linux" and len(items) >= MIN_ITEMS and threading.active_count() == 1:
        if (processes := min(len(os.sched_getaffinity(0)), MAX_PROCESSES)) > 1:
            for result in _in_workers(
                lambda index: function(items[index]), range(done, len(items)), processes
            ):
                done += 1
                yield result
    yield from map(function, items[done:])


def _in_workers(work: Callable[[int], R], indices: range, processes: int) -> Iterator[R]:
    # These take longer to import than most commands take.
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    sys.stdout.flush()
    try:
        pool = ProcessPoolExecutor(processes, get_context("fork"), _start, (work,))
    except (OSError, NotImplementedError):  # a sandbox without semaphores
        return
    try:
        yield from pool.map(_do, indices, chunksize=ITEMS_IN_A_TASK)
    except (OSError, BrokenProcessPool, pickle.PicklingError, AttributeError, TypeError, RecursionError):
        return
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # looking at the inherited objects would copy their pages


def _do(index: int) -> Any:
    return _work(index)
