"""Code that would take for ever, or all memory, gives an unknown with its reason and spares the rest."""

import pytest

HOSTILE = {
    "power": ("bs = 9**9**9", "too large"),
    "shift": ("bs = 1 << 10**12", "too large"),
    "squaring": ("bs = 3\n" + "bs *= bs\n" * 60, "too large"),
    "string": ("bs = len('x' * 10**12)", "too large"),
    "doubling": ("s = 'x'\n" + "s += s\n" * 60 + "bs = len(s)", "too large"),
    "format": ("bs = len(f'{1:999999999999}')", "too large"),
    "format method": ("bs = len('{:{}}'.format(1, 10**12))", "too large"),
    "percent": ("bs = len('%999999999999d' % 1)", "too large"),
    "round": ("bs = round(1, -10**12)", "too large"),
    "range": ("bs = 0\nfor n in range(10**15): bs += n", "loop"),
    "while": ("bs = 0\nwhile True:\n  bs += 1\n  if bs < 0: break", "loop"),
    "recursion": ("def f(n): return f(n + 1)\nbs = f(0)", "limit"),
    "branching recursion": ("def f(n): return " + " + ".join(["f(n)"] * 30) + "\nbs = f(0)", "limit"),
    "long chain": ("bs = 1" + " + 1" * 900, "nested too deeply"),
    "endless chain": ("bs = 1" + "+1" * 100_000, "half typed"),
    "brackets": ("bs = " + "(" * 5000 + "1" + ")" * 5000, "half typed"),
    "self-holding list": ("a = []\na.append(a)\nimport copy\nbs = copy.deepcopy(a)", ""),
    "shared dicts": (
        "import dataclasses\nd = {}\n" + "d = dict(a=d, b=d, c=d)\n" * 8 + "bs = dataclasses.asdict(d)['x']",
        "no such key",
    ),
    "shared lists": ("bs = [1]\n" + "bs = [bs, bs, bs]\n" * 60, ""),
}


@pytest.mark.parametrize(("code", "reason"), HOSTILE.values(), ids=HOSTILE)
def test_a_limit_costs_only_what_depends_on_it(workspace, code, reason):
    ending = "\nTrainingArguments('o', per_device_train_batch_size=bs, gradient_accumulation_steps=2)\n"
    run = workspace.save("train.py", f"from transformers import TrainingArguments\n{code}{ending}").run()
    assert run["per_device_batch_size"]["value"] is None
    assert reason in run["per_device_batch_size"]["origin"]
    assert run["gradient_accumulation_steps"]["value"] == 2


def test_a_huge_list_is_only_counted(workspace):
    workspace.write("import transformers as t\nt.Trainer(train_dataset=[0] * 10**12)")
    assert workspace.run()["examples"]["value"] == 10**12


def test_running_out_of_effort_is_reported(workspace, monkeypatch):
    monkeypatch.setattr("steplint.python.values.state.MAX_STEPS", 500)
    calls = " + ".join(["f()"] * 9)
    workspace.write(
        f"from transformers import TrainingArguments\ndef f(): return TrainingArguments('o'), {calls}\nf()"
    )
    assert any("steps" in finding["message"] for finding in workspace.findings())


RUN = "TrainingArguments('o', per_device_train_batch_size=2)\n"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = (\n" * 3000 + RUN, "unclosed brackets"),
        ("(" * 3000 + RUN, "unclosed brackets"),
        ("\n" * 25_000 + RUN, "25,000 lines"),
        ("#" * 500_000 + "\n" + RUN, "500,000 characters"),
        (RUN * 501, "500 runs"),
    ],
    ids=["brackets on many lines", "brackets on one", "lines", "characters", "runs"],
)
def test_a_limit_that_loses_a_run_says_so(workspace, code, words):
    workspace.save("train.py", "from transformers import TrainingArguments\n" + code)
    assert any(words in finding["message"] for finding in workspace.findings("--select", "unreadable-file"))


def test_a_module_that_is_too_large_is_unknown(workspace, batch_of):
    workspace.save("sizes.py", "\n" * 25_000 + "bs = 2\n")
    assert "25,000 lines" in batch_of("from sizes import bs")["origin"]
