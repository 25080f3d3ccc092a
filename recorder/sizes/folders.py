"""The folder that a case runs in, for the probe and for the tests that replay it."""

from base64 import b85decode, b85encode
from collections.abc import Mapping
from pathlib import Path
from zlib import compress, decompress

IMPORTS = """\
import glob, json, os, pathlib, random, shutil
import datasets, numpy as np, pandas as pd, torch
from datasets import Dataset, DatasetDict, concatenate_datasets, interleave_datasets
from datasets import load_dataset, load_from_disk
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold, train_test_split
"""


def numbered(rows: int) -> str:
    """JSON Lines with the columns `n`, `text` and `label`."""
    return "".join(f'{{"n": {n}, "text": "row {n}", "label": {n % 2}}}\n' for n in range(rows))


def write_files(folder: Path, files: Mapping[str, str | int], packed: Mapping[str, str] = {}) -> None:
    """A string's characters are the file's bytes, and a number stands for so many numbered rows."""
    texts = {name: numbered(given) if isinstance(given, int) else given for name, given in files.items()}
    contents = {name: text.encode("latin-1") for name, text in texts.items()}
    for name, data in {
        **contents,
        **{name: decompress(b85decode(text)) for name, text in packed.items()},
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def pack(path: Path) -> str:
    return b85encode(compress(path.read_bytes(), 9)).decode()
