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
    Latency,
    Session,
    busy_percent,
    keystroke_ms,
    opened,
    program,
    resident_mib,
    start_ms,
)
from benchmarks.protocol import Client

ROUNDS = 7
WORK = Path(tempfile.gettempdir(), "steplint-benchmarks")
CACHE = WORK / "cache"

Figure = float | Latency


class Row(NamedTuple):
    work: str
    ours: Figure
    unit: str
    peer: str
    theirs: Figure
    target: float | None = None  # the highest ratio that is good enough
    ruff: Figure | None = None

    def __str__(self) -> str:
        ratio = _median(self.ours) / _median(self.theirs)
        verdict = (
            "" if self.target is None else f"{self.target:g}: {'met' if ratio <= self.target else 'missed'}"
        )
        ours, theirs, ruff = map(self._shown, (self.ours, self.theirs, self.ruff))
        return f"| {self.work} | {ours} | {self.peer}: {theirs} | {ratio:.2f} | {verdict} | {ruff} |"

    def _shown(self, figure: Figure | None) -> str:
        if figure is None:
            return ""
        tail = f" ({figure.p95:,.1f})" if isinstance(figure, Latency) else ""
        return f"{_median(figure):,.{int(_median(figure) < 100)}f} {self.unit}{tail}"


def _median(figure: Figure) -> float:
    return figure.median if isinstance(figure, Latency) else figure


def _typing(work: str, ours: Session, peer: Session, target: float | None = None) -> Row:
    mine, theirs = keystroke_ms(ours, peer)
    return Row(work, mine, "ms", peer.server.name, theirs, target)


def _beside_ty_and_ruff(work: str, ours: Session, target: float) -> Row:
    mine, ty, ruff = keystroke_ms(ours, ours._replace(server=TY), ours._replace(server=RUFF))
    return Row(work, mine, "ms", TY.name, ty, target, ruff)


def real(options: argparse.Namespace) -> Iterator[Row]:
    server = STEPLINT._replace(proof="{:,} step".format)
    for root, name in options.real:
        session = Session(server, Path(root).resolve(), workloads.real_script(Path(root, name)), name, 15)
        script = f"`{Path(name).name}`"
        yield _beside_ty_and_ruff(f"Typing in {script}", session, 1)
        yield Row(f"Memory, {script}", resident_mib(session)[0], "MiB", "the limit", 70, 1)


def keystrokes(_: argparse.Namespace) -> Iterator[Row]:
    root, launched = workloads.project(WORK / "small"), workloads.launched_project(WORK / "launched", 12)
    tuned = Session(STEPLINT, root, workloads.tuned_script())
    ty_tuned = tuned._replace(server=TY._replace(proof='"{}"'.format))
    yield _typing("Typing a number, 300 lines", tuned, ty_tuned, 0.75)
    for work, (folder, script), target in (
        ("300 lines", (root, workloads.SCRIPT), 0.75),
        ("1,000 lines, 12 launchers", launched, 1),
        ("settings from 10 modules", workloads.modular_project(WORK / "modular"), 1),
    ):
        yield _beside_ty_and_ruff(f"Typing code, {work}", Session(STEPLINT, folder, script), target)
    ours, ty = (busy_percent(Session(server, *launched), 10) for server in (STEPLINT, TY))
    yield Row("A core's use at ten keys a second, 12 launchers", ours, "%", TY.name, ty)


def estimate(_: argparse.Namespace) -> Iterator[Row]:
    root, script = workloads.estimated_project(WORK / "estimated")
    with_model = Session(STEPLINT, root, script)
    with Client(STEPLINT.command, root) as client:
        opened(client, with_model).wait_for("GiB")
    # Most of the cost is following the mapped function to where it cuts the examples.
    uncut = script.replace("max_length=", "stride=")
    without = Session(STEPLINT._replace(name="without"), workloads.project(WORK / "small"), uncut)
    yield _typing("Typing code with a memory estimate", with_model, without, 1.05)


def sizes(_: argparse.Namespace) -> Iterator[Row]:
    root = workloads.project(WORK / "small")
    yield _typing("Typing code, 300 lines", Session(STEPLINT, root), Session(PYRIGHT, root))
    long = Session(STEPLINT, root, workloads.long_script(3000))
    yield _typing("Typing code, 3,000 lines", long, long._replace(server=TY), 1)
    notebook = Session(STEPLINT, root, workloads.notebook_cells(200))
    as_script = long._replace(server=TY._replace(name="ty on 3,000 lines"))
    yield _typing("Typing code, 200 cells", notebook, as_script, 1)


def starts(_: argparse.Namespace) -> Iterator[Row]:
    root = workloads.project(WORK / "small")
    explain, ours, bare, ruff = _in_turns(
        partial(_command_ms, [*COMMAND, "explain", "train.py"], root),
        *(partial(start_ms, server, root) for server in (STEPLINT, BARE, RUFF)),
    )
    yield Row("Start to first hint", ours, "ms", BARE.name, bare, 1.3, ruff)
    yield Row("`explain`, one file", explain, "ms", "bare pygls's start", bare, 0.4)


def memory(_: argparse.Namespace) -> Iterator[Row]:
    launched = Session(STEPLINT, *workloads.launched_project(WORK / "launched", 12))
    before, after = resident_mib(Session(STEPLINT, workloads.project(WORK / "small")), 5_000)
    for work, mib in (
        ("300 lines", before),
        ("after 5,000 more edits", after),
        ("12 launchers", resident_mib(launched)[0]),
    ):
        yield Row(f"Memory, {work}", mib, "MiB", "the limit", 70, 1)


def indexing(_: argparse.Namespace) -> Iterator[Row]:
    large = workloads.project(WORK / "large", modules=20_000)
    yield _typing("Typing code while indexing 20,000 files", Session(STEPLINT, large), Session(TY, large))


def checks(_: argparse.Namespace) -> Iterator[Row]:
    """Each is run once, as it takes seconds."""
    check = [*COMMAND, "check"]
    root = workloads.notebooks(WORK / "notebooks", 1_200)
    ours, theirs = _command_ms(check, root), _command_ms([*check, "notebooks/0.ipynb"], root)
    yield Row("`check`, 1,200 notebooks", ours / 1000, "s", "one of them", theirs / 1000)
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
    yield Row("Typing code while counting it", busy, "ms", "when idle", idle)


SUITES = {
    suite.__name__: suite
    for suite in (real, keystrokes, estimate, sizes, indexing, starts, memory, checks, tree, counting)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument(
        "--tree", type=Path, help="a checkout of transformers (default: its source distribution)"
    )
    parser.add_argument(
        "--real",
        nargs=2,
        action="append",
        default=[],
        metavar=("REPOSITORY", "SCRIPT"),
        help="type in it too",
    )
    options = parser.parse_args()
    compileall.compile_dir(Path(steplint.__file__).parent, quiet=1)  # as installing a wheel does
    os.environ["XDG_CACHE_HOME"] = str(CACHE)
    peers = ", ".join(f"{name} {version(name)}" for name in ("ty", "ruff", "basedpyright", "pygls"))
    print(
        f"Python {platform.python_version()} on {psutil.cpu_count()} {platform.machine()} cores; {peers}.\n"
    )
    print("| Work | steplint | Compared with | Ratio | Target | Ruff |\n|---|---|---|---|---|---|")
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
