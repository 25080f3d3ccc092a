"""The release of a run, from a kernel, an earlier run, PATH, or the arguments that the code passes."""

import json

import pytest

from steplint.trainer.releases import TRANSFORMERS

NEWEST = f"{TRANSFORMERS.newest} assumed"
SCRIPT = """\
from transformers import Trainer, TrainingArguments
# steplint: examples=7000 devices=1
args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=16, {})
Trainer(model, args, train_dataset=rows, {}).train()
"""


def script(arguments="", trainer=""):
    return SCRIPT.format(arguments, trainer)


def release(workspace, path="train.py", library="transformers"):
    found = workspace.analyse(path)[0].runs[0].facts.versions[library]
    return f"{found.value} {found.certainty}"


def install(workspace, prefix, version):
    workspace.save(f"{prefix}/lib/python3.12/site-packages/transformers-{version}.dist-info/METADATA", "")
    return workspace.save(f"{prefix}/bin/python", "").save(f"{prefix}/pyvenv.cfg", "home = /nowhere")


def notebook(workspace, first="", output="", **metadata):
    workspace.write(f"#- a.ipynb\n# %%\n{first}\n# %% output\n{output}\n# %%\n{script()}")
    return workspace.save(
        "a.ipynb", json.dumps({**json.loads(workspace.text("a.ipynb")), "metadata": metadata})
    )


def kernel(display_name, name="python3"):
    return {"kernelspec": {"name": name, "display_name": display_name, "language": "python"}}


@pytest.fixture(autouse=True)
def home(workspace, monkeypatch):
    monkeypatch.setenv("HOME", workspace.path("home"))
    monkeypatch.setenv("XDG_DATA_HOME", workspace.path("home/data"))


@pytest.mark.parametrize(
    ("arguments", "trainer", "expected"),
    [
        ("", "", NEWEST),
        ("evaluation_strategy='no'", "", "4.50 assumed"),
        ("", "tokenizer=words", "4.57 assumed"),
        ("evaluation_strategy='no'", "tokenizer=words", "4.50 assumed"),
        ("evaluation_strategy='no', parallelism_config=None", "", NEWEST),
        ("evaluaton_strategy='no'", "", NEWEST),
    ],
)
def test_with_no_evidence_it_is_the_newest_on_which_the_code_starts(workspace, arguments, trainer, expected):
    assert release(workspace.write(script(arguments, trainer))) == expected


def test_old_code_is_counted_by_an_old_release(workspace):
    workspace.write(script("evaluation_strategy='no', num_train_epochs=5"))
    assert workspace.run()["total_steps"]["value"] == 545
    assert workspace.run()["version_origins"]["transformers"].endswith("accepts evaluation_strategy")


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [(">=4.30", "4.50 assumed"), (">=4.55", NEWEST), ("==4.57.1", "4.57.1 exact")],
)
def test_the_code_narrows_a_range_but_does_not_leave_it(workspace, requirement, expected):
    workspace.write(script("evaluation_strategy='no'")).save("requirements.txt", f"transformers{requirement}")
    assert release(workspace) == expected


def test_trls_release_follows_its_own_arguments(workspace):
    workspace.write("from trl import SFTConfig\nSFTConfig('out', max_seq_length=512)")
    assert (release(workspace, library="trl"), release(workspace)) == ("0.19 assumed", NEWEST)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out/checkpoint-9/config.json", '{"transformers_version": "4.41.2"}'),
        ("out/config.json", '{"transformers_version": "4.41.2.dev0"}'),
        ("out/v1-20250102-101112/checkpoint-9/config.json", '{"transformers_version": "4.41.2"}'),
        ("out/README.md", "### Framework versions\n\n- PEFT 0.11.1\n- Transformers 4.41.2\n"),
        ("out/README.md", "### Framework versions\r\n\r\n- TRL: 0.9.6\r\n- Transformers: 4.41.2\r\n"),
    ],
)
def test_from_the_output_folder(workspace, name, text):
    workspace.write(script()).save(name.replace("out/", "other/"), text)
    assert release(workspace) == NEWEST
    assert release(workspace.save(name, text)) == "4.41.2 assumed"


def test_an_earlier_runs_release_gives_way_to_a_pin_and_to_newer_code(workspace):
    workspace.write(script()).save("out/checkpoint-9/config.json", '{"transformers_version": "4.38.2"}')
    assert release(workspace.save("requirements.txt", "transformers>=4.30")) == "4.38.2 assumed"
    assert release(workspace.save("requirements.txt", "transformers>=4.40")) == NEWEST
    assert release(workspace.save("requirements.txt", "transformers==4.52.1")) == "4.52.1 exact"
    assert release(workspace.save("requirements.txt", "").write(script("eval_strategy='no'"))) == NEWEST


def test_the_python_on_path_comes_last(workspace, monkeypatch):
    monkeypatch.setenv("PATH", install(workspace, "opt", "4.44.2").path("opt/bin"))
    assert release(workspace.write(script())) == "4.44.2 assumed"
    assert (
        release(workspace.save("out/config.json", '{"transformers_version": "4.41.2"}')) == "4.41.2 assumed"
    )


def test_a_notebooks_pip_output(workspace):
    notebook(workspace, "!pip install transformers", "Successfully installed transformers-4.48.3")
    assert release(workspace, "a.ipynb") == "4.48.3 assumed"


def test_a_notebook_uses_its_kernel(workspace):
    install(install(workspace, ".venv", "5.0.0"), "home/envs/nlp", "4.44.2")
    assert release(notebook(workspace, **kernel("Python 3 (ipykernel)")), "a.ipynb") == "5.0.0 exact"
    assert release(notebook(workspace, **kernel(".venv (3.12.3)")), "a.ipynb") == "5.0.0 exact"
    assert release(notebook(workspace, **kernel("nlp")), "a.ipynb") == "5.0.0 assumed"

    workspace.save("home/.conda/environments.txt", workspace.path("home/envs/nlp") + "\n")
    assert release(notebook(workspace, **kernel("nlp")), "a.ipynb") == "4.44.2 exact"
    assert release(notebook(workspace, **kernel("Python [conda env:nlp]")), "a.ipynb") == "4.44.2 exact"

    spec = json.dumps({"argv": [workspace.path("home/envs/nlp/bin/python"), "-m", "ipykernel_launcher"]})
    workspace.save("home/data/jupyter/kernels/thesis/kernel.json", spec)
    assert release(notebook(workspace, **kernel("My own thesis", "thesis")), "a.ipynb") == "4.44.2 exact"


@pytest.mark.parametrize(
    "metadata",
    [{"colab": {}}, {"kaggle": {}}, {"language_info": {"name": "python", "version": "3.9.7"}}],
)
def test_a_notebook_that_ran_elsewhere_only_assumes_its_folders_release(workspace, metadata):
    install(workspace, ".venv", "5.0.0")
    assert release(notebook(workspace, **metadata), "a.ipynb") == "5.0.0 assumed"
    printed = notebook(workspace, output="transformers version: 4.48.3", **metadata)
    assert release(printed, "a.ipynb") == "4.48.3 assumed"


def test_an_unpinned_install_makes_the_lock_file_an_assumption(workspace):
    workspace.save("uv.lock", '[[package]]\nname = "transformers"\nversion = "4.46.3"\n')
    assert release(notebook(workspace, "%pip install seaborn"), "a.ipynb") == "4.46.3 exact"
    assert release(notebook(workspace, "%pip install -U transformers[torch]"), "a.ipynb") == "4.46.3 assumed"
    assert release(notebook(workspace, "%pip install trl"), "a.ipynb") == "4.46.3 assumed"
    assert release(notebook(workspace, "%pip install transformers==4.40.0"), "a.ipynb") == "4.40.0 exact"


def test_requirements_that_cannot_be_read_are_named(workspace):
    workspace.write(script()).save("requirements.txt", "transformers==4.40.0\r\n".encode("utf-16"))
    (message,) = [each["message"] for each in workspace.findings() if each["rule"] == "unreadable-file"]
    assert "requirements.txt cannot be read" in message and "UTF" in message


def test_old_code_keeps_its_warning(workspace):
    findings = workspace.write(script("evaluation_strategy='no'")).findings()
    assert [each["severity"] for each in findings if "evaluation_strategy" in each["message"]] == ["warning"]


@pytest.mark.parametrize(
    ("code", "commands", "expected"),
    [
        ("", "pip install -q torch transformers==4.38.2", "4.38.2 assumed"),
        ('image = base.pip_install("transformers[torch]==4.38.2")', "", "4.38.2 assumed"),
        ("", "pip install transformers==5.27.1", "5.27.1 exact"),
        ("", "# pip install transformers==4.38.2", "5.27.1 exact"),
        ("", "pip install sentence-transformers==3.4.1", "5.27.1 exact"),
    ],
)
def test_a_run_that_installs_its_own_release(workspace, code, commands, expected):
    workspace.save("requirements.txt", "transformers==5.27.1\n").save("train.py", f"{script()}{code}\n")
    assert release(workspace.save("run.sh", f"{commands}\npython train.py\n")) == expected
