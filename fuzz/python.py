"""Fuzzes the recovery from half-typed Python, and the evaluation of what it recovers.

Run it with atheris installed: `python fuzz/python.py -max_total_time=60 -timeout=5`. Short training scripts
make a good starting corpus.
"""

import sys

import atheris

with atheris.instrument_imports(include=["steplint.python", "steplint.syntax"]):
    from steplint.evaluate.python import notebook, outputs  # noqa: F401 (imported lazily, so instrumented here)
    from steplint.frontends import python_recovery  # noqa: F401

    from steplint.model.files import Unreadable
    from steplint.model.value import unknown
    from steplint.python.program import evaluate_python
    from steplint.text.source import Document, Language, Source

PATH = "/project/train.ipynb"


class Nothing:
    """A disk with no files."""

    def read(self, path: str) -> Unreadable:
        return Unreadable(path, "no such file")

    def __getattr__(self, name: str) -> object:
        answers = {"rows": unknown("no file"), "hub_rows": unknown("offline"), "entries": (), "glob": ()}
        return lambda *_: answers.get(name)


def check(data: bytes) -> None:
    cell = Source(PATH, data.decode(errors="replace"), Language.PYTHON, 0, "7")
    evaluation = evaluate_python(Document(PATH, Language.NOTEBOOK, (cell,)), Nothing())
    for run in evaluation.declarations:
        spans = [site.extent for site in run.sites] + [given.text for given in run.arguments.given.values()]
        for span in filter(None, spans):
            assert (0, 0) <= span.start <= span.end and span.end_line < len(cell.lines), span


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
