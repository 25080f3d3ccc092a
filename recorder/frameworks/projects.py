"""A case as the files that a user would write. The library runs them, and the tests read the same."""

import json
from typing import Any

Case = dict[str, Any]

MODEL = "../model"

_ROWS: dict[str, dict[str, object]] = {
    "text": {"text": "a b c"},
    "prompt": {"prompt": "a b"},
    "pair": {"prompt": "a", "chosen": " b", "rejected": " c"},
    "labelled": {"prompt": "a", "completion": " b", "label": True},
    "sentences": {"anchor": "a {}", "positive": "b {}"},
    "instruction": {"instruction": "a", "input": "", "output": "b"},
    "ranked": {"instruction": "a", "input": "", "chosen": "b", "rejected": "c"},
    "chat": {"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]},
}

_ON_CPU = {"output_dir": "out", "use_cpu": True, "report_to": "none", "bf16": False}

_TRL_SCRIPT = """\
from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer
from {module} import {kind}Config, {kind}Trainer

args = {kind}Config({arguments})
trainer = {kind}Trainer(
    model={model},
    args=args,
    processing_class=AutoTokenizer.from_pretrained("../model"),
    train_dataset=load_dataset("json", data_files="data0.jsonl", split="train"),
    eval_dataset=load_dataset("json", data_files="data0.jsonl", split="train[:4]"),{more}
)
trainer.train()
"""

_SENTENCE_SCRIPT = """\
from datasets import DatasetDict, load_dataset
from sentence_transformers import SentenceTransformer, losses
from sentence_transformers import SentenceTransformerTrainer, SentenceTransformerTrainingArguments

model = SentenceTransformer("../model", device="cpu")
args = SentenceTransformerTrainingArguments({arguments})
loss = losses.MultipleNegativesRankingLoss(model)
SentenceTransformerTrainer(model=model, args=args, train_dataset={dataset}, loss=loss).train()
"""


def files(case: Case) -> dict[str, str]:
    """`train.py` or `train.yaml`, and a `data<i>.jsonl` for each count in the case's `rows`."""
    row = json.dumps(_ROWS[case["data"]]) + "\n"
    data = {
        f"data{index}.jsonl": "".join(row.replace("{}", str(number)) for number in range(count))
        for index, count in enumerate(case["rows"])
    }
    return {**data, **_WRITERS[case["framework"]](case, list(data))}


def state_file(case: Case) -> str:
    return f"out/checkpoint-{case['stopped_at']}/trainer_state.json"


def _trl(case: Case, data: list[str]) -> dict[str, str]:
    if case.get("command"):
        mixture = [
            {"path": "json", "data_files": name, **entry}
            for name, entry in zip(data, case["entries"], strict=True)
        ]
        return _recipe({"model_name_or_path": MODEL, "datasets": mixture, **_arguments(case)})
    kind = case["kind"]
    model = f'AutoModelForCausalLM.from_pretrained("{MODEL}")'
    more = f"\n    ref_model={model}," if kind in ("DPO", "KTO") else ""
    if kind == "Reward":
        model = f'AutoModelForSequenceClassification.from_pretrained("{MODEL}", num_labels=1)'
    if kind in ("GRPO", "RLOO"):
        more = "\n    reward_funcs=lambda completions, **others: [float(len(text)) for text in completions],"
    module = case.get("module", "trl")
    script = _TRL_SCRIPT.format(module=module, kind=kind, arguments=_keywords(case), model=model, more=more)
    return {"train.py": script}


def _sentence_transformers(case: Case, data: list[str]) -> dict[str, str]:
    loads = [f'load_dataset("json", data_files="{name}", split="train")' for name in data]
    members = ", ".join(f'"part{index}": {load}' for index, load in enumerate(loads))
    dataset = loads[0] if len(loads) == 1 else f"DatasetDict({{{members}}})"
    return {"train.py": _SENTENCE_SCRIPT.format(arguments=_keywords(case), dataset=dataset)}


def _llama_factory(case: Case, data: list[str]) -> dict[str, str]:
    listed = {
        name.removesuffix(".jsonl"): {"file_name": name, **entry}
        for name, entry in zip(data, case["entries"], strict=True)
    }
    recipe = {
        "model_name_or_path": MODEL,
        "do_train": True,
        "finetuning_type": "full",
        "template": "default",
        "dataset_dir": ".",
        "dataset": ",".join(listed),
    }
    return {"dataset_info.json": json.dumps(listed), **_recipe({**recipe, **_arguments(case)})}


def _swift(case: Case, data: list[str]) -> dict[str, str]:
    recipe = {
        "model": MODEL,
        "model_type": "llama",
        "template": "default",
        "torch_dtype": "float32",
        "fp16": False,
        "check_model": False,
        "dataloader_num_workers": 0,
        "dataset": [name + entry for name, entry in zip(data, case["entries"], strict=True)],
    }
    return _recipe({**recipe, **_arguments(case)})


def _axolotl(case: Case, data: list[str]) -> dict[str, str]:
    recipe = {
        "base_model": MODEL,
        "output_dir": "out",
        "learning_rate": 0.001,
        "optimizer": "adamw_torch",
        "bf16": False,
        "fp16": False,
        "dataset_num_proc": 1,
        "dataset_prepared_path": "prepared",
        "dataloader_num_workers": 0,
        "datasets": [
            {"path": name, "type": "alpaca", **entry}
            for name, entry in zip(data, case["entries"], strict=True)
        ],
    }
    return _recipe({**recipe, **_backend(case), **case["arguments"]})


def _backend(case: Case) -> Case:
    return {"ddp_backend": "gloo"} if case["processes"] > 1 else {}


def _arguments(case: Case) -> Case:
    return {**_ON_CPU, **_backend(case), **case["arguments"]}


def _keywords(case: Case) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in _arguments(case).items())


def _recipe(keys: Case) -> dict[str, str]:
    return {"train.yaml": "".join(f"{name}: {json.dumps(value)}\n" for name, value in keys.items())}


_WRITERS = {
    "trl": _trl,
    "sentence-transformers": _sentence_transformers,
    "llama-factory": _llama_factory,
    "ms-swift": _swift,
    "axolotl": _axolotl,
}
