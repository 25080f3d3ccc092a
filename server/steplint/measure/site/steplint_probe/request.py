"""What steplint asked for, and the way to answer. Both are JSON files in a scratch folder."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn

SCRATCH = os.environ["STEPLINT_PROBE"]

with open(os.path.join(SCRATCH, "request.json"), encoding="utf-8") as _file:
    REQUEST: dict[str, Any] = json.load(_file)


def note(name: str) -> None:
    """Leaves a mark that outlasts a crash."""
    open(os.path.join(SCRATCH, name), "w").close()


def answer(report: dict[str, Any]) -> NoReturn:
    """Ends the process at once, as a `finally` or an exit handler might save or upload the model."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()
    path = os.path.join(SCRATCH, "report.json")
    with open(path + ".part", "w", encoding="utf-8") as file:
        json.dump(report, file)
    os.replace(path + ".part", path)
    os._exit(0)
