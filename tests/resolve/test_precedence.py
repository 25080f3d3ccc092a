import pytest

SCRIPT = """
from transformers import HfArgumentParser, Trainer, TrainingArguments
{comment}
(args,) = HfArgumentParser(TrainingArguments).parse_yaml_file("run.yaml")
Trainer(model, args).train()
"""
PLAIN = "from transformers import TrainingArguments\nargs = TrainingArguments('out')\n"


def install(workspace, version):
    workspace.save(".venv/pyvenv.cfg", "version = 3.11.0\n")
    folder = f".venv/lib/python3.11/site-packages/transformers-{version}.dist-info"
    workspace.save(f"{folder}/METADATA", f"Name: transformers\nVersion: {version}\n")


def test_with_no_facts_devices_and_release_are_assumed_but_never_the_size(workspace):
    run = workspace.save("train.py", PLAIN).run()
    assert run["assumes"] == ["devices", "transformers"]
    assert (run["effective_batch_size"]["value"], run["effective_batch_size"]["certainty"]) == (8, "assumed")
    assert (run["examples"]["value"], run["examples"]["certainty"]) == (None, "unknown")


def test_each_source_of_the_release_gives_way_to_the_one_before(workspace):
    def release(*flags):
        return workspace.run("train.py", *flags)["versions"]["transformers"]

    workspace.save("train.py", PLAIN)
    install(workspace, "4.40.2")
    assert release() == "4.40.2"
    workspace.save("pyproject.toml", '[tool.steplint]\ntransformers = "4.50"\n')
    assert release() == "4.50"
    workspace.save("train.py", "# steplint: transformers=4.51\n" + PLAIN)
    assert release() == "4.51"
    assert release("--transformers", "4.52.1") == "4.52.1"


@pytest.mark.parametrize(("wanted", "release"), [("==4.56.2", "4.56.2"), (">=4.30", "4.40.2")])
def test_a_scripts_inline_pin_beats_the_environment_but_its_range_does_not(workspace, wanted, release):
    install(workspace, "4.40.2")
    workspace.save("train.py", f'# /// script\n# dependencies = ["transformers{wanted}"]\n# ///\n{PLAIN}')
    assert workspace.run()["versions"] == {"transformers": release}


def test_a_launchers_comment_beats_the_configs_which_beats_the_scripts(workspace):
    workspace.save("train.py", SCRIPT.format(comment="# steplint: examples=1 devices=1 transformers=4.51"))
    workspace.save(
        "run.yaml", "# steplint: examples=2 devices=2\noutput_dir: o\nper_device_train_batch_size: 4\n"
    )
    workspace.save("run.sh", "# steplint: examples=3\npython train.py\n")
    runs = workspace.runs()
    assert sorted(run["path"] for run in runs) == ["run.sh", "run.yaml", "train.py"]
    for run in runs:
        assert (run["examples"]["value"], run["devices"]["value"]) == (3, 2)
        assert run["versions"] == {"transformers": "4.51"}


def test_a_runs_own_files_beat_settings(workspace):
    workspace.save("pyproject.toml", "[tool.steplint]\ndevices = 2\nexamples = 640\n")
    workspace.save("train.py", PLAIN)
    workspace.save("run.sh", "torchrun --nproc_per_node 8 train.py\n")
    assert workspace.values("devices", "train.py") == [2]
    assert workspace.values("devices") == [8, 8]
    assert workspace.values("examples") == [640, 640]


def test_a_supplied_count_means_ddp_unless_it_says_otherwise(workspace):
    workspace.save("pyproject.toml", '[tool.steplint]\nparallel = "dp"\ndevices = 2\n').save(
        "train.py", PLAIN
    )
    assert workspace.run()["parallel"] == "dp"
    assert workspace.run("--devices", "4")["parallel"] == "ddp"
    assert workspace.run("--devices", "4", "--parallel", "dp")["parallel"] == "dp"


def test_code_that_divides_by_the_world_size_is_told_the_supplied_count(workspace):
    workspace.write("""
        import os
        from transformers import TrainingArguments
        world = int(os.environ.get("WORLD_SIZE", 1))
        steps = 128 // 4 // world
        args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=steps)
    """)
    assert workspace.values("gradient_accumulation_steps") == [32]
    assert workspace.values("gradient_accumulation_steps", "--devices", "8") == [4]


def test_code_that_measures_its_dataset_is_told_the_supplied_size(workspace):
    workspace.write("""
        from datasets import load_dataset
        from transformers import Trainer, TrainingArguments
        films = load_dataset("a/films", split="train")
        Trainer(model, TrainingArguments("out", max_steps=len(films) // 8), train_dataset=films).train()
    """)
    assert workspace.values("total_steps") == [None]
    assert workspace.values("total_steps", "--examples", "1000") == [125]


def test_the_nearest_table_is_used(workspace):
    workspace.save("pyproject.toml", "[tool.steplint]\ndevices = 2\n")
    workspace.save("a/pyproject.toml", "[tool.steplint]\ndevices = 4\n").save("a/train.py", PLAIN)
    workspace.save("b/pyproject.toml", "[project]\nname = 'b'\n").save("b/train.py", PLAIN)
    assert workspace.values("devices") == [4, 2]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("transformers = 4.50", 'transformers = "4.50"'),
        ("exampels = 100", "Did you mean 'examples'?"),
        ("devices = true", "whole number"),
        ('ignore = "uneven-batches"', 'ignore = ["uneven-batches"]'),
        ("devices = ", "is not used"),
    ],
)
def test_a_mistyped_setting_says_what_was_meant(workspace, entry, said):
    workspace.save("pyproject.toml", f"[tool.steplint]\n{entry}\n").save("train.py", PLAIN)
    [finding] = workspace.findings("train.py")
    assert (finding["path"], finding["rule"]) == ("pyproject.toml", "invalid-setting")
    assert said in finding["message"]
    assert workspace.run("train.py")["assumes"] == ["devices", "transformers"]


def test_excluded_files_are_not_walked(workspace):
    workspace.save("pyproject.toml", '[tool.steplint]\nexclude = ["old/"]\n')
    workspace.save("old/train.py", PLAIN).save("train.py", PLAIN)
    assert [run["path"] for run in workspace.runs()] == ["train.py"]


BANNER = """
    #- train.ipynb
    # %%
    from transformers import Trainer, TrainingArguments
    args = TrainingArguments("out", per_device_train_batch_size={batch}, num_train_epochs=2)
    Trainer(model, args, train_dataset=data).train()
    # %% output
    ***** Running training *****
      Num examples = 1000
      Num Epochs = 2
      Instantaneous batch size per device = 10
      Total train batch size (w. parallel, distributed & accumulation) = 10
      Gradient Accumulation steps = 1
      Total optimization steps = 200
"""


@pytest.mark.parametrize(("batch", "examples"), [(10, 1000), (20, None)])
def test_a_saved_banner_gives_the_size_only_while_it_fits_the_code(workspace, batch, examples):
    assert workspace.write(BANNER.format(batch=batch)).values("examples") == [examples]


@pytest.mark.parametrize("written", ["24", "24GiB", "24.0GB"])
def test_gpu_memory_and_length_are_facts_like_the_others(workspace, written):
    workspace.save("pyproject.toml", "[tool.steplint]\ngpu_memory = 80\nlength = 512\n")
    workspace.save(
        "a.yaml", f"# steplint: gpu_memory={written}\noutput_dir: o\nper_device_train_batch_size: 2\n"
    )
    facts = workspace.analyse("a.yaml")[0].runs[0].facts
    assert (facts.gpu_memory.value, facts.length.value) == (24, 512)
