"""Ways of keeping and passing on settings that personal projects use."""

import pytest

from steplint.python.libraries.huggingface.signatures import POSITIONAL
from steplint.trainer.catalog import LIBRARIES, parameters, releases

FILTERED = """
    import dataclasses, inspect
    wanted = dict(output_dir="o", BATCH=2)
    {names}
    if "eval_strategy" in names:
        wanted["eval_strategy"] = "no"
    else:
        wanted["evaluation_strategy"] = "no"
    TrainingArguments(**{{key: value for key, value in wanted.items() if not names or key in names}})
"""


@pytest.mark.parametrize(
    "names",
    [
        "inspect.signature(TrainingArguments.__init__).parameters",
        "set(inspect.signature(TrainingArguments.__init__).parameters) - {'self'}",
        "TrainingArguments.__init__.__code__.co_varnames",
        "{f.name for f in dataclasses.fields(TrainingArguments)}"
        " if dataclasses.is_dataclass(TrainingArguments) else set()",
    ],
)
def test_arguments_that_are_filtered_by_a_signature(batches_in, names):
    assert batches_in(FILTERED.format(names=f"names = {names}")) == [2]


@pytest.mark.parametrize(
    ("loop", "batch"),
    [
        ("bs = {k: v for k, v in d.items()}['a']", 2),
        ("bs = {k: v for k, v in d.items()}.get('b', 3)", None),
        ("for k in d: bs = d[k]", None),
        ("bs = 0\nfor v in d.values(): bs += v", None),
        ("bs = len([k for k in d.keys()])", None),
    ],
)
def test_a_loop_over_a_dict_with_a_key_that_only_some_paths_set(batch_of, loop, batch):
    found = batch_of(f"d = {{'a': 2}}\nif input(): d['b'] = 4\n{loop}")
    assert (found["value"] if found["certainty"] == "exact" else None) == batch


@pytest.mark.parametrize(
    ("given", "batch"), [("cfg.longest", 2), ("cfg.inner", None), ("cfg", None), ("1, cfg", 2)]
)
def test_a_callback_that_hands_on_a_number_leaves_its_owner_alone(batch_of, given, batch):
    code = f"""
        import datasets, types
        cfg = types.SimpleNamespace(longest=9, inner=dict(bs=2))
        def encode(row, setting, only_read=None):
            row["length"] = setting
        datasets.load_dataset("a/b").map(lambda row: encode(row, {given}))
        bs = cfg.inner["bs"]
    """
    assert batch_of(code)["value"] == batch


def test_recursion_over_unknown_data_keeps_the_first_reason(batch_of):
    code = """
        def expand(node):
            return {key: expand(value) for key, value in node.items()} if input() else expand(node["x"])
        bs = expand(missing)
    """
    assert "limit" not in batch_of(code)["origin"]


def test_recursion_over_an_unknown_path_keeps_the_first_reason(batch_of):
    code = """
        import pathlib, yaml
        def load(path):
            config = yaml.safe_load(pathlib.Path(path).open())
            return {**load(pathlib.Path(config["base"])), **config} if "base" in config else config
        bs = load(missing)["bs"]
    """
    assert "missing is not defined" in batch_of(code)["origin"]


@pytest.mark.parametrize(
    "wrapping",
    [
        "easydict.EasyDict(d)",
        "easydict.EasyDict(**d)",
        "munch.munchify(d)",
        "munch.Munch.fromDict(d)",
        "box.Box(d)",
        "box.ConfigBox(d)",
    ],
)
def test_dicts_with_attributes(batch_of, wrapping):
    code = f"import easydict, munch, box\nd = dict(train=dict(bs=2))\nc = {wrapping}\nc.train.bs *= 3\n"
    assert batch_of(code + "bs = c['train']['bs'] + d['train']['bs']")["value"] == 8


@pytest.mark.parametrize(
    ("test", "batch"),
    [("kind == bool", 4), ("kind is int", 2), ("kind in (str, float)", 4), ("IOError == OSError", None)],
)
def test_comparing_types(batch_of, test, batch):
    assert batch_of(f"kind = int\nbs = 2 if {test} else 4")["value"] == batch


TYRO = {
    "function": "def f(micro_batch: int = 2):\n    TrainingArguments('o', BATCH=micro_batch)\ntyro.cli(f)",
    "dataclass": "@dataclasses.dataclass\nclass Options:\n    micro_batch: int = 2\n"
    "TrainingArguments('o', BATCH=tyro.cli(Options).micro_batch)",
}


@pytest.mark.parametrize("code", TYRO.values(), ids=TYRO)
@pytest.mark.parametrize(
    ("flags", "batch"), [("", 2), ("--micro-batch 6", 6), ("--micro_batch=$(nproc)", None)]
)
def test_tyro(batches_in, code, flags, batch):
    launcher = f"#- run.sh\npython train.py {flags}\n"
    assert batches_in(f"import dataclasses, tyro\n{code}", launcher, "run.sh") == [batch]


HYDRA = """
    #- conf/run.yaml
    size: 2
    args:
      _target_: transformers.TrainingArguments
      output_dir: o
      per_device_train_batch_size: ${size}
"""


@pytest.mark.parametrize(
    ("overrides", "more", "batch"),
    [("[]", "", 2), ("['size=4']", "", 4), ("[input()]", "", None), ("[]", ", BATCH=6", 6)],
)
def test_hydra_composes_and_instantiates(batches_in, overrides, more, batch):
    code = f"""
        import hydra
        with hydra.initialize(config_path="conf"):
            cfg = hydra.compose(config_name="run", overrides={overrides})
        Trainer(args=hydra.utils.instantiate(cfg.args{more}), train_dataset=[1]).train()
    """
    assert batches_in(code, HYDRA) == [batch]


def test_hydra_instantiates_in_part(batches_in):
    code = """
        import hydra
        @hydra.main(config_path="conf", config_name="run")
        def main(cfg):
            hydra.utils.instantiate(cfg.args, _partial_=True)(BATCH=6)
        main()
    """
    assert batches_in(code, HYDRA) == [6]


@pytest.mark.parametrize(
    ("call", "field", "value"),
    [
        ("set_training(1e-4, 2)", "epochs", 3),
        ("set_training(1e-4, 2)", "gradient_accumulation_steps", 1),
        ("set_dataloader(eval_batch_size=2)", "per_device_batch_size", 8),
        ("set_lr_scheduler('cosine', 2)", "warmup_steps", 0),
        ("set_lr_scheduler('cosine', 2, warmup_steps=7)", "warmup_steps", 7),
        ("set_lr_scheduler('cosine', 2, -1, 7)", "warmup_steps", None),  # a ratio before transformers 5
    ],
)
def test_a_setter_resets_what_it_is_not_given(workspace, call, field, value):
    workspace.write(f"""
        from transformers import TrainingArguments
        TrainingArguments(
            "o", per_device_train_batch_size=4, gradient_accumulation_steps=2,
            num_train_epochs=9, warmup_steps=5,
        ).{call}
    """)
    assert workspace.run("--examples", 800)[field]["value"] == value


@pytest.mark.parametrize("class_name", [name for name in POSITIONAL if name.startswith(LIBRARIES)])
def test_positional_orders_are_those_of_every_release(class_name):
    names = POSITIONAL[class_name]
    tables = (parameters(class_name, release) for release in releases(class_name.partition(".")[0]))
    assert {tuple(table)[: len(names)] for table in tables if table} == {names}


@pytest.mark.parametrize("given", ["{'a': part, 'b': part}", "datasets.DatasetDict(a=part)", "part[:5]"])
def test_a_dict_has_no_size_for_a_plain_trainer(workspace, given):
    workspace.write(f"""
        import datasets, transformers
        part = datasets.Dataset.from_list([dict(x=1)] * 10)
        transformers.Trainer(args=transformers.TrainingArguments("o"), train_dataset={given}).train()
    """)
    assert workspace.run()["examples"]["certainty"] == "unknown"


@pytest.mark.parametrize(
    ("code", "steps"),
    [
        ("n = len(data)", 250),
        ("n = data.num_rows\ndata = data.shuffle().map(print).remove_columns('a')", 250),
        ("n = len(data)\ndata = data.filter(print)", None),
        ("n = len(data)\ndata = data.map(print, batched=True)", None),
        ("n = len(raw['test'])", None),
        ("n = len(data)\nif input(): data = raw['train'].filter(print)", None),
        ("def size(part): return len(part)\nsize(data)\nn = size(raw['test'])", None),
    ],
)
def test_supplied_examples_are_the_length_of_the_training_set_alone(workspace, code, steps):
    workspace.save(
        "train.py",
        f"import datasets, transformers\nraw = datasets.load_dataset('a/b')\ndata = raw['train']\n{code}\n"
        "args = transformers.TrainingArguments('o', max_steps=n // 4)\n"
        "transformers.Trainer(args=args, train_dataset=data).train()\n",
    )
    assert workspace.run("--examples", 1000)["total_steps"]["value"] == steps


MODELS = "from pydantic import BaseModel, Field, field_validator, model_validator\n"
SETTINGS = "import os, pydantic_settings\nclass S(pydantic_settings.BaseSettings):\n  bs: int = 2\n"
KEPT = {
    "dict subclass": ("class D(dict):\n  __getattr__ = dict.__getitem__\nbs = D(bs=2).bs", 2),
    "dict that is its own __dict__": (
        "class D(dict):\n  def __init__(self, *a):\n    super().__init__(*a)\n    self.__dict__ = self\n"
        "bs = D({'bs': 2}).bs",
        2,
    ),
    "dotted key": (
        "def get(c, key):\n  try:\n    for k in key.split('.'): c = c[k]\n    return c\n"
        "  except KeyError: return 9\nbs = get({'a': {'b': 2}}, 'a.b')",
        2,
    ),
    "freeing memory": (
        "bs = 2\nfor name in ('model', input()):\n  if name in globals(): del globals()[name]\n"
        "globals().pop('trainer', None)",
        2,
    ),
    "missing key": ("try: bs = {}['a'.lower()]\nexcept KeyError: bs = 9", None),
    "reduce": ("import functools\nbs = functools.reduce(lambda d, k: d[k], ['a', 'b'], {'a': {'b': 2}})", 2),
    "mapping": ("import typing\nbs = 2 if isinstance({}, typing.Mapping) and hasattr({}, 'get') else 4", 2),
    "own fields": (
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n  bs: int = 8\n"
        "bs = C(**{k: v for k, v in dict(bs=2, x=1).items() if k in C.__dataclass_fields__}).bs",
        2,
    ),
    "namedtuple": ("import collections\nbs = collections.namedtuple('C', 'rate, bs')(1, 2).bs", 2),
    "enum": ("import enum\nclass M(enum.Enum):\n  A = 1\n  B = 2\nbs = 4 if M.A == M.B else 2", 2),
    "singleton": (
        "class S:\n  one, bs = None, 2\n  def __new__(cls):\n"
        "    if cls.one is None: cls.one = super().__new__(cls)\n    return cls.one\nS().bs = 4\nbs = S().bs",
        4,
    ),
    "cache": (
        "import functools\n@functools.lru_cache(1)\ndef c(): return {'bs': 2}\nc()['bs'] = 4\nbs = c()['bs']",
        4,
    ),
    "cache on some paths": (
        "import functools\n@functools.cache\ndef c(): return {'bs': 2}\n"
        "if input(): c()['bs'] = 4\nbs = c()['bs']",
        None,
    ),
    "cached property": (
        "import functools\nclass C:\n  @functools.cached_property\n  def c(self): return {'bs': 2}\n"
        "o = C()\no.c['bs'] = 4\nbs = o.c['bs'] + C().c['bs']",
        6,
    ),
    "section": (
        MODELS + "class T(BaseModel):\n  bs: int = 2\nclass C(BaseModel):\n  t: T | None\nbs = C(t={}).t.bs",
        2,
    ),
    "alias": (MODELS + "class T(BaseModel):\n  bs: int = Field(8, alias='size')\nbs = T(size=2).bs", 2),
    "field validator": (
        MODELS + "class T(BaseModel):\n  bs: int = 8\n  @field_validator('bs')\n"
        "  def double(cls, given): return 2 * given\nbs = T(bs=2).bs",
        4,
    ),
    "validator after": (
        MODELS + "class T(BaseModel):\n  bs: int = 8\n  @model_validator(mode='after')\n"
        "  def cap(self): self.bs = min(self.bs, 4)\nbs = T().bs",
        4,
    ),
    "validator before": (
        MODELS + "class T(BaseModel):\n  bs: int = 8\n  @model_validator(mode='before')\n"
        "  def cap(cls, given): return {'bs': 4}\nbs = T().bs",
        None,
    ),
    "settings": (SETTINGS + "bs = S().bs", 2),
    "settings under a variable": (SETTINGS + "os.environ['APP_BS'] = '4'\nbs = S().bs", None),
    "wandb": ("import wandb\nrun = wandb.init(config={'bs': 2})\nbs = wandb.config.bs + run.config['bs']", 4),
    "wandb in a sweep": (
        "import wandb\nwandb.agent(input())\nwandb.init(config={'bs': 2})\nbs = wandb.config.bs",
        None,
    ),
}


@pytest.mark.parametrize(("code", "batch"), KEPT.values(), ids=KEPT)
def test_where_settings_are_kept(batch_of, code, batch):
    assert batch_of(code)["value"] == batch


def test_a_library_that_is_imported_by_its_name(batches_in):
    code = "import importlib\nimportlib.import_module('transformers').TrainingArguments('o', BATCH=2)"
    assert batches_in(code) == [2]


def test_handing_out_a_default_leaves_the_other_arguments_known(batches_in):
    code = "import other\na = TrainingArguments('o', BATCH=2)\nother.f(a.fsdp)\nTrainer(args=a).train()"
    assert batches_in(code) == [2]


@pytest.mark.parametrize(
    ("call", "certainty"),
    [
        ("system('uv pip install \"transformers==4.51.3\"')", "exact"),
        ("run_line_magic('pip', 'install transformers==4.51.3')", "exact"),
        ("run_cell_magic('capture', '', 'if colab:\\n    !pip install transformers==4.51.3')", "assumed"),
    ],
)
def test_an_exported_notebook_pins_what_it_installs(workspace, call, certainty):
    workspace.save("train.py", f"get_ipython().{call}\nTrainingArguments('o')\n")
    run = workspace.analyse()[0].runs[0]
    found = run.facts.versions["transformers"]
    assert (str(found.value), found.certainty.name.lower()) == ("4.51.3", certainty)


@pytest.mark.parametrize(
    "code",
    [
        MODELS + "class T(BaseModel):\n  bs: int = 8\nbs = T.model_validate(missing).bs",
        "bs = missing\n" + "".join(f"if input(): bs = {n}\n" for n in range(9)),
    ],
)
def test_an_unknown_names_its_first_cause(batch_of, code):
    assert "missing is not defined" in batch_of(code)["origin"]


@pytest.mark.parametrize(
    ("attempt", "batch"),
    [("import flash_attn", None), ("import google.colab", None), ("assert fast", None), ("import torch", 16)],
)
def test_what_may_fail_in_a_try(batch_of, attempt, batch):
    assert batch_of(f"try:\n  {attempt}\n  bs = 16\nexcept Exception:\n  bs = 2")["value"] == batch


@pytest.mark.parametrize(
    ("parser", "option", "words", "batch"),
    [
        ("", "default=argparse.SUPPRESS", "", 4),
        ("argument_default=argparse.SUPPRESS", "", "", 4),
        ("argument_default=argparse.SUPPRESS", "", "-b 2", 2),
        ("", "default=8", "-b2", None),
        ("fromfile_prefix_chars='@'", "default=8", "@flags.txt", None),
    ],
)
def test_options_laid_over_a_config(batch_of, parser, option, words, batch):
    code = f"""
        import argparse
        parser = argparse.ArgumentParser({parser})
        parser.add_argument("-b", type=int, {option})
        bs = {{"b": 4, **vars(parser.parse_args({words.split()}))}}["b"]
    """
    assert batch_of(code)["value"] == batch


def test_assigning_to_a_dataclass_leaves_its_default(batch_of):
    code = "import dataclasses\n@dataclasses.dataclass\nclass C:\n  n: int = 2\nC.n = 8\nbs = C().n * C.n"
    assert batch_of(code)["value"] == 16


def test_a_deleted_environment_variable_has_lost_its_value(batch_of):
    code = "import os\nos.environ['B'] = '8'\ndel os.environ['B']\nbs = int(os.getenv('B', 2))"
    assert batch_of(code)["value"] == 2


@pytest.mark.parametrize(("names", "batch"), [("{}", 4), ("globals()", None), ("None", None), ("c", None)])
def test_exec_changes_only_the_names_that_it_is_given(batch_of, names, batch):
    assert batch_of(f"c = dict(n=4)\nexec(input(), {names})\nbs = c['n']")["value"] == batch
