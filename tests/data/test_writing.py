import json
import os

import pytest

from steplint.host.disk import Disk
from steplint.host.files.writing import rewrite
from steplint.text.source import Edit

posix = pytest.mark.skipif(os.name == "nt", reason="needs modes and links")


def replace(workspace, name, old, new, cell=None, meanwhile=lambda: None):
    document = Disk().read(workspace.path(name))
    source = document.source(cell)
    start = source.text.index(old)
    meanwhile()
    rewrite(document, [Edit(source.span(start, start + len(old)), new)])
    return (workspace.root / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "start", "codec"),
    [
        ("a.yaml", "", "utf-8"),
        ("a.yaml", "", "utf-8-sig"),
        ("a.py", "", "utf-8-sig"),
        ("a.py", "# coding: cp1252\r\n", "cp1252"),
    ],
)
def test_only_the_edited_bytes_change(workspace, name, start, codec):
    workspace.save(name, f"{start}# é\r\nold: 1\r\nmixed: 2\n".encode(codec))
    written = replace(workspace, name, "old", "first: 0\nnew")
    assert written == f"{start}# é\r\nfirst: 0\r\nnew: 1\r\nmixed: 2\n".encode(codec)


@posix
def test_mode_and_link_survive(workspace):
    workspace.save("real/run.sh", "echo old\n")
    os.chmod("real/run.sh", 0o751)
    os.symlink("real/run.sh", "link.sh")
    assert replace(workspace, "link.sh", "old", "new") == b"echo new\n"
    assert (os.path.islink("link.sh"), os.stat("real/run.sh").st_mode & 0o777) == (True, 0o751)
    assert os.listdir("real") == ["run.sh"]


def test_a_file_that_changed_meanwhile_is_left_alone(workspace):
    workspace.save("a.py", "old = 1\n")
    with pytest.raises(OSError, match="changed since"):
        replace(workspace, "a.py", "old", "new", meanwhile=lambda: workspace.save("a.py", "old = 2\n"))
    assert workspace.text("a.py") == "old = 2\n"


def test_a_read_only_file_is_left_alone(workspace):
    os.chmod(workspace.save("a.py", "old = 1\n").path("a.py"), 0o444)
    with pytest.raises(OSError, match="read-only"):
        replace(workspace, "a.py", "old", "new")


def test_text_that_the_encoding_lacks_is_refused(workspace):
    workspace.save("a.py", b"# coding: ascii\nold = 1\n")
    with pytest.raises(OSError, match="cannot be written as ascii"):
        replace(workspace, "a.py", "old", "é")


def test_a_failed_write_leaves_nothing_behind(workspace, monkeypatch):
    def fail(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", fail)
    workspace.save("src/a.py", "old = 1\n")
    with pytest.raises(OSError, match="no space"):
        replace(workspace, "src/a.py", "old", "new")
    assert (os.listdir("src"), workspace.text("src/a.py")) == (["a.py"], "old = 1\n")


@pytest.mark.parametrize(
    "style", [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {"separators": (",", ":")}]
)
@pytest.mark.parametrize("in_lines", [True, False])
def test_a_notebook_keeps_its_layout(workspace, style, in_lines):
    def saved(code):
        output = {"output_type": "display_data", "data": {"image/png": "QUJD"}, "source": "old"}
        cells = [
            {"cell_type": "markdown", "source": ["old"]},
            {"cell_type": "code", "outputs": [output], "source": code.splitlines(True) if in_lines else code},
        ]
        return (
            json.dumps({"metadata": {"scale": 1.0}, "cells": cells}, **style).replace("\n", "\r\n").encode()
        )

    workspace.save("a.ipynb", saved("é = 1\nf(old)"))
    assert replace(workspace, "a.ipynb", "old", "é,\n  2", cell=1) == saved("é = 1\nf(é,\n  2)")


@posix
def test_a_link_beside_its_target_is_fixed_once(workspace):
    workspace.save("real.yaml", "old: 1\n")
    os.symlink("real.yaml", "link.yaml")
    written = replace(
        workspace,
        "link.yaml",
        "old",
        "older",
        meanwhile=lambda: replace(workspace, "real.yaml", "old", "older"),
    )
    assert written == b"older: 1\n"
