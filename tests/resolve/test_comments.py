import pytest

from steplint.host.files.writing import rewrite
from steplint.runs.facts.comments import fact_edit

IMPORT = "from transformers import Trainer, TrainingArguments\n"
CALL = "args = TrainingArguments('out')\n"


def test_a_comment_holds_until_a_later_one_sets_the_same_key(workspace):
    workspace.write("""
        from transformers import TrainingArguments
        before = TrainingArguments("a")
        # steplint: examples=7,000 devices=2
        first = TrainingArguments("b")
        # steplint: examples=1_000
        second = TrainingArguments("c")
    """)
    assert workspace.values("examples") == [None, 7000, 1000]
    assert workspace.values("devices") == [1, 2, 2]


def test_inside_a_call_it_holds_for_that_call_alone(workspace):
    workspace.write("""
        from transformers import TrainingArguments
        # steplint: devices=2
        first = TrainingArguments(
            "a",
            # steplint: devices=8
        )
        second = TrainingArguments("b")
        third = TrainingArguments("c")  # steplint: devices=4
    """)
    assert workspace.values("devices") == [8, 2, 4]


def test_trainers_that_share_arguments_each_take_the_comment_above_them(workspace):
    workspace.write("""
        from transformers import Trainer, TrainingArguments
        args = TrainingArguments("out")
        # steplint: examples=100
        Trainer(model, args).train()
        # steplint: examples=200
        Trainer(model, args).train()
    """)
    assert workspace.values("examples") == [100, 200]


def test_a_comment_above_other_arguments_does_not_reach_an_earlier_run(workspace):
    workspace.write("""
        from transformers import Trainer, TrainingArguments
        # steplint: devices=2
        small = TrainingArguments("a")
        # steplint: devices=8
        large = TrainingArguments("b")
        Trainer(model, small).train()
        Trainer(model, large).train()
    """)
    assert workspace.values("devices") == [2, 8]


def test_examples_stop_holding_at_a_run_on_other_data(workspace):
    workspace.write("""
        from datasets import load_dataset
        from transformers import Trainer, TrainingArguments
        news, films = load_dataset("a/news", split="train"), load_dataset("a/films", split="train")
        # steplint: examples=500 devices=2
        Trainer(model, TrainingArguments("a"), train_dataset=news).train()
        Trainer(model, TrainingArguments("b"), train_dataset=news).train()
        Trainer(model, TrainingArguments("c"), train_dataset=films).train()
    """)
    assert workspace.values("examples") == [500, 500, None]
    assert workspace.values("devices") == [2, 2, 2]


def test_in_yaml_it_may_stand_anywhere_in_its_document(workspace):
    workspace.write("""
        #- runs.yaml
        output_dir: a
        per_device_train_batch_size: 4
        # steplint: examples=100 devices=2
        ---
        output_dir: b
        per_device_train_batch_size: 4
        # steplint: examples=200
    """)
    assert workspace.values("examples") == [100, 200]
    assert workspace.values("devices") == [2, 2]


def test_it_holds_across_notebook_cells(workspace):
    workspace.write("""
        #- train.ipynb
        # %%
        # steplint: examples=640
        from transformers import TrainingArguments
        # %% markdown
        # steplint: examples=1
        # %%
        args = TrainingArguments("out")
    """)
    assert workspace.values("examples") == [640]


def test_text_in_a_string_is_no_comment(workspace):
    workspace.save("train.py", f'{IMPORT}"""\n# steplint: devices=4\n"""\nhelp = "# steplint: gpus"\n{CALL}')
    assert workspace.values("devices") == [1]
    assert workspace.findings() == []


@pytest.mark.parametrize(
    "comment",
    [
        "# steplint: examples=7000 devices=4",
        "#steplint:examples=7,000, devices=4",
        "# steplint: examples = 7_000; devices = '4'  # from the data card",
        "# noqa  # steplint: devices=4 examples=7000 (after filtering)",
    ],
)
def test_ways_to_write_it(workspace, comment):
    workspace.save("train.py", f"{IMPORT}{comment}\n{CALL}")
    run = workspace.run()
    assert (run["examples"]["value"], run["devices"]["value"]) == (7000, 4)
    assert workspace.findings("--select", "invalid-comment") == []


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        ("# steplint: exmaples=7000", "Did you mean 'examples'?"),
        ("# steplint: gpus=4", "Did you mean 'devices'?"),
        ("# steplint: examples=7k", "Did you mean 7000?"),
        ("# steplint: examples=7.000", "Did you mean 7000?"),
        ("# steplint: examples: 7000", "examples=7000"),
        ("# steplint: examples 7000", "examples=7000"),
        ("# steplint: examples=", "not nothing"),
        ("# steplint: devices=0", "above 0"),
        ("# steplint: transformers==4.51", "Did you mean 4.51?"),
        ("# steplint: parallel=fsdp", "'ddp'"),
        ("# steplint examples=7000", "must start with 'steplint:'"),
        ("# step-lint: examples=7000", "must start with 'steplint:'"),
        ("# steplint: ignore", "ignore[rule-name]"),
        ("# steplint: what a fine tool", "'what' is not known"),
        (f"# steplint: examples={'9' * 50}", "digits"),
        (f"# steplint: examples={'9' * 5000}", "1,000 characters"),
    ],
)
def test_a_mistyped_comment_says_what_was_meant(workspace, comment, said):
    workspace.save("train.py", f"{IMPORT}{comment}\n{CALL}")
    [finding] = workspace.findings()
    assert (finding["rule"], finding["line"]) == ("invalid-comment", 2)
    assert said in finding["message"]
    assert workspace.values("examples") == [None]


def test_one_mistake_does_not_cost_the_other_facts(workspace):
    workspace.save("train.py", f"{IMPORT}# steplint: examples= devices=4\n{CALL}")
    assert workspace.values("devices") == [4]


def test_a_comment_that_contradicts_the_files_wins_and_gets_a_finding(workspace):
    workspace.write("""
        #- run.sh
        # steplint: devices=2
        torchrun --nproc_per_node 8 train.py --output_dir out --per_device_train_batch_size 4
    """)
    assert workspace.values("devices") == [2]
    [finding] = workspace.findings("--select", "contradicting-comment")
    assert "devices=2" in finding["message"]
    assert "give 8" in finding["message"]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "train.py",
            f"{IMPORT}if x:\r\n    {CALL}",
            f"{IMPORT}if x:\r\n    # steplint: devices=4\n    {CALL}",
        ),
        (
            "train.py",
            f"{IMPORT}# steplint: examples=9  # why\n{CALL}",
            f"{IMPORT}# steplint: examples=9 devices=4  # why\n{CALL}",
        ),
        ("train.py", f"# steplint: devices=2\n{IMPORT}{CALL}", f"# steplint: devices=4\n{IMPORT}{CALL}"),
        (
            "train.py",
            f"{IMPORT}args = \\\n  TrainingArguments('o')\n",
            f"{IMPORT}# steplint: devices=4\nargs = \\\n  TrainingArguments('o')\n",
        ),
        (
            "a.yaml",
            "output_dir: o\r\nper_device_train_batch_size: 2\r\n",
            "output_dir: o\r\n# steplint: devices=4\r\nper_device_train_batch_size: 2\r\n",
        ),
    ],
)
def test_supplying_a_fact_writes_the_comment(workspace, name, before, after):
    analysis, _ = workspace.save(name, before).analyse(name)
    edit = fact_edit(analysis.document, analysis, analysis.runs[0], "devices", "4")
    rewrite(analysis.document, [edit])
    assert workspace.text(name) == after
    assert workspace.values("devices") == [4]
