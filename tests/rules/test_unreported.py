"""Mistakes that need more than the arguments to be seen."""

import pytest

HEAD = "from datasets import load_dataset\nfrom transformers import Trainer, TrainingArguments\n"
HEAD += "from transformers import DataCollatorWithPadding, default_data_collator\n"
STREAM = 'load_dataset("a/b", split="train", streaming=True)'


def found(workspace, rule, body, *facts):
    findings = workspace.save("train.py", HEAD + body).findings("--select", rule, *facts)
    return [(each["severity"], *(fix["title"] for fix in each["fixes"])) for each in findings]


def training(arguments="", keywords="", data="rows", after=""):
    trainer = f"trainer = Trainer(model, args, train_dataset={data}, {keywords})"
    return f'args = TrainingArguments("out", {arguments})\n{trainer}\n{after}\ntrainer.train()\n'


@pytest.mark.parametrize(
    ("asked", "used", "count"),
    [("cosine", "WarmupLR", 1), ("cosine", "WarmupCosineLR", 0), ("linear", "OneCycle", 1)],
)
def test_deepspeeds_scheduler_wins(workspace, asked, used, count):
    workspace.save("ds.json", f'{{"scheduler": {{"type": "{used}"}}}}')
    body = training(f'lr_scheduler_type="{asked}", deepspeed="ds.json"')
    assert found(workspace, "overridden-scheduler", body) == [("warning",)] * count


def test_epochs_on_a_stream(workspace):
    body = training("max_steps=100, num_train_epochs=2", data=STREAM)
    assert found(workspace, "overridden-epochs", body) == [("information", "Remove num_train_epochs")]


@pytest.mark.parametrize(
    ("arguments", "collator", "devices", "count"),
    [
        ("", "DataCollatorWithPadding(tok)", 2, 1),
        ("", "DataCollatorWithPadding(tok)", 1, 0),
        ("", "DataCollatorWithPadding(tok, padding='max_length')", 2, 0),
        ("", "default_data_collator", 2, 0),
        ("accelerator_config={'dispatch_batches': False}", "DataCollatorWithPadding(tok)", 2, 0),
        ("accelerator_config={'split_batches': True}", "DataCollatorWithPadding(tok)", 2, 0),
    ],
)
def test_a_ragged_stream(workspace, arguments, collator, devices, count):
    body = training(f"max_steps=9, {arguments}", f"data_collator={collator}", STREAM)
    assert len(found(workspace, "ragged-stream", body, "--devices", devices)) == count


@pytest.mark.parametrize(("column", "count"), [("image", 1), ("pixel_values", 0)])
def test_a_transform_needs_its_column(workspace, column, count):
    data = f'load_dataset("a/b", split="train").with_transform(lambda batch: prepare(batch["{column}"]))'
    fix = ("warning", "Set remove_unused_columns to False")
    assert found(workspace, "removed-columns", training(data=data)) == [fix] * count


def test_a_batch_size_that_setattr_gives_too_late(workspace):
    body = training(
        after='for key, size in {"per_device_train_batch_size": 2}.items(): setattr(trainer.args, key, size)'
    )
    assert found(workspace, "ignored-assignment", body, "--transformers", "5.27") == [("warning",)]


@pytest.mark.parametrize(
    ("reading", "release", "count"),
    [
        ("args.evaluation_strategy", "5.27", 1),
        ("trainer.args.evaluation_strategy", "5.27", 1),
        ("args.evaluation_strategy", "4.42", 0),
        ("getattr(args, 'evaluation_strategy', None)", "5.27", 0),
        ("trainer.tokenizer", "5.27", 1),
        ("trainer.tokenizer", "4.57", 0),
        ("args.device", "5.27", 0),
    ],
)
def test_a_removed_name_that_is_read_back(workspace, reading, release, count):
    body = training() + f"print({reading})\n"
    assert len(found(workspace, "removed-attribute", body, "--transformers", release)) == count


def test_an_old_compute_loss_gets_its_parameter(workspace):
    body = (
        "class Own(Trainer):\n    def compute_loss(self, model, inputs,\n    ): ...\n"
        + training().replace("= Trainer", "= Own")
    )
    fix = "Add the parameter num_items_in_batch"
    assert found(workspace, "outdated-override", body, "--transformers", "4.57") == [("error", fix)]
    assert found(workspace, "outdated-override", body) == [("warning", fix)]


@pytest.mark.parametrize(
    ("keywords", "call", "count"),
    [("", "evaluate()", 1), ("", "evaluate(test)", 0), ("eval_dataset=test", "evaluate()", 0)],
)
def test_evaluating_after_training_with_no_data(workspace, keywords, call, count):
    body = training(keywords=keywords) + f"trainer.{call}\n"
    assert found(workspace, "missing-eval-dataset", body) == [("warning",)] * count


def test_a_removed_name_in_a_function_that_is_called_after_training(workspace):
    body = "def save(done):\n    done.tokenizer.save_pretrained('o')\n" + training() + "save(trainer)\n"
    assert found(workspace, "removed-attribute", body, "--transformers", "5.27") == [
        ("warning", "Change to processing_class")
    ]
