"""Half-typed code, and syntax that this Python does not have, cost only what depends on them."""

import pytest

BROKEN_LINES = [
    *("x = ", "x = foo(", "x = [1, {", "print('open", 'x = """open', "x.", "if x", "if x ==", "else:"),
    *(
        "def f(",
        "def f():",
        "class",
        "for x in",
        "import",
        "from os import (path,",
        "@",
        ")",
        "x = 1 +* 2",
        "try:",
    ),
    *("   x = 1", "x = 🤗", "type Pair[T] = tuple[T, T]", "x = f'{d['a']}' $", "with open(", "lambda"),
]


@pytest.mark.parametrize("line", BROKEN_LINES)
@pytest.mark.parametrize("indent", ["", "    "])
def test_a_broken_line_elsewhere_costs_nothing(batches_in, line, indent):
    lines = ["bs = 4", line, "args = TrainingArguments(", "    'o',", "    BATCH=bs,", ")"]
    body = "".join(f"{indent}{one}\n" for one in lines)
    assert batches_in(f"def main():\n{body}main()" if indent else body) == [4]


@pytest.mark.parametrize(
    "line", ["bs = ", "bs = 4 *", "bs +=", "bs = int(", "if x ==\n    bs = 2", "a = bs = ("]
)
def test_what_a_broken_line_assigns_is_unknown(batch_of, line):
    assert batch_of(f"bs = 4\n{line}")["value"] is None


@pytest.mark.parametrize(
    ("arguments", "batch", "accumulation"),
    [
        ("BATCH=4, learning_rate=, STEPS=2)", 4, 2),
        ("BATCH=, STEPS=2)", None, 2),
        ("BATCH=4 *, STEPS=2)", None, 2),
        ("\n    BATCH=4\n    STEPS=2,\n)", 4, 2),
        ("\n    BATCH=4,\n    learning_ra\n    STEPS=2,\n)", 4, 2),
        ("\n    BATCH=4,\n    seed=int(,\n    STEPS=2,\n)", 4, 2),
        ("\n    run_name='é🤗,\n    BATCH=4,\n    STEPS=2,\n)", 4, 2),
        ("BATCH=4, STEPS=2,\nx = 1", 4, 2),
        ("BATCH=4, **, )", 4, None),
        ("BATCH=4, gradient_acc)", 4, None),
        ("BATCH: 4, STEPS=2)", None, 2),
        ("BATCH 4, STEPS=2)", None, 2),
        ("'BATCH': 4, STEPS=2)", None, 2),
        ("BATCH4, STEPS=2)", None, 2),
        ("STEPS=2, BATCH4)", None, 2),
        ("STEPS=2, BATCH==4)", None, 2),
        ("per_device_tr, STEPS=2)", None, 2),
        ("STEPS=2, **{'BATCH'=4})", None, 2),
        ("STEPS=2, **{'seed': 1, 'BATCH'})", None, 2),
        ("BATCH=4, seed=int(1, STEPS=2)", 4, None),
    ],
)
def test_a_broken_argument_costs_only_itself(workspace, arguments, batch, accumulation):
    written = arguments.replace("BATCH", "per_device_train_batch_size").replace(
        "STEPS", "gradient_accumulation_steps"
    )
    run = workspace.save(
        "train.py", f"import transformers\nargs = transformers.TrainingArguments({written}\n"
    ).run()
    found = (run["line"], run["per_device_batch_size"]["value"], run["gradient_accumulation_steps"]["value"])
    assert found == (2, batch, accumulation)


def test_type_parameters_do_not_hide_a_function(batch_of):
    assert batch_of("def size[T](a: T, b=4):\n    return a * b\nbs = size(2)")["value"] == 8


@pytest.mark.parametrize("mistake", ["", "seed=, "])
def test_places_are_right_with_emoji_and_crlf(workspace, mistake):
    text = (
        f"import transformers\r\n\r\nx = '🤗'; transformers.TrainingArguments('é', {mistake}max_steps=70)\r\n"
    )
    analysis, disk = workspace.save("train.py", text).analyse()
    argument = analysis.runs[0].declaration.arguments.given["max_steps"]
    assert disk.read(workspace.path("train.py")).source().slice(argument.span) == "max_steps=70"


@pytest.mark.parametrize(
    "code",
    [
        "class C: = 16",
        "import random\nr = random.sample()\nr += (1, 2)",
        "import omegaconf\nomegaconf.OmegaConf.from_dotlist([1])",
    ],
)
def test_what_fuzzing_once_crashed(batch_of, code):
    assert batch_of(f"{code}\nbs = 4")["value"] == 4


@pytest.mark.parametrize("typed", ["x = [1,", 'print("a', "def f("])
def test_an_open_bracket_spares_a_call_whose_first_line_ends_in_a_comma(batches_in, typed):
    assert batches_in(f'{typed}\na = TrainingArguments("o",\n    BATCH=4)\n') == [4]
