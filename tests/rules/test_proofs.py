"""An edit is offered only if the edited files do what its title says, and nothing else."""

import pytest

from steplint.ide.actions.facts import set_fact
from steplint.rules.proof import UnprovenError
from tests.rules.offers import action, actions, apply, prover_for

PARSING = """\
from transformers import HfArgumentParser, Trainer, TrainingArguments
(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
Trainer(model, args, train_dataset=rows).train()
"""
FLAGS = "train.py --output_dir o --per_device_train_batch_size 4 --gradient_accumulation_steps {}"
EIGHT = "0,1,2,3,4,5,6,7"


def script(arguments, keywords="", after="", release="5.27"):
    return (
        f"# steplint: examples=640 {f'transformers={release}' * bool(release)}\n"
        "from transformers import Trainer, TrainingArguments\n"
        f'args = TrainingArguments("out", {arguments})\n'
        f"trainer = Trainer(model, args, train_dataset=rows{keywords})\n"
        f"trainer.train()\n{after}"
    )


def batches(workspace, name="run.sh"):
    runs = (run for run in workspace.runs() if run["path"] == name)
    return [(run["devices"]["value"], run["effective_batch_size"]["value"]) for run in runs]


def keep_on_two(workspace, name="run.sh"):
    return action(workspace, "Keep batch 64 on 2 GPUs", name, "per_device")


@pytest.mark.parametrize(
    "launcher",
    [
        "torchrun --nproc_per_node 8",
        f"CUDA_VISIBLE_DEVICES={EIGHT} deepspeed",
        f"deepspeed --include localhost:{EIGHT}",
        "torchrun --nnodes 2 --nproc_per_node 4",
        "N=8\ntorchrun --nproc_per_node $N",
        "torchrun --nproc_per_node $((2 * 4))",
        "accelerate launch --num_processes 8",
    ],
)
def test_keeping_the_batch_changes_what_the_command_starts(workspace, launcher):
    workspace.save("train.py", PARSING).save("run.sh", f"{launcher} {FLAGS.format(2)}\n")
    apply(keep_on_two(workspace))
    assert batches(workspace) == [(2, 64)]
    assert "steplint" not in workspace.text("run.sh")


def test_keeping_the_batch_in_a_notebooks_command(workspace):
    workspace.write(f"#- a.ipynb\n# %%\nGPUS = 8\n!torchrun --nproc_per_node {{GPUS}} {FLAGS.format(2)}\n")
    apply(keep_on_two(workspace.save("train.py", PARSING), "a.ipynb"))
    assert batches(workspace, "a.ipynb") == [(2, 64)]


def test_a_formula_that_keeps_the_batch_stays(workspace):
    launcher = f"N={{}}\nSTEPS=$((16 / N))\ntorchrun --nproc_per_node $N {FLAGS.format('$STEPS')}\n"
    apply(keep_on_two(workspace.save("train.py", PARSING).save("run.sh", launcher.format(8))))
    assert workspace.text("run.sh") == launcher.format(2)


@pytest.mark.parametrize("other", [FLAGS.format("$STEPS"), "predict.py --batches $STEPS"])
def test_another_command_keeps_the_variables_that_it_shares(workspace, other):
    start, last = "N=8\nSTEPS=2\n", f"torchrun --nproc_per_node $N {other} --seed 2\n"
    first = f"torchrun --nproc_per_node $N {FLAGS.format('$STEPS')} --seed 1\n"
    workspace.save("train.py", PARSING).save("run.sh", start + first + last)
    apply(action(workspace, "Keep batch 64 on 2 GPUs", "run.sh", "--seed 1"))
    assert batches(workspace)[0] == (2, 64)
    assert workspace.text("run.sh").startswith(start)
    assert workspace.text("run.sh").endswith(last)


@pytest.mark.parametrize(("commands", "written"), [(1, "8"), (2, '"auto"')])
def test_a_deepspeed_configs_accumulation_follows(workspace, commands, written):
    command = f"deepspeed --num_gpus 8 {FLAGS.format(2)} --deepspeed ds.json --seed {{}}\n"
    workspace.save("train.py", PARSING).save("ds.json", '{"gradient_accumulation_steps": 2}')
    workspace.save("run.sh", "".join(map(command.format, range(commands))))
    offered = action(workspace, "Keep batch 64 on 2 GPUs", "run.sh", "--seed 0")
    apply(offered)
    assert offered.title.endswith("(edits ds.json)")
    assert workspace.text("ds.json") == f'{{"gradient_accumulation_steps": {written}}}'
    assert workspace.findings() == []


def test_an_accelerate_configs_accumulation_follows(workspace):
    config = "distributed_type: DEEPSPEED\nnum_processes: {}\n"
    config += "deepspeed_config:\n  gradient_accumulation_steps: {}\n"
    workspace.save("train.py", PARSING).save("zero.yaml", config.format(8, 2))
    workspace.save("run.sh", f"accelerate launch --config_file zero.yaml {FLAGS.format(2)}\n")
    apply(keep_on_two(workspace))
    assert "gradient_accumulation_steps: 8" in workspace.text("zero.yaml")
    assert (batches(workspace), workspace.findings()) == ([(2, 64)], [])


def test_what_cannot_be_edited_is_left_to_the_user(workspace):
    workspace.write(script("per_device_train_batch_size=4, gradient_accumulation_steps=2"))
    for name in ("a.sh", "b.sh"):
        workspace.save(name, "torchrun --nproc_per_node 8 train.py\n")
    offered = action(workspace, "Keep batch 64 on 2 GPUs", "a.sh")
    assert not offered.edits
    assert "also change the run at b.sh" in offered.disabled
    assert "gradient_accumulation_steps=8" in offered.disabled


def set_gpus(workspace, name, count):
    prover = prover_for(workspace, name)
    apply(set_fact(prover, prover.analysis.runs[0], "devices", str(count)))


def test_gpus_are_set_for_one_launcher_and_not_in_the_script(workspace):
    before = workspace.write(script("per_device_train_batch_size=4")).text()
    workspace.save("a.sh", "deepspeed train.py\n").save("b.sh", "torchrun --nproc_per_node 8 train.py\n")
    set_gpus(workspace, "train.py", 2)
    assert (workspace.text(), batches(workspace, "a.sh"), batches(workspace, "b.sh")) == (
        before,
        [(2, 8)],
        [(8, 32)],
    )


def test_gpus_that_the_command_states_are_changed_there(workspace):
    workspace.write(script("")).save("run.sh", "torchrun --nproc_per_node 8 train.py\n")
    set_gpus(workspace, "run.sh", 2)
    assert workspace.text("run.sh") == "torchrun --nproc_per_node 2 train.py\n"


def test_a_comment_is_not_written_against_the_code(workspace):
    workspace.write('import os\nos.environ["CUDA_VISIBLE_DEVICES"] = "0"\n' + script(""))
    with pytest.raises(UnprovenError, match="own files give 1"):
        set_gpus(workspace, "train.py", 2)


def test_nothing_is_automatic_on_an_assumed_release(workspace):
    before = workspace.write(script('evaluation_strategy="no"', ", tokenizer=tok", release="")).text()
    workspace.cli("check", "--fix")
    offered = actions(workspace)
    assert (workspace.text(), "Apply steplint's safe fixes" in offered) == (before, False)
    assert offered["Rename to eval_strategy"].edits


def test_a_rename_follows_the_name_to_where_it_is_read(workspace):
    old = script(
        'evaluation_strategy="no"', ", tokenizer=tok", "print(trainer.tokenizer, args.evaluation_strategy)\n"
    )
    assert workspace.write(old).cli("check", "--fix").status == 0
    assert workspace.text() == old.replace("evaluation_", "eval_").replace("tokenizer", "processing_class")


def test_an_argument_that_is_read_back_is_not_removed(workspace):
    before = workspace.write(
        script("overwrite_output_dir=True", after="print(args.overwrite_output_dir)\n")
    ).text()
    workspace.cli("check", "--fix")
    assert workspace.text() == before
    assert "has no attribute" in action(workspace, "Remove overwrite_output_dir").disabled


def test_a_key_that_the_script_reads_by_name_keeps_it(workspace):
    recipe = "output_dir: o\nper_device_train_batch_size: 4\nwarmup_ratio: 0.1\n"
    workspace.save("a.yaml", recipe).write("""
        import yaml
        from transformers import TrainingArguments
        config = yaml.safe_load(open("a.yaml"))
        print(config["warmup_ratio"])
        args = TrainingArguments(**config)
    """)
    [finding] = workspace.findings("--fix", "--transformers", "5.27")
    assert (finding["fixes"], workspace.text("a.yaml")) == ([], recipe)


def test_a_warmup_ratio_takes_the_place_of_a_zero(workspace):
    workspace.write(script("warmup_steps=0, warmup_ratio=0.1, max_steps=50")).cli("check", "--fix")
    assert workspace.text() == script("warmup_steps=0.1, max_steps=50")
    assert workspace.values("warmup_steps") == [5]


def test_a_fix_that_brings_a_warning_is_not_offered(workspace):
    workspace.write(script("warmup_step=500, max_steps=50"))
    assert "The warmup takes 500 steps" in action(workspace, "Rename to warmup_steps").disabled
    assert workspace.findings()[0]["fixes"] == []


def test_a_rename_is_not_made_for_one_launch_at_anothers_cost(workspace):
    before = workspace.write(script('evaluation_strategy="no"', release="")).text()
    for name, release in (("new.sh", "5.27"), ("old.sh", "4.38")):
        workspace.save(name, f"# steplint: transformers={release}\npython train.py\n")
    workspace.cli("check", "--fix")
    assert workspace.text() == before


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("per_device_batch_size", "per_device_train_batch_size"),
        ("num_train_steps", "max_steps"),
        ("grad_accum_steps", "gradient_accumulation_steps"),
    ],
)
def test_the_first_correction_is_what_people_mean(workspace, written, meant):
    [finding] = workspace.write(script(f"{written}=4")).findings("--select", "unknown-argument")
    assert finding["fixes"][0]["title"] == f"Rename to {meant}"


def test_check_lists_a_fix_as_proven_only_within_its_limit(workspace, monkeypatch):
    monkeypatch.setattr("steplint.cli.fixing.MAX_RUNS_ANALYSED_AGAIN", 1)
    for name in ("a.py", "b.py"):
        workspace.save(name, script('evaluation_strategy="no"'))
    assert [each["fixes"][0]["proven"] for each in workspace.findings()] == [True, False]
    assert "Applied 2 fixes" in workspace.cli("check", "--fix").out


def test_a_count_that_is_computed_from_the_visible_gpus_follows_them(workspace):
    launcher = (
        "export CUDA_VISIBLE_DEVICES={}\nN=$(echo $CUDA_VISIBLE_DEVICES | tr ',' '\\n' | wc -l)\n"
        f"torchrun --nproc_per_node $N {FLAGS.format('$((16 / N))')}\n"
    )
    apply(keep_on_two(workspace.save("train.py", PARSING).save("run.sh", launcher.format(EIGHT))))
    assert workspace.text("run.sh") == launcher.format("0,1")


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("Makefile", "#- Makefile\nN = 8\na:\n\t{run} $(N) {flags}\nb:\n\t{run} $(N) test.py\n"),
        ("a.ipynb", "#- a.ipynb\n# %%\nN = 8\n!{run} $N {flags}\n# %%\n!{run} $N test.py\n"),
        (
            "a.sh",
            "#- env.sh\nN=8\n#- a.sh\n. env.sh\n{run} $N {flags}\n#- b.sh\n. env.sh\n{run} $N test.py\n",
        ),
    ],
)
def test_a_command_that_does_not_train_keeps_its_count(workspace, name, files):
    workspace.save("train.py", PARSING).write(
        files.format(run="torchrun --nproc_per_node", flags=FLAGS.format(2))
    )
    apply(keep_on_two(workspace, name))
    assert "--nproc_per_node 2 train.py" in workspace.text(name)


@pytest.mark.parametrize(
    "command",
    [
        "trl sft --num_processes 8 --per_device_train_batch_size 4 --gradient_accumulation_steps 2",
        f"for seed in 1 2; do torchrun --nproc_per_node 8 {FLAGS.format(2)} --seed $seed; done",
    ],
)
def test_keeping_the_batch_in_a_frameworks_command_and_in_a_loop(workspace, command):
    apply(keep_on_two(workspace.save("train.py", PARSING).save("run.sh", command + "\n")))
    assert set(batches(workspace)) == {(2, 64)}


def test_keeping_the_batch_where_the_code_chooses_the_gpus(workspace):
    chosen = f'import os\nos.environ["CUDA_VISIBLE_DEVICES"] = "{EIGHT}"\n'
    apply(keep_on_two(workspace.write(chosen + script("per_device_train_batch_size=8")), "train.py"))
    assert batches(workspace, "train.py") == [(2, 64)]
    assert '= "0,1"' in workspace.text()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--multi_gpu", "refuses --multi_gpu with one process"),
        ("--use_fsdp --use_parallelism_config --parallelism_config_dp_shard_size 8", "dp_shard_size fixes"),
    ],
)
def test_no_count_is_written_that_accelerate_refuses(workspace, options, reason):
    command = f"accelerate launch --num_processes 8 {options} {FLAGS.format(2)}\n"
    workspace.save("train.py", PARSING).save("run.sh", command)
    assert reason in action(workspace, "Keep batch 64 on 1 GPU", "run.sh").disabled


def test_a_constant_that_other_code_counts_with_stays(workspace):
    start = "BATCH = 16\nschedule = cosine(640 // BATCH)\n"
    apply(action(workspace.write(start + script("per_device_train_batch_size=BATCH")), "Keep batch 16 on 4"))
    assert workspace.text().startswith(start)


@pytest.mark.parametrize(
    "other",
    [
        "#- util.py\ndef save(done):\n    done.tokenizer.save_pretrained('out')\n",
        "#- util.py\ndef save(done):\n    getattr(done, 'tokenizer').save_pretrained('out')\n",
    ],
)
def test_a_name_that_another_module_reads_is_not_renamed_unasked(workspace, other):
    before = "from util import save\n" + script("", ", tokenizer=tok", "save(trainer)\n")
    workspace.write(before + other).cli("check", "--fix")
    assert workspace.text() == before


def test_a_datasets_own_tokenizer_does_not_hold_up_the_fix(workspace):
    own = "class Rows:\n    def load(self, t): self.tokenizer = t\n    def get(self): self.tokenizer\n"
    workspace.write(own + script("", ", tokenizer=tok")).cli("check", "--fix")
    assert workspace.text() == own + script("", ", processing_class=tok")


def test_a_key_that_another_script_reads_is_not_renamed_unasked(workspace):
    recipe = "output_dir: o\nper_device_train_batch_size: 4\nwarmup_ratio: 0.1\n"
    workspace.save("a.yaml", recipe).write("""
        import yaml
        from transformers import TrainingArguments
        args = TrainingArguments(**yaml.safe_load(open("a.yaml")))
        #- report.py
        import yaml
        print(yaml.safe_load(open("a.yaml")).get("warmup_ratio", 0))
    """).cli("check", "--fix", "--transformers", "5.27")
    assert workspace.text("a.yaml") == recipe


@pytest.mark.parametrize("written", ["save_epochs", "min_steps", "min_learning_rate", "num_eval_epochs"])
def test_a_name_with_another_meaning_is_no_correction(workspace, written):
    [finding] = workspace.write(script(f"{written}=4")).findings("--select", "unknown-argument")
    assert "Did you mean" not in finding["message"]
