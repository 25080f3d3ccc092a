"""Generated programs are really run against a stand-in, and the evaluator must agree or not know."""

import random
import sys
from types import SimpleNamespace

from steplint.host.files.disk import Disk
from steplint.python.program import evaluate_python
from steplint.text.source import Document
from tests.python.programs import Writer

PROGRAMS = 250
LUCKS = 4  # runs of each, with other coins


def really_run(text, luck, monkeypatch):
    """The batch size and the examples that the Trainer trains with."""
    coins, trained = random.Random(luck), []

    def may_raise():
        if coins.random() < 0.5:
            raise KeyError

    def change(thing):
        thing = thing[0] if isinstance(thing, list) and not isinstance(thing[0], int) else thing
        if isinstance(thing, list):
            thing.insert(0, 13)
        else:
            cells = thing if isinstance(thing, dict) else vars(thing)
            cells.update(dict.fromkeys([*cells, "extra"], 13))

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
    )
    stand_in = SimpleNamespace(Trainer=trainer, TrainingArguments=lambda _, **given: SimpleNamespace(**given))
    monkeypatch.setitem(sys.modules, "elsewhere", elsewhere)
    monkeypatch.setitem(sys.modules, "transformers", stand_in)
    exec(text, {"__name__": "__main__"})
    return trained


def agrees(answer, real):
    if not answer.known:
        return True
    return real <= answer.value if str(answer.certainty) == "at_most" else real == answer.value


def compare(seeds, folder, monkeypatch):
    """The share of programs whose batch size is known. Fails on a wrong answer."""
    known = 0
    for seed in seeds:
        text = Writer(seed).program()
        runs = evaluate_python(Document.of_text(f"{folder}/train.py", text), Disk()).declarations
        answers = [
            (run.arguments.get("per_device_train_batch_size"), run.dataset.rows)
            for run in runs
            if run.trainer
        ]
        for luck in range(LUCKS):
            real = really_run(text, luck, monkeypatch)
            assert any(all(map(agrees, answer, real)) for answer in answers), (seed, real, answers, text)
        known += all(batch.known for batch, _ in answers)
    return known / len(seeds)


def test_the_answer_is_equal_or_unknown_and_mostly_equal(tmp_path, monkeypatch):
    assert compare(range(PROGRAMS), tmp_path, monkeypatch) > 0.7
