"""Addresses as Windows editors write them."""

import ntpath
from dataclasses import replace
from types import SimpleNamespace

import pytest
from lsprotocol import types
from pygls import uris

from steplint.lsp import buffers
from steplint.lsp.outputs import saved_outputs
from steplint.text.source import Language, Source


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(uris, "IS_WIN", True)
    monkeypatch.setattr(buffers, "os", SimpleNamespace(path=ntpath, sep="\\"))


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///c%3A/Users/Jos%C3%A9/my%20run/train.py", "c:\\Users\\José\\my run\\train.py"),
        ("file:///C:/runs/../train.py", "c:\\train.py"),
        ("file://localhost/C:/train.py", "c:\\train.py"),
        ("file://server/share/a%23b.py", "\\\\server\\share\\a#b.py"),
    ],
)
def test_windows_paths_go_both_ways(windows, uri, path):
    assert buffers.file_path(uri) == path
    assert buffers.file_path(buffers.file_uri(path)) == path


@pytest.mark.parametrize(
    ("first_cell", "output"),
    [
        ('data = load_dataset(\r\n  "imdb").select(ids)  # reviews', "25000"),
        ('data = load_dataset(\n"yelp").select(ids)', ""),
        ('data = load_dataset(\n"imdb")', ""),
    ],
)
def test_a_saved_output_goes_when_the_data_above_it_changes(first_cell, output):
    last = Source("a.ipynb", "len(data)", Language.PYTHON)
    saved = [replace(last, text='data = load_dataset(\n"imdb").select(ids)'), replace(last, output="25000")]
    assert saved_outputs([replace(last, text=first_cell), last], saved) == ["", output]


@pytest.mark.parametrize(
    ("old", "new", "output"),
    [("SHARE = 0.1", "SHARE = 0.5", ""), ("* 2", "* 3", ""), ("BATCH = 4", "BATCH = 8", "90")],
)
def test_a_saved_output_goes_with_a_constant_that_feeds_the_data(old, new, output):
    first = Source("a.ipynb", "SHARE = 0.1\nBATCH = 4\nheld = SHARE * 2", Language.PYTHON)
    last = replace(first, text="parts = data.train_test_split(held)\nparts")
    edited = [replace(first, text=first.text.replace(old, new)), last]
    assert saved_outputs(edited, [first, replace(last, output="90")]) == ["", output]


def test_a_cell_that_becomes_markdown_is_no_longer_code():
    opened = buffers.Buffers(None, "utf-16", "/")
    path = opened.open_notebook("untitled:a.ipynb")
    code, text = (types.NotebookCell(types.NotebookCellKind[kind], "cell:1") for kind in ("Code", "Markup"))
    item = types.TextDocumentItem("cell:1", "python", 1, "x = 1")
    opened.splice_cells(path, types.NotebookCellArrayChange(0, 0, [code]), [item])
    assert [opened.set_kind(code), opened.set_kind(text)] == [False, True]
    assert opened.document(path).source().language is Language.MARKDOWN
