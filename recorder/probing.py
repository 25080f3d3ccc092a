"""The side of the recorder that runs inside an installed release.

A probe is a module that imports the library and ends with `serve(observe)`. The import takes
seconds and a case takes milliseconds, so workers are forked after it and each runs many cases.
"""

import gc
import json
import multiprocessing
import os
import socket
import sys
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any, TypeVar

T = TypeVar("T")
Case = dict[str, Any]
Observer = Callable[[Case], object]

# What is recorded of a checkpoint's trainer_state.json.
STATE = ("global_step", "max_steps", "epoch", "train_batch_size", "save_steps", "eval_steps", "logging_steps")


def serve(observe: Observer) -> None:
    """Observes every case on as many workers as its `processes` says, one by default."""
    asked, answered = sys.argv[1:]
    with open(asked, encoding="utf-8") as file:
        cases = json.load(file)
    groups: dict[int, dict[int, Case]] = {}
    for index, case in enumerate(cases):
        groups.setdefault(case.get("processes", 1), {})[index] = case
    gc.freeze()  # the Trainer collects garbage at every start, which is slow with all that is imported
    for processes, group in groups.items():
        _run_workers(observe, group, processes, answered)


def gather(mine: T) -> list[T]:
    """What each worker passes, by rank. Every worker must call it."""
    import torch.distributed

    if not torch.distributed.is_initialized():
        return [mine]
    everyones = [mine] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(everyones, mine)
    return everyones


def _run_workers(observe: Observer, cases: dict[int, Case], processes: int, answered: str) -> None:
    port = _free_port()
    fork = multiprocessing.get_context("fork")
    workers = [
        fork.Process(target=_work, args=(observe, cases, rank, processes, port, answered))
        for rank in range(processes)
    ]
    for worker in workers:
        worker.start()
    while running := [worker for worker in workers if worker.exitcode is None]:
        if any(worker.exitcode for worker in workers):  # the others would wait for it for ever
            for worker in running:
                worker.kill()
        wait([worker.sentinel for worker in running])
    if any(worker.exitcode for worker in workers):
        sys.exit(f"a worker failed, of {processes}")


def _work(
    observe: Observer, cases: dict[int, Case], rank: int, processes: int, port: int, answered: str
) -> None:
    if processes > 1:  # as torchrun sets them
        os.environ.update(
            MASTER_ADDR="127.0.0.1",
            MASTER_PORT=str(port),
            GLOO_SOCKET_IFNAME="lo0" if sys.platform == "darwin" else "lo",
            RANK=str(rank),
            LOCAL_RANK=str(rank),
            WORLD_SIZE=str(processes),
            LOCAL_WORLD_SIZE=str(processes),
        )
    with open(answered if rank == 0 else os.devnull, "a", encoding="utf-8") as file:
        for index, case in cases.items():
            print(json.dumps([index, observe(case)]), file=file)


def _free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])
