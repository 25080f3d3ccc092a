"""After an edit the runs are those of a fresh reading, however little of the file was read again."""

import ast
import random
import re
from textwrap import dedent

import pytest

from steplint.frameworks.manifests import MANIFESTS
from steplint.host.disk import Disk
from steplint.project.cache import QueryCache
from steplint.python import program
from steplint.python.interpreter.imports import Modules
from steplint.python.snapshot import Snapshot
from steplint.syntax.python.parser import parse_python
from steplint.text.source import Document, Language, Source
from tests.python.programs import TrickyWriter, Writer

SCRIPT = dedent('''\
    """Trains."""
    import argparse
    import wandb
    from transformers import Trainer, TrainingArguments
    from sizes import ROWS

    EPOCHS = 3
    TOTAL = 64

    def score(guess):
        return abs(guess) + 1

    def main(rate=0.5):
        parser = argparse.ArgumentParser()
        parser.add_argument("--warmup", type=int, default=20)
        options = parser.parse_args()
        settings = {"seed": 7}
        def reseed():
            return None
        wandb.init(config={"steps": 50})
        args = TrainingArguments(
            "out", per_device_train_batch_size=8, learning_rate=rate,
            gradient_accumulation_steps=TOTAL // 16,
            num_train_epochs=EPOCHS, warmup_steps=options.warmup, save_steps=wandb.config.steps,
        )
        trainer = Trainer(args=args, train_dataset=[0] * ROWS, compute_metrics=score, data_collator=reseed)
        args.seed = settings["seed"]
        trainer.train()
        print("done")

    main()
''')

EDITS = {
    "a keyword's number": ("size=8", "size=128"),
    "a whole number to a fraction": ("EPOCHS = 3", "EPOCHS = 2.5"),
    "an option's default": ("default=20", "default=5"),
    "a parameter's default": ("rate=0.5", "rate=1e-4"),
    "a comment above": ("EPOCHS =", "# steplint: examples=9\nEPOCHS ="),
    "a comment in the call": ("// 16,", "// 16,  # déjà vu"),
    "spaces": ("size=8", "size = 8"),
    "a docstring": ("Trains.", "Trains\na model."),
    "a function that is not called": ("abs(guess) + 1", "abs(guess) * guess - 2"),
    "code after training": ('print("done")', 'print("over")\n    x = 1'),
    "a number in a sum": ("TOTAL = 64", "TOTAL = 32"),
    "a number to text": ("size=8", "size='8'"),
    "a number to a negative one": ("size=8", "size=-8"),
    "a number that is too large": ("size=8", "size=0x" + "f" * 2000),
    "a new keyword": ('"out",', '"out", max_steps=5,'),
    "a collator that now changes a setting": ("return None", "settings['seed'] = 1"),
    "a second run after training": ('print("done")', "TrainingArguments('more')"),
    "a comment that speaks of a sweep": ("EPOCHS = 3", "EPOCHS = 3  # wandb sweep"),
    "a half-typed call": ("size=8", "size="),
}


class Typist:
    def __init__(self, folder):
        self.folder, self.disk, self.copies = folder, Disk(), 0
        self.files = QueryCache(self.disk)

    def read(self, name, cells, files):
        path = str(self.folder / name)
        sources = tuple(Source(path, text, Language.PYTHON, cell) for cell, text in cells.items())
        document = Document(path, Language.PYTHON if None in cells else Language.NOTEBOOK, sources)
        trees = [
            (unit.span(node), ast.dump(node, include_attributes=True))
            for source in sources
            for unit in parse_python(source)
            for node in unit.body
        ]
        return repr((program.evaluate_python(document, files, manifests=MANIFESTS), trees)).replace(name, "")

    def type(self, text):
        """Checks the answer for this text against that for a file that was never read."""
        self.copies += 1
        assert self.read("edited.py", {None: text}, self.files) == self.read(
            f"fresh{self.copies}.py", {None: text}, self.disk
        ), text


@pytest.fixture
def typist(workspace):
    workspace.save("sizes.py", "ROWS = 100\n")
    return Typist(workspace.root)


@pytest.mark.parametrize(("old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_and_its_undoing(typist, old, new):
    assert SCRIPT.count(old) == 1
    for text in (SCRIPT, SCRIPT.replace(old, new), SCRIPT):
        typist.type(text)


def test_what_is_above_the_edit_is_not_run_again_until_a_file_that_it_read_changes(
    typist, workspace, monkeypatch
):
    loads, run = [], Modules._run
    monkeypatch.setattr(
        Modules, "_run", lambda self, *rest: loads.append(self.interpreter.files) or run(self, *rest)
    )
    for size in range(1, 6):
        typist.type(SCRIPT.replace("size=8", f"size={size}"))
    assert loads.count(typist.files) == 2
    typist.disk.open(Document.of_text(workspace.path("sizes.py"), "ROWS = 7\n"))
    typist.files.invalidate(workspace.path("sizes.py"))
    typist.type(SCRIPT)
    assert loads.count(typist.files) == 3


def test_what_the_code_below_did_to_the_objects_above_is_undone(typist):
    above = """
import argparse, transformers
parser, sizes = argparse.ArgumentParser(), [1]
trainer = transformers.Trainer(args=transformers.TrainingArguments("o"), train_dataset=sizes)
"""
    below = """
parser.add_argument("--n{0}", default={0})
sizes.append(1)
trainer.args.max_steps = len(vars(parser.parse_args()))
trainer.train()
"""
    for number in range(4):
        typist.type(above + below.format(number))


def test_code_above_the_edit_that_looks_at_the_whole_text_is_run_again(typist):
    above = """
import datasets, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained("gpt2")
options = {"truncation": True, "max" + "_length": 64}

def encode(row):
    return tokenizer(row["text"], **options)

data = datasets.load_dataset("imdb", split="train").map(encode)

transformers.Trainer(args=transformers.TrainingArguments("o"), train_dataset=data).train()
"""
    for word in ("max_lengt", "max_len", "max_length", "max_len"):
        typist.type(above.replace('"o"', f'"{word}"'))


def test_a_snapshot_knows_what_it_cannot_put_back():
    numbers = iter([1, 2])
    assert Snapshot({"held": [lambda: numbers]}, ()).missed == [numbers]


def test_typing_at_the_end_of_generated_programs(typist):
    for seed in range(12):
        start, _, end = TrickyWriter(seed).program().partition("pending, view =")
        for extra in ("", "bump()\n", "table.clear()\n", "box.grow()\n", ""):
            typist.type(f"{start}{extra}pending, view ={end}")


def test_twin_statements_keep_their_own_numbers(typist):
    twins = "from transformers import *\n\n" + "TrainingArguments('o', max_steps=5)\n\n" * 2 + "pass\n"
    typist.type(twins)
    typist.type("# again\n" + twins)
    typist.type("# again\n" + twins.replace("=5", "=6", 1))


def test_a_half_typed_value_moves_with_its_line(typist):
    text = SCRIPT.replace("size=8", "size=")
    typist.type(text)
    typist.type("# above\n" + text)


def random_edit(chance, text):
    if chance.random() < 0.5:
        number = chance.choice(list(re.finditer(r"\b\d+\b", text)))
        return text[: number.start()] + chance.choice(["0", "3", "16", "2.5"]) + text[number.end() :]
    lines = text.split("\n")
    at = chance.randrange(len(lines))
    line, column = lines[at], chance.randint(0, len(lines[at]))
    typed = line[:column] + chance.choice('( ,"#\\;:é\n') + line[column:]
    lines[at : at + 1] = chance.choice([[], ["", line], [line, line], [line + "  # f(é)"], [typed], [typed]])
    return "\n".join(lines)


def test_random_edits(typist):
    chance = random.Random(6)
    for text in [SCRIPT] * 16 + [Writer(seed).program() for seed in range(16)]:
        typist.type(text)
        for _ in range(4):
            text = random_edit(chance, text)
            typist.type(text)
