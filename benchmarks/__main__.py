"""Runs steplint beside ty, Ruff, basedpyright and a bare pygls server, and prints a Markdown table."""

import argparse
import compileall
import os
import platform
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

import steplint
from benchmarks import workloads
from benchmarks.editing import (
    BARE,
    COMMAND,
    PYRIGHT,
    RUFF,
    STEPLINT,
    TY,
    Session,
    keystroke_ms,
    program,
    resident_mib,
    start_ms,
)

ROUNDS = 7
WORK = Path(tempfile.gettempdir(), "steplint-benchmarks")
CACHE = WORK / "cache"


class Row(NamedTuple):
    work: str
    ours: float
    unit: str
    peer: str
    theirs: float
    target: float | None = None  # the highest ratio that is good enough
    p95: tuple[float, float] | None = None  # ours and theirs

    def __str__(self) -> str:
        ratio = self.ours / self.theirs
        verdict = (
            "" if self.target is None else f"{self.target:g}: {'met' if ratio <= self.target else 'missed'}"
        )
        ours, theirs = (f"{figure:,.1f} {self.unit}" for figure in (self.ours, self.theirs))
        if self.p95:
            ours, theirs = f"{ours} ({self.p95[0]:,.1f})", f"{theirs} ({self.p95[1]:,.1f})"
        return f"| {self.work} | {ours} | {self.peer}: {theirs} | {ratio:.2f} | {verdict} |"


def _typing(work: str, ours: Session, *peers: tuple[Session, float | None]) -> Iterator[Row]:
    """Each peer comes with our target against it, which holds for the median."""
    mine, *theirs = keystroke_ms(ours, *(peer for peer, _ in peers))
    for (peer, target), time_ms in zip(peers, theirs, strict=True):
        yield Row(work, mine.median, "ms", peer.server.name, time_ms.median, target, (mine.p95, time_ms.p95))


def keystrokes(_: argparse.Namespace) -> Iterator[Row]:
    root = workloads.project(WORK / "small")
    tuned = Session(STEPLINT, root, workloads.tuned_script())
    ty_tuned = tuned._replace(server=TY._replace(proof=lambda number: f'"{number}"'))
    yield from _typing("Typing a number, 300 lines", tuned, (ty_tuned, 0.75))
    for work, (folder, script), target in (
        ("300 lines", (root, workloads.SCRIPT), 0.75),
        ("1,000 lines, 12 launchers", workloads.launched_project(WORK / "launched", 12), 1),
        ("settings from 10 modules", workloads.modular_project(WORK / "modular"), 1),
    ):
        ours, ty, ruff = (Session(server, folder, script) for server in (STEPLINT, TY, RUFF))
        yield from _typing(f"Typing code, {work}", ours, (ty, target), (ruff, None))


def sizes(_: argparse.Namespace) -> Iterator[Row]:
    root = workloads.project(WORK / "small")
    short, long = Session(STEPLINT, root), Session(STEPLINT, root, workloads.long_script(3000))
    yield from _typing(
        "Typing code, 300 lines", short, (Session(PYRIGHT, root), None), (Session(BARE, root), None)
    )
    yield from _typing("Typing code, 3,000 lines", long, (long._replace(server=TY), 1))
    notebook = Session(STEPLINT, root, workloads.notebook_cells(200))
    as_script = long._replace(server=TY._replace(name="ty on 3,000 lines"))
    yield from _typing("Typing code, 200 cells", notebook, (as_script, 1))
    plain = Session(STEPLINT._replace(proof=lambda _: ""), root, workloads.plain_module())
    yield from _typing("Typing code, no training run", plain, (plain._replace(server=BARE), None))


def starts(_: argparse.Namespace) -> Iterator[Row]:
    root, peers = workloads.project(WORK / "small"), (BARE, TY, RUFF)
    explain, ours, *theirs = _in_turns(
        partial(_command_ms, [*COMMAND, "explain", "train.py"], root),
        *(partial(start_ms, server, root) for server in (STEPLINT, *peers)),
    )
    for peer, time_ms in zip(peers, theirs, strict=True):
        yield Row("Start to first hint", ours, "ms", peer.name, time_ms, 1.3 if peer is BARE else None)
    yield Row("`explain`, one file", explain, "ms", "bare pygls's start", theirs[0], 0.4)


def memory(_: argparse.Namespace) -> Iterator[Row]:
    small, launched = workloads.project(WORK / "small"), workloads.launched_project(WORK / "launched", 12)
    ours = resident_mib(Session(STEPLINT, small))[0]
    yield Row("Memory, 300 lines", ours, "MiB", "the limit", 70, 1)
    yield Row("Memory, 300 lines", ours, "MiB", TY.name, resident_mib(Session(TY, small))[0])
    yield Row(
        "Memory, 12 launchers", resident_mib(Session(STEPLINT, *launched))[0], "MiB", "the limit", 70, 1
    )


def endurance(_: argparse.Namespace) -> Iterator[Row]:
    before, after = resident_mib(Session(STEPLINT, workloads.project(WORK / "small")), 10_000)
    yield Row("Memory after 10,000 edits", after, "MiB", "before them", before)
    large = workloads.project(WORK / "large", modules=20_000)
    ours, bare = _in_turns(partial(start_ms, STEPLINT, large), partial(start_ms, BARE, large))
    yield Row("Start, 20,000 files", ours, "ms", BARE.name, bare, 1.3)
    yield from _typing(
        "Typing code while indexing them", Session(STEPLINT, large), (Session(TY, large), None)
    )


def checks(_: argparse.Namespace) -> Iterator[Row]:
    """Each is run once, as it takes seconds."""
    check, ruff = [*COMMAND, "check"], [program("ruff"), "check", "--no-cache"]
    root = workloads.notebooks(WORK / "notebooks", 1_200)
    ours, theirs = _command_ms(check, root), _command_ms(ruff, root)
    yield Row("`check`, 1,200 notebooks", ours / 1000, "s", "`ruff check --no-cache`", theirs / 1000)
    root = workloads.sweep_project(WORK / "sweep", 2_000)
    ours, theirs = _command_ms(check, root), _command_ms([*check, "scripts/run_0000.sh"], root)
    yield Row("`check`, 2,000 launchers", ours / 1000, "s", "one of them", theirs / 1000)


def tree(options: argparse.Namespace) -> Iterator[Row]:
    source = options.tree or workloads.transformers_source(WORK / "source")
    ours, ruff = _in_turns(
        partial(_command_ms, [*COMMAND, "check"], source),
        partial(_command_ms, [program("ruff"), "check", "--no-cache"], source),
    )
    yield Row("`check`, transformers' source", ours, "ms", "`ruff check --no-cache`", ruff, 3)


def counting(_: argparse.Namespace) -> Iterator[Row]:
    root = workloads.project(WORK / "data", data_bytes=10**9)

    def count_ms() -> float:
        _forget_counts()
        return _command_ms([*COMMAND, "explain", "train.py"], root)

    ours, lines = _in_turns(count_ms, partial(_command_ms, ["wc", "-l", "tickets.jsonl"], root))
    yield Row("Counting 1 GB of JSONL", ours, "ms", "`wc -l`", lines, 10)
    _forget_counts()
    [idle] = keystroke_ms(Session(STEPLINT, workloads.project(WORK / "small")))
    [busy] = keystroke_ms(Session(STEPLINT, root))
    yield Row("Typing code while counting it", busy.median, "ms", "when idle", idle.median)
    _forget_counts()
    yield Row("Memory while counting it", resident_mib(Session(STEPLINT, root))[0], "MiB", "the limit", 70)


SUITES = {
    suite.__name__: suite for suite in (keystrokes, starts, memory, sizes, endurance, checks, tree, counting)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument(
        "--tree", type=Path, help="a checkout of transformers (default: its source distribution)"
    )
    options = parser.parse_args()
    compileall.compile_dir(Path(steplint.__file__).parent, quiet=1)  # as installing a wheel does
    os.environ["XDG_CACHE_HOME"] = str(CACHE)
    peers = ", ".join(f"{name} {version(name)}" for name in ("ty", "ruff", "basedpyright", "pygls"))
    print(
        f"Python {platform.python_version()} on {psutil.cpu_count()} {platform.machine()} cores; {peers}.\n"
    )
    print("| Work | steplint | Compared with | Ratio | Target |\n|---|---|---|---|---|")
    for name in options.only:
        for row in SUITES[name](options):
            print(row, flush=True)


def _forget_counts() -> None:
    shutil.rmtree(CACHE, ignore_errors=True)


def _in_turns(*measures: Callable[[], float]) -> list[float]:
    """The median of each, taken in turns so that a slow spell of the machine falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [median(times) for times in zip(*rounds, strict=True)]


def _command_ms(command: Sequence[str], folder: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode > 1 or not done.stdout:
        raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
    return (time.perf_counter() - start) * 1000


if __name__ == "__main__":
    main()
