"""Edits keep what is around them, in every kind of file."""

from textwrap import dedent

import pytest

from steplint.rules.support import edits

BATCH, ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"
IMPORT = "from transformers import TrainingArguments\n"


def changed(workspace, name, text, values):
    workspace.save(name, IMPORT + text if name.endswith(".py") else text)
    analysis, files = workspace.analyse(name)
    found = edits.changes(analysis.runs[0], values, files)
    return analysis.document.source().edited(found).removeprefix(IMPORT) if found else None


def case(name, before, values, after):
    texts = [text and dedent(text).removeprefix("\n").replace("BATCH", BATCH) for text in (before, after)]
    return pytest.param(name, texts[0], values, texts[1], id=f"{name}-{'-'.join(values)}")


CASES = [
    case("a.py", "TrainingArguments('o', BATCH=4)", {BATCH: 5}, "TrainingArguments('o', BATCH=5)"),
    case("a.py", "n = 4\nTrainingArguments(BATCH=n)", {BATCH: 5}, "n = 5\nTrainingArguments(BATCH=n)"),
    case(
        "a.py",
        "n = 4\nTrainingArguments(BATCH=n, seed=n)",
        {BATCH: 5},
        "n = 4\nTrainingArguments(BATCH=5, seed=n)",
    ),
    case("a.py", "TrainingArguments(optim='a')", {"optim": "sgd"}, "TrainingArguments(optim='sgd')"),
    case("a.py", "TrainingArguments('o')", {"seed": 1}, "TrainingArguments('o', seed=1)"),
    case("a.py", "TrainingArguments()", {"seed": 1}, "TrainingArguments(seed=1)"),
    case("a.py", "TrainingArguments(BATCH=4)", {"seed": 1}, "TrainingArguments(seed=1, BATCH=4)"),
    case("a.py", "TrainingArguments(seed=1, BATCH=4)", {"seed": None}, "TrainingArguments(BATCH=4)"),
    case("a.py", "TrainingArguments(BATCH=4, seed=1)", {"seed": None}, "TrainingArguments(BATCH=4)"),
    case("a.py", "TrainingArguments(seed=1)", {"seed": None}, "TrainingArguments()"),
    case("a.py", "TrainingArguments(seed=(1))", {"seed": None}, None),
    case(
        "a.py",
        "TrainingArguments(\n    BATCH = 4,  # 🤗 fits\n    seed=1,\n)\n",
        {"max_steps": 9, "seed": None},
        "TrainingArguments(\n    BATCH = 4,  # 🤗 fits\n    max_steps = 9,\n)\n",
    ),
    case(
        "a.py",
        "TrainingArguments(\n    BATCH=4,  # fits\n    seed=1)\n",
        {"seed": None},
        "TrainingArguments(\n    BATCH=4,  # fits\n    )\n",
    ),
    case(
        "a.py",
        "TrainingArguments(\n    seed=1,  # lucky\n    BATCH=4,\n)\n",
        {"seed": None},
        "TrainingArguments(\n    # lucky\n    BATCH=4,\n)\n",
    ),
    case(
        "a.py",
        "TrainingArguments(**{'BATCH': 4, 'seed': 1})",
        {"seed": None, "optim": "sgd"},
        "TrainingArguments(**{'optim': 'sgd', 'BATCH': 4})",
    ),
    case(
        "a.yaml",
        "BATCH: 4  # fits\r\nseed: 1\r\n",
        {"optim": "sgd"},
        "BATCH: 4  # fits\r\noptim: sgd\r\nseed: 1\r\n",
    ),
    case("a.yaml", "run:\n  BATCH: 4\n  seed: 1\n", {"seed": None}, "run:\n  BATCH: 4\n"),
    case("a.yaml", "BATCH: 4", {"save_strategy": "no"}, 'BATCH: 4\nsave_strategy: "no"'),
    case(
        "a.yaml", "BATCH: 4\nlearning_rate:\n", {"learning_rate": 1e-5}, "BATCH: 4\nlearning_rate: 1.0e-5\n"
    ),
    case("a.yaml", "{BATCH: 4, seed: 1}", {"seed": None, "fp16": True}, "{fp16: true, BATCH: 4}"),
    case("a.json", '{\n "BATCH": 4,\n "seed": 1\n}', {"seed": None}, '{\n "BATCH": 4\n}'),
    case("a.json", '{\n "BATCH": 4\n}', {"fp16": True}, '{\n "fp16": true,\n "BATCH": 4\n}'),
    case("a.sh", "python t.py --BATCH 4 --seed=1 >log\n", {"seed": None}, "python t.py --BATCH 4 >log\n"),
    case("a.sh", "python t.py --BATCH=4\n", {"seed": 1}, "python t.py --seed=1 --BATCH=4\n"),
    case("a.sh", "python t.py --BATCH 4 --fp16\n", {"fp16": False}, "python t.py --BATCH 4 --fp16 false\n"),
    case("a.sh", "N=4\npython t.py --BATCH $N\n", {BATCH: 5}, "N=5\npython t.py --BATCH $N\n"),
    case(
        "a.sh",
        "python t.py \\\n  --BATCH 4 \\\n  --seed 1\nls\n",
        {"seed": None},
        "python t.py \\\n  --BATCH 4\nls\n",
    ),
    case(
        "a.sh",
        "python t.py \\\n  --seed 1 \\\n  --BATCH 4\n",
        {"seed": None, "optim": "sgd"},
        "python t.py \\\n  --optim sgd \\\n  --BATCH 4\n",
    ),
    case(
        "a.sh",
        "python t.py \\\n  --BATCH 4 \\\n  --seed 1\nls\n",
        {"seed": None, "optim": "sgd"},
        "python t.py \\\n  --optim sgd \\\n  --BATCH 4\nls\n",
    ),
]


@pytest.mark.parametrize(("name", "before", "values", "after"), CASES)
def test_changes(workspace, name, before, values, after):
    assert changed(workspace, name, before, values) == after


def test_a_flag_keeps_its_hyphens_when_renamed(workspace):
    workspace.save("a.sh", f"python t.py --{BATCH} 4 --evaluation-strategy epoch\n")
    workspace.cli("check", "--fix", "--transformers", "4.57")
    assert workspace.text("a.sh") == f"python t.py --{BATCH} 4 --eval-strategy epoch\n"


def test_a_projects_own_key_is_not_renamed(workspace):
    workspace.write("""
        import yaml
        from transformers import TrainingArguments
        TrainingArguments("out", evaluation_strategy=yaml.safe_load(open("own.yaml"))["when"])
        #- own.yaml
        when: epoch
    """)
    workspace.cli("check", "--fix", "--transformers", "4.57")
    assert "eval_strategy=yaml" in workspace.text()
    assert workspace.text("own.yaml") == "when: epoch\n"
