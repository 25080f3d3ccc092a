"""The catalog, and the reader of library source that makes it."""

from textwrap import dedent

from scripts.generate_catalog import merge
from steplint.environment.signatures import reference
from steplint.frameworks.manifests import MANIFESTS
from steplint.host.disk import Disk
from steplint.model.release import Release
from steplint.trainer import catalog
from steplint.trainer.catalog import Lifetime, lifetime, parameters

ARGUMENTS = "transformers.TrainingArguments"


def test_it_reaches_the_newest_known_releases():
    assert [catalog.releases(name)[-1] for name in catalog.LIBRARIES] == [
        MANIFESTS.libraries[name].newest for name in catalog.LIBRARIES
    ]


def test_positional_order_follows_the_release():
    assert list(parameters(ARGUMENTS, Release(4, 57)))[:2] == ["output_dir", "overwrite_output_dir"]
    assert list(parameters(ARGUMENTS, Release(5, 27)))[:2] == ["output_dir", "per_device_train_batch_size"]


def test_a_trl_config_inherits_from_the_transformers_beside_it():
    old, new = (
        parameters("trl.SFTConfig", Release(0, 24), beside) for beside in (Release(4, 57), Release(5, 27))
    )
    assert ("warmup_ratio" in old, "warmup_ratio" in new) == (True, False)
    assert (old["logging_steps"].default, parameters(ARGUMENTS, Release(4, 57))["logging_steps"].default) == (
        10,
        500,
    )
    assert parameters("trl.GRPOConfig", Release(0, 13)) is None


def test_lifetimes():
    assert lifetime(ARGUMENTS, "evaluation_strategy") == Lifetime(None, Release(4, 51, 0))
    assert lifetime(ARGUMENTS, "save_strategy", "best") == Lifetime(Release(4, 47, 0), None)
    assert lifetime("trl.SFTTrainer", "tokenizer") == Lifetime(None, Release(0, 16, 0))


def test_merged_rows_give_back_each_releases_order():
    history = {Release(1, minor, 0): names for minor, names in enumerate(["abc", "acdb", "cb", "abc"])}
    rows = []
    for release, names in history.items():
        merge(rows, [(name, "") for name in names], release)
    for release, names in history.items():
        assert "".join(row.name for row in rows if row.since <= release < (row.until or (9,))) == names


def test_the_installed_source_is_read_with_its_documentation(workspace):
    site = ".venv/lib/python3.12/site-packages"
    source = '''
        from .trainer_utils import IntervalStrategy
        raise SystemExit("never run")

        @dataclass
        class TrainingArguments:
            """Args:

                seed (`int`, *optional*):
                    Starts the
                    dice.
            """

            seed: Optional[int] = field(default=-1, metadata={"help": "Short."})
            when: Union[IntervalStrategy, str] = field(default="no", metadata={"help": "How often."})
            _private: int = field(init=False)
    '''
    files = {
        "transformers/__init__.py": "",
        "transformers/training_args.py": dedent(source),
        "transformers/trainer_utils.py": "class IntervalStrategy(Enum):\n NO = 'no'\n STEPS = 'steps'\n",
        "transformers-4.57.0.dist-info/METADATA": "Version: 4.57.0\n",
    }
    for name, text in files.items():
        workspace.save(f"{site}/{name}", text)
    workspace.save(".venv/pyvenv.cfg", "")

    seed, when = reference(ARGUMENTS, str(workspace.root), None, Disk()).values()
    assert (seed.type, seed.default, seed.doc) == ("int | None", -1, "Starts the\ndice.")
    assert (when.choices, when.enumerated, when.doc) == (("no", "steps"), True, "How often.")

    workspace.save(f"{site}/transformers/training_args.py", "class TrainingArguments(")
    assert reference(ARGUMENTS, str(workspace.root), None, Disk()) is None
