"""Cells in order, IPython's syntax, and saved output."""

import json

import pytest

RUN = """# %%
from transformers import Trainer, TrainingArguments
args = TrainingArguments("o", per_device_train_batch_size=bs, num_train_epochs=1)
Trainer(args=args, train_dataset=data).train()
"""


@pytest.fixture
def run_after(workspace):
    return lambda cells, after="": workspace.write(f"#- a.ipynb\n# %%\n{cells}\n{RUN}{after}").run("a.ipynb")


@pytest.mark.parametrize(
    "cells",
    [
        "bs = 2\n# %% markdown\nbs = 3\n# %%\nbs *= 2",
        "!echo it's (open\nbs = 4\n%matplotlib inline",
        "if True:\n    !pip install a \\\n      b\n    bs = 4",
        "%%capture\nbs = 4",
        "%%time\nbs = 4",
        "%time bs = 4",
        "bs = 4\n# %%\n%%bash\nbs=9",
        "bs = 4\n# %%\n%%writefile other.py\nbs = 9",
        "%%writefile settings.py\nSIZE = 4\n# %%\nfrom settings import SIZE as bs",
        "%env BS=4\nimport os\nbs = int(os.environ['BS'])",
        "bs = (9\n  % 5)",
        "bs = 4\nlen?",
    ],
)
def test_cells_and_magics(run_after, cells):
    run = run_after(cells)
    assert (run["per_device_batch_size"]["value"], run["line"]) == (4, 2)


@pytest.mark.parametrize("cells", ["bs = 4\nbs = !nproc", "bs = 4\n%run other.py"])
def test_what_a_magic_sets_is_unknown(run_after, cells):
    assert run_after(cells)["per_device_batch_size"]["value"] is None


def test_cd_moves_relative_paths(workspace, run_after):
    workspace.save("inner/size.json", '{"bs": 4}')
    assert (
        run_after("%cd inner\nimport json\nbs = json.load(open('size.json'))['bs']")["per_device_batch_size"][
            "value"
        ]
        == 4
    )


@pytest.mark.parametrize(
    "cells",
    [
        '!pip install -qU "transformers==4.40.1" peft',
        "%pip install transformers==4.40.1",
        "pip install transformers==4.40.1",
    ],
)
def test_pip_pins_the_release(run_after, cells):
    assert "4.40.1" in str(run_after(cells)["versions"])


def test_a_launch_takes_the_notebooks_variables(workspace):
    workspace.write("""
        from transformers import HfArgumentParser, TrainingArguments
        HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
        #- a.ipynb
        # %%
        gpus, config = 2, {"bs": 6}
        !torchrun --nproc_per_node $gpus train.py --per_device_train_batch_size {config['bs']}
    """)
    assert workspace.run("a.ipynb")["effective_batch_size"]["value"] == 12


HUB = "from datasets import load_dataset\nbs = 4\n"
SHOWN = "Dataset({{\n    features: ['text'],\n    num_rows: {}\n}})"


@pytest.mark.parametrize(
    ("code", "output", "examples", "certainty"),
    [
        ("data = load_dataset('a/b', split='train')\ndata", SHOWN.format(70), 70, "assumed"),
        ("data = load_dataset('a/b', split='train')\nprint(len(data))", "70", 70, "assumed"),
        ("data = load_dataset('a/b', split='train[:50]')\ndata", SHOWN.format(70), 50, "at_most"),
        ("data = load_dataset('a/b', split='train')\ndata[0]", SHOWN.format(70), None, "unknown"),
    ],
)
def test_a_printed_size_counts_while_it_fits(run_after, code, output, examples, certainty):
    found = run_after(f"{HUB}{code}\n# %% output\n{output}")["examples"]
    assert (found["value"], found["certainty"]) == (examples, certainty)


def test_a_printed_split_is_followed_through_later_steps(run_after):
    output = f"DatasetDict({{\n    train: {SHOWN.format(100)}\n    test: {SHOWN.format(9)}\n}})"
    later = "data = raw['train'].train_test_split(test_size=0.2)['train']"
    found = run_after(f"{HUB}raw = load_dataset('a/b')\nraw\n# %% output\n{output}\n# %%\n{later}")[
        "examples"
    ]
    assert found["value"] == 80
    assert "saved output" in found["origin"]


@pytest.mark.parametrize(("held", "examples"), [(0.1, 90), (0.5, None)])
def test_printed_splits_count_only_in_the_shares_that_the_code_asks_for(run_after, held, examples):
    output = f"DatasetDict({{\n    train: {SHOWN.format(90)}\n    test: {SHOWN.format(10)}\n}})"
    code = f"HELD = {held}\n# %%\nparts = load_dataset('a/b', split='train').train_test_split(HELD)\nparts"
    later = f"data = parts['train']\ndata\n# %% output\n{SHOWN.format(90)}"
    assert run_after(f"{HUB}{code}\n# %% output\n{output}\n# %%\n{later}")["examples"]["value"] == examples


@pytest.mark.parametrize(("counts", "examples"), [((1, 2, 3), 70), ((4, 2, 3), None), ((1, 4, 3), 70)])
def test_a_printed_size_does_not_outlive_a_later_run_of_its_constant(workspace, run_after, counts, examples):
    code = "data = load_dataset('a/b', split='train').filter(lambda row: row['n'] < LIMIT)\ndata"
    run_after(f"{HUB}LIMIT = 5\n# %%\n{code}\n# %% output\n{SHOWN.format(70)}")
    notebook = json.loads(workspace.text("a.ipynb"))
    for cell, count in zip(notebook["cells"], counts, strict=True):
        cell["execution_count"] = count
    assert workspace.save("a.ipynb", json.dumps(notebook)).run("a.ipynb")["examples"]["value"] == examples


@pytest.mark.parametrize(("bs", "examples"), [(4, 70), (8, None)])
def test_a_saved_banner_counts_while_it_fits(run_after, bs, examples):
    banner = (
        "# %% output\n***** Running training *****\n  Num examples = 70\n  Num Epochs = 1\n"
        "  Instantaneous batch size per device = 4\n  Total train batch size = 4\n"
        "  Gradient Accumulation steps = 1\n  Total optimization steps = 18\n"
    )
    assert run_after(f"bs = {bs}", banner)["examples"]["value"] == examples


def test_notebook_launcher_sets_the_devices(workspace):
    workspace.write("""
        import accelerate, transformers
        def train(size):
            transformers.TrainingArguments("o", per_device_train_batch_size=size)
        accelerate.notebook_launcher(train, (4,), num_processes=2)
    """)
    batch = workspace.run()["effective_batch_size"]
    assert (batch["value"], batch["certainty"]) == (8, "exact")


@pytest.mark.parametrize(("cached", "examples"), [("a___my_set", 70), ("a___other", None)])
def test_output_of_another_dataset_gives_no_size(run_after, cached, examples):
    loading = f"# %% output\nFound cached dataset (/root/.cache/huggingface/datasets/{cached}/default/1.0)"
    code = f"{HUB}data = load_dataset('a/MySet', split='train')\n{loading}\n# %%\ndata"
    assert run_after(f"{code}\n# %% output\n{SHOWN.format(70)}")["examples"]["value"] == examples


BUSY = "".join(f"table{n} = [a * b for a in range(9) for b in range(9)]\n# %%\n" for n in range(1500))


@pytest.mark.parametrize(
    ("cells", "batch"),
    [
        ("sizes = [2 * n for n in (1, 2)]\n# %%\nbs = sizes[1]", 4),
        ("def last(): return sizes[1]\n# %%\nsizes = [2 * n for n in (1, 2)]\n# %%\nbs = last()", 4),
        (
            "c = dict(a=dict(bs=2))\nb = c['a']\n# %%\nfor n in (1, 4): b['bs'] = n\nbs = c['a']['bs']",
            None,
        ),
    ],
)
def test_loops_that_feed_no_run_cost_little_and_hide_no_change(workspace, run_after, cells, batch):
    assert run_after(BUSY + cells)["per_device_batch_size"]["value"] == batch
    assert "unreadable-file" not in {finding["rule"] for finding in workspace.findings()}
