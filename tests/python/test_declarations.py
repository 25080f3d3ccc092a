"""What a script declares beyond its arguments: the model, the lengths, searches, and what it reads back."""

from textwrap import dedent

import pytest

IMPORTS = """\
import optuna, torch, wandb, yaml
from datasets import Dataset, load_dataset
from peft import LoraConfig, PeftModel, get_peft_model, prepare_model_for_kbit_training
from torch.utils.data import RandomSampler, Sampler, SequentialSampler, WeightedRandomSampler
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig, Trainer, TrainingArguments
from trl import SFTConfig, SFTTrainer
tok = AutoTokenizer.from_pretrained("base")
model = AutoModelForCausalLM.from_pretrained("base", device_map="auto")
data = Dataset.from_dict({"text": ["a"] * 2500})
args = TrainingArguments("out")
"""
TRAIN = "\nTrainer(model=model, args=args, train_dataset=data).train()\n"


@pytest.fixture
def declared(workspace):
    def of(code, ending=TRAIN):
        workspace.save("train.py", IMPORTS + dedent(code) + ending)
        return [run.declaration for run in workspace.analyse()[0].runs if run.declaration.trainer][-1]

    return of


def test_a_quantised_model_with_an_adapter(declared):
    model = declared("""
        four = BitsAndBytesConfig(load_in_4bit=True)
        four.bnb_4bit_quant_type = "nf4"
        model = AutoModelForCausalLM.from_pretrained("big", quantization_config=four)
        model.config.use_cache = False
        model.gradient_checkpointing_enable()
        model = prepare_model_for_kbit_training(model, use_gradient_checkpointing=False)
        model = get_peft_model(model, LoraConfig(r=4, target_modules=["q_proj"])).to("cuda")
        model.print_trainable_parameters()
        print(sum([p.numel() for p in model.parameters() if p.requires_grad]))
    """).model
    assert (model.loader, model.name.value, model.changed) == (
        "transformers.AutoModelForCausalLM",
        "big",
        None,
    )
    assert model.keywords.section("quantization_config").text("bnb_4bit_quant_type").value == "nf4"
    assert (model.peft.name, model.peft.keywords.get("target_modules").value) == (
        "peft.LoraConfig",
        ["q_proj"],
    )
    assert model.kbit.keywords.flag("use_gradient_checkpointing").value is False
    assert (model.checkpointing.value, model.dtype) == (True, None)


@pytest.mark.parametrize(
    ("code", "dtype"),
    [
        ("model.half()", "float16"),
        ("model = model.to('cuda', torch.bfloat16)", "bfloat16"),
        ("model.to(x)", None),
    ],
)
def test_a_cast_model(declared, code, dtype):
    assert declared(code).model.dtype.value == dtype


@pytest.mark.parametrize(
    "code",
    [
        "for p in model.parameters():\n    p.requires_grad = False",
        "model.model.embed_tokens.requires_grad_(False)",
        "model.lm_head = torch.nn.Linear(4, 4)",
        "model.lm_head.float()",
        "import elsewhere\nelsewhere.freeze(model)",
        "model.resize_token_embeddings(len(tok))",
        "model = PeftModel.from_pretrained(model, 'adapter')",
        "if input():\n    model = get_peft_model(model, LoraConfig())",
    ],
)
def test_a_model_that_may_have_been_changed_keeps_its_devices(declared, code):
    model = declared(code).model
    assert not model.changed.known
    assert model.keywords.text("device_map").value == "auto"


def test_a_model_given_by_name(declared):
    model = declared("SFTTrainer('base', train_dataset=data, peft_config=LoraConfig(r=2))", "").model
    assert (model.loader, model.name.value, model.peft.keywords.integer("r").value) == (None, "base", 2)


@pytest.mark.parametrize(
    ("flags", "rank"), [("'--use_peft=True'", 16), ("'--use_peft=True', '--lora_r', '4'", 4), ("", None)]
)
def test_trls_helpers_build_the_adapter_from_flags(declared, flags, rank):
    code = f"""
        from trl import ModelConfig, TrlParser, get_peft_config
        options, args = TrlParser((ModelConfig, SFTConfig)).parse_args_and_config([{flags}])
        SFTTrainer(model, args, train_dataset=data, peft_config=get_peft_config(options))
    """
    model = declared(code, "").model
    assert (model.peft and model.peft.keywords.integer("r").value, model.changed) == (rank, None)


CUT = "data = data.map(lambda b: tok(b['text'], truncation=True, max_length=64), batched=True)\n"
LABELS = "{'labels': tok(text_target=b['text'], truncation=True, max_length=16)['input_ids']}"
OWN_DATASET = """
class Rows(torch.utils.data.Dataset):
    def __len__(self): return 10
    def __getitem__(self, i):
        made = tok(texts[i], max_length=32, truncation=True, padding="max_length", return_tensors="pt")
        return {"input_ids": made["input_ids"].flatten()}
data = Rows()
"""


@pytest.mark.parametrize(
    ("code", "length", "padded", "target"),
    [
        (CUT, 64, False, None),
        (
            "data = load_dataset('a/b', split='train')\n" + CUT + "data = data.select(range(n))",
            64,
            False,
            None,
        ),
        (CUT + f"data = data.map(lambda b: {LABELS}, batched=True)", 64, False, 16),
        (
            CUT + "data = data.map(lambda r: {'labels': r['input_ids']}).train_test_split(0.1)['train']",
            64,
            False,
            None,
        ),
        (CUT.replace("truncation=True", "padding='max_length'"), None, False, None),
        (CUT + "data = data.map(group_texts, batched=True)", None, False, None),
        (CUT + "data = data.map(lambda r: {'input_ids': r['input_ids'] * 2})", None, False, None),
        ("data = Dataset.from_dict(tok(['a', 'b'], truncation=True, max_length=8))", 8, False, None),
        (OWN_DATASET, 32, True, None),
    ],
)
def test_the_length_is_that_of_the_call_that_makes_the_ids(declared, code, length, padded, target):
    run = declared(code)
    assert (run.length and run.length.max_length.value, bool(run.length and run.length.padded)) == (
        length,
        padded,
    )
    assert (run.target_length and run.target_length.max_length.value) == target


SPACE = "lambda t: {'per_device_train_batch_size': t.suggest_categorical('b', [2, 4])}"
OBJECTIVE = """
def objective(trial):
    args = TrainingArguments("out", per_device_train_batch_size=2 * trial.suggest_int("b", 1, 3))
    Trainer(model=model, args=args, train_dataset=data).train()
optuna.create_study().optimize(objective, n_trials=5)
"""
SWEEP = """
def train():
    with wandb.init(config={"b": 1, "a": 3}) as run:
        args = TrainingArguments(
            "out", per_device_train_batch_size=run.config.b, gradient_accumulation_steps=wandb.config.a
        )
        Trainer(model=model, args=args, train_dataset=data).train()
wandb.agent(wandb.sweep({"parameters": {"b": {"values": [16, 32]}}}), train)
"""


@pytest.mark.parametrize(
    ("code", "candidates", "accumulation"),
    [
        (f"Trainer(args=args, train_dataset=data).hyperparameter_search({SPACE})", [2, 4], 1),
        ("Trainer(args=args, train_dataset=data).hyperparameter_search()", [4, 8, 16, 32, 64], 1),
        ("Trainer(args=args, train_dataset=data).hyperparameter_search(hp_space=elsewhere)", [], None),
        (OBJECTIVE, [2, 4, 6], 1),
        (SWEEP, [16, 32], 3),
    ],
)
def test_a_search_chooses_among_candidates(declared, code, candidates, accumulation):
    arguments = declared(code, "").arguments
    batch = arguments.integer("per_device_train_batch_size", 8)
    assert (batch.known, [each.value for each in batch.candidates]) == (False, candidates)
    assert arguments.integer("gradient_accumulation_steps", 1).value == accumulation


def test_training_after_a_search_does_not_go_back_to_the_written_batch(batches_in):
    code = f"""
        trainer = Trainer(args=TrainingArguments("out", BATCH=8), train_dataset=[1] * 80)
        best = trainer.hyperparameter_search({SPACE})
        for name, value in best.hyperparameters.items():
            setattr(trainer.args, name, value)
        trainer.train()
    """
    assert set(batches_in(code)) == {None}


@pytest.mark.parametrize(
    ("function", "rows"),
    [
        ("lambda b: [f\"{b['text']}\"]", 3),
        ("lambda b: [t for t in b['text']] * 2", 5000),
        ("lambda b: [w for t in b['text'] for w in t.split()]", None),
    ],
)
def test_a_formatting_function_that_changes_the_rows_of_a_batch(declared, function, rows):
    run = declared(f"SFTTrainer(model, train_dataset=data, formatting_func={function})", "")
    assert run.trainer.formatted.rows.value == rows


@pytest.mark.parametrize(
    "function", ["lambda b: [t.strip() for t in b['text']]", "lambda row: f\"{row['text']}\""]
)
def test_a_formatting_function_that_keeps_them(declared, function):
    run = declared(f"SFTTrainer(model, train_dataset=data, formatting_func={function})", "")
    assert run.trainer.formatted is None


@pytest.mark.parametrize(
    ("sampler", "reorders"),
    [
        ("SequentialSampler(self.train_dataset)", True),
        ("RandomSampler(dataset) if self.shuffles else super()._get_train_sampler()", True),
        ("WeightedRandomSampler(weights, len(self.train_dataset))", True),
        ("Backwards(self.train_dataset)", True),
        ("RandomSampler(self.train_dataset, num_samples=100)", False),
        ("WeightedRandomSampler(weights, 2 * len(self.train_dataset))", False),
        ("elsewhere(self.train_dataset)", False),
    ],
)
def test_a_sampler_that_only_reorders(declared, sampler, reorders):
    code = f"""
        class Backwards(Sampler):
            def __init__(self, rows): self.rows = rows
            def __len__(self): return len(self.rows)
        class Own(Trainer):
            def _get_train_sampler(self, dataset=None): return {sampler}
        Own(model=model, args=args, train_dataset=data).train()
    """
    assert bool(declared(code, "").trainer.reordering) is reorders


def test_names_that_are_read_back(declared, workspace):
    code = """
        class Own(Trainer):
            def compute_loss(self, model, inputs, *, more=False, **others):
                return self.tokenizer, self.args.fsdp
        trainer = Own(model=model, args=args, train_dataset=data)
        args.mine = 1
        trainer.train()
        print(args.warmup_ratio, trainer.args.mine, getattr(args, "deepspeed", None))
        try:
            args.no_cuda
        except AttributeError:
            pass
        if hasattr(args, "evaluation_strategy"):
            print(args.evaluation_strategy)
    """
    run = declared(code, "")
    assert set(run.reads) == {"warmup_ratio", "fsdp"}
    (place,) = run.trainer.reads["tokenizer"]
    assert workspace.text().splitlines()[place.line][place.column : place.end_column] == "tokenizer"
    assert run.trainer.signatures["compute_loss"].parameters == (
        "self",
        "model",
        "inputs",
        "more",
        "**others",
    )


def test_keys_that_are_read_by_name(declared, workspace):
    workspace.save("c.yaml", "output_dir: out\nwarmup_ratio: 0.1\n")
    run = declared(
        "c = yaml.safe_load(open('c.yaml'))\nargs = TrainingArguments(**c)", TRAIN + "c['warmup_ratio']"
    )
    assert run.keys_read == {run.arguments.given["warmup_ratio"].key}


@pytest.mark.parametrize(
    ("code", "reads"),
    [
        ("data = data.with_transform(encode)", {"text"}),
        ("data.set_transform(encode)", {"text"}),
        ("all = load_dataset('a/b')\nall.set_transform(encode)\ndata = all['train'].shuffle()", {"text"}),
        ("data = data.with_transform(encode).with_format('torch')", None),
    ],
)
def test_a_transform_and_the_columns_that_it_reads(declared, code, reads):
    dataset = declared(
        "def encode(b):\n    b['ids'] = b['text']\n    return {'x': b['ids']}\n" + code
    ).dataset
    assert (dataset.transform and dataset.transform_reads) == reads


@pytest.mark.parametrize(
    ("code", "is_changed"),
    [
        ("print(sum(p.numel() for p in model.parameters()), model.get_memory_footprint() / 1e6)", False),
        ("total = 0\nfor _, p in model.named_parameters(): total += p.numel()", False),
        ("print(next(model.parameters()).device)", False),
        ("for p in model.parameters(): p.requires_grad = False", True),
        ("next(model.parameters()).requires_grad_(False)", True),
        ("for p in model.parameters(): p.cpu().requires_grad_(False)", True),
    ],
)
def test_counting_parameters_leaves_a_model_as_it_is(declared, code, is_changed):
    model = declared(f"model = AutoModelForCausalLM.from_pretrained('big')\n{code}\nelsewhere()\n").model
    assert bool(model.changed) == is_changed
