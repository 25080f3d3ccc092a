"""What a step computes, from each framework's keys and defaults."""

import pytest

from steplint.frameworks.registry import framework_for

FACTORY = "stage: sft\ndo_train: true\nmodel_name_or_path: a/b\ndataset: d\n"
SWIFT = "model: a/b\ndataset: d\nuse_hf: true\nnum_train_epochs: 1\n"
AXOLOTL = "base_model: a/b\ndatasets: [{path: c/d}]\nmicro_batch_size: 1\n"
TRL = "model_name_or_path: a/b\ndataset_num_proc: 2\nper_device_train_batch_size: 1\n"


def workload(workspace, recipe):
    (run,) = workspace.save("a.yaml", recipe).analyse("a.yaml")[0].runs
    return framework_for(run).workload(run.declaration, run.facts)


def summary(found):
    model = found.model
    return (
        model.keywords.get("dtype").value,
        model.keywords.section("quantization_config").get("load_in_4bit").value,
        model.peft and (model.peft.keywords.get("r").value, model.peft.keywords.get("target_modules").value),
        found.length.value,
        found.arguments.flag("gradient_checkpointing").value,
    )


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (FACTORY + "quantization_bit: 4", ("auto", True, (8, "all-linear"), 2048, True)),
        (FACTORY + "lora_target: q, v\ncutoff_len: 64", ("auto", None, (8, ["q", "v"]), 64, True)),
        (FACTORY + "finetuning_type: full", ("float32", None, None, 2048, True)),
        (SWIFT + "lora_rank: 4", ("auto", None, (4, "all-linear"), None, True)),
        (AXOLOTL, ("bfloat16", None, None, 512, False)),
        (TRL + "use_peft: true\nload_in_4bit: true", ("float32", True, (16, None), 1024, True)),
    ],
)
def test_a_recipe_comes_to_a_call_of_from_pretrained(workspace, recipe, expected):
    found = workload(workspace, recipe)
    assert summary(found) == expected
    assert (found.model.name.value, found.model.changed, found.unmodelled) == ("a/b", None, None)


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (FACTORY.replace("sft", "dpo"), "stage"),
        (FACTORY + "enable_liger_kernel: true", "enable_liger_kernel"),
        (SWIFT + "rlhf_type: dpo", "rlhf_type"),
        (AXOLOTL + "adapter: lora", "LoRA kernels"),
        (TRL + "beta: 0.1", "DPOTrainer"),
    ],
)
def test_any_other_step_names_its_cause(workspace, recipe, cause):
    assert cause in str(workload(workspace, recipe).unmodelled.origin)


def test_packed_sequences_are_full(workspace):
    found = workload(workspace, AXOLOTL + "sample_packing: true\nsequence_len: 256")
    assert (found.length.value, found.padded) == (256, True)
