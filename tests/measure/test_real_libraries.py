"""Each measured total is that of a whole real run. STEPLINT_TEST_PYTHON names a Python with the libraries."""

import os
import subprocess
from textwrap import dedent

import pytest

PYTHON = os.environ.get("STEPLINT_TEST_PYTHON")
TOKENIZER = "distilbert/distilgpt2"

pytestmark = pytest.mark.skipif(not PYTHON, reason="STEPLINT_TEST_PYTHON is not set")

START = """
import pandas, torch
from datasets import Dataset, load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorForLanguageModeling
from transformers import Trainer, TrainingArguments

tokenizer = AutoTokenizer.from_pretrained("{model}")
model = AutoModelForCausalLM.from_pretrained("{model}")
collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
data = load_dataset("csv", data_files="rows.csv", split="train").filter(lambda row: bool(row["text"]))
settings = dict(per_device_train_batch_size=4, gradient_accumulation_steps=2, num_train_epochs=2)
settings.update(save_strategy="no", report_to="none", use_cpu=True, bf16=False)
"""
TOKENISE = 'data = data.map(lambda rows: tokenizer(rows["text"]), batched=True)\n'
TRAIN = "trainer = Trainer(model, TrainingArguments('out', **settings), collator, data)\n"
END = "trainer.train()\nprint('total', trainer.state.max_steps)\n"

SCRIPTS = {
    "cleaning": """
        frame = pandas.read_csv("rows.csv").dropna().drop_duplicates("text")
        data = Dataset.from_pandas(frame[frame.text.str.len() > 20])
    """,
    "filter": 'data = data.filter(lambda row: len(tokenizer(row["text"]).input_ids) < 12)\n',
    "group_texts": """
        def group_texts(rows):
            ids = sum(tokenizer(rows["text"]).input_ids, [])
            return {"input_ids": [ids[start : start + 16] for start in range(0, len(ids) - 15, 16)]}

        data = data.map(group_texts, batched=True, batch_size=10, remove_columns=["text"])
    """,
    "overflow": """
        def split(rows):
            cut = tokenizer(rows["text"], truncation=True, max_length=8, return_overflowing_tokens=True)
            return {"input_ids": cut["input_ids"]}

        data = data.map(split, batched=True, remove_columns=["text"])
    """,
    "sampler": """
        class Weighted(Trainer):
            def _get_train_sampler(self, *dataset):
                return torch.utils.data.WeightedRandomSampler([1.0] * len(data), num_samples=21)

        data = data.map(lambda rows: tokenizer(rows["text"]), batched=True)
        trainer = Weighted(model, TrainingArguments("out", **settings), collator, data)
    """,
    "packing": """
        from trl import SFTConfig, SFTTrainer
        args = SFTConfig("out", packing=True, max_length=32, **settings)
        trainer = SFTTrainer(model, args, train_dataset=data)
    """,
    "dpo": """
        from trl import DPOConfig, DPOTrainer
        pair = lambda row: {"prompt": row["text"], "chosen": " yes", "rejected": " no"}
        data = data.map(pair, remove_columns=["text"])
        trainer = DPOTrainer(model, args=DPOConfig("out", **settings), train_dataset=data)
    """,
    "grpo": """
        from trl import GRPOConfig, GRPOTrainer
        data = data.rename_column("text", "prompt").filter(lambda row: len(row["prompt"]) < 30)
        args = GRPOConfig("out", num_generations=2, max_completion_length=2, **settings)
        reward = lambda completions, **others: [float(len(text)) for text in completions]
        trainer = GRPOTrainer(model, reward, args, train_dataset=data)
    """,
    "sentences": """
        from sentence_transformers import SentenceTransformer, SentenceTransformerTrainer, losses
        from sentence_transformers import SentenceTransformerTrainingArguments
        model = SentenceTransformer(model.name_or_path)
        data = data.map(lambda row: {"positive": row["text"][::-1]})
        args = SentenceTransformerTrainingArguments("out", batch_sampler="no_duplicates", **settings)
        loss = losses.MultipleNegativesRankingLoss(model)
        trainer = SentenceTransformerTrainer(model=model, args=args, train_dataset=data, loss=loss)
    """,
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A real tokenizer, and a model small enough to train at once."""
    folder = tmp_path_factory.mktemp("model").as_posix()
    code = f"""
        from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel
        AutoTokenizer.from_pretrained({TOKENIZER!r}, pad_token="<|endoftext|>").save_pretrained({folder!r})
        GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=1)).save_pretrained({folder!r})
    """
    subprocess.run([PYTHON, "-c", dedent(code)], check=True)
    return folder


def source(name, model):
    body = dedent(SCRIPTS[name])
    if "trainer = " not in body:
        body += TOKENISE * ('input_ids"' not in body) + TRAIN
    return START.format(model=model) + body + END


def measured_and_real(workspace, path, text):
    words = ["one", "two", "three", "four", "five", "six", "seven"]
    rows = (" ".join((words * 3)[row % 5 : row % 5 + row % 17]) for row in range(60))
    workspace.save("rows.csv", "text\n" + "".join(f'"{row}"\n' for row in rows))
    outcome = workspace.cli("measure", path, "--python", PYTHON)
    assert outcome.status == 0, outcome.err
    assert not (workspace.root / "out").exists()
    total = workspace.run(path, "--devices", "1")["total_steps"]
    real = subprocess.run([PYTHON, "-c", text], capture_output=True, text=True)
    assert real.returncode == 0, real.stderr
    return (total["value"], total["certainty"]), (int(real.stdout.rpartition("total ")[2]), "exact")


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_total_is_the_real_one(workspace, model, name):
    workspace.write(text := source(name, model))
    measured, real = measured_and_real(workspace, "train.py", text)
    assert measured == real


def test_a_notebook(workspace, model):
    text = source("group_texts", model)
    workspace.write("#- a.ipynb\n# %%\n%matplotlib inline" + text.replace("\n\n", "\n# %%\n"))
    measured, real = measured_and_real(workspace, "a.ipynb", text)
    assert measured == real


def test_a_script_for_gpus_and_a_large_model(workspace, model):
    """The folder holds a config and no weights."""
    workspace.write("""
        import os, torch
        from datasets import Dataset
        from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training
        from transformers import AutoModelForCausalLM, BitsAndBytesConfig, Trainer, TrainingArguments
        torch.distributed.init_process_group("nccl")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        model = AutoModelForCausalLM.from_pretrained(
            "large", quantization_config=BitsAndBytesConfig(load_in_4bit=True), dtype=torch.bfloat16
        ).cuda()
        model.resize_token_embeddings(32001)
        class_weights = torch.tensor([1.0, 2.0], device="cuda")
        model = get_peft_model(prepare_model_for_kbit_training(model), LoraConfig(task_type="CAUSAL_LM"))
        data = Dataset.from_dict({"input_ids": [[1] * n for n in range(100)]})
        data = data.filter(lambda row: sum(row["input_ids"]) >= 36)
        args = TrainingArguments("out", bf16=True, tf32=True, deepspeed="zero.json", push_to_hub=True)
        Trainer(model, args, train_dataset=data).train()
        #- large/config.json
        {"model_type": "llama"}
        #- zero.json
        {"zero_optimization": {"stage": 2}}
        #- run.sh
        torchrun --nproc_per_node 4 train.py
    """)
    outcome = workspace.cli("measure", "run.sh", "--python", PYTHON)
    assert outcome.status == 0, outcome.err
    assert workspace.run("run.sh")["examples"]["value"] == 64
