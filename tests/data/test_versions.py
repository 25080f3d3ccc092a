import os

import pytest

from steplint.environment.installed import find_environment, find_interpreter, package_folder
from steplint.environment.versions import installed_by, project_version, script_version
from steplint.frameworks.manifests import MANIFESTS
from steplint.host.disk import Disk
from steplint.model.origin import WRITTEN
from steplint.model.value import exact
from steplint.text.source import Document

TRANSFORMERS, TRL = MANIFESTS.libraries["transformers"], MANIFESTS.libraries["trl"]
NEWEST = f"{TRANSFORMERS.newest} assumed"
TABLE = '[[package]]\nname = "transformers"\nversion = "4.46.3"\n'
LOCK = 'version = 1\n[[package]]\nname = "sentence-transformers"\nversion = "3.0.0"\n' + TABLE
FORKED = "version = 1\n" + "".join(
    TABLE.replace("4.46.3", release) + f'resolution-markers = ["python_full_version {python}"]\n'
    for release, python in (("4.46.3", "< '3.9'"), ("4.57.1", ">= '3.9'"))
)
RANGE = '[project]\ndependencies = ["transformers>=4.40,<4.54"]\n'


def shown(found):
    return found and f"{found.value} {found.certainty}"


def version(workspace, library="transformers", python=None, folder=""):
    environment = find_environment(library, workspace.path(folder), python, Disk())
    return project_version(MANIFESTS.libraries[library], workspace.path(folder), environment, Disk())


def install(workspace, packages, *names):
    for name in names:
        workspace.save(f"{packages}/{name}.dist-info/METADATA", "")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("requirements.txt", "torch\nTransformers[torch] == 4.51.3  # pinned\n", "4.51.3 exact"),
        ("requirements.txt", "transformers==4.51 \\\n  --hash=sha256:00\n", "4.51.0 exact"),
        ("requirements.txt", "transformers==4.51.3\r\n".encode("utf-8-sig"), "4.51.3 exact"),
        ("requirements.txt", "transformers==4.45.0.dev0\n", "4.45.0 exact"),
        ("requirements.txt", "transformers>=4.40\n", NEWEST),
        ("requirements.txt", "transformers>=4.40,<4.50\n", "4.49 assumed"),
        ("requirements.txt", "transformers>=4.40,<=4.52.4,!=4.52.4\n", "4.52.3 assumed"),
        ("requirements.txt", "transformers<5\n", "4.57 assumed"),
        ("requirements.txt", "transformers~=4.40\n", "4.57 assumed"),
        ("requirements.txt", "transformers~=4.40.1\n", "4.40 assumed"),
        ("requirements.txt", "transformers==4.44.*\n", "4.44 assumed"),
        ("requirements.txt", "transformers==4.30.2; python_version < '3.9'\n", "4.30.2 assumed"),
        ("requirements.txt", "git+https://github.com/huggingface/transformers.git@v4.49.0\n", "4.49.0 exact"),
        ("requirements.txt", "transformers @ git+https://github.com/huggingface/transformers\n", NEWEST),
        ("requirements.txt", "transformers\n# transformers==4.20.0\nsentence-transformers==3.0.0\n", None),
        ("requirements.txt", "transformers-stream-generator==0.0.5\nctransformers==0.2.27\n", None),
        ("requirements/train.txt", "transformers==4.51.3\n", "4.51.3 exact"),
        ("uv.lock", LOCK, "4.46.3 exact"),
        ("poetry.lock", LOCK.replace("\n", "\r\n"), "4.46.3 exact"),
        ("pylock.toml", LOCK.replace("[package]", "[packages]"), "4.46.3 exact"),
        ("pdm.lock", LOCK + TABLE.replace("4.46.3", "4.57.1"), "4.57.1 assumed"),
        ("uv.lock", FORKED, "4.57.1 assumed"),
        (
            "requirements.txt",
            "transformers==4.40.0; os_name != 'nt'\ntransformers==5.0.0; os_name == 'nt'",
            "4.40.0 assumed",
        ),
        (
            "pixi.lock",
            "- conda: https://x.org/noarch/transformers-4.44.2-pyhd8ed1ab_0.conda\n",
            "4.44.2 exact",
        ),
        (
            "pixi.lock",
            "- pypi: https://x.org/a/transformers-4.44.2-py3-none-any.whl\n  - transformers==4.1.0",
            "4.44.2 exact",
        ),
        ("pixi.lock", "- conda: https://x.org/noarch/sentence-transformers-3.0.1-pyhd8ed1ab_0.conda\n", None),
        ("requirements.txt", "# platform: linux-64\ntransformers=4.44.2=pypi_0\n", "4.44.2 exact"),
        (
            "spec-file.txt",
            "@EXPLICIT\nhttps://x.org/noarch/transformers-4.33.2-pyhd8ed1ab_0.tar.bz2#00\n",
            "4.33.2 exact",
        ),
        (
            "conda_list.txt",
            "transformers              4.44.2                   pypi_0    pypi\n",
            "4.44.2 exact",
        ),
        ("Pipfile.lock", '{"default": {"transformers": {"version": "==4.38.2"}}}', "4.38.2 exact"),
        ("Pipfile.lock", '{"default": {"transformers": {', None),
        ("Pipfile", '[packages]\ntransformers = "==4.38.2"\n', "4.38.2 exact"),
        ("pyproject.toml", '[project]\ndependencies = ["torch", "transformers==4.48.0"]\n', "4.48.0 exact"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntransformers = "^4.36"\n', "4.57 assumed"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntransformers = "~4.36.1"\n', "4.36 assumed"),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\ntransformers = {version = "4.36.2"}\n',
            "4.36.2 exact",
        ),
        ("pyproject.toml", '[tool.steplint]\ntransformers = "4.51"\n', None),
        ("pyproject.toml", RANGE + '[tool.tox.env.oldest]\ndeps = ["transformers==4.40.0"]', "4.53 assumed"),
        ("pyproject.toml", RANGE + '[dependency-groups]\noldest = ["transformers==4.40.0"]', "4.53 assumed"),
        (
            "pyproject.toml",
            '[project.optional-dependencies]\ntrain = ["transformers==4.40.0"]',
            "4.40.0 exact",
        ),
        ("pyproject.toml", '[project]\ndescription = "transformers==4.40.0"', None),
        ("pyproject.toml", '[project]\ndependencies = ["transformers==4.40.0"', None),
        ("setup.cfg", "[testenv]\ndeps =\n    transformers==4.28.1\n", None),
        ("setup.cfg", "[options]\ninstall_requires =\n    transformers==4.28.1\n", "4.28.1 exact"),
        ("setup.py", "setup(install_requires=['torch', 'transformers==4.28.1'])\n", "4.28.1 exact"),
        (
            "environment.yml",
            "dependencies:\n  - conda-forge::transformers=4.33.2=pyhd8ed1ab_0\n",
            "4.33.2 exact",
        ),
        ("environment.yml", "dependencies:\n  - transformers=4.33\n", "4.33 assumed"),
        ("environment.yaml", "dependencies:\n  - pip:\n    - transformers==4.33.0\n", "4.33.0 exact"),
    ],
)
def test_lock_files_pins_and_ranges(workspace, name, text, expected):
    assert shown(version(workspace.save(name, text), folder="src/deep")) == expected


def test_includes_are_followed_once_and_the_origin_is_their_line(workspace):
    workspace.save("requirements.txt", "-r deps/base.txt\n")
    workspace.save("deps/base.txt", "-r ../requirements.txt\ntransformers==4.41.2\n")
    found = version(workspace)
    assert (str(found.origin), found.span.path, found.span.line) == (
        "pinned by base.txt",
        workspace.path("deps/base.txt"),
        1,
    )


def test_extras_that_pin_different_releases_leave_the_range(workspace):
    workspace.save("pyproject.toml", '[project]\ndependencies = ["transformers>=4.40,<4.54"]\n')
    workspace.save("requirements/a.txt", "transformers==4.41.2").save(
        "requirements/b.txt", "transformers==4.45.0"
    )
    assert shown(version(workspace)) == "4.53 assumed"


def test_the_nearest_project_decides(workspace):
    workspace.save("requirements.txt", "transformers==4.30.0").save(
        "new/requirements.txt", "transformers==4.52.1"
    )
    assert shown(version(workspace, folder="new")) == "4.52.1 exact"


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("==4.51.3", "4.51.3 exact"),
        (">=4.40", "4.51.3 exact"),
        ("==4.46.0", "4.51.3 assumed"),
        (">=5", "4.51.3 assumed"),
    ],
)
def test_the_environment_wins_but_is_assumed_against_a_pin(workspace, requirement, expected):
    install(
        workspace, ".venv/lib/python3.12/site-packages", "transformers-4.51.3", "sentence_transformers-3.0.0"
    )
    assert shown(version(workspace.save("requirements.txt", "transformers" + requirement))) == expected


def test_a_lock_file_is_assumed_against_a_pin(workspace):
    found = version(workspace.save("uv.lock", LOCK).save("requirements.txt", "transformers==4.30.0"))
    assert shown(found) == "4.46.3 assumed"
    assert str(found.origin) == "pinned by uv.lock, although requirements.txt asks for ==4.30.0"


def test_selected_then_the_projects_then_the_active_environment(workspace, monkeypatch):
    monkeypatch.setenv("HOME", workspace.path("home"))
    monkeypatch.setenv("CONDA_PREFIX", workspace.path("conda"))
    install(workspace, "conda/lib/python3.10/site-packages", "transformers-4.30.0", "trl-0.7.4")
    assert (shown(version(workspace)), shown(version(workspace, "trl"))) == ("4.30.0 exact", "0.7.4 exact")
    install(workspace, ".venv/lib/python3.13/site-packages", "transformers-4.40.0")
    assert (shown(version(workspace)), version(workspace, "trl")) == ("4.40.0 exact", None)
    install(workspace, "windows/Lib/site-packages", "transformers-4.50.0")
    assert shown(version(workspace, python=workspace.path("windows/Scripts/python.exe"))) == "4.50.0 exact"
    assert shown(version(workspace, python=workspace.path("bare/bin/python"))) == "4.40.0 exact"


def test_an_environment_that_sees_the_systems_packages(workspace, monkeypatch):
    monkeypatch.setenv("HOME", workspace.path("home"))
    install(workspace, ".venv/lib/python3.11/site-packages", "pip-25.0")
    install(workspace, "usr/local/lib/python3.11/dist-packages", "transformers-4.44.2")
    install(workspace, "usr/lib/python3.12/site-packages", "transformers-5.0.0")
    config = f"home = {workspace.path('usr/bin')}\ninclude-system-site-packages = "
    assert version(workspace.save(".venv/pyvenv.cfg", config + "false")) is None
    assert shown(version(workspace.save(".venv/pyvenv.cfg", config + "true"))) == "4.44.2 exact"


def test_an_editable_install(workspace):
    packages = ".venv/lib/python3.11/site-packages"
    workspace.save(f"{packages}/transformers.egg-link", workspace.path("fork/src") + "\n../")
    workspace.save("fork/src/transformers.egg-info/PKG-INFO", "Name: transformers\nVersion: 4.36.0.dev0\n")
    workspace.save("fork/src/transformers/__init__.py", "")
    assert shown(version(workspace)) == "4.36.0 exact"
    assert package_folder("transformers", str(workspace.root), None, Disk()) == workspace.path(
        "fork/src/transformers"
    )


@pytest.mark.parametrize(
    ("installs", "expected"),
    [
        ("torch transformers", None),
        ("transformers==4.40.0 transformers==4.56.2", "4.56.2 exact"),
        ("transformers==4.40.0 transformers>=4.30", "4.40.0 exact"),
        ("transformers==4.40.0 transformers>=4.50", NEWEST),
        ("transformers==4.40.0 git+https://github.com/huggingface/transformers", NEWEST),
        ("/input/transformers-4.38.2-py3-none-any.whl", "4.38.2 exact"),
    ],
)
def test_pip_install_lines(installs, expected):
    assert shown(installed_by(TRANSFORMERS, [exact(word, WRITTEN) for word in installs.split()])) == expected


def test_a_scripts_inline_metadata():
    text = '# /// script\n# dependencies = [\n#   "trl==0.19.1",\n# ]\n# ///\nhint = "transformers==4.0.0"\n'
    source = Document.of_text("train.py", text).source()
    assert (shown(script_version(TRL, source)), script_version(TRANSFORMERS, source)) == (
        "0.19.1 exact",
        None,
    )


def test_the_release_changes_the_total(workspace):
    workspace.write("""
        from transformers import TrainingArguments
        # steplint: examples=7000
        TrainingArguments(
            "out", per_device_train_batch_size=4, gradient_accumulation_steps=16, num_train_epochs=5
        )
    """)
    workspace.save("requirements.txt", "transformers==4.17.0\n")
    assert workspace.values("total_steps", "train.py") == [545]


def test_the_projects_python_picks_the_fork_of_a_lock_file(workspace):
    assert (
        shown(version(workspace.save("uv.lock", FORKED).save(".python-version", "3.8\n"))) == "4.46.3 assumed"
    )


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_an_unversioned_python_is_the_one_that_it_links_to(workspace, monkeypatch):
    monkeypatch.setenv("HOME", workspace.path("home"))
    install(workspace, "usr/local/lib/python3.10/dist-packages", "transformers-4.40.0")
    install(workspace, "usr/local/lib/python3.12/dist-packages", "transformers-5.0.0")
    os.symlink("python3.10", workspace.save("usr/bin/python3.10", "").path("usr/bin/python3"))
    assert shown(version(workspace, python=workspace.path("usr/bin/python3"))) == "4.40.0 exact"

    install(workspace, "own/lib/python3.10/site-packages", "transformers-4.50.0")
    workspace.save("own/pyvenv.cfg", f"home = {workspace.path('usr/bin')}").save("own/bin/pip", "")
    os.symlink(workspace.path("usr/bin/python3"), workspace.path("own/bin/python"))
    assert shown(version(workspace, python=workspace.path("own/bin/python"))) == "4.50.0 exact"


def test_the_interpreter_is_the_setting_else_the_projects_else_that_on_path(workspace, monkeypatch):
    def interpreter(setting=None):
        found = find_interpreter(str(workspace.root), setting, Disk())
        return found and os.path.relpath(found).replace(os.sep, "/")

    monkeypatch.setenv("PATH", workspace.path("usr/bin"))
    assert interpreter() is None
    workspace.save("usr/bin/python3", "").save("usr/bin/python3.11", "").save(".venv/bin/python", "")
    assert interpreter() == "usr/bin/python3"
    install(workspace, ".venv/lib/python3.12/site-packages", "transformers-4.40.0")
    assert interpreter() == interpreter(".venv") == ".venv/bin/python"
    assert (interpreter("python3.11"), interpreter("gone/python")) == ("usr/bin/python3.11", "gone/python")


@pytest.mark.parametrize(
    ("command", "certainty"),
    [
        ("python", "exact"),
        (".venv/bin/python", "exact"),
        ("docker run image python", "assumed"),
        ("conda run -n old python", "assumed"),
        ("/opt/old/bin/python", "assumed"),
    ],
)
def test_a_command_may_run_in_another_environment_than_the_projects(workspace, command, certainty):
    install(workspace, ".venv/lib/python3.13/site-packages", "transformers-4.57.1")
    workspace.write("import transformers\ntransformers.TrainingArguments('o', evaluation_strategy='epoch')\n")
    workspace.save("run.sh", f"{command} train.py\n")
    assert ("transformers" in workspace.run()["assumes"]) == (certainty == "assumed")
    assert any(each["severity"] == "error" for each in workspace.findings()) == (certainty == "exact")
