"""Library releases, each installed into its own cache folder beside one shared torch."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Row = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("STEPLINT_RECORDER_CACHE") or Path.home() / ".cache" / "steplint-recorder")
BASE_REQUIREMENTS = ("torch==2.13.0", "setuptools<80", "uv")
PROBE_TIMEOUT_SECONDS = 3600

# The base interpreter supplies torch. The others need a GPU, or a build of torch of their own.
_NEVER_INSTALLED = ("torch", "torchvision", "torchaudio", "triton", "setuptools")

# From each transformers release, an accelerate of its time.
_ACCELERATE = {
    (4, 29): "0.19.0",
    (4, 30): "0.20.3",
    (4, 31): "0.21.0",
    (4, 32): "0.22.0",
    (4, 34): "0.23.0",
    (4, 35): "0.24.1",
    (4, 36): "0.25.0",
    (4, 38): "0.27.2",
    (4, 39): "0.28.0",
    (4, 40): "0.30.1",
    (4, 42): "0.32.1",
    (4, 44): "0.34.2",
    (4, 46): "1.0.1",
    (4, 47): "1.2.1",
    (4, 49): "1.4.0",
    (4, 51): "1.6.0",
    (4, 52): "1.7.0",
    (4, 53): "1.8.1",
    (4, 55): "1.10.1",
    (4, 57): "1.12.0",
    (5, 3): "1.13.0",
    (5, 15): "1.15.0",
    (5, 20): "1.16.0",
}


def transformers_requirements(release: str) -> list[str]:
    """A transformers release, with what it needs to train beside a current torch."""
    minor = tuple(map(int, release.split(".")[:2]))
    accelerate = [version for since, version in _ACCELERATE.items() if since <= minor][-1:]
    return [
        f"transformers=={release}",
        *(f"accelerate=={version}" for version in accelerate),
        *(["tokenizers<0.14", "huggingface_hub<1"] if minor < (4, 23) else []),
        *(["numpy<2"] if minor < (4, 46) else []),
    ]


def install(
    name: str, requirements: Sequence[str], *, dependencies: bool = True, overriding: Sequence[str] = ()
) -> Path:
    """The cache folder `name`, holding `requirements`. It is reused until they change."""
    folder, wanted = CACHE / name, "\n".join(requirements)
    receipt = folder / "installed.txt"
    with _locked(name):
        if receipt.exists() and receipt.read_text() == wanted:
            return folder
        folder.mkdir(exist_ok=True)
        overrides = folder / "overrides.txt"
        left_out = [f"{package}; python_version < '0'" for package in _NEVER_INSTALLED]
        overrides.write_text("\n".join([*left_out, *overriding]))
        python = base_python()
        command = [python, "-m", "uv", "pip", "install", "--quiet", "--python", python, "--target", folder]
        options = ["--overrides", overrides] if dependencies else ["--no-deps"]
        subprocess.run([*command, *options, *requirements], check=True)
        receipt.write_text(wanted)
    return folder


def install_transformers(release: str) -> Path:
    name, requirements = f"transformers-{release}", transformers_requirements(release)
    if not release.startswith(("4.18.", "4.19.", "4.20.", "4.21.", "4.22.")):
        return install(name, requirements)
    # These insist on a tokenizers that has no wheel for a current Python, so their pin is lifted.
    folder = install(name, requirements, overriding=["tokenizers==0.13.3"])
    pins = folder / "transformers" / "dependency_versions_table.py"
    lifted = pins.read_text().replace(",<0.13", "")
    pins.unlink()  # it may be a hard link into the installer's cache
    pins.write_text(lifted)
    return folder


def base_python() -> Path:
    """An interpreter with torch and uv: STEPLINT_RECORDER_PYTHON, or one made on first use."""
    if chosen := os.environ.get("STEPLINT_RECORDER_PYTHON"):
        return Path(chosen)
    python = CACHE / "base" / "bin" / "python"
    with _locked("base"):
        if not python.with_name("uv").exists():
            subprocess.run([sys.executable, "-m", "venv", CACHE / "base"], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *BASE_REQUIREMENTS], check=True)
    return python


def run_probe(
    probe: str, folders: Sequence[Path], cases: Sequence[Row], environment: Mapping[str, str] | None = None
) -> list[Row]:
    """Each case with what the module `probe` `observed`. Earlier `folders` hide later ones."""
    variables = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(str, [*folders, ROOT])),
        "CUDA_VISIBLE_DEVICES": "",
        "HF_HUB_OFFLINE": "1",
        "OMP_NUM_THREADS": "1",
        "TOKENIZERS_PARALLELISM": "false",
        **(environment or {}),
    }
    with tempfile.TemporaryDirectory(prefix="steplint-probe-") as scratch:
        asked, answered = Path(scratch, "cases.json"), Path(scratch, "observed.jsonl")
        asked.write_text(json.dumps(cases))
        finished = subprocess.run(
            [base_python(), "-m", probe, asked, answered],
            cwd=scratch,
            env=variables,
            capture_output=True,
            text=True,
            timeout=PROBE_TIMEOUT_SECONDS,
        )
        if finished.returncode:
            raise RuntimeError(f"{probe} failed with {folders[0].name}:\n{finished.stderr[-4000:]}")
        observed = dict(map(json.loads, answered.read_text().splitlines()))
    return [{**case, "observed": observed[index]} for index, case in enumerate(cases)]


@contextmanager
def _locked(name: str) -> Iterator[None]:
    """Lets several recorders share the cache."""
    import fcntl  # Windows has none, and the tests import this module there too

    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
