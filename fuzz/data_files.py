"""Fuzzes the row counters and the notebook reader.

Run it with atheris installed: `python fuzz/data_files.py -max_total_time=60`. Small JSON, CSV, Parquet and
Arrow files and notebooks make a good starting corpus.
"""

import contextlib
import sys
from io import BytesIO

import atheris

with atheris.instrument_imports(include=["steplint.host", "steplint.syntax"]):
    from steplint.host.counting.blocks import Uncountable
    from steplint.host.counting.formats import count_rows
    from steplint.host.files.reading import document_of
    from steplint.model.files import DataFile
    from steplint.syntax.notebook.edits import with_cells
    from steplint.syntax.notebook.parser import parse_notebook
    from steplint.text.source import Document

READINGS = (
    ("json", {}),
    ("json", {"field": "data"}),
    ("json", {"layout": "table"}),
    ("json", {"layout": "lines"}),
    ("csv", {}),
    ("csv", {"header": None, "escapechar": "\\", "encoding": "utf-16"}),
    ("text", {"sample_by": "paragraph"}),
    ("parquet", {}),
    ("arrow", {}),
)


def check(data: bytes) -> None:
    for format, options in READINGS:
        with contextlib.suppress(Uncountable):
            file = DataFile("data", format, tuple(options.items()))
            assert count_rows(file, BytesIO(data), lambda done: None).rows >= 0
    document_of("a.py", data)
    document_of("a.ipynb", data)
    check_notebook_edit(data.decode("latin-1"))


def check_notebook_edit(text: str) -> None:
    notebook = parse_notebook("a.ipynb", text)
    if isinstance(notebook, Document) and notebook.source().text:
        edited = parse_notebook("a.ipynb", with_cells(text, {0: "a\nb"}))
        assert isinstance(edited, Document)
        assert (edited.source().text, edited.sources[1:]) == ("a\nb", notebook.sources[1:])


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
