"""Fuzzes the recovery from half-typed Python, and the evaluation of what it recovers.

Run it with atheris installed: `python fuzz/python.py -max_total_time=60 -timeout=5`. Short training scripts
make a good starting corpus.
"""

import os
import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["steplint.python", "steplint.syntax"]):
    from steplint.frameworks.manifests import MANIFESTS
    from steplint.host.disk import Disk
    from steplint.python.program import evaluate_python
    from steplint.syntax.python import recovery  # noqa: F401 (imported lazily, so instrumented here)
    from steplint.text.source import Document, Language, Source

folder = tempfile.TemporaryDirectory()
PATH = os.path.join(folder.name, "train.ipynb")


def check(data: bytes) -> None:
    cell = Source(PATH, data.decode(errors="replace"), Language.PYTHON, 0, "7")
    evaluation = evaluate_python(Document(PATH, Language.NOTEBOOK, (cell,)), Disk(), manifests=MANIFESTS)
    for run in evaluation.declarations:
        spans = [site.extent for site in run.sites] + [given.text for given in run.arguments.given.values()]
        for span in filter(None, spans):
            assert (0, 0) <= span.start <= span.end and span.end_line < len(cell.lines), span


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
