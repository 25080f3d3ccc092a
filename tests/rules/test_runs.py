"""The rules that need the whole run: its numbers, its data and its other files."""

import pytest

from steplint.model.release import Release
from steplint.rules.registry import check
from steplint.trainer.catalog import parameters

BATCH, ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"
LENGTHS = (ACCUMULATION, "max_steps", "num_train_epochs", "do_train")
FORUM = f"{BATCH}=4, {ACCUMULATION}=16, num_train_epochs=5"


def found(workspace, rule, facts, arguments):
    comment = f"# steplint: {facts}\n" if facts else ""
    workspace.write(
        f"{comment}from transformers import TrainingArguments\nTrainingArguments('out', {arguments})\n"
    )
    return [each for each in check(*workspace.analyse()) if each.rule == rule]


@pytest.mark.parametrize(
    ("facts", "more", "severity", "phrases"),
    [
        ("examples=7000 devices=1 transformers=4.17", "", "information", ["larger: 88 examples"]),
        (
            "examples=7000 devices=1 transformers=4.51",
            "",
            "information",
            ["epoch 4.96 of 5", "280 of the 35,000"],
        ),
        ("examples=7000 devices=1 transformers=4.53", "", "information", ["smaller step of 24 examples"]),
        ("examples=7001 devices=2 transformers=4.53", "", "information", ["repeats 7 examples"]),
        ("examples=7001 devices=1", ", dataloader_drop_last=True", "information", ["drops 1 example"]),
        ("examples=100 devices=1 transformers=4.45", "", "warning", ["ends early"]),
        ("examples=100 transformers=4.45", "", "information", ["one device, assumed"]),
    ],
)
def test_uneven_batches_says_what_the_release_does(workspace, facts, more, severity, phrases):
    (finding,) = found(workspace, "uneven-batches", facts, FORUM + more)
    assert str(finding.severity) == severity
    assert [phrase for phrase in phrases if phrase not in finding.message] == []


@pytest.mark.parametrize(
    ("facts", "more"),
    [("examples=6400 devices=1", ""), ("devices=1", ""), ("examples=7000", ", max_steps=60")],
)
def test_uneven_batches_is_silent(workspace, facts, more):
    assert found(workspace, "uneven-batches", facts, FORUM + more) == []


@pytest.mark.parametrize("facts", ["examples=7000 devices=1", "examples=7200 devices=3"])
@pytest.mark.parametrize("arguments", [FORUM, f"{BATCH}=64"])
def test_every_offered_pair_divides_evenly(workspace, facts, arguments):
    (finding,) = found(workspace, "uneven-batches", facts, arguments)
    source = workspace.analyse()[0].document.source()
    assert finding.fixes
    for fix in finding.fixes:
        run = workspace.save("train.py", source.edited(fix.edits)).run()
        assert run["examples"]["value"] % run["effective_batch_size"]["value"] == 0
        assert not fix.safe


def test_a_prime_dataset_has_no_sensible_pair(workspace):
    assert found(workspace, "uneven-batches", "examples=7001 devices=1", FORUM)[0].fixes == ()


BEST = "load_best_model_at_end=True, eval_strategy='steps'"


@pytest.mark.parametrize(
    ("rule", "facts", "arguments", "severity", "phrase"),
    [
        ("warmup-outlasts-run", "examples=800", "warmup_steps=500", "warning", "at most 300 steps"),
        ("warmup-outlasts-run", "", "warmup_steps=60, max_steps=60", "warning", "has 60 steps"),
        ("warmup-outlasts-run", "", "warmup_steps=500", None, ""),
        ("warmup-outlasts-run", "examples=800", "warmup_steps=steps", None, ""),
        ("ignored-warmup", "transformers=4.40", "warmup_steps=0.1", "warning", "Use warmup_ratio"),
        (
            "ignored-warmup",
            "transformers=4.57",
            "warmup_steps=5, warmup_ratio=0.1",
            "information",
            "overrides",
        ),
        (
            "overridden-epochs",
            "examples=4800 devices=1",
            "num_train_epochs=3, max_steps=60",
            "warning",
            "10.0%",
        ),
        ("overridden-epochs", "examples=4800", "num_train_epochs=3, max_steps=60", "information", "480 ex"),
        ("overridden-epochs", "examples=80", "num_train_epochs=3, max_steps=60", "warning", "6 epochs"),
        ("overridden-epochs", "", "num_train_epochs=3, max_steps=60", "information", "overrides the 3"),
        ("overridden-epochs", "examples=4800", "max_steps=60", None, ""),
        ("overridden-epochs", "examples=4800", "num_train_epochs=3, max_steps=-1", None, ""),
        (
            "best-model-never-saved",
            "examples=800",
            f"{BEST}, eval_steps=50",
            "warning",
            "500 steps by default",
        ),
        ("best-model-never-saved", "examples=800", "save_steps=50000", None, ""),
        (
            "evaluation-never-runs",
            "examples=800 transformers=4.57",
            "eval_strategy='steps'",
            "warning",
            "500",
        ),
        ("evaluation-never-runs", "examples=800 transformers=5.27", "eval_strategy='steps'", None, ""),
        ("evaluation-never-runs", "", "eval_strategy='no', eval_steps=5", None, ""),
        ("worst-checkpoint-chosen", "", f"{BEST}, metric_for_best_model='eval_cer'", "warning", "by default"),
        ("worst-checkpoint-chosen", "", f"{BEST}, greater_is_better=True", "warning", "lower loss"),
        ("worst-checkpoint-chosen", "", f"{BEST}, metric_for_best_model='dev_loss'", None, ""),
        (
            "worst-checkpoint-chosen",
            "transformers=4.41",
            f"{BEST}, metric_for_best_model='dev_loss'",
            "warning",
            "",
        ),
        ("worst-checkpoint-chosen", "", f"{BEST}, metric_for_best_model='wer', **more", None, ""),
        ("no-training-steps", "", "num_train_epochs=0", "warning", "0 epochs"),
        ("mismatched-strategies", "", "load_best_model_at_end=True, **more", None, ""),
        ("mismatched-intervals", "", f"{BEST}, eval_steps=300", "error", "Set save_steps to 600"),
    ],
)
def test_when_a_rule_speaks(workspace, rule, facts, arguments, severity, phrase):
    findings = found(workspace, rule, facts, arguments)
    assert [(str(each.severity), phrase in each.message) for each in findings] == [(severity, True)] * bool(
        severity
    )


def test_a_deepspeed_mismatch_is_marked_in_both_files(workspace):
    workspace.write(f"""
        #- run.sh
        torchrun --nproc_per_node 4 elsewhere.py --{BATCH} 4 --{ACCUMULATION} 2 --deepspeed ds.json
        #- ds.json
        {{"train_batch_size": 16, "gradient_accumulation_steps": "auto"}}
    """)
    findings = workspace.findings()
    assert sorted((each["path"], each["severity"]) for each in findings) == [
        ("ds.json", "error"),
        ("run.sh", "error"),
    ]
    assert "train_batch_size 16" in findings[0]["message"] and "is 32" in findings[0]["message"]


def test_a_mismatch_that_rests_on_an_unknown_device_count_is_none(workspace):
    assert found(workspace, "deepspeed-mismatch", "", "deepspeed={'train_batch_size': 32}") == []
    assert found(workspace, "deepspeed-mismatch", "devices=2", "deepspeed={'train_batch_size': 32}") != []


def test_every_grpo_fix_is_accepted(workspace):
    workspace.write(f"""
        # steplint: trl=0.24 devices=1
        from trl import GRPOConfig
        GRPOConfig("out", {BATCH}=6, num_generations=4)
    """)
    analysis, files = workspace.analyse()
    (finding,) = check(analysis, files)
    assert finding.fixes
    for fix in finding.fixes:
        assert workspace.save("train.py", analysis.document.source().edited(fix.edits)).findings() == []


@pytest.mark.parametrize(
    ("loading", "expected"),
    [
        ("TrainingArguments(**yaml.safe_load(open('a.yaml')))", ["error"]),
        ("TrainingArguments(**OmegaConf.load('a.yaml'))", []),
        ("pass", ["information"]),
    ],
)
def test_an_exponent_is_text_only_to_some_loaders(workspace, loading, expected):
    workspace.write(f"""
        import yaml
        from omegaconf import OmegaConf
        from transformers import TrainingArguments
        {loading}
        #- a.yaml
        {BATCH}: 4
        learning_rate: 1e-4  # low
    """)
    assert [each["severity"] for each in workspace.findings()] == expected
    workspace.cli("check", "--fix")
    assert ("learning_rate: 1.0e-4  # low" in workspace.text("a.yaml")) == bool(expected)


@pytest.mark.parametrize(("release", "expected"), [("0.9.3", ["error"]), ("0.9.4", [])])
def test_llama_factory_came_to_read_exponents(workspace, release, expected):
    recipe = f"stage: sft\nfinetuning_type: lora\ntemplate: qwen\n{BATCH}: 1\nlearning_rate: 1e-4\n"
    workspace.save("a.yaml", f"# steplint: llamafactory={release}\n{recipe}")
    assert [each["severity"] for each in workspace.findings("--select", "number-as-text")] == expected


def test_a_misspelt_key_that_axolotl_ignores(workspace):
    workspace.save("a.yaml", "base_model: m\ndatasets: [{path: d}]\nmicro_batch_size: 1\nnum_epoch: 3\n")
    (finding,) = workspace.findings("--select", "unknown-argument")
    assert (finding["severity"], finding["message"][-24:]) == ("warning", "Did you mean num_epochs?")


@pytest.mark.parametrize(
    "value", [".nan", ".inf", "-1.0e+308", "[]", "{}", "true", "null", "''", "0", "-0.5"]
)
def test_no_value_makes_a_rule_fail(workspace, value):
    names = parameters("transformers.TrainingArguments", Release(4, 57))
    others = "".join(f"{name}: {value}\n" for name in names if name not in (BATCH, *LENGTHS))
    workspace.save("a.yaml", f"{BATCH}: 4\nmax_steps: 9\n{others}")
    workspace.save("b.yaml", "".join(f"{name}: {value}\n" for name in (BATCH, *LENGTHS)))
    assert workspace.findings(
        "--transformers", "4.57", "--examples", 99, "--select", "all"
    )  # and none is logged


@pytest.mark.parametrize(
    ("more", "phrase"),
    [
        ("max_steps=7000 // 4 * 5", "max_steps is 7,000 rows ÷ 4 × 5 epochs"),
        (
            "eval_steps=875",
            "eval_steps is 7,000 rows ÷ 8, but with accumulation and devices a step holds 128",
        ),
        ("eval_steps=7000 // 128", None),
        ("save_steps=1750", None),
    ],
)
def test_steps_that_were_counted_as_batches(workspace, more, phrase):
    findings = found(workspace, "miscounted-steps", "examples=7000 devices=2", f"{FORUM}, {more}")
    assert [phrase in each.message for each in findings] == [True] * bool(phrase)


@pytest.mark.parametrize(
    ("method", "more", "phrase"),
    [("GRPO", "num_generations=4", "8 completions are for 2 prompts"), ("SFT", "packing=True", "packing")],
)
def test_steps_that_were_counted_from_the_raw_rows(workspace, method, more, phrase):
    workspace.save("a.jsonl", '{"text": "a"}\n' * 800).write(f"""
        from datasets import load_dataset
        from trl import {method}Config, {method}Trainer

        rows = load_dataset("json", data_files="a.jsonl", split="train")
        args = {method}Config("out", {more}, max_steps=len(rows) // 8)
        {method}Trainer(model=model, args=args, train_dataset=rows)
    """)
    (finding,) = workspace.findings("--select", "miscounted-steps")
    assert phrase in finding["message"]


@pytest.mark.parametrize(
    ("facts", "arguments", "phrase"),
    [
        ("devices=1", "optim='galore_adamw'", "needs optim_target_modules"),
        ("devices=2", f"optim='galore_adamw', optim_target_modules='q', {ACCUMULATION}=2", None),
        ("devices=2", "optim='apollo_adamw_layerwise', optim_target_modules='q'", "several processes"),
        (
            "devices=1",
            f"optim='galore_adamw_layerwise', optim_target_modules='q', {ACCUMULATION}=2",
            "cannot accumulate",
        ),
        ("devices=2 parallel=dp", "debug='underflow_overflow'", "DataParallel"),
        ("devices=2", "debug='underflow_overflow'", None),
        ("transformers=4.30", "sharded_ddp='simple', bf16=True", "does not work with bf16"),
    ],
)
def test_checks_that_need_a_gpu_or_another_package(workspace, facts, arguments, phrase):
    found(workspace, "", facts, arguments)
    errors = [each["message"] for each in workspace.findings() if each["severity"] == "error"]
    assert [phrase in message for message in errors] == [True] * bool(phrase)


@pytest.mark.parametrize(("more", "count"), [("", 1), ("trainer.train_dataset = rows", 0)])
def test_training_without_data(workspace, more, count):
    workspace.write(f"""
        from transformers import Trainer, TrainingArguments

        trainer = Trainer(model=model, args=TrainingArguments("out"))
        {more}
        trainer.train()
    """)
    assert len(workspace.findings("--select", "missing-argument")) == count


@pytest.mark.parametrize(("release", "count"), [("0.9.3", 1), ("0.9.4", 0)])
def test_an_exponent_is_text_to_an_old_llama_factory_command(workspace, release, count):
    workspace.write("""
        #- a.yaml
        stage: sft
        learning_rate: 1e-4
        weight_decay: 1.0e-2
        #- a.sh
        llamafactory-cli train a.yaml adam_epsilon=1e-8
    """)
    assert len(workspace.findings("--llamafactory", release, "--select", "number-as-text")) == count


@pytest.mark.parametrize(("steps", "severity"), [(1, "information"), (3, "warning")])
def test_a_long_warmup_is_harmless_in_a_trial(workspace, steps, severity):
    (finding,) = found(workspace, "warmup-outlasts-run", "", f"max_steps={steps}, warmup_steps=5")
    assert str(finding.severity) == severity


@pytest.mark.parametrize(
    ("config", "flags", "count"),
    [
        ("  zero_stage: 2", "", 1),
        ("mixed_precision: bf16", "", 1),
        ("mixed_precision: bf16", "--mixed_precision bf16", 0),
        ("  zero3_init_flag: true", "", 0),
    ],
)
def test_accelerate_refuses_settings_beside_a_deepspeed_file(workspace, config, flags, count):
    head = "distributed_type: DEEPSPEED\ndeepspeed_config:\n  deepspeed_config_file: ds.json\n"
    workspace.save("a.yaml", head + config)
    workspace.save("a.sh", f"accelerate launch --config_file a.yaml {flags} train.py --{BATCH} 2")
    assert [each["path"] for each in workspace.findings()] == ["a.sh"] * count


@pytest.mark.parametrize(
    ("command", "phrase"),
    [
        ("swift sft --model m --lr_scheduler_type cosin", "Did you mean 'cosine'?"),
        ("llamafactory-cli train --stage sft --finetuning_type loraa", "Did you mean 'lora'?"),
        ("llamafactory-cli train --stage sft --finetuning_type plugged_in", None),
        ("axolotl train a.yaml", "no default for learning_rate"),
        ("axolotl train a.yaml --learning-rate 1e-4", None),
    ],
)
def test_a_frameworks_own_values(workspace, command, phrase):
    workspace.save("a.yaml", "base_model: m\ndatasets: [{path: a}]\nmicro_batch_size: 2\nwarmup_steps: 0")
    findings = workspace.save("a.sh", command).findings()
    assert [phrase in each["message"] for each in findings] == [True] * bool(phrase)
