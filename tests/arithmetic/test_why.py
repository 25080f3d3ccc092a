"""`steplint why`: the calculator, and explanations of totals that people have asked about."""

import io
import json
import random

import pytest

import steplint
from steplint.model.plan import FIELDS
from steplint.why.open_run import why_markdown

FORUM_RUN = "--examples 7000 --batch-size 4 --accumulation 16 --epochs 5"


def explanations(workspace, flags):
    return workspace.report("why", *flags.split())["explanations"]


def banner(examples, epochs, batch, whole_batch, accumulation, total, prefix=""):
    lines = [
        "***** Running training *****",
        f"  Num examples = {examples:,}",
        f"  Num Epochs = {epochs:,}",
        f"  Instantaneous batch size per device = {batch}",
        f"  Total train batch size (w. parallel, distributed & accumulation) = {whole_batch}",
        f"  Gradient Accumulation steps = {accumulation}",
        f"  Total optimization steps = {total:,}",
    ]
    return "".join(f"{prefix}{line}\n" for line in lines)


def unsloth_banner(examples, epochs, batch, accumulation, total):
    return (
        "Unsloth - 2x faster free finetuning | Num GPUs used = 1\n"
        f"Num examples = {examples:,} | Num Epochs = {epochs} | Total steps = {total:,}\n"
        f"Batch size per device = {batch} | Gradient accumulation steps = {accumulation}\n"
        f"Data Parallel GPUs = 1 | Total batch size ({batch} x {accumulation} x 1) = {batch * accumulation}\n"
    )


def of_log(workspace, log, flags=""):
    workspace.save("train.log", log)
    return explanations(workspace, f"--log train.log {flags}")


def test_the_calculator_needs_no_file(workspace):
    report = workspace.report("why", *FORUM_RUN.split(), "--devices", 1, "--transformers", "4.17")
    (run,) = report["runs"]
    assert run["total_steps"] == {"value": 545, "certainty": "exact", "origin": "109 × 5 epochs"}
    assert (run["path"], run["cell"], run["line"], run["assumes"]) == (None, None, None, [])
    assert set(FIELDS) <= run.keys()
    assert report["findings"] == []
    assert "explanations" not in report


def test_the_calculator_shows_the_other_side_of_the_rounding(workspace):
    out = workspace.cli("why", *FORUM_RUN.split()).out
    assert "~550" in out
    assert "Before transformers 4.52 the total is 545 (109 × 5 epochs)." in out


def test_the_calculator_says_what_it_lacks(workspace):
    assert "--examples N" in workspace.cli("why", "--batch-size", 4).out


@pytest.mark.parametrize(
    ("flags", "total", "assumes"),
    [
        (FORUM_RUN, 545, {"transformers": "4.51"}),
        ("--examples 31,091 --batch-size 64 --accumulation 4 --epochs 5", 605, {"transformers": "4.51"}),
        ("--examples 1025024 --batch-size 2 --accumulation 16 --devices 4", 24024, {"epochs": 3}),
    ],
)
def test_the_three_forum_questions(workspace, flags, total, assumes):
    best = explanations(workspace, f"{flags} --observed {total}")[0]
    assert (best["total_steps"], best["assumes"]) == (total, assumes)


# Threads on github.com, with the numbers that they give. A test's causes are those that the thread
# names; where it names none, they follow from its banner, its settings and its date.
REPORTED_WITH_A_BANNER = {
    "huggingface/open-r1/issues/483": (banner(5498, 1, 8, 224, 4, 196), {"prompts_per_step": 28}),
    "huggingface/trl/issues/3442": (banner(1283, 1, 1, 4, 1, 1283), {"prompts_per_step": 1}),
    "hiyouga/LlamaFactory/issues/4783": (banner(900, 10, 1, 16, 8, 560), {"transformers": "4.51"}),
    "huggingface/optimum-neuron/issues/198": (banner(287113, 1, 1, 32, 1, 287113), {"devices": 1}),
    "unslothai/unsloth/issues/1140": (unsloth_banner(467, 5, 2, 4, 290), {"transformers": "4.51"}),
    "unslothai/unsloth/issues/2765": (
        unsloth_banner(7473, 1, 8, 4, 1000),
        {"prompts_per_step": 4, "max_steps": 1000},
    ),
}
REPORTED_WITH_SETTINGS = {
    "modelscope/ms-swift/issues/5145": (
        "--examples 12000 --batch-size 1 --accumulation 2 --devices 8 --observed 18000",
        ["shared-batches", "default-epochs"],
    ),
    "modelscope/ms-swift/issues/1671": (
        "--examples 3200 --batch-size 1 --epochs 1 --observed 198",
        ["accumulation", "validation-split"],
    ),
    "modelscope/ms-swift/issues/4366": (
        "--examples 396746 --batch-size 4 --accumulation 4 --devices 8 --observed 9297",
        ["release", "default-epochs"],
    ),
    "modelscope/ms-swift/issues/4341": (
        "--examples 7136 --batch-size 8 --accumulation 8 --devices 2 --epochs 1 --observed 441",
        ["validation-split", "generations"],
    ),
    "modelscope/ms-swift/issues/4553": (
        "--examples 1000 --batch-size 1 --accumulation 8 --devices 2 --epochs 1 --observed 500",
        ["generations"],
    ),
    "RapidFireAI/rapidfireai/pull/44": (
        "--examples 128 --batch-size 8 --accumulation 1 --epochs 3 --observed 384",
        ["generations"],
    ),
}


@pytest.mark.parametrize("thread", REPORTED_WITH_A_BANNER)
def test_a_banner_from_a_bug_report(workspace, thread):
    log, assumes = REPORTED_WITH_A_BANNER[thread]
    assert of_log(workspace, log)[0]["assumes"] == assumes


@pytest.mark.parametrize("thread", REPORTED_WITH_SETTINGS)
def test_a_total_from_a_bug_report(workspace, thread):
    flags, causes = REPORTED_WITH_SETTINGS[thread]
    assert explanations(workspace, flags)[0]["causes"] == causes


@pytest.mark.parametrize(
    ("flags", "causes", "assumes"),
    [
        (f"{FORUM_RUN} --observed 550", [], {}),
        (f"{FORUM_RUN} --observed 275", ["devices"], {"devices": 2}),
        (f"{FORUM_RUN} --devices 4 --observed 70", ["devices"], {"devices": 8}),
        (f"{FORUM_RUN} --transformers 4.40 --observed 550", ["release"], {"transformers": "4.52"}),
        (f"{FORUM_RUN} --observed 330", ["default-epochs"], {"epochs": 3}),
        (f"{FORUM_RUN} --observed 495", ["validation-split"], {"examples": 6300}),
        (f"{FORUM_RUN} --observed 547", ["rounded-once"], {"max_steps": 547}),
        (f"{FORUM_RUN} --max-steps 77 --observed 77", ["max-steps"], {}),
        (f"{FORUM_RUN} --max-steps 77 --observed 550", ["no-max-steps"], {"max_steps": -1}),
        ("--examples 1001 --batch-size 8 --epochs 1 --observed 125", ["drop-last"], {"examples": 1000}),
        ("--batch-size 4 --epochs 2 --observed 14", ["examples"], {"examples": 28}),
        ("--observed 500", ["max-steps"], {"max_steps": 500}),
    ],
)
def test_each_cause(workspace, flags, causes, assumes):
    best = explanations(workspace, flags)[0]
    assert (best["causes"], best["assumes"]) == (causes, assumes)


def test_the_trl_release_decides_whether_leftover_prompts_count(workspace):
    flags = "--examples 1003 --batch-size 4 --accumulation 4 --devices 2 --epochs 1 --transformers 4.56"

    def causes(trl, total):
        return [each["causes"] for each in explanations(workspace, f"{flags} --trl {trl} --observed {total}")]

    assert causes("0.20", 250)[0] == causes("0.19", 251)[0] == ["generations"]
    assert ["generations"] not in causes("0.20", 251) + causes("0.14", 251)


def test_fractional_epochs_that_the_log_rounded_up(workspace):
    workspace.save("train.log", banner(1000, 3, 8, 8, 1, 313))
    report = workspace.report("why", "--log", "train.log")
    assert report["explanations"][0]["assumes"] == {"epochs": 2.5}
    assert report["runs"][0]["epochs"]["certainty"] == "at_most"


def test_a_streamed_dataset(workspace):
    (only,) = of_log(workspace, banner(8000, 2**63 - 1, 8, 8, 1, 1000))
    assert (only["causes"], only["assumes"]) == (["stream", "max-steps"], {"max_steps": 1000})


def test_a_progress_bar_gives_the_total_and_flags_the_rest(workspace):
    bar = "  2%|▏         | 9/545 [00:31<30:44,  3.44s/it]"
    assert of_log(workspace, bar, FORUM_RUN)[0]["assumes"] == {"transformers": "4.51"}


def test_every_explanation_gives_the_total_when_its_assumptions_are_supplied(workspace):
    chance, replayed = random.Random(1), 0
    for _ in range(12):
        given = {
            "examples": chance.randint(500, 90_000),
            "per_device_batch_size": chance.choice((2, 4, 8)),
            "gradient_accumulation_steps": chance.choice((1, 4, 16)),
        }
        hidden = {"devices": chance.choice((1, 2, 8)), "transformers": chance.choice(("4.40", "5.0"))}
        total = steplint.plan(**given, **hidden).total_steps.value
        flags = "--examples {} --batch-size {} --accumulation {}".format(*given.values())
        for each in explanations(workspace, f"{flags} --observed {total}"):
            if "prompts_per_step" not in each["assumes"]:
                assert steplint.plan(**{**given, **each["assumes"]}).total_steps.value == total
                replayed += 1
    assert replayed >= 12


def test_it_says_when_nothing_plausible_fits(workspace):
    assert explanations(workspace, f"{FORUM_RUN} --observed 9973") == []
    outcome = workspace.cli("why", *FORUM_RUN.split(), "--observed", 9973)
    assert outcome.status == 0
    assert "Nothing plausible gives 9,973 steps" in outcome.out


def test_the_text_shows_the_sums(workspace):
    out = workspace.cli("why", *FORUM_RUN.split(), "--observed", 545).out
    assert out.splitlines()[:6] == [
        "Why 545 steps?",
        "",
        "  1. transformers is older than 4.52, and so rounds an epoch's steps down.",
        "       7,000 examples ÷ 4 a batch = 1,750 batches",
        "       1,750 batches ÷ 16 a step = 109.375, rounded down to 109 steps",
        "       109 × 5 epochs = 545 steps",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_log_on_standard_input(workspace, monkeypatch, encoding):
    log = banner(7000, 5, 4, 64, 16, 545, prefix="[café] ")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(log.encode(encoding))))
    assert explanations(workspace, "--log -")[0]["assumes"] == {"transformers": "4.51"}


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--log absent.log", "absent.log cannot be read: no such file"),
        ("--log prose.log", "prose.log shows no total"),
        ("--log .", ". cannot be read"),
        ("--batch-size 0", "--batch-size: must be a number above 0"),
        ("--accumulation 1.5", "--accumulation: must be a whole number"),
        ("--epochs nan", "--epochs: must be a number above 0"),
        ("--epochs 2,5", "--epochs: must be a number above 0"),
        ("--observed many", "--observed: must be a number above 0"),
    ],
)
def test_wrong_usage(workspace, flags, complaint):
    outcome = workspace.save("prose.log", "It trains.").cli("why", *flags.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert complaint in outcome.err


def test_the_editor_explains_a_typed_total_by_the_open_run(workspace):
    workspace.write("""
        from transformers import TrainingArguments
        # steplint: examples=7000
        TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=16)
    """)
    (run,) = workspace.analyse()[0].runs
    assert "110 × 3 epochs = 330 steps. The epochs default to 3." in why_markdown("330", run)
    assert "1. The run has 2 devices" in why_markdown(" 165 steps", run)
    assert "older than 4.52" in why_markdown(banner(900, 10, 1, 16, 8, 560), run)


def test_the_editor_asks_for_a_total():
    assert "shows no total" in why_markdown("[click](command:evil)", None)


def test_a_logged_epoch_rules_out_other_lengths_of_an_epoch(workspace):
    line = "{{'loss': 0.5, 'epoch': {}, 'global_step/max_steps': '60/240'}}"
    flags = "--examples 1920 --batch-size 8 --accumulation 1"
    assert of_log(workspace, line.format(0.25), flags)[0]["assumes"] == {"epochs": 1}
    assert of_log(workspace, line.format(1.0), flags)[0]["assumes"] == {"devices": 4, "epochs": 4}


@pytest.mark.parametrize("entries", [0, 80_000])
def test_a_trainer_state(workspace, entries):
    history = [{"epoch": 0.1, "loss": 1.0, "step": 7}] * entries
    state = {
        "global_step": 500,
        "epoch": 4.57,
        "max_steps": 545,
        "num_train_epochs": 5,
        "train_batch_size": 4,
    }
    text = json.dumps({**state, "log_history": history}, indent=2, sort_keys=True)
    best = of_log(workspace, text, "--examples 7000 --accumulation 16")[0]
    assert (best["total_steps"], best["assumes"]) == (545, {"transformers": "4.51"})


def test_an_evaluations_bar(workspace):
    inner = " 15%|█▌   | 2/13 [00:00<00:00, 17.92it/s]\x1b[A\n"
    assert of_log(workspace, inner)[0]["causes"] == ["evaluation-bar"]
    both = inner + "  2%|▏   | 9/550 [00:31<30:44,  3.44s/it]"
    assert of_log(workspace, both, FORUM_RUN)[0]["total_steps"] == 550
    assert of_log(workspace, both, "--observed 13")[0]["causes"] == ["evaluation-bar"]
    assert "The bar of 13 in the log is an evaluation's" in workspace.cli("why", "--log", "train.log").out


def test_the_editor_tries_the_open_runs_own_framework_on_other_devices(workspace):
    workspace.write("""
        from trl import GRPOConfig
        # steplint: examples=1200 trl=0.24 transformers=4.57
        GRPOConfig("out", per_device_train_batch_size=9, num_generations=9, num_train_epochs=1)
    """)
    (run,) = workspace.analyse()[0].runs
    assert run.plan.total_steps.value == 1200
    assert "1. The run has 4 devices" in why_markdown("300", run)
