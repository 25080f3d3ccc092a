import os
import random
import shutil
import subprocess

import pytest

from steplint.host.files.walk import walk

PATTERNS = "* */ /* a a/ /a /b/ a/* a/** **/b a/**/ a/b a/**/x.py *.py x.* /x.py [xy].sh ?.py */*.py ** b/*/"


def walked(workspace, folder="", exclude=()):
    paths = walk(workspace.path(folder), exclude)
    return [os.path.relpath(path, workspace.root).replace(os.sep, "/") for path in paths]


def touch(workspace, names):
    for name in names.split():
        workspace.save(name, "")


def test_only_readable_languages_outside_environments(workspace):
    touch(
        workspace,
        "b.py a.YAML model.bin z/run.sh .github/ci.yml node_modules/x.py .ipynb_checkpoints/a.ipynb",
    )
    touch(workspace, "my-env/pyvenv.cfg my-env/x.py miniconda/conda-meta/x.json miniconda/x.py")
    assert walked(workspace) == ["a.YAML", "b.py", ".github/ci.yml", "z/run.sh"]


def test_ignore_files_hold_from_above_and_the_nearest_wins(workspace):
    touch(workspace, "src/a.py src/gen_a.py src/keep/gen_b.py src/out/c.py src/private.py src/d.sh")
    workspace.save(".gitignore", "gen_*\r\n/src/out/\r\n".encode("utf-8-sig")).save(
        "src/keep/.gitignore", "!gen_b.py"
    )
    workspace.save(".git/info/exclude", "private.py").save("src/.ignore", "*.sh")
    assert walked(workspace, "src") == ["src/a.py", "src/keep/gen_b.py"]


def test_exclusions_cannot_be_undone_by_an_ignore_file(workspace):
    touch(workspace, "a.py old/b.py")
    workspace.save(".gitignore", "!old\n")
    assert walked(workspace, exclude=["old"]) == ["a.py"]


def test_a_pattern_that_would_take_for_ever_is_skipped(workspace):
    touch(workspace, "a" * 200 + ".py")
    workspace.save(".gitignore", "*a" * 30 + "b\n[\n")
    assert len(walked(workspace)) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs pipes and links")
def test_loops_and_pipes_are_passed_by(workspace):
    touch(workspace, "a/real.py")
    os.symlink("..", "a/up")
    os.symlink("self.py", "self.py")
    os.symlink("a/real.py", "link.py")
    os.mkfifo("pipe.py")
    os.mkfifo("pipe")
    os.mkfifo(".gitignore")
    assert walked(workspace) == ["link.py", "a/real.py"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_patterns_mean_what_they_mean_to_git(workspace):
    git = ["git", "-c", f"core.excludesFile={os.devnull}"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/b/"]
    touch(workspace, " ".join(folder + name for folder in folders for name in ("x.py", "y.sh")))
    chance = random.Random(1)
    for _ in range(120):
        lines = [
            chance.choice(["", "", "!"]) + chance.choice(PATTERNS.split())
            for _ in range(chance.randint(1, 4))
        ]
        workspace.save(".gitignore", "\n".join(lines))
        listed = subprocess.run(
            [*git, "ls-files", "--others", "--exclude-standard"], capture_output=True, text=True
        )
        assert set(walked(workspace)) == set(listed.stdout.split()) - {".gitignore"}, lines
