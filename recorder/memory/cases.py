"""Runs on models with the shapes of well-known ones, as the scripts that a user would write."""

import json
import random
from typing import Any

from recorder import recordings

Case = dict[str, Any]

FOLDER = recordings.FOLDER / "memory"
MODELS: dict[str, Case] = json.loads((FOLDER / "models.json").read_text(encoding="utf-8"))
ENCODERS = ("bert", "roberta", "xlm-roberta", "distilbert")

_TASKS = {
    "CausalLM": "CAUSAL_LM",
    "SequenceClassification": "SEQ_CLS",
    "TokenClassification": "TOKEN_CLS",
    "MaskedLM": None,
    "Seq2SeqLM": "SEQ_2_SEQ_LM",
}
_LABELS = {"SequenceClassification": "1", "TokenClassification": '[1] * len(row["input_ids"])'}
_OPTIMIZERS = ("adamw_torch_fused", "adamw_torch_fused", "adamw_torch", "adamw_8bit", "adafactor", "sgd")
_ADAPTED_ONLY = ("gemma-2b", "gemma-2-2b", "phi-3-mini")  # too large to train whole beside other cases
_NOT_DRAWN = ("llama-3.1-8b", "mistral-7b", "qwen3-4b", "qwen3-1.7b", "llama-3.2-1b", "tinyllama-1.1b")


def draw(number: int) -> Case:
    chance = random.Random(number)
    pick = chance.choice
    names = [name for name in MODELS if name not in _NOT_DRAWN]
    model = names[number % len(names)]
    kind, is_large = MODELS[model]["model_type"], model in _ADAPTED_ONLY
    is_llm = kind not in (*ENCODERS, "t5", "gpt2")
    heads = {"t5": ["Seq2SeqLM"], "gpt2": ["CausalLM"]}.get(kind, list(_TASKS)[1:4])
    head = pick(["CausalLM"] * 6 + ["SequenceClassification"] if is_llm else heads)
    method = pick(["lora", "qlora"] + ["full"] * (not is_large) if is_llm else ["full", "full", "lora"])
    dtype = pick(["bfloat16"] * 3 + ["float32"] * (method != "qlora")) if is_llm else "float32"
    precision = pick(["bf16", "fp16", None]) if dtype == "float32" else "bf16"
    trainer = pick(["Trainer", "SFTTrainer"]) if head == "CausalLM" else "Trainer"
    length = pick([192, 320, 512]) * (pick([1, 2, 3]) if is_llm else 1)
    case: Case = {"model": model, "head": head, "dtype": dtype, "trainer": trainer, "length": length}
    if head == "Seq2SeqLM":
        case["target_length"] = 96
    if chance.random() < 0.15:
        case["eager"] = True
    if method != "full":
        targets = pick(["all-linear", None]) if kind not in ("distilbert", "phi3") else "all-linear"
        if head == "TokenClassification":  # PEFT refuses "all-linear" there
            targets = ["q_lin", "v_lin"] if kind == "distilbert" else None
        case["lora"] = {"r": pick([8, 32]), "target_modules": targets, "lora_dropout": pick([0.0, 0.1])}
    if method == "qlora":
        double = {"bnb_4bit_use_double_quant": pick([False, True])}
        case["quantization"] = {"load_in_4bit": True, "bnb_4bit_compute_dtype": "bfloat16", **double}
        case["kbit"] = pick([False, True])
    case["arguments"] = {
        "per_device_train_batch_size": pick([1, 2, 4] if head == "CausalLM" or is_llm else [4, 8, 16]),
        "gradient_accumulation_steps": pick([1, 3]),
        "gradient_checkpointing": chance.random() < (0.7 if is_large else 0.4),
        "bf16": precision == "bf16",
        "fp16": precision == "fp16",
        "optim": pick(_OPTIMIZERS),
        "save_strategy": pick(["no", "no", "steps"]),
    }
    return case | {"limit_gib": 23}


def rows(case: Case) -> str:
    """Every other row is a little short, so that a batch is padded as real ones are."""
    lengths = (case["length"] + (20 if index % 2 else -9) for index in range(400))
    return "".join(json.dumps({"text": " ".join("a" * length)}) + "\n" for length in lengths)


def script(case: Case) -> str:
    head, length, folder = case["head"], case["length"], f'"models/{case["model"]}"'
    loading = f"dtype=torch.{case['dtype']}" + ', attn_implementation="eager"' * ("eager" in case)
    if "quantization" in case:
        loading += f", quantization_config=BitsAndBytesConfig({_keywords(case['quantization'])})"
    lines = [
        "import peft, torch, transformers, trl",
        "from datasets import load_dataset",
        f"from transformers import AutoModelFor{head}, AutoTokenizer, BitsAndBytesConfig",
        f"tokenizer = AutoTokenizer.from_pretrained({folder})",
        f"model = AutoModelFor{head}.from_pretrained({folder}, {loading})",
        'data = load_dataset("json", data_files="rows.jsonl", split="train")',
    ]
    if case.get("kbit"):
        recomputes = f"use_gradient_checkpointing={case['arguments']['gradient_checkpointing']}"
        lines.append(f"model = peft.prepare_model_for_kbit_training(model, {recomputes})")
    if "lora" in case:
        config = f"peft.LoraConfig(task_type={_TASKS[head]!r}, {_keywords(case['lora'])})"
        lines.append(f"model = peft.get_peft_model(model, {config})")
    common = f'"out", max_steps=3, report_to="none", disable_tqdm=True, {_keywords(case["arguments"])}'
    if case["trainer"] == "SFTTrainer":
        lines.append(f"args = trl.SFTConfig({common}, max_length={length})")
        lines.append("trainer = trl.SFTTrainer(model, args, train_dataset=data, processing_class=tokenizer)")
    else:
        collator = "DataCollatorWithPadding" if head == "SequenceClassification" else "DataCollatorForSeq2Seq"
        labels = _LABELS.get(head, 'row["input_ids"]')
        if target := case.get("target_length"):
            labels = f'tokenizer(text_target=row["text"], truncation=True, max_length={target})["input_ids"]'
        lines += [
            f'data = data.map(lambda row: tokenizer(row["text"], truncation=True, max_length={length}))',
            f'data = data.map(lambda row: {{"labels": {labels}}}, remove_columns=["text"])',
            f"args = transformers.TrainingArguments({common})",
            f"trainer = transformers.Trainer(model, args, transformers.{collator}(tokenizer), data)",
        ]
    return "\n".join([*lines, "trainer.train()", ""])


def _keywords(values: Case) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
