import pytest

from steplint.configs.hydra import compose
from steplint.host.disk import Disk
from steplint.model.launch import Word
from steplint.model.value import exact, unknown
from steplint.text.span import Span
from tests.configs.test_yaml import batch, load

PROJECT = """
#- conf/run.yaml
defaults:
  - trainer: small
  - optional experiment: null
  - _self_
size: 4
trainer:
  epochs: 2
#- conf/trainer/base.yaml
batch: ${size}
epochs: 1
#- conf/trainer/small.yaml
defaults: [base]
steps: ${.batch}
#- conf/trainer/large.yaml
batch: 32
#- conf/experiment/big.yaml
# @package _global_
defaults:
  - override /trainer: large
seed: ${oc.env:SEED,7}
"""

# What Hydra 1.3.8 composed from PROJECT, by command line.
COMPOSED = {
    "": {"trainer": {"batch": 4, "epochs": 2, "steps": 4}, "size": 4},
    "size=8": {"trainer": {"batch": 8, "epochs": 2, "steps": 8}, "size": 8},
    "trainer=large": {"trainer": {"batch": 32, "epochs": 2}, "size": 4},
    "experiment=big": {"trainer": {"batch": 32, "epochs": 2}, "seed": "7", "size": 4},
    "experiment=big trainer=small": {
        "trainer": {"batch": 4, "epochs": 2, "steps": 4},
        "seed": "7",
        "size": 4,
    },
    "+trainer@second=large": {
        "trainer": {"batch": 4, "epochs": 2, "steps": 4},
        "size": 4,
        "second": {"batch": 32},
    },
    "~trainer.epochs ++lr=1e-4 +on=no +list=[1,a]": {
        "trainer": {"batch": 4, "steps": 4},
        "size": 4,
        "lr": 0.0001,
        "on": "no",
        "list": [1, "a"],
    },
}


def composed(workspace, *values):
    words = [Word(value, Span.start_of("run.sh")) for value in values]
    return compose(workspace.path("conf"), "run", words, Disk())


@pytest.mark.parametrize("line", COMPOSED)
def test_composition_is_hydras(workspace, line):
    root = composed(workspace.write(PROJECT), *(exact(word, "a flag") for word in line.split()))
    assert root.value.value == COMPOSED[line]


def test_a_value_keeps_its_key_and_the_literal_that_it_copies(workspace):
    entry = composed(workspace.write(PROJECT)).nested.section("trainer").given["batch"]
    assert entry.key.path == workspace.path("conf/trainer/base.yaml")
    assert entry.literal[:3] == (workspace.path("conf/run.yaml"), None, 4)


@pytest.mark.parametrize(
    "word", [exact("trainer=missing", "a flag"), unknown("$MORE"), exact("size=1,2", "a flag")]
)
def test_what_is_out_of_sight_is_unknown(workspace, word):
    assert not composed(workspace.write(PROJECT), word).nested.section("trainer").get("batch").known


def test_a_config_that_includes_itself_ends(workspace):
    root = composed(workspace.save("conf/run.yaml", "defaults: [run, run, _self_]\nsize: 1"))
    assert root.nested.get("size").value == 1
    assert not root.nested.get("other").known


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: ${b}\nb: ${a}", "refers to itself"),
        ("a: ${nowhere}", "has no nowhere"),
        ("a: ${mul:2,3}", "resolver mul"),
        ("a: ${oc.env:SIZE}", "$SIZE"),
        ("a: ???", "must be supplied"),
        (
            "a: ${b0}\n" + "".join(f"b{n}: ${{b{n + 1}}}${{b{n + 1}}}\n" for n in range(30)) + "b30: x",
            "expand to more than",
        ),
    ],
)
def test_a_reference_that_cannot_be_resolved_says_why(workspace, text, cause):
    value = load(workspace, text, "omegaconf").nested.get("a")
    assert not value.known
    assert cause in str(value.origin)


def test_a_recipe_with_references_is_resolved_on_its_own(workspace):
    text = "n: 4\nper_device_train_batch_size: ${n}\ngradient_accumulation_steps: ${oc.decode:${oc.env:A,2}}"
    assert batch(workspace, text) == [8]
