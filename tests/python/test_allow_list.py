"""Library calls change what they are given unless they are listed, and the models hold to that too."""

import pytest

START = """
import argparse, copy, dataclasses, json, logging, os, threading, torch, wandb
import matplotlib.pyplot as plt
from transformers import AutoModel, AutoTokenizer
c = {"bs": 4}
"""


@pytest.mark.parametrize(
    "code",
    [
        "print(c)",
        "logging.getLogger(__name__).info('%s', c)",
        "json.dump(c, open('saved.json', 'w'))",
        "wandb.init(config=c).log(c)",
        "plt.subplots()[1].plot(c)",
        "AutoTokenizer.from_pretrained('m').add_special_tokens(c)",
        "AutoModel.from_pretrained('m').cuda().generate(c)",
        "with torch.no_grad():\n    c['bs'] = 4",
        "@torch.no_grad()\ndef f(d): return dict(d)\nc = f(c)",
    ],
)
def test_a_listed_call_changes_nothing(batch_of, code):
    assert batch_of(f"{START}{code}\nbs = c['bs']")["value"] == 4


@pytest.mark.parametrize(
    "code",
    [
        "torch.distributed.broadcast_object_list([c])",
        "logging.getLogger(__name__).handle(c)",
        "json.anything(c)",
        "AutoTokenizer.from_pretrained('m').anything(c)",
        "torch.utils.data.DataLoader([c]).dataset[0]['bs'] = 2",
        "threading.Thread(target=lambda: c.update(bs=2))",
    ],
)
def test_any_other_call_of_the_same_libraries_may(batch_of, code):
    assert batch_of(f"{START}{code}\nbs = c['bs']")["value"] is None


OWN_ACTION = """
class Halve(argparse.Action):
    def __call__(self, parser, namespace, *_): namespace.bs = 2
p = argparse.ArgumentParser()
p.add_argument("--bs", default=4)
p.add_argument("--small", action=Halve, nargs=0)
bs = p.parse_args(["--small"]).bs
"""
KEYWORD_ONLY = """
@dataclasses.dataclass
class C:
    first: int = dataclasses.field(default=1, kw_only=True)
    bs: int = 4
bs = C(2).bs
"""
DEFAULT = """
p = argparse.ArgumentParser()
p.add_argument("--bs", default=4).default = 2
bs = p.parse_args().bs
"""
HANDED_ON = "os.environ['B'] = '4'\nelsewhere(os.environ)\nbs = int(os.environ['B'])"


@pytest.mark.parametrize(
    ("code", "batch"), [(OWN_ACTION, None), (KEYWORD_ONLY, 2), (DEFAULT, None), (HANDED_ON, None)]
)
def test_a_model_takes_nothing_else_as_harmless(batch_of, code, batch):
    assert batch_of(START + code)["value"] == batch
