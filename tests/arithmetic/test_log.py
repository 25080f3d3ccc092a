"""Logs as people paste them."""

import pytest

from steplint.syntax.log import read_log, read_logs, shown_release

BANNER = """\
***** Running training *****
  Num examples = 1,025,024
  Num Epochs = 3
  Instantaneous batch size per device = 2
  Total train batch size (w. parallel, distributed & accumulation) = 128
  Gradient Accumulation steps = 16
  Total optimization steps = 24,024
  Number of trainable parameters = 1,234,567
"""
FIELDS = {
    "examples": 1025024,
    "epochs": 3,
    "per_device_batch_size": 2,
    "effective_batch_size": 128,
    "gradient_accumulation_steps": 16,
    "total_steps": 24024,
    "devices": 4,
}
EVALUATION = "***** Running Evaluation *****\n  Num examples = 50\n  Batch size = 8\n"


def prefixed(prefix):
    return "".join(prefix + line for line in BANNER.splitlines(keepends=True))


@pytest.mark.parametrize(
    "text",
    [
        BANNER,
        BANNER.replace(",0", "0").replace("1,025", "1025"),
        " ".join(BANNER.split()),
        "".join(line.strip() for line in BANNER.splitlines()),
        BANNER.replace("\n", "\r\n"),
        BANNER.replace(" ", "\N{NO-BREAK SPACE}"),
        BANNER.replace("= ", "= \x1b[1m").replace("\n", "\x1b[0m\n"),
        BANNER.partition("\n")[2],
        prefixed("[INFO|trainer.py:2406] 2025-03-06 12:04:09,913 >> "),
        prefixed("03/06/2025 12:04:09 - INFO - __main__ - ").replace("\n", " "),
        EVALUATION + BANNER + EVALUATION,
        BANNER.replace("24,024", "7") + BANNER,
        BANNER + "***** Running training *****\n",
        "Map: 100%|██████████| 9/9 [00:00<00:00]\n" + BANNER,
    ],
)
def test_the_trainers_banner(text):
    log = read_log(text)
    assert (log.fields, log.banner) == (FIELDS, True)


@pytest.mark.parametrize(
    "text",
    [
        "Unsloth - 2x faster free finetuning | Num GPUs = 1\n Num examples = 467 | Num Epochs = 5\n"
        " Batch size per device = 2 | Gradient Accumulation steps = 4\n "
        "Total batch size = 8 | Total steps = 290",
        "Unsloth - 2x faster free finetuning | Num GPUs used = 2 Num examples = 467 | Num Epochs = 5 | "
        "Total steps = 290 Batch size per device = 2 | Gradient accumulation steps = 4 "
        "Data Parallel GPUs = 1 | Total batch size (2 x 4 x 1) = 8",
    ],
)
def test_unsloths_banners(text):
    log = read_log(f"Unsloth 2025.6.4: Fast patching. Transformers: 4.52.4.\n Num GPUs = 8.\n{text}")
    assert log.fields == dict(zip(FIELDS, (467, 5, 2, 8, 4, 290, 1), strict=True))
    assert log.transformers == (4, 52, 4)


def test_data_parallel():
    adjusted = "  Training with DataParallel so batch size has been adjusted to: 8\n  Total train"
    log = read_log(BANNER.replace("  Total train", adjusted))
    assert log.fields == {**FIELDS, "data_parallel": 1}


@pytest.mark.parametrize(
    "text",
    [
        "  2%|▏         | 9/545 [00:31<30:44,  3.44s/it]",
        "9/545 [00:31<30:44,  3.44s/it]",
        "0%| | 0/545 [00:00<?, ?it/s]",
        "Train:  33%|███▎      | 180/545 [7:04<12:19,  7.16s/it]",
        "Loading checkpoint shards:\u2007100%\n\u20073/3\u2007[00:01<00:00]\n[ 2/545 : < :]",
        " 70/70 [00:01<00:00, 9 examples/s] " * 200 + "[rank0]:  0%|  | 1/545 [00:01<09:00]",
        "[ 22/545 02:50 < 38:04, 0.12 it/s]",
        "Loading checkpoint shards: 100%|███| 3/3 [00:01<00:00]\r"
        "  0%|  | 1/545 [00:01<09:00]\r  5%|  | 1/20 [00:01<00:19]",
        "Tokenizing train dataset (num_proc=2): 100%|███| 7000/7000 [00:01<00:00] 0%|  | 1/545 [00:01<09:00]",
        "Generating train split: 100%|███| 70/70 [00:01<00:00]\n[INFO] rank 0: 0%|  | 1/545 [00:01<09:00]",
    ],
)
def test_a_progress_bar(text):
    log = read_log(text)
    assert (log.fields, log.banner) == ({"total_steps": 545}, False)


def test_a_notebooks_bar_has_the_epochs():
    assert read_log("[545/545 10:12, Epoch 4/5]").fields == {"total_steps": 545, "epochs": 5}


@pytest.mark.parametrize(
    "text",
    [
        "",
        EVALUATION,
        "On 3/4/2025 it ran 1/2 of the way.",
        "Map: 100%|███| 9/9 [00:00<00:00]",
        "Num examples = " + "9" * 5000,
    ],
)
def test_other_text_shows_nothing(text):
    assert read_log(text).fields == {}


def bar(done, total, end=""):
    return f"\r {100 * done // total}%|██   | {done}/{total} [00:01<00:02, 11.81it/s]{end}"


EVALUATED = "{'eval_loss': '0.6928', 'eval_runtime': '1.157', 'eval_steps_per_second': '11.23', 'epoch': 0}\n"


@pytest.mark.parametrize(
    ("text", "total"),
    [
        (bar(13, 13) + bar(0, 84) + bar(2, 13, "\x1b[A"), 84),
        (bar(2, 13, "[A") + bar(43, 84), 84),
        (bar(13, 13) + EVALUATED + bar(1, 84), 84),
        (EVALUATION + bar(0, 13) + bar(13, 13) + bar(1, 84), 84),
        ("Val:" + bar(2, 13)[1:] + "\nTrain:" + bar(1, 84)[1:], 84),
        ("[ 5/13 00:01 < 00:02, 3.1 it/s]\n" + EVALUATED + "[ 2/84 00:01 < 00:40, 2 it/s, Epoch 0.02/2]", 84),
        (bar(2, 13, "\x1b[A"), None),
    ],
)
def test_an_evaluations_bar_is_told_from_the_training_bar(text, total):
    log = read_log(text)
    assert (log.fields.get("total_steps"), log.evaluation_bars) == (total, (13,))


@pytest.mark.parametrize(
    "text",
    [
        "{'loss': 0.5, 'epoch': 0.25, 'global_step/max_steps': '30/360', 'percentage': '8.33%'}",
        '{"loss": 7.9, "epoch": 0.25, "global_step/max_steps": "30/360"}\n{"train_loss": 1}',
        '{"current_steps": 30, "total_steps": 360, "loss": 1.2, "epoch": 0.25, "percentage": 8.33}',
        "[ 30/360 00:10 < 01:50, 3.00 it/s, Epoch 0.25/3]",
    ],
)
def test_a_logged_step_has_its_total_and_its_epoch(text):
    log = read_log(text)
    assert (log.fields["total_steps"], log.progress[:2]) == (360, (30, 0.25))


def test_the_rates_at_the_end_bound_the_samples():
    """From transformers 5.27.1, for 503 examples and 2 epochs."""
    fields = read_log('{"train_runtime": 3.1, "train_samples_per_second": 324.514}').fields
    assert fields == {"fewest_samples": 1005, "most_samples": 1007}


def test_each_bar_in_a_cell_is_a_run():
    logs = read_logs("[135/135 00:28, Epoch 3/3]\n[12/12 00:01]\n[90/90 00:35, Epoch 2/2]\nDone")
    assert [log.fields["total_steps"] for log in logs] == [135, 90]


@pytest.mark.parametrize(
    ("text", "release"),
    [
        (
            "Requirement already satisfied: transformers in /usr/lib/python3.11/dist-packages (4.48.3)",
            "4.48.3",
        ),
        ("Requirement already satisfied: transformers>=4.46.1 in /usr/lib (from trl) (4.48.3)\n", "4.48.3"),
        ("transformers 4.40.0\nSuccessfully installed trl-0.9.6 transformers-4.48.3 x-1.0.0", "4.48.3"),
        (" - transformers==4.40.0\n + transformers==4.48.3\n + trl==0.9.6", "4.48.3"),
        ("Using transformers version: 4.48.3", "4.48.3"),
        ('  "transformers_version": "4.48.3.dev0",', "4.48.3"),
        ("Successfully installed sentence-transformers-3.0.1 ctransformers-0.2.27", "None"),
        ("Requirement already satisfied: numpy in /usr/lib (from transformers) (1.26.4)", "None"),
        ("ERROR: trl 0.9.6 requires transformers==4.31.0. Try pip install transformers==4.31.0", "None"),
    ],
)
def test_the_release_that_a_text_shows_to_be_installed(text, release):
    assert str(shown_release("transformers", text)) == release
