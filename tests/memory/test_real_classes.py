"""Parameter counts equal those of the real classes. STEPLINT_TEST_PYTHON names a Python that has them."""

import json
import os
import subprocess

import pytest

from recorder.memory.cases import MODELS

PYTHON = os.environ.get("STEPLINT_TEST_PYTHON")
PUBLISHED = (
    *("HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "google-t5/t5-small"),
    *("google/flan-t5-base", "google-bert/bert-base-cased", "dslim/bert-base-NER"),
    *("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "distilbert/distilbert-base-uncased"),
)

COUNT = """
import json, pathlib, sys
import huggingface_hub, peft, torch, transformers

for name in sys.argv[1:]:
    huggingface_hub.hf_hub_download(name, "config.json", local_dir=f"models/{name.split('/')[1]}-published")
ADAPTER = "peft.get_peft_model(model, peft.LoraConfig(r=4, target_modules='all-linear', task_type={!r}))"
OTHERS = {"SequenceClassification": "SEQ_CLS", "TokenClassification": None, "QuestionAnswering": None}
counts = {}
for folder in pathlib.Path("models").iterdir():
    config = transformers.AutoConfig.from_pretrained(folder)
    first = "MaskedLM" if "bert" in config.model_type else "CausalLM"
    for head, task in ({"Seq2SeqLM": None} if config.is_encoder_decoder else {first: None, **OTHERS}).items():
        loader = getattr(transformers, f"AutoModelFor{head}")
        if type(config) not in loader._model_mapping:
            continue
        with torch.device("meta"):
            model = loader.from_config(config)
            if not getattr(config, "scale_decoder_outputs", True):  # loading unties Flan-T5's head
                model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
            for adapter in ("model", ADAPTER.format(task)):
                sizes = [(each.numel(), each.requires_grad) for each in eval(adapter).parameters()]
                code = f"model = transformers.AutoModelFor{head}.from_pretrained({folder.as_posix()!r})"
                counts[f"{code}\\nmodel = {adapter}"] = [
                    sum(size for size, _ in sizes), sum(size for size, trains in sizes if trains)
                ]
print(json.dumps(counts))
"""


@pytest.mark.skipif(not PYTHON, reason="STEPLINT_TEST_PYTHON is not set")
def test_every_architecture_and_head_whole_and_with_lora(workspace):
    for name, config in MODELS.items():
        workspace.save(f"models/{name}/config.json", json.dumps(config))
    real = json.loads(subprocess.check_output([PYTHON, "-c", COUNT, *PUBLISHED]))
    assert len(real) > 2 * (len(MODELS) + len(PUBLISHED))
    train = "transformers.Trainer(model, transformers.TrainingArguments('out')).train()"
    for number, code in enumerate(real):
        workspace.save(f"{number}.py", f"import peft, transformers\n{code}\n{train}\n")
    fields = ("parameters", "trainable_parameters")
    runs = {run["path"]: [run[field]["value"] for field in fields] for run in workspace.runs()}
    read = {code: runs[f"{number}.py"] for number, code in enumerate(real)}
    assert [(code, read[code], real[code]) for code in real if read[code] != real[code]] == []
