"""What the set-up, build and test commands share. It needs only the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DIST = ROOT / "dist"
OLDEST_PYTHON = (3, 10)


def say(step: str) -> None:
    print(f"\n== {step}", flush=True)


def succeeds(*command: str | Path, directory: Path = ROOT, variables: Mapping[str, str] = {}) -> bool:
    return subprocess.run(command, cwd=directory, env={**os.environ, **variables}).returncode == 0


def run(*command: str | Path, directory: Path = ROOT) -> None:
    if not succeeds(*command, directory=directory):
        sys.exit(f"Failed: {' '.join(map(str, command))}")


def once(stamp: Path, source: Path, action: Callable[[], None]) -> None:
    """Runs `action` unless it has already succeeded for this content of `source`."""
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        action()
        stamp.write_text(digest)


def program_in(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def python_environment(*, dev: bool, folder: Path = ROOT / ".venv") -> Path:
    """The interpreter of a virtual environment that has this checkout installed."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"steplint needs Python 3.10 or newer, and this is {sys.version.split()[0]}.")
    python = program_in(folder, "python")

    def install() -> None:
        say(f"Installing steplint in {folder.relative_to(ROOT)}")
        if not program_in(folder, "pip").exists():
            run(sys.executable, "-m", "venv", folder)
        run(python, "-m", "pip", "install", "--quiet", "--editable", ".[dev]" if dev else ".")
        # pip compiles what it installs, but not an editable checkout, and Python may be told not to.
        run(python, "-m", "compileall", "-q", "server")

    once(folder / ("dev.stamp" if dev else "base.stamp"), ROOT / "pyproject.toml", install)
    return python


def real_python() -> str | None:
    """An interpreter that has the libraries of tests/requirements-real.txt."""
    return os.environ.get("STEPLINT_TEST_PYTHON") or None


def node_program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} was not found. The extension needs Node.js 20 or newer.")


def node_packages() -> None:
    def install() -> None:
        say("Installing the extension's build tools in node_modules")
        run(node_program("npm"), "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")

    once(ROOT / "node_modules" / ".stamp", ROOT / "package-lock.json", install)


def node_tool(name: str) -> str:
    """A program of one of the packages in package.json."""
    node_packages()
    folder = ROOT / "node_modules" / ".bin"
    return shutil.which(name, path=str(folder)) or sys.exit(
        f"{name} is missing: delete node_modules and retry."
    )
