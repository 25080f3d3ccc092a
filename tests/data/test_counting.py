"""Big files: in blocks, in the background, and only once."""

import csv
import gzip
import io
import json
import os
import queue
import random
import threading
import tracemalloc

import pytest

from recorder import recordings
from recorder.sizes.folders import numbered, write_files
from steplint.host.counting import blocks, counter, formats, json_rows, json_stream
from steplint.host.disk import Disk
from steplint.model.files import DataFile
from steplint.text.source import Document

BIG = numbered(5000)  # too big to be counted on the spot


def rows(workspace, content, format="json", **options):
    workspace.save("data", content)
    return Disk().rows(DataFile(workspace.path("data"), format, tuple(options.items())))


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Puts a block's end inside every kind of token."""
    monkeypatch.setattr(blocks.Blocks.raw, "__defaults__", (7, False))
    monkeypatch.setattr(json_stream, "BLOCK_BYTES", 20)


def some_text(chance):
    return "".join(
        chance.choices(['"', ",", "\n", "\r\n", "}{", "\\", " ", "é", "😀", "word"], k=chance.randint(1, 9))
    )


def some_value(chance, depth=0):
    scalars = [None, True, -1.5e-7, 10**20, some_text(chance)]
    if depth > 2 or chance.random() < 0.5:
        return chance.choice(scalars)
    values = [some_value(chance, depth + 1) for _ in range(chance.randint(0, 4))]
    return chance.choice([values, {f"k{index}": value for index, value in enumerate(values)}])


@pytest.mark.parametrize("seed", range(25))
def test_counts_do_not_depend_on_where_blocks_end(workspace, tiny_blocks, seed):
    chance = random.Random(seed)
    records = [{"a": some_value(chance)} for _ in range(chance.randint(1, 12))]
    style = {"indent": chance.choice([None, 0, 2]), "ensure_ascii": chance.random() < 0.5}
    assert rows(workspace, json.dumps(records, **style)).value == len(records)
    assert rows(workspace, "\r\n".join(json.dumps(row, **style) for row in records)).value == len(records)
    wrapped = json.dumps({"before": some_value(chance), "data": records, "after": 1.25}, **style)
    assert rows(workspace, wrapped, field="data").value == len(records)
    assert not rows(workspace, wrapped[: chance.randrange(1, len(wrapped))]).known

    table = io.StringIO()
    csv.writer(table).writerows([["a", "b"], *([some_text(chance), some_text(chance)] for _ in records)])
    assert rows(workspace, table.getvalue(), "csv").value == len(records)

    text = "".join(chance.choices(["\n", "\n", "word"], k=40))
    saved = text.replace("\n", "\r\n")
    assert rows(workspace, saved, "text").value == len(text.splitlines())
    assert rows(workspace, saved, "text", sample_by="paragraph").value == len(
        list(filter(None, text.split("\n\n")))
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (BIG * 3, 15_000),
        ("\ufeff" + BIG.replace("\n", "\r\n\r\n") * 3, 15_000),
        (BIG + BIG.strip() + BIG, 15_000),
        (BIG + '{"n": [\n  {"n": 1}\n]}\n' + BIG, 10_001),
        (BIG * 3 + '{"n": 1, "te', None),
        (BIG + "Traceback\n" + BIG, None),
    ],
    ids=["clean", "blank lines", "joined files", "a row on several lines", "cut short", "stray line"],
)
def test_json_lines_too_big_to_be_fully_parsed(workspace, monkeypatch, content, expected):
    monkeypatch.setattr(json_rows, "FULLY_PARSED_BYTES", 1000)
    assert rows(workspace, content).value == expected


@pytest.mark.parametrize(
    ("content", "format", "origin"),
    [
        ('{"a": 1}\n{"a": 2,}\n', "json", "data would not load: it is not valid JSON at line 2 ("),
        (
            '{"data": [1, 2]}',
            "json",
            "1 row in data (a lone object is one row; field= names a list of rows in it)",
        ),
        ("a,b\n".encode("utf-16"), "csv", "data would not load: it is saved as utf-16, not utf-8;"),
        (
            "a;b\n1;2\n",
            "csv",
            "1 row in data (its header is read as one column, but seems to be separated by semicolons)",
        ),
        ("Title\na,b\n1,2\n", "csv", "2 rows in data (its first line is taken as the header, but seems not"),
        ("a,b\n1,2\n3,4,5\n", "csv", "data would not load: line 3 has 3 fields, not 2"),
        ('a,b\n1,"2\n3,4\n', "csv", "data would not load: a quotation in the row at line 2 is never closed"),
        ("version https://git-lfs.github.com/spec/v1\n", "text", "data is a Git LFS pointer"),
        (gzip.compress(BIG.encode())[:-99], "json", "data would not load: it is damaged"),
        ("a,b\n", "parquet", "data would not load: it is not a Parquet file"),
        ("a,b\n", "arrow", "data would not load: it is not an Arrow file"),
        ("[" * 100_000, "json", "data is nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_file_that_the_loader_refuses_or_misreads_says_so(workspace, content, format, origin):
    assert str(rows(workspace, content, format).origin).startswith(origin)


def test_damaged_parquet_and_arrow_files_never_fail_the_count(workspace):
    for row in recordings.read("sizes/5.2.0"):
        write_files(workspace.root, {}, row["observed"].get("made", {}))
    chance = random.Random(0)
    for name, format in ("f.parquet", "parquet"), ("x/train/data-00000-of-00001.arrow", "arrow"):
        whole = (workspace.root / name).read_bytes()
        assert not rows(workspace, whole[:-30], format).known
        for _ in range(200):
            damaged = bytearray(whole)
            for _ in range(10):
                damaged[chance.randrange(len(whole))] = chance.randrange(256)
            assert "fault" not in str(rows(workspace, bytes(damaged), format).origin)


@pytest.mark.skipif(os.name == "nt", reason="needs pipes")
def test_a_pipe_or_a_device_is_not_opened(examples):
    os.mkfifo("pipe.jsonl")
    assert (
        examples("data = Dataset.from_json('pipe.jsonl')")["origin"]
        == "pipe.jsonl cannot be read: it is a pipe"
    )
    assert (
        examples(f"data = Dataset.from_csv('{os.devnull}')")["origin"]
        == "null cannot be read: it is a device"
    )


@pytest.mark.parametrize(
    ("content", "format", "options"),
    [
        (json.dumps({"text": "x" * 999}) * 2000, "json", ()),
        (json.dumps({"data": [{"text": "x" * 999}] * 2000}), "json", (("field", "data"),)),
        ("a,b\n" + f"{'x' * 999},1\n" * 2000, "csv", ()),
    ],
    ids=["lines", "field", "csv"],
)
def test_memory_does_not_grow_with_the_file(workspace, content, format, options):
    workspace.save("data", content)
    tracemalloc.start()
    counted = Disk().rows(DataFile(workspace.path("data"), format, options))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (counted.known, peak < len(content) / 2) == (True, True)


class Gate:
    """A listener that holds a count at its first report of progress."""

    def __init__(self):
        self.reports, self.done, self.open = queue.Queue(), queue.Queue(), threading.Event()

    def progress(self, path, done, total):
        self.reports.put((path, done, total))
        assert self.open.wait(10)

    def finished(self, path):
        self.done.put(path)


@pytest.fixture
def background(workspace, monkeypatch):
    monkeypatch.setattr(counter, "_PROGRESS_SECONDS", -1)
    gate = Gate()
    yield Disk(gate), gate, DataFile(workspace.save("big.jsonl", BIG).path("big.jsonl"), "json")
    gate.open.set()


def test_a_big_file_is_counted_in_the_background_and_once(background, monkeypatch):
    disk, gate, file = background
    assert str(disk.rows(file).origin) == "big.jsonl is being counted"
    path, done, total = gate.reports.get(timeout=10)
    assert (path, 0 < done < total, total, disk.is_counting(path)) == (file.path, True, len(BIG), True)
    gate.open.set()
    assert gate.done.get(timeout=10) == file.path
    assert (disk.rows(file).value, disk.is_counting(path)) == (5000, False)

    monkeypatch.setitem(formats._COUNTERS, "json", None)
    restarted = Disk(gate)
    assert (restarted.rows(file).value, restarted.columns(file)) == (5000, {"n", "text", "label"})


def test_a_cancelled_count_waits_for_the_file_to_change(background, workspace):
    disk, gate, file = background
    disk.rows(file)
    gate.reports.get(timeout=10)
    disk.cancel(file.path)
    gate.open.set()
    assert gate.done.get(timeout=10) == file.path
    assert ("cancelled" in str(disk.rows(file).origin), disk.is_counting(file.path)) == (True, False)
    workspace.save("big.jsonl", BIG * 2)
    disk.rows(file)
    gate.done.get(timeout=10)
    assert disk.rows(file).value == 10_000


def test_a_file_that_changes_during_its_count_is_counted_again(background, workspace):
    disk, gate, file = background
    disk.rows(file)
    gate.reports.get(timeout=10)
    workspace.save("big.jsonl", BIG * 2)
    disk.rows(file)
    gate.open.set()
    gate.done.get(timeout=10)
    assert disk.rows(file).value == 10_000


def test_unsaved_rows_count(background):
    disk, _, file = background
    disk.open(Document.of_text(file.path, numbered(3)))
    assert disk.rows(file).value == 3


def test_a_broken_cache_is_ignored(workspace, tmp_path):
    assert rows(workspace, BIG).value == 5000
    (entry,) = (tmp_path / "cache" / "steplint" / "counts").iterdir()
    entry.write_text("[1, ")
    assert Disk().rows(DataFile(workspace.path("data"), "json")).value == 5000
