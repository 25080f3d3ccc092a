"""Changes in one place reach the hints of another."""

import gzip
import json
import shutil

import pytest
from lsprotocol import types

from tests.editor.editors import eventually
from tests.editor.samples import FORUM, FORUM_HINTS, PARSING_SCRIPT, RECIPE, script

pytestmark = pytest.mark.asyncio(loop_scope="session")

LOADING = """
    import yaml
    from transformers import TrainingArguments

    config = yaml.safe_load(open("config.yaml"))
    # steplint: devices=1
    args = TrainingArguments(
        "out",
        per_device_train_batch_size=config["bs"],
    )
    #- config.yaml
    bs: 4
"""
COUNTING = """
    from datasets import load_dataset
    from transformers import Trainer, TrainingArguments

    data = load_dataset("json", data_files="rows.jsonl", split="train")
    # steplint: devices=1
    args = TrainingArguments("out", per_device_train_batch_size=1, num_train_epochs=1, save_strategy="no")
    Trainer(model=model, args=args, train_dataset=data)
"""
LAUNCH = "torchrun --nproc_per_node 2 {} --per_device_train_batch_size 4 --max_steps 10\n"


async def batch(editor, name="train.py"):
    """The figure in the batch size's hint."""
    return next(
        (text.partition("batch ")[2].split()[0] for text in await editor.labels(name) if "batch " in text),
        None,
    )


async def test_an_unsaved_edit_reaches_another_file_until_it_is_discarded(rich, workspace):
    workspace.write(LOADING)
    rich.open("train.py")
    rich.open("config.yaml")
    assert await batch(rich) == await batch(rich, "config.yaml") == "4"
    refreshes = rich.hint_refreshes
    rich.replace("config.yaml", "4", "32")
    await eventually(lambda: rich.hint_refreshes > refreshes)
    assert await batch(rich) == "32"
    rich.close("config.yaml")
    assert await batch(rich) == "4"


async def test_a_watched_file_changes_goes_and_returns(rich, workspace):
    workspace.write(LOADING)
    rich.open("train.py")
    assert await batch(rich) == "4"
    workspace.save("config.yaml", "bs: 6\n")
    rich.report("config.yaml")
    assert await batch(rich) == "6"
    (workspace.root / "config.yaml").unlink()
    rich.report("config.yaml", types.FileChangeType.Deleted)
    assert await batch(rich) == "?"
    workspace.save("config.yaml", "bs: 7\n")
    rich.report("config.yaml", types.FileChangeType.Created)
    assert await batch(rich) == "7"


async def test_without_a_watcher_dependencies_are_polled(minimal, workspace):
    workspace.write(COUNTING).save("rows.jsonl", "{}\n" * 3)
    minimal.open("train.py")
    assert await minimal.labels("train.py") == ["batch 1 · 3 steps"]
    workspace.save("rows.jsonl", "{}\n" * 5)
    await eventually(lambda: minimal.labels("train.py"), ["batch 1 · 5 steps"])


async def test_a_launcher_in_a_folder_that_comes_and_goes(rich, workspace):
    workspace.save("train.py", PARSING_SCRIPT)
    rich.open("train.py")
    alone = await batch(rich)
    workspace.save("jobs/run.sh", LAUNCH.format("train.py"))
    rich.report("jobs", types.FileChangeType.Created)
    await eventually(lambda: batch(rich), "8")
    shutil.rmtree(workspace.root / "jobs")
    rich.report("jobs", types.FileChangeType.Deleted)
    await eventually(lambda: batch(rich), alone)


async def test_many_launchers_are_all_caught_up_with_after_an_edit(rich, workspace):
    for number in range(1, 9):
        workspace.save(f"run{number}.sh", f"torchrun --nproc_per_node {number} train.py\n")
    workspace.save("train.py", script("per_device_train_batch_size=4", facts=""))
    rich.report("run1.sh", types.FileChangeType.Created)
    rich.open("train.py")

    async def lists(row):
        return row in (await rich.hover("train.py", "per_device")).contents.value

    await eventually(lambda: lists("#L1) | 32 |"))
    rich.replace("train.py", "size=4", "size=5")
    assert await batch(rich) == "5"
    await eventually(lambda: lists("#L1) | 40 |"))


async def test_each_folder_has_its_own_settings(rich, workspace, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    rich.change_folders(added=[other])
    names = ("train.py", (other / "train.py").as_uri())
    for name in names:
        rich.open(name, script("per_device_train_batch_size=4", facts=""))
    assert [await batch(rich, name) for name in names] == ["~4", "~4"]
    refreshes = rich.hint_refreshes
    for folder, devices in ((workspace.root, 2), (other, 8)):
        rich.client.set_configuration({"devices": devices}, section="steplint", scope_uri=folder.as_uri())
    rich.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
    await eventually(lambda: rich.hint_refreshes > refreshes)
    assert [await batch(rich, name) for name in names] == ["8", "32"]
    rich.change_folders(removed=[other])


async def test_settings_that_are_sent_along_and_a_mistyped_one(minimal):
    minimal.open("train.py", script("per_device_train_batch_size=4", facts=""))
    for settings, expected in (({"devices": 2, "exmples": 5}, "8"), ({}, "~4")):
        minimal.client.workspace_did_change_configuration(
            types.DidChangeConfigurationParams({"steplint": settings})
        )
        assert await batch(minimal) == expected
    assert ["Did you mean 'examples'?" in each.message for each in minimal.client.messages] == [True]


async def test_a_closed_settings_file_is_reported_while_it_is_in_force(minimal, workspace):
    workspace.save("pyproject.toml", "[tool.steplint]\ndevises = 2\n")
    minimal.open("run.yaml", RECIPE)
    await eventually(lambda: minimal.pushed("pyproject.toml"), ["invalid-setting"])
    minimal.close("run.yaml")
    await eventually(lambda: minimal.pushed("pyproject.toml"), [])


async def test_a_big_file_is_counted_in_the_background_with_progress(rich, workspace):
    # Progress is shown only after a tenth of a second, which a plain file of a bearable size may not take.
    workspace.write(COUNTING.replace("rows.jsonl", "rows.jsonl.gz"))
    workspace.save("rows.jsonl.gz", gzip.compress(b'{"text": "%s"}\n' % (b"x" * 987) * 10_000) * 20)
    rich.client.progress_reports.clear()
    rich.open("train.py")
    assert await rich.labels("train.py") == ["batch 1 · ? steps · counting rows…"]
    await eventually(lambda: rich.labels("train.py"), ["batch 1 · 200,000 steps"])
    (reports,) = rich.client.progress_reports.values()
    await eventually(lambda: reports[-1].kind, "end")
    assert (reports[0].title, reports[0].cancellable) == ("Counting the rows of rows.jsonl.gz", True)


async def test_a_count_can_be_cancelled(rich, workspace):
    workspace.write(COUNTING.replace("rows.jsonl", "rows.jsonl.gz"))
    workspace.save("rows.jsonl.gz", gzip.compress(b"{}\n" * 1_000_000) * 5_000)
    rich.client.progress_reports.clear()
    rich.open("train.py")
    await eventually(lambda: any(rich.client.progress_reports.values()))
    (token,) = rich.client.progress_reports
    rich.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    await eventually(lambda: rich.labels("train.py"), ["batch 1 · ? steps · measure · set size"])
    assert "cancelled" in (await rich.hover("train.py", "num_train_epochs")).contents.value
    assert rich.client.progress_reports[token][-1].kind == "end"


class Notebook:
    def __init__(self, editor, name, texts):
        self._editor, self._client, self._uri = editor, editor.client, editor.uri(name)
        self._version = 1
        cells, items = zip(*(self._cell(key, text) for key, text in texts.items()), strict=True)
        document = types.NotebookDocument(self._uri, "jupyter-notebook", 1, cells)
        self._client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(document, items))

    def cell(self, key):
        return self._uri.replace("file://", "vscode-notebook-cell:") + f"#{key}"

    def splice(self, start, removed=(), added=None, moved=()):
        new = [self._cell(key, text) for key, text in (added or {}).items()]
        cells = [cell for cell, _ in new] + [self._cell(key, "")[0] for key in moved]
        structure = types.NotebookDocumentCellChangeStructure(
            types.NotebookCellArrayChange(start, len(removed) + len(moved), cells),
            [item for _, item in new],
            [types.TextDocumentIdentifier(self.cell(key)) for key in removed],
        )
        self._change(types.NotebookDocumentCellChanges(structure))

    def write(self, key, text):
        document = types.VersionedTextDocumentIdentifier(self._version + 1, self.cell(key))
        content = types.NotebookDocumentCellContentChanges(
            document, [types.TextDocumentContentChangeWholeDocument(text)]
        )
        self._change(types.NotebookDocumentCellChanges(text_content=[content]))

    def close(self):
        notebook = types.NotebookDocumentIdentifier(self._uri)
        self._client.notebook_document_did_close(types.DidCloseNotebookDocumentParams(notebook, []))

    def _cell(self, key, text):
        kind = types.NotebookCellKind.Markup if key == "text" else types.NotebookCellKind.Code
        return types.NotebookCell(kind, self.cell(key)), types.TextDocumentItem(
            self.cell(key), "python", 1, text
        )

    def _change(self, cells):
        self._version += 1
        notebook = types.VersionedNotebookDocumentIdentifier(self._version, self._uri)
        event = types.NotebookDocumentChangeEvent(cells=cells)
        self._client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(notebook, event))


async def test_a_notebook_follows_its_cells(minimal):
    cells = {"text": "size = 99", "a": "size = 4", "run": FORUM.replace("size=4", "size=size")}
    notebook = Notebook(minimal, "run.ipynb", cells)
    run = notebook.cell("run")
    assert await minimal.labels(run) == FORUM_HINTS
    assert await minimal.labels(notebook.cell("a")) == []
    await eventually(lambda: "uneven-batches" in minimal.pushed(run))
    notebook.splice(2, added={"b": "size = 2"})
    assert await batch(minimal, run) == "32"
    notebook.splice(1, moved=["b", "a"])
    assert await batch(minimal, run) == "64"
    notebook.write("a", "size = 1")
    assert await batch(minimal, run) == "16"
    notebook.splice(2, removed=["a"])
    assert await batch(minimal, run) == "32"
    notebook.close()
    await eventually(lambda: minimal.pushed(run), [])


async def test_an_edit_in_one_cell_refreshes_the_hints_of_another(rich):
    notebook = Notebook(rich, "run.ipynb", {"a": "size = 4", "run": FORUM.replace("size=4", "size=size")})
    assert await rich.labels(notebook.cell("run")) == FORUM_HINTS
    refreshes = rich.hint_refreshes
    notebook.write("a", "size = 8")
    await eventually(lambda: rich.hint_refreshes > refreshes)
    notebook.close()


async def test_saved_output_counts_while_its_cell_is_unchanged(rich, workspace):
    workspace.write("""
        #- run.ipynb
        # %%
        from datasets import load_dataset
        data = load_dataset("someone/rows", split="train")
        data
        # %% output
        Dataset({
            features: ['text'],
            num_rows: 800
        })
        # %%
        from transformers import Trainer, TrainingArguments
        # steplint: devices=1
        Trainer(args=TrainingArguments("out", num_train_epochs=1), train_dataset=data)
    """)
    load, run = ("".join(cell["source"]) for cell in json.loads(workspace.text("run.ipynb"))["cells"])
    notebook = Notebook(rich, "run.ipynb", {"new": "", "load": load, "run": run})
    assert "100 steps" in " ".join(await rich.labels(notebook.cell("run")))
    notebook.write("load", load.replace("rows", "others"))
    assert "look up" in " ".join(await rich.labels(notebook.cell("run")))
    await rich.execute("steplint.lookUpDataset", place={"uri": notebook.cell("run"), "line": 2})
    await eventually(lambda: ["offline" in each.message.lower() for each in rich.client.messages], [True])
    notebook.close()
