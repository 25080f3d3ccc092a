"""Fuzzes edits to Python: reading only what changed must give what a fresh reading gives.

Run it with atheris installed: `python fuzz/edits.py -max_total_time=60 -max_len=16`.
"""

import os
import sys
import tempfile
from itertools import count

import atheris

with atheris.instrument_imports(include=["steplint.python", "steplint.syntax", "steplint.text"]):
    from steplint.frameworks.manifests import MANIFESTS
    from steplint.host.disk import Disk
    from steplint.project.cache import QueryCache
    from steplint.python.program import evaluate_python
    from steplint.text.source import Document

SCRIPT = """\
from transformers import *
N = 3

@staticmethod
def unused(x):
    return x + 1  # one

def main(size=8):
    '''Trains.'''
    try: n = 1; f()
    except OSError:
        n = 2.5
    if N: d = {"seed": 7}
    else:
        d = None
    args = TrainingArguments(
        "é", per_device_train_batch_size=size, max_steps=n,
        **d)
    args.num_train_epochs = 4
    Trainer(args=args).train()
    done = 1

main()
"""
TYPED = (*"0123456789.e_ x#\n\t\\;:,=()'\"-é", "    ", "\n\n", "pass", "N = 0", "return", "else:")
_copies = count()
folder = tempfile.TemporaryDirectory()


def read(name: str, text: str, files: QueryCache) -> str:
    document = Document.of_text(os.path.join(folder.name, f"{name}.py"), text)
    return repr(evaluate_python(document, files, manifests=MANIFESTS)).replace(f"{name}.py", "")


def check(data: bytes) -> None:
    text, files = SCRIPT, QueryCache(Disk())
    read("edited", text, files)
    for high, low, removed, typed in zip(*[iter(data)] * 4, strict=False):
        at = (high * 256 + low) % (len(text) + 1)
        text = text[:at] + "".join(TYPED[typed % 64 :][:1]) + text[at + removed % 3 :]
        assert read("edited", text, files) == read(f"fresh{next(_copies)}", text, QueryCache(Disk())), text


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
