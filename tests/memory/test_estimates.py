"""Where the estimate's inputs come from, and what it says when it has none."""

import json

import pytest

from recorder import recordings
from recorder.memory.cases import MODELS

QWEN = MODELS["qwen2.5-0.5b"]
SCRIPT = """
import peft, torch, transformers, trl
from datasets import load_dataset
tokenizer = transformers.AutoTokenizer.from_pretrained("{name}")
model = transformers.AutoModelForCausalLM.from_pretrained("{name}", dtype=torch.bfloat16, {loading})
data = load_dataset("some/set", split="train")
data = data.map(lambda row: tokenizer(row["text"], {cut}))
{then}
args = transformers.TrainingArguments("out", per_device_train_batch_size=2, bf16=True, {arguments})
transformers.Trainer(model, args, train_dataset=data).train()
"""
PARTS = {"name": "base", "loading": "", "cut": "truncation=True, max_length=512", "then": "", "arguments": ""}

# A recorded run that every form below restates.
RECORDED = next(
    case
    for case in recordings.read("memory/h200-5.17")
    if (case["model"], case["trainer"], case["dtype"]) == ("qwen2.5-0.5b", "SFTTrainer", "bfloat16")
    and not {"lora", "out_of_memory"} & {*case, *case["observed"]}
)


@pytest.fixture
def project(workspace):
    workspace.save("requirements.txt", "transformers==5.17.0\ntrl==1.20.0\n")
    return workspace.save("base/config.json", json.dumps(QWEN))


def run_with(project, *words, **parts):
    return project.write(SCRIPT.format(**PARTS | parts)).run(*words)


def peak_with(project, *words, **parts):
    return run_with(project, *words, **parts)["peak_memory"]


SETTINGS = {"max_length": RECORDED["length"], **RECORDED["arguments"], "output_dir": "out"}
TRL = {"model_name_or_path": "base", "dataset_name": "some/set", "dtype": "bfloat16", **SETTINGS}
CODE = f"""import trl
args = trl.SFTConfig(**{SETTINGS}, model_init_kwargs={{"dtype": "bfloat16"}})
trl.SFTTrainer("base", args, train_dataset=data).train()
"""
FORMS = {
    "train.py": CODE,
    "train.ipynb": f"# %%\n{CODE}",
    "run.sh": "trl sft " + " ".join(f"--{name} {value}" for name, value in TRL.items()),
    "sft.yaml": "".join(f"{name}: {json.dumps(value)}\n" for name, value in TRL.items())
    + "#- run.sh\ntrl sft --config sft.yaml",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_kind_of_file_gives_the_recorded_peak(project, name):
    peak = project.write(f"#- {name}\n{FORMS[name]}\n").run("--devices=1")["peak_memory"]
    assert peak["certainty"] == "estimate", peak
    assert peak["value"] == pytest.approx(RECORDED["observed"]["peak_memory"], rel=0.1)


def test_the_config_is_found_in_the_hugging_face_cache(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    assert peak_with(project, name="Qwen/Small")["value"] is None
    project.save("../hf/hub/models--Qwen--Small/refs/main", "abc123")
    project.save("../hf/hub/models--Qwen--Small/snapshots/abc123/config.json", json.dumps(QWEN))
    assert peak_with(project, name="Qwen/Small")["value"] == peak_with(project)["value"] > 0


def test_a_given_length_stands_in_for_one_that_the_code_lacks(project):
    run = run_with(project, cut="")
    assert run["peak_memory"]["value"] is None
    assert "length" in run["peak_memory"]["origin"]
    assert run["checkpoint_size"]["certainty"] == "estimate"
    assert "weights" in project.cli("explain").out
    assert peak_with(project, "--length=512", cut="")["value"] == peak_with(project)["value"]


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"arguments": "use_liger_kernel=True"}, "iger"),
        ({"arguments": "torch_compile=True"}, "torch_compile"),
        ({"arguments": "optim='galore_adamw'"}, "galore_adamw"),
        ({"arguments": "use_cpu=True"}, "GPU"),
        ({"arguments": "gradient_checkpointing=outside()"}, "outside"),
        ({"loading": "quantization_config=transformers.BitsAndBytesConfig(load_in_8bit=True)"}, "8 bits"),
        ({"loading": "**outside()"}, "outside"),
        ({"then": "model = peft.get_peft_model(model, peft.LoraConfig(use_dora=True))"}, "use_dora"),
        ({"then": "model = peft.get_peft_model(model, peft.IA3Config())"}, "IA3Config"),
        ({"then": "import surgery; surgery.freeze(model)"}, "freeze"),
        ({"then": "for each in model.model.parameters(): each.requires_grad = False"}, ""),
        ({"name": "./missing"}, "no config.json"),
    ],
)
def test_what_is_not_modelled_has_no_peak_and_says_why(project, parts, reason):
    peak = peak_with(project, **parts)
    assert (peak["value"], peak["certainty"]) == (None, "unknown")
    assert reason in peak["origin"]


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ("{", "not a JSON object"),
        ("[1]", "not a JSON object"),
        ("{}", "model_type"),
        ({"model_type": "qwen2_moe"}, "qwen2_moe"),
        ({"model_type": ["qwen2"]}, "model_type"),
        ({"hidden_size": "896"}, "hidden_size"),
        ({"hidden_size": True}, "hidden_size"),
        ({"num_attention_heads": 0}, "num_attention_heads"),
        ({"num_hidden_layers": 10**30}, "num_hidden_layers"),
        ({"vocab_size": float("nan")}, ""),
        ({"intermediate_size": -1}, "intermediate_size"),
    ],
)
def test_a_config_that_no_model_has_gives_a_reason(project, config, reason):
    project.save("base/config.json", config if isinstance(config, str) else json.dumps(QWEN | config))
    run = run_with(project)
    assert run["effective_batch_size"]["value"] == 2
    for field in ("peak_memory", "checkpoint_size", "parameters"):
        assert run[field]["value"] is None
        assert reason in run[field]["origin"]


def test_each_stage_of_zero_takes_less_and_is_said_not_to_be_recorded(project):
    peaks, settings = [], "deepspeed='zero.json', gradient_accumulation_steps=2"
    for stage in (1, 2, 3):
        project.save("zero.json", json.dumps({"zero_optimization": {"stage": stage}}))
        peaks.append(peak_with(project, "--devices=8", arguments=settings)["value"])
    assert peaks[0] > peaks[1] > peaks[2]
    assert "not recorded" in " ".join(project.cli("explain", "--devices=8").out.split())
    assert "how many devices" in project.run()["peak_memory"]["origin"]


def test_ddp_keeps_a_second_copy_of_the_gradients(project):
    alone, shared = (run_with(project, f"--devices={count}") for count in (1, 4))
    extra = shared["peak_memory"]["value"] - alone["peak_memory"]["value"]
    assert extra == pytest.approx(2 * alone["trainable_parameters"]["value"])


@pytest.mark.parametrize(("name", "most"), [("xlm-roberta-base", 512), ("gpt2", 1024), ("qwen3-0.6b", None)])
def test_padding_to_the_tokenizers_own_limit(project, name, most):
    project.save("base/config.json", json.dumps(MODELS[name]))
    script = SCRIPT.replace("CausalLM", "SequenceClassification")

    def peak(cut):
        return project.write(script.format(**PARTS | {"cut": cut})).run()["peak_memory"]["value"]

    assert peak("truncation=True, padding='max_length'") == peak(f"truncation=True, max_length={most}")
    assert peak("truncation=True") is None


def test_precision_that_follows_the_gpu_is_mixed(project):
    def peak(precision):
        script = SCRIPT.replace("bf16=True", precision).replace("bfloat16", "float32")
        return project.write(script.format(**PARTS)).run()["peak_memory"]["value"]

    assert peak("fp16=torch.cuda.is_available()") == peak("fp16=True") != peak("fp16=False")
    assert peak("fp16=outside()") is None


def test_the_deepspeed_configs_that_ms_swift_ships(project):
    def peak(config):
        command = (
            f"NPROC_PER_NODE=4 swift sft --model base --dataset a/b --max_length 64 --deepspeed {config}"
        )
        return project.save("run.sh", command).run()["peak_memory"]["value"]

    project.save("own.json", json.dumps({"zero_optimization": {"stage": 3}}))
    assert peak("zero3") == peak("own.json") < peak("zero2")
    assert peak("zero3_offload") is None
