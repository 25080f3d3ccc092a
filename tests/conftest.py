import logging
import os

import pytest

from tests.workspace import Workspace

# What would let the machine's own libraries, caches and tokens into a test.
_FOREIGN = (
    "VIRTUAL_ENV CONDA_PREFIX HF_HOME HF_DATASETS_CACHE HF_HUB_CACHE HF_TOKEN HF_HUB_OFFLINE "
    "HF_DATASETS_OFFLINE FORCE_COLOR NO_COLOR JUPYTER_PATH JUPYTER_DATA_DIR"
)


@pytest.fixture
def workspace(tmp_path, monkeypatch, caplog):
    """An empty project folder, which is also the working directory."""
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for name in _FOREIGN.split():
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))
    # steplint takes this for the `python` on PATH, and shells pass it by.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "python").touch()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    yield Workspace(root)
    # The product survives its own faults and logs them. A test that expects one calls `caplog.clear()`.
    failures = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert not failures, logging.Formatter().format(failures[0])
