"""Runs a program, and leaves none of its children behind."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from threading import Thread

POLL_SECONDS = 0.05


def run_until(
    stop: Callable[[], bool],
    words: Sequence[str],
    directory: str,
    environment: Mapping[str, str],
    output: Callable[[bytes], object],
) -> int | None:
    """Returns its exit status, or None if it was stopped."""
    reading, writing = os.pipe()
    reader = Thread(target=_copy, args=(reading, output), daemon=True)
    reader.start()
    try:
        process = subprocess.Popen(
            words,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=writing,
            stderr=writing,
            start_new_session=True,
        )
    finally:
        os.close(writing)
    try:
        while not stop():
            with suppress(subprocess.TimeoutExpired):
                return process.wait(POLL_SECONDS)
        return None
    finally:
        _end_with_children(process)
        reader.join(1)


def _copy(descriptor: int, output: Callable[[bytes], object]) -> None:
    with open(descriptor, "rb", buffering=0) as pipe:
        while chunk := pipe.read(2**16):
            output(chunk)


def _end_with_children(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()
