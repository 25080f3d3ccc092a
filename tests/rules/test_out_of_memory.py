import json

import pytest

from tests.editor.samples import GPT2
from tests.rules.offers import action, apply

SCRIPT = """
    # steplint: examples=6400 length=1024 devices=1 transformers=5.17 {facts}
    from transformers import AutoModelForCausalLM, Trainer, TrainingArguments
    model = AutoModelForCausalLM.from_pretrained("gpt2")
    args = TrainingArguments("out", per_device_train_batch_size={batch}, gradient_accumulation_steps={steps})
    Trainer(model, args, train_dataset=train).train()
"""


def project(workspace, facts="", batch=32, steps=1):
    workspace.save("gpt2/config.json", json.dumps(GPT2))
    return workspace.write(SCRIPT.format(facts=facts, batch=batch, steps=steps))


def test_there_is_a_finding_only_where_the_card_is_given_and_too_small(workspace):
    assert project(workspace).findings() == workspace.findings("--gpu-memory", 500) == []
    [finding] = workspace.findings("--gpu-memory", 16)
    assert (finding["rule"], finding["severity"]) == ("out-of-memory", "warning")


@pytest.mark.parametrize(("batch", "steps"), [(32, 1), (1, 32)])
def test_fitting_keeps_the_effective_batch_and_the_total(workspace, batch, steps):
    before = project(workspace, "gpu_memory=16", batch, steps).run()
    apply(action(workspace, "Fit on 16 GiB"))
    after = workspace.run()
    assert 1 < after["per_device_batch_size"]["value"] < 32
    assert after["peak_memory"]["value"] < 16 * 2**30
    assert all(
        after[name]["value"] == before[name]["value"] for name in ("effective_batch_size", "total_steps")
    )


def test_every_run_has_the_fields_and_explain_the_parts(workspace):
    run = project(workspace).run()
    assert (run["parameters"]["value"], run["peak_memory"]["certainty"]) == (124_439_808, "estimate")
    assert all(
        word in workspace.cli("explain").out for word in ("activations", "≈ is an estimate", "fall most")
    )
    assert workspace.report("why", "--examples", 8)["runs"][0]["checkpoint_size"]["certainty"] == "unknown"


def test_an_accumulation_that_is_a_formula_follows_the_batch(workspace):
    text = project(workspace, "gpu_memory=16", "MICRO", "32 // MICRO").text()
    workspace.save("train.py", "MICRO = 32\n" + text)
    apply(action(workspace, "Fit on 16 GiB"))
    assert workspace.text().startswith("MICRO = 4\n")
    assert workspace.values("effective_batch_size") == [32]


def test_a_split_that_changes_the_total_is_named_but_not_made(workspace):
    project(workspace, "gpu_memory=16", steps="1, dataloader_drop_last=True")
    [finding] = workspace.findings("--examples", 1001, "--select", "out-of-memory")
    assert finding["message"].endswith("would fit, but changes the total steps.")
    assert finding["fixes"] == []
