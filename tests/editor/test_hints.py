"""Each line that has a hint, followed by it. Brackets mark what can be clicked."""

from textwrap import indent

import pytest

from tests.editor.samples import FORUM, PARSING_SCRIPT, TRAINING, script
from tests.editor.views import block, hinted, labels

BATCH = "per_device_train_batch_size=4, gradient_accumulation_steps=16"
FIVE_EPOCHS = f"{BATCH}, num_train_epochs=5"
IMPORT = "from transformers import Trainer, TrainingArguments\n"


def test_the_forum_case(workspace):
    assert hinted(workspace.write(FORUM)) == block("""
        per_device_train_batch_size=4,  « effective batch 64 = 4 × 16 × 1 GPU
        num_train_epochs=5,  « 545 steps = 109 × 5 epochs
        warmup_ratio=0.1,  « 55 steps
        save_steps=100,  « 5 checkpoints
    """)


@pytest.mark.parametrize(
    ("facts", "arguments", "expected"),
    [
        ("examples=7000 devices=1 transformers=4.17", FIVE_EPOCHS, "batch 64 · 545 steps"),
        ("examples=7000 transformers=4.17", FIVE_EPOCHS, "batch ~64 · ~545 steps"),
        ("devices=1", FIVE_EPOCHS, "batch 64 · ? steps · [set dataset size]"),
        (
            "examples=1025024 devices=4 transformers=4.53",
            "per_device_train_batch_size=2, gradient_accumulation_steps=16",
            "batch 128 · 24,024 steps (default 3 epochs)",
        ),
    ],
)
def test_a_one_line_call(workspace, facts, arguments, expected):
    workspace.write(f"{IMPORT}# steplint: {facts}\nargs = TrainingArguments('out', {arguments})\n")
    assert labels(workspace) == [expected]


def test_defaults_that_surprise(workspace):
    arguments = "per_device_train_batch_size=2, gradient_accumulation_steps=16"
    workspace.write(script(arguments, "examples=1025024 devices=4 transformers=4.53"))
    assert hinted(workspace) == block("""
        args = TrainingArguments(  « 24,024 steps = 8,008 × 3 epochs (default)
        per_device_train_batch_size=2,  « effective batch 128 = 2 × 16 × 4 GPUs
    """)


def test_assumed_numbers_look_so(workspace):
    assert labels(workspace.write(script(FIVE_EPOCHS, "examples=7000"))) == [
        "batch ~64 = 4 × 16 × [1 GPU (assumed)]",
        "~550 steps = 110 × 5 epochs · [set version]",
    ]


def test_no_one_device_figure_where_several_are_likely(workspace):
    workspace.write(script(f'{FIVE_EPOCHS}, warmup_ratio=0.1, fsdp="full_shard"', "examples=7000"))
    assert labels(workspace) == ["64 per GPU · [set GPUs]", "? steps · [set GPUs]"]


def test_a_bound_looks_so(workspace):
    workspace.save("rows.jsonl", "{}\n" * 80).write(f"""{IMPORT}from datasets import load_dataset
data = load_dataset("json", data_files="rows.jsonl", split="train").filter(is_short)
# steplint: devices=1
args = TrainingArguments(
    num_train_epochs=2,
    warmup_steps=5,
)
Trainer(args=args, train_dataset=data)
""")
    assert labels(workspace)[1:] == ["≤20 steps = 10 × 2 epochs · [set size]", "≥25% of the run"]


def test_max_steps(workspace):
    arguments = f"{BATCH}, max_steps=220, num_train_epochs=5, warmup_steps=22"
    assert labels(workspace.write(script(arguments)))[1:] == [
        "220 steps = 2 epochs",
        "unused: max_steps is 220",
        "10% of the run",
    ]
    assert (
        labels(workspace.write(script(arguments, "devices=1")))[1]
        == "220 steps = ? epochs · [set dataset size]"
    )


def test_evaluation_and_saving(workspace):
    saving = 'save_strategy="epoch", save_total_limit=2'
    arguments = f'eval_strategy="steps", eval_steps=0.1, {saving}, logging_steps=0.02'
    assert hinted(workspace.write(script(f"{FIVE_EPOCHS}, {arguments}"))).splitlines()[2:] == [
        "eval_steps=0.1,  « 10 evaluations, every 55 steps",
        'save_strategy="epoch",  « 5 checkpoints',
        "save_total_limit=2,  « 2 of 5 checkpoints kept",
        "logging_steps=0.02,  « every 11 steps",
    ]


def test_an_unknown_is_not_the_default(workspace):
    assert labels(workspace.write(script(FIVE_EPOCHS.replace("=4", "=tuner.best()")))) == [
        "effective batch ? = ? × 16 × 1 GPU",
        "? steps",
    ]


def test_branches_that_disagree(workspace):
    workspace.write(script(FIVE_EPOCHS.replace("=4", "=4 if is_big() else 8")))
    assert labels(workspace)[0] == "effective batch ? = (4 or 8) × 16 × 1 GPU"


def test_a_half_typed_line_costs_only_what_depends_on_it(workspace):
    workspace.write(FORUM.replace("warmup_ratio=0.1", "warmup_ratio=") + "def f(:\n")
    assert labels(workspace) == [
        "effective batch 64 = 4 × 16 × 1 GPU",
        "545 steps = 109 × 5 epochs",
        "5 checkpoints",
    ]


def test_arguments_that_are_changed_for_a_second_trainer(workspace):
    workspace.write(
        script(FIVE_EPOCHS).replace("import ", "import Trainer, ")
        + "Trainer(args=args).train()\nargs.gradient_accumulation_steps = 8\nTrainer(args=args).train()\n"
    )
    assert hinted(workspace).splitlines()[-1] == "Trainer(args=args).train()  « batch 32 · 1,095 steps"


def test_a_config_with_the_projects_own_names(workspace):
    workspace.write(f"""{IMPORT}import yaml
c = yaml.safe_load(open("c.yaml"))["train"]
# steplint: examples=7000 devices=1 transformers=4.17
TrainingArguments(
    per_device_train_batch_size=c["bs"], gradient_accumulation_steps=16, num_train_epochs=c["passes"]
)
#- c.yaml
train:
  bs: 4
  passes: 5
""")
    assert hinted(workspace, "c.yaml") == block("""
        bs: 4  « effective batch 64 = 4 × 16 × 1 GPU
        passes: 5  « 545 steps = 109 × 5 epochs
    """)


def test_a_launch_command_and_its_deepspeed_config(workspace):
    workspace.save("train.py", PARSING_SCRIPT).write("""
        #- run.sh
        # steplint: examples=1025024 transformers=4.53
        deepspeed --num_gpus 4 train.py \\
          --per_device_train_batch_size 2 \\
          --gradient_accumulation_steps 16 --deepspeed zero.json \\
          --num_train_epochs 3
        #- zero.json
        {
          "train_batch_size": "auto",
          "gradient_accumulation_steps": "auto",
          "train_micro_batch_size_per_gpu": 2
        }
    """)
    assert labels(workspace, "run.sh")[-2:] == [
        "effective batch 128 = 2 × 16 × 4 GPUs",
        "24,024 steps = 8,008 × 3 epochs",
    ]
    assert labels(workspace, "zero.json") == ["128 from the arguments", "16 from gradient_accumulation_steps"]


def test_a_deepspeed_config_shows_one_launch_and_follows_the_choice(workspace):
    command = "deepspeed --num_gpus {} train.py --per_device_train_batch_size 4 --deepspeed zero.json\n"
    workspace.save("train.py", PARSING_SCRIPT).save("a.sh", command.format(2)).save("b.sh", command.format(8))
    workspace.save("zero.json", '{\n  "train_batch_size": "auto"\n}\n')
    assert labels(workspace, "zero.json") == ["[launch 1 of 2]", "8 from the arguments"]
    chosen = workspace.analyse()[0].choices[1].id
    assert labels(workspace, "zero.json", chosen) == ["[launch 2 of 2]", "32 from the arguments"]


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (None, "data file not found"),
        ('{"a": 1}\n{"a": \n{"a": 3}\n', "data file is broken"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "data is an LFS pointer"),
    ],
)
def test_a_data_file_that_is_missing_or_broken(workspace, rows, fault):
    if rows:
        workspace.save("rows.jsonl", rows)
    workspace.write(
        script("num_train_epochs=2").replace("examples=7000 ", "")
        + TRAINING.format('"json", data_files="rows.jsonl"')
    )
    assert labels(workspace)[-1] == f"? steps · {fault} · [set size]"


def test_a_run_that_resumes_shows_the_steps_left(workspace):
    workspace.save("out/checkpoint-100/trainer_state.json", '{"global_step": 100, "max_steps": 189}')
    workspace.save("out/checkpoint-100/model.safetensors", "")
    resuming = "from transformers import Trainer\nTrainer(model, args).train(resume_from_checkpoint=True)\n"
    workspace.write(script("num_train_epochs=3", "examples=500 devices=1 transformers=4.57") + resuming)
    assert labels(workspace)[-1] == "89 of 189 steps left"


@pytest.mark.parametrize(
    ("line", "call"), [("import job", "job.train()"), ("from job import train as go", "go()")]
)
def test_a_script_that_only_calls_another_module(workspace, line, call):
    imports, body = FORUM.split("\n\n")
    workspace.save(
        "job.py", f"{imports}, Trainer\ndef train():\n{indent(body, '    ')}    Trainer(m, args).train()\n"
    )
    workspace.write(f"{line}\n\nif __name__ == '__main__':\n    {call}\n    print('done')\n")
    assert hinted(workspace) == f"{call}  « batch 64 · 545 steps"


def test_a_scripts_own_flag(workspace):
    parser = 'import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument("--bs", type=int)\n'
    workspace.write(parser + script("per_device_train_batch_size=parser.parse_args().bs"))
    workspace.save("run.sh", "BS=8\npython train.py \\\n  --bs $BS\n")
    assert hinted(workspace, "run.sh").endswith("--bs $BS  « effective batch 8 = 8 × 1 × 1 GPU")


def test_a_loop_of_commands_says_that_there_are_more(workspace):
    workspace.write("""
        #- run.sh
        # steplint: examples=64 devices=1
        for size in 2 4 8; do
          python train.py --output_dir o \\
            --per_device_train_batch_size $size --num_train_epochs 1
        done
    """)
    assert labels(workspace, "run.sh") == ["run 1 of 3", "batch 2 · 32 steps"]


def test_a_documented_launch_is_offered_and_counts_once_chosen(workspace):
    workspace.write(f'"""\ntorchrun --nproc_per_node 4 train.py\n"""\n{script(FIVE_EPOCHS, "")}')
    assert labels(workspace)[0] == "[use the documented launch]"
    chosen = workspace.analyse()[0].choices[0].id
    assert labels(workspace, chosen=chosen)[:2] == [
        "[launch 1 of 1]",
        "effective batch 256 = 4 × 16 × 4 GPUs",
    ]


def test_grpo_counts_completions_and_prompts(workspace):
    arguments = (
        "per_device_train_batch_size=4, gradient_accumulation_steps=4, num_generations=8, num_train_epochs=1"
    )
    text = script(arguments, "examples=1000 devices=2 trl=0.24 transformers=4.57")
    assert labels(
        workspace.write(
            text.replace("transformers import", "trl import").replace("TrainingArguments", "GRPOConfig")
        )
    ) == [
        "32 completions = 4 × 4 × 2 GPUs",
        "4 prompts per step",
        "250 steps = 250 × 1 epoch",
    ]


AXOLOTL = """\
# steplint: devices=1 axolotl=0.21 {}
base_model: someone/model
datasets:
  - path: rows.jsonl
    type: alpaca
sequence_len: 2048
micro_batch_size: 4
gradient_accumulation_steps: 8
num_epochs: 3
learning_rate: 0.0002
"""


def test_a_frameworks_own_keys_and_defaults(workspace):
    assert hinted(workspace.save("a.yml", AXOLOTL.format("examples=1000")), "a.yml") == block("""
        micro_batch_size: 4  « effective batch 32 = 4 × 8 × 1 GPU
        num_epochs: 3  « 94 steps in 3 epochs
        learning_rate: 0.0002  « 2 warmup steps (default)
    """)


def test_packing_gives_tokens_and_no_total(workspace):
    workspace.save("a.yml", AXOLOTL.format("") + "sample_packing: true\n")
    assert labels(workspace, "a.yml")[1:] == [
        "? steps (packed) · [set dataset size]",
        "≤65,536 tokens per step",
    ]


def test_no_size_is_asked_for_where_it_would_not_help(workspace):
    workspace.write("from trl import PPOConfig\nPPOConfig(\n    num_train_epochs=1,\n)\n")
    assert labels(workspace)[1] == "? steps"


def test_a_module_of_constants_gets_hints_beside_them_alone(workspace):
    uses = script("per_device_train_batch_size=BATCH, num_train_epochs=config.EPOCHS, warmup_ratio=0.1")
    workspace.save("train.py", "import config\nfrom config import BATCH\n" + uses)
    workspace.save("config.py", "NAME = 'bert'\nBATCH = 64\nEPOCHS = 5\n")
    assert hinted(workspace, "config.py") == block("""
        BATCH = 64  « effective batch 64 = 64 × 1 × 1 GPU
        EPOCHS = 5  « 550 steps = 110 × 5 epochs
    """)
    other = script("per_device_train_batch_size=BATCH", "devices=2")
    workspace.save("wide.py", "from config import BATCH\n" + other)
    assert labels(workspace, "config.py")[0] == "batch 64 · run 1 of 2"


def test_other_files_get_nothing(workspace):
    assert hinted(workspace.save("ci.yml", "on: push\njobs:\n  test:\n    steps: []\n"), "ci.yml") == ""
