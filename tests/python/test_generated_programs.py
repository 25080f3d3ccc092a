"""Generated programs are really run against a stand-in, and the evaluator must agree or not know."""

import random
import sys
from contextlib import suppress
from types import SimpleNamespace

from steplint.frameworks.manifests import MANIFESTS
from steplint.host.disk import Disk
from steplint.python.program import evaluate_python
from steplint.text.source import Document
from tests.python.programs import TrickyWriter, Writer

PROGRAMS = 250
LUCKS = 4  # runs of each, with other coins


def really_run(text, luck, monkeypatch):
    """The batch size and the examples that the Trainer trains with."""
    coins, trained, kept = random.Random(luck), [], []

    def may_raise():
        if coins.random() < 0.5:
            raise KeyError

    def change(value):
        value = value[0] if isinstance(value, list) and not isinstance(value[0], int) else value
        if isinstance(value, list):
            value.insert(0, 13)
        else:
            cells = value if isinstance(value, dict) else vars(value)
            cells.update(dict.fromkeys([*cells, "extra"], 13))

    def poke():
        for held in kept[:]:
            held(5) if callable(held) else change(held)

    def trainer(args, train_dataset):
        return SimpleNamespace(
            train=lambda: trained.extend([args.per_device_train_batch_size, len(train_dataset)])
        )

    elsewhere = SimpleNamespace(
        coin=lambda: coins.random() < 0.5,
        some=lambda: range(coins.randrange(4)),
        call=lambda function: function(5),
        may_raise=may_raise,
        change=change,
        keep=kept.append,
        poke=poke,
        same=lambda value: value,
        quiet=lambda: suppress(KeyError),
    )
    stand_in = SimpleNamespace(Trainer=trainer, TrainingArguments=lambda _, **given: SimpleNamespace(**given))
    monkeypatch.setitem(sys.modules, "elsewhere", elsewhere)
    monkeypatch.setitem(sys.modules, "transformers", stand_in)
    with suppress(
        ArithmeticError, IndexError, NameError, RecursionError, ValueError
    ):  # such a run never trains
        exec(text, {"__name__": "__main__"})
    return trained


def agrees(answer, real):
    if not answer.known:
        return True
    return real <= answer.value if str(answer.certainty) == "at_most" else real == answer.value


def compare(seeds, folder, monkeypatch, writer=Writer):
    """The share of programs whose batch size is known. Fails on a wrong answer."""
    known = 0
    for seed in seeds:
        text = writer(seed).program()
        runs = evaluate_python(
            Document.of_text(f"{folder}/train.py", text), Disk(), manifests=MANIFESTS
        ).declarations
        answers = [
            (run.arguments.get("per_device_train_batch_size"), run.dataset.rows)
            for run in runs
            if run.trainer
        ]
        for luck in range(LUCKS):
            real = really_run(text, luck, monkeypatch)
            assert not real or any(all(map(agrees, answer, real)) for answer in answers), (
                seed,
                real,
                answers,
                text,
            )
        known += all(batch.known for batch, _ in answers)
    return known / len(seeds)


def test_the_answer_is_equal_or_unknown_and_mostly_equal(tmp_path, monkeypatch):
    assert compare(range(PROGRAMS), tmp_path, monkeypatch) > 0.7


def test_what_is_not_modelled_is_never_wrong(tmp_path, monkeypatch):
    assert compare(range(PROGRAMS // 2), tmp_path, monkeypatch, TrickyWriter) > 0.4
