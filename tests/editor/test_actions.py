import pytest

from steplint.ide.commands import Task
from tests.editor.samples import FORUM, PARSING_SCRIPT, RECIPE, script
from tests.rules import offers
from tests.rules.offers import apply

BATCH = "per_device_train_batch_size=4, gradient_accumulation_steps=16"
FIVE_EPOCHS = f"{BATCH}, num_train_epochs=5"


def actions(workspace, word, name="train.py", prompts=()):
    return {
        title: each
        for title, each in offers.actions(workspace, name, word, prompts).items()
        if not each.disabled
    }


def titles(workspace, word, start, name="train.py", prompts=()):
    return [title for title in actions(workspace, word, name, prompts) if title.startswith(start)]


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ("num_train_epochs=5", "steps: max_steps=550", "max_steps=550"),
        ("max_steps=550", "epochs: num_train_epochs=5", "num_train_epochs=5"),
        ("max_steps=100", "epochs: num_train_epochs=0.909", "num_train_epochs=0.909"),
        ("warmup_ratio=0.1, max_steps=550", "steps: warmup_steps=55", "warmup_steps=55, max_steps=550"),
        ("warmup_steps=55, max_steps=550", "a ratio: warmup_ratio=0.1", "warmup_ratio=0.1, max_steps=550"),
        ("save_steps=110, max_steps=550", "a ratio: save_steps=0.2", "save_steps=0.2, max_steps=550"),
        ("save_steps=0.2, max_steps=550", "steps: save_steps=110", "save_steps=110, max_steps=550"),
        (
            "save_steps=110, max_steps=550",
            "epochs: save_strategy=epoch",
            'save_strategy="epoch", max_steps=550',
        ),
    ],
)
def test_conversions(workspace, before, title, after):
    workspace.write(script(f"{BATCH}, {before}"))
    apply(actions(workspace, before.partition("=")[0])[f"Convert to {title}"])
    assert workspace.text() == script(f"{BATCH}, {after}")


def test_a_conversion_uses_the_releases_own_names(workspace):
    workspace.write(script("warmup_steps=55, max_steps=550", "transformers=5.27"))
    assert titles(workspace, "warmup_steps", "Convert") == ["Convert to a ratio: warmup_steps=0.1"]
    workspace.write(script("save_steps=110, max_steps=550", "transformers=4.17"))
    assert titles(workspace, "save_steps", "Convert") == []


def test_a_conversion_says_what_it_assumes_and_needs_a_total(workspace):
    workspace.write(script(FIVE_EPOCHS, "examples=7000 transformers=4.53"))
    assert titles(workspace, "num_train", "Convert") == ["Convert to steps: max_steps=550 (assumes devices)"]
    assert titles(workspace.write(script(FIVE_EPOCHS, "")), "num_train", "Convert") == []


def test_keeping_the_batch_on_more_devices(workspace):
    workspace.write(FORUM)
    assert titles(workspace, "per_device", "Keep", prompts=[Task.KEEP_BATCH]) == [
        "Keep batch 64 on 2 GPUs: 4 × 8 × 2",
        "Keep batch 64 on 4 GPUs: 4 × 4 × 4",
        "Keep batch 64 on 8 GPUs: 4 × 2 × 8",
        "Keep batch 64 on another number of GPUs…",
    ]
    apply(actions(workspace, "per_device")["Keep batch 64 on 4 GPUs: 4 × 4 × 4"])
    assert workspace.text() == FORUM.replace("devices=1", "devices=4").replace("steps=16", "steps=4")


def test_keeping_the_batch_changes_the_launchers_own_count(workspace):
    flags = "--per_device_train_batch_size 4 --gradient_accumulation_steps {}"
    command = f"torchrun --nproc_per_node={{}} train.py {flags}\n"
    workspace.save("train.py", PARSING_SCRIPT).save("run.sh", command.format(8, 1))
    apply(actions(workspace, "torchrun", "run.sh")["Keep batch 32 on 2 GPUs: 4 × 4 × 2"])
    assert workspace.text("run.sh") == command.format(2, 4)


def test_keeping_the_batch_changes_an_accelerate_config(workspace):
    config = "distributed_type: MULTI_GPU\nnum_processes: {}\n"
    workspace.write(script(BATCH, "")).save("two.yaml", config.format(2))
    workspace.save("run.sh", "accelerate launch --config_file two.yaml train.py\n")
    apply(actions(workspace, "per_device")["Keep batch 128 on 8 GPUs: 4 × 4 × 8 (edits two.yaml)"])
    assert workspace.text("two.yaml") == config.format(8)
    assert workspace.text() == script(BATCH.replace("16", "4"), "")


def test_keeping_the_batch_lowers_the_size_when_it_must(workspace):
    workspace.save("run.yaml", RECIPE.replace("steps: 16", "steps: 1"))
    apply(actions(workspace, "per_device", "run.yaml")["Keep batch 4 on 4 GPUs: 1 × 1 × 4"])
    run = workspace.run("run.yaml")
    assert (run["effective_batch_size"]["value"], run["devices"]["value"]) == (4, 4)


def test_an_editor_that_cannot_ask_gets_a_comment_to_fill_in(workspace):
    workspace.write(script(FIVE_EPOCHS, ""))
    apply(actions(workspace, "num_train")["Set the dataset size: examples=?"])
    assert workspace.text() == script(FIVE_EPOCHS, "examples=?")
    assert workspace.run()["total_steps"]["value"] is None


def test_an_editor_that_can_ask_is_told_to(workspace):
    workspace.write(script(FIVE_EPOCHS, "transformers=4.53"))
    assert titles(workspace, "num_train", "Set", prompts=[Task.SET_FACT]) == [
        "Set the dataset size…",
        "Set the number of GPUs…",
    ]


def test_a_fact_for_a_json_file_goes_into_the_launcher(workspace):
    workspace.save(
        "train.py",
        PARSING_SCRIPT.replace("parse_args_into_dataclasses()", "parse_json_file(sys.argv[1])").replace(
            "\n\n", "\nimport sys\n"
        ),
    )
    workspace.save("run.sh", "python train.py run.json\n")
    workspace.save("run.json", '{"output_dir": "o", "per_device_train_batch_size": 4, "num_train_epochs": 1}')
    apply(actions(workspace, "per_device", "run.json")["Set the dataset size: examples=? (edits run.sh)"])
    assert workspace.text("run.sh") == "# steplint: examples=?\npython train.py run.json\n"


def test_nothing_away_from_a_run(workspace):
    assert actions(workspace.write(script(FIVE_EPOCHS, "")), "import") == {}


def test_a_fact_is_supplied_from_a_module_of_constants(workspace):
    workspace.save("train.py", "from config import BATCH\n" + script("per_device_train_batch_size=BATCH", ""))
    workspace.save("config.py", "BATCH = 4\n")
    apply(actions(workspace, "BATCH", "config.py")["Set the number of GPUs: devices=2 (edits train.py)"])
    assert workspace.run("train.py")["effective_batch_size"]["value"] == 8
