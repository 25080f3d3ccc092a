"""Files as people save them give the answer of the clean file."""

import json
import os

import pytest
import yaml

from steplint.host.disk import Disk
from steplint.host.files import documents, reading
from steplint.model.files import Unreadable
from steplint.model.paths import project_folders
from steplint.text.source import Document, Language

SCRIPT = """\
# café
from transformers import TrainingArguments
args = TrainingArguments("out", per_device_train_batch_size=6)
"""
RECIPE = "# café\noutput_dir: out\nper_device_train_batch_size: 6\nnum_train_epochs: 2\n"
ENCODINGS = {
    "marked": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
}


def batch_and_line(workspace, *words):
    run = workspace.run(*words)
    return run["per_device_batch_size"]["value"], run["line"]


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize(("name", "text"), [("Mes données/TRAIN.PY", SCRIPT), ("a [b]/run.YML", RECIPE)])
def test_encodings_and_odd_names(workspace, name, text, encode):
    assert batch_and_line(workspace.save(name, encode(text))) == (6, 3)


def test_a_declared_encoding_is_obeyed(workspace):
    workspace.save(
        "a.py", "#!/usr/bin/python\n# -*- coding: shift_jis -*-\nname = '表'\n".encode("shift_jis")
    )
    assert Disk().read(workspace.path("a.py")).source().lines[2] == "name = '表'"


def test_a_script_without_an_extension_is_known_by_its_shebang(workspace):
    workspace.save("bin/train", "#!/usr/bin/env python3\n" + SCRIPT).save("bin/notes", SCRIPT)
    assert [run["path"] for run in workspace.runs()] == ["bin/train"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.py", b"# coding: klingon\n", "unknown encoding: klingon"),
        ("a.py", b"# coding: hex\n", "'hex' is not a text encoding"),
        ("a.py", b"# coding: ascii\n'\xe9'", "line 2 is not valid ASCII"),
        ("a.py", b"\x7fELF\x02\x01\x01\x00\x00", "it holds NUL bytes"),
        ("a.py", SCRIPT.encode("utf-16"), "as UTF-16 and binary files do; save it as UTF-8"),
        ("a.py", SCRIPT.encode("cp1252"), "save it as UTF-8"),
        ("a.yaml", ("\n" + RECIPE).encode("cp1252"), "line 2 is not valid UTF-8"),
        ("a.ipynb", b'{"cells": [\n<<<<<<< HEAD\n', "it has an unresolved merge conflict at line 2"),
        ("a.ipynb", b'{"cells": [', "it is not valid JSON: expecting value at line 1"),
        ("a.ipynb", b'{"cells": [%s0]}' % (b"0," * 5_000), "it has more than 5,000 cells"),
        ("a.ipynb", b'{"cells": [{"outputs": [%s0]}]}' % (b"0," * 200_000), "more than 200,000 outputs"),
        ("a.ipynb", b"[1]", "it is not a notebook: it has no list of cells"),
        ("a.ipynb", b"[" * 200_000, "its JSON is nested too deeply or holds too long a number"),
        (
            "a.ipynb",
            b"version https://git-lfs.github.com",
            "it is a Git LFS pointer, not the notebook itself",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gives_its_cause(workspace, name, content, cause):
    outcome = workspace.save(name, content).cli("explain", name)
    assert (outcome.status, name in outcome.err, cause in outcome.err) == (2, True, True)


@pytest.mark.skipif(os.name == "nt", reason="needs pipes and links")
def test_limits_hold_for_saved_and_unsaved_text(workspace):
    blank = "\n" * (reading.MAX_LINES + 1)
    workspace.save("a.yaml", blank).save("a.json", blank).save("a.ipynb", "[" + "{}," * 3_000_000 + "0]")
    disk = Disk()
    disk.open(Document.of_text(workspace.path("b.py"), blank))
    disk.open(Document.of_text(workspace.path("c.py"), "#" * (reading.MAX_TEXT_BYTES + 1)))
    assert [disk.read(workspace.path(name)).cause for name in ("a.yaml", "b.py", "c.py", "a.ipynb")] == [
        "it has more than 1,000,000 lines",
        "it has more than 1,000,000 lines",
        "it is larger than 20 MB",
        "its JSON has more than 3,000,000 opening brackets",
    ]
    assert isinstance(disk.read(workspace.path("a.json")), Document)


@pytest.mark.skipif(os.name == "nt", reason="needs pipes and links")
def test_what_is_not_an_ordinary_file_is_refused_at_once(workspace):
    os.mkfifo("pipe.py")
    os.symlink(os.devnull, "device.py")
    os.symlink("loop.py", "loop.py")
    with open("huge.py", "wb") as huge:
        huge.truncate(reading.MAX_TEXT_BYTES + 1)
    causes = [
        Disk().read(workspace.path(name)).cause
        for name in ("pipe.py", "device.py", "loop.py", "huge.py", "\0")
    ]
    assert causes == [
        "it is a pipe",
        "it is a device",
        "its symbolic links form a loop",
        "it is larger than 20 MB",
        "no such file",
    ]


def test_a_notebook_of_format_3(workspace):
    cells = [
        {"cell_type": "heading", "level": 1, "source": ["Title"]},
        {"cell_type": "code", "input": SCRIPT.splitlines(keepends=True), "outputs": []},
    ]
    workspace.save(
        "old.ipynb", json.dumps({"nbformat": 3, "worksheets": [{"cells": cells[:1]}, {"cells": cells[1:]}]})
    )
    assert (workspace.run()["cell"], *batch_and_line(workspace)) == (1, 6, 3)


def test_saved_output_is_plain_and_bounded(workspace):
    outputs = [
        {"output_type": "stream", "text": ["\x1b[32mstart\x1b[0m\n", *["noise\n"] * 50_000, "end\n"]},
        {"output_type": "display_data", "data": {"image/png": "QUJD" * 500_000}},
        {
            "output_type": "display_data",
            "data": {"text/html": "<progress></progress> [3/545]<table>1</table>"},
        },
    ]
    workspace.save(
        "a.ipynb", json.dumps({"cells": [None, {"cell_type": "code", "source": "x", "outputs": outputs}]})
    )
    output = Disk().read(workspace.path("a.ipynb")).source(1).output
    assert output.startswith("start\nnoise\n")
    assert output.endswith("noise\nend\n[3/545]")
    assert len(output) < 50_000


def test_a_file_is_the_same_object_until_it_changes(workspace):
    disk, path = Disk(), workspace.save("a.py", "x = 1").path("a.py")
    first = disk.read(path)
    assert disk.read(path) is first
    times = os.stat(path)
    workspace.save("a.py", "x = 2")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))  # as within one tick of the clock
    assert disk.read(path).source().text == "x = 2"


def test_the_least_recently_read_files_are_dropped(workspace, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CACHED_CHARACTERS", 25)
    disk = Disk()
    a, b, c = (workspace.save(name, "#" * 10).path(name) for name in ("a.py", "b.py", "c.py"))
    first_a, first_b = disk.read(a), disk.read(b)
    disk.read(a), disk.read(c)
    assert disk.read(a) is first_a
    assert disk.read(b) is not first_b


def test_unsaved_text_lies_over_the_disk(workspace):
    disk, path = Disk(), workspace.path("new.py")
    disk.open(Document.of_text(path, "x = 1"))
    assert (disk.is_file(path), disk.read(path).language) == (True, Language.PYTHON)
    assert "new.py" in disk.entries(str(workspace.root))
    disk.close(path)
    assert disk.read(path) == Unreadable(path, "no such file")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("train.py", SCRIPT.encode("utf-16"), "save it as UTF-8"),
        ("train.py", SCRIPT.encode("cp1252"), "save it as UTF-8"),
        ("train.py", ("# coding: cp1252\n" + SCRIPT).encode("cp1252"), None),
        ("train.py", SCRIPT.encode("utf-8-sig"), None),
        ("run.json", json.dumps(yaml.safe_load(RECIPE)).encode("utf-8-sig"), "byte-order mark"),
    ],
    ids=["utf-16", "undeclared", "declared", "marked script", "marked json"],
)
def test_an_encoding_that_the_real_loader_refuses_is_named(workspace, name, content, words):
    findings = workspace.save(name, content).findings()
    said = [words in finding["message"] for finding in findings if finding["rule"] == "unreadable-file"]
    assert said == ([True] if words else [])


@pytest.mark.parametrize("size", [10, 2 * reading.END_BYTES, 5 * reading.END_BYTES])
def test_the_ends_of_a_file_of_any_size(workspace, size):
    text = "<" + "." * (size - 2) + ">"
    start, end = Disk().ends(workspace.save("log.txt", text).path("log.txt"))
    assert (start[0], (start + end)[-1], len(start + end)) == ("<", ">", min(size, 2 * reading.END_BYTES))


def test_the_search_upwards_stops_at_the_home_folder_however_it_is_spelt(tmp_path, monkeypatch):
    home = str(tmp_path)
    monkeypatch.setenv("HOME", home + os.sep)
    # An editor on Windows writes `c:`, and the environment `C:`.
    folder = os.path.join(home[0].lower() + home[1:], "work")
    assert list(project_folders(os.path.join(folder, "src"), Disk())) == [os.path.join(folder, "src"), folder]
