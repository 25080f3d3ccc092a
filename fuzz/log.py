"""Fuzzes the log reader, and the search for explanations of whatever it reads.

Run it with atheris installed: `python fuzz/log.py -max_total_time=60`.
"""

import sys

import atheris

with atheris.instrument_imports(include=["steplint.syntax.log", "steplint.ide"]):
    from steplint.syntax.log import read_log
    from steplint.why.search import why_markdown

# Random bytes would never spell a label, so an input is made of these, numbers and free text.
PIECES = (
    "***** Running training *****",
    "***** Running Evaluation *****",
    "Unsloth - 2x faster free finetuning | Num GPUs = ",
    "Num examples = ",
    "Num Epochs = ",
    "Num update steps per epoch = ",
    "Instantaneous batch size per device = ",
    "batch size has been adjusted to: ",
    "Total train batch size (w. parallel) = ",
    "Gradient Accumulation steps = ",
    "Total optimization steps = ",
    "Data Parallel GPUs = ",
    "Transformers: 4.51.",
    "Train: 5%|#| 1/",
    "[1/9 00:01 < 00:02, Epoch 1/",
)


def check(data: bytes) -> None:
    source = atheris.FuzzedDataProvider(data)
    text = ""
    while source.remaining_bytes():
        digits = source.ConsumeIntInRange(0, 10 ** source.PickValueInList([1, 3, 6, 24]))
        noise = source.ConsumeUnicode(source.ConsumeIntInRange(0, 3))
        text += f"{source.PickValueInList(list(PIECES))}{digits}{noise}] "
    assert all(number >= 0 for number in read_log(text).fields.values())
    assert why_markdown(text, None)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
