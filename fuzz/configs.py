"""Fuzzes the YAML, JSON and TOML readers with their recovery, and OmegaConf's interpolation.

Run it with atheris installed: `python fuzz/configs.py -max_total_time=60 -timeout=5`. Short recipes make a
good starting corpus.
"""

import json
import sys
from contextlib import suppress
from unittest import mock

import atheris
import yaml

with atheris.instrument_imports(include=["steplint"]):
    from steplint.configs.interpolation import interpolated
    from steplint.configs.loading import config_roots
    from steplint.syntax.config.json_parser import parse_json
    from steplint.syntax.config.yaml_parser import parse_yaml
    from steplint.text.source import Document


def check(data: bytes) -> None:
    text = data.decode(errors="replace")
    tree = parse_yaml(text)
    with mock.patch.object(yaml, "__with_libyaml__", False):
        assert parse_yaml(text) == tree, "libyaml and pure Python disagree"
    assert all(0 <= start <= end <= len(text) for start, end, _ in tree.faults)
    source = Document.of_text("/project/run.yaml", text).source()
    for root in config_roots(source, "omegaconf"):
        interpolated(root)
    config_roots(source, "json")
    config_roots(source, "toml")
    with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
        assert tree.faults or len(tree.parts) == max(len(documents), 1), "a document is dropped"
    if not parse_json(text).faults and len(text) < 100:
        json.loads(text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
