"""Logs as people paste them."""

import pytest

from steplint.syntax.log import read_log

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
    assert log.transformers == "4.52.4"


def test_data_parallel():
    adjusted = "  Training with DataParallel so batch size has been adjusted to: 8\n  Total train"
    log = read_log(BANNER.replace("  Total train", adjusted))
    assert (log.fields, log.data_parallel) == (FIELDS, True)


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
