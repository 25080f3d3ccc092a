"""Data that is not quite where the code says."""

import os

import pytest

ROWS = "a\n1\n2\n3\n"
READERS = [
    "pd.read_csv({!r})",
    "load_dataset('csv', data_files={!r}, split='train')",
    "open({!r}).readlines()[1:]",
]


@pytest.mark.parametrize("reader", READERS)
def test_a_path_starts_from_a_folder_above_the_script(workspace, examples, reader):
    workspace.save("data/rows.csv", ROWS)
    found = examples("data = " + reader.format("data/rows.csv"), script="scripts/train.py")
    assert (found["value"], found["certainty"]) == (3, "exact")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "path", ["/content/drive/MyDrive/rows.csv", r"C:\Users\ada\rows.csv", "D:/work/rows.csv"]
)
def test_another_machines_path_means_the_one_file_of_that_name(workspace, examples, reader, path):
    workspace.save("data/rows.csv", ROWS)
    found = examples("data = " + reader.format(path))
    assert (found["value"], found["certainty"]) == (3, "assumed")
    workspace.save("old/rows.csv", ROWS + "4\n")
    assert examples("data = " + reader.format(path))["value"] is None


def test_the_folder_decides_between_files_of_one_name(workspace, examples):
    workspace.save("data/en/rows.csv", ROWS).save("data/fr/rows.csv", ROWS + "4\n")
    found = examples("data = pd.read_csv('/kaggle/input/fr/rows.csv')")
    assert (found["value"], "data/fr/rows.csv" in found["origin"]) == (4, True)


def test_a_file_that_an_earlier_step_makes_is_not_its_namesake(workspace, examples):
    workspace.save("raw/rows.csv", ROWS)
    assert examples("data = pd.read_csv('clean/rows.csv')")["value"] is None


@pytest.mark.skipif(os.sep == "\\", reason="the path works there")
@pytest.mark.parametrize(("saved", "certainty"), [("data/rows.csv", "assumed"), ("other.csv", "unknown")])
def test_a_backslash_is_named_as_the_cause(workspace, examples, saved, certainty):
    workspace.save(saved, ROWS)
    found = examples(r"data = pd.read_csv('data\\rows.csv')")
    assert (found["certainty"], "only on Windows" in found["origin"]) == (certainty, True)


def test_sounds_and_torchvisions_images_are_counted(workspace, examples):
    for name in ("yes/1.wav", "yes/2.flac", "no/3.wav", "no/4.png", "no/deep/5.JPG", "6.png", "no/notes.md"):
        workspace.save(f"d/{name}", "")
    assert examples("data = load_dataset('audiofolder', data_dir='d')['train']")["value"] == 3
    assert examples("import torchvision\ndata = torchvision.datasets.ImageFolder('d')")["value"] == 2


def test_nan_is_named_with_its_line(workspace, examples):
    workspace.save("rows.jsonl", '{"a": 1}\n{"a": NaN}\n')
    assert "line 2 has NaN" in examples("data = Dataset.from_json('rows.jsonl')")["origin"]
