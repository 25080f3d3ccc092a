"""What fails is logged, and costs only its own result."""

import pytest
from lsprotocol import types

from steplint.host.files.stamps import StampedDisk
from steplint.lsp.buffers import Buffers
from steplint.lsp.loop import Loop
from steplint.lsp.workspace import Workspace
from tests.editor.samples import FORUM, PARSING_SCRIPT


def fail(*arguments):
    raise RuntimeError("on purpose")


@pytest.mark.parametrize("broken", ["steplint.lsp.workspace.hints", "steplint.rules.registry.check"])
def test_hints_and_findings_do_not_depend_on_each_other(workspace, monkeypatch, caplog, broken):
    monkeypatch.setattr(broken, fail)
    disk = StampedDisk(None)
    edited = Workspace(disk, Buffers(disk, "utf-16", str(workspace.root)))
    path = edited.buffers.open_file(types.TextDocumentItem("untitled:a", "python", 1, FORUM))
    edited.synchronise(path)
    assert bool(edited.hints(path)) != bool(edited.findings(path))
    assert "on purpose" in caplog.text
    caplog.clear()


def test_the_loop_outlives_a_failing_message_timer_and_job(caplog):
    loop, done = Loop(), []
    loop.in_pauses("last", (step() for step in [lambda: done.append("job"), loop.stop]))
    loop.in_pauses("failing", map(fail, [1]))
    loop.later("failing", 0, fail)
    loop.post(fail)
    loop.post(lambda: done.append("message"))
    loop.run()
    assert done == ["message", "job"]
    assert len(caplog.records) == 3


def test_a_job_that_is_set_aside_resumes_where_it_was():
    loop, done = Loop(), []
    loop.in_pauses("index", (step() for step in [lambda: done.append("index"), loop.stop]))
    loop.debounce("index", 3600)
    loop.in_pauses(
        "other", (step() for step in [lambda: done.append("other"), lambda: loop.debounce("index", 0)])
    )
    loop.debounce("index", 3600)
    loop.run()
    assert done == ["other", "index"]


def test_indexing_gives_way_to_a_waiting_message_and_is_then_done_again(workspace):
    workspace.save("train.py", PARSING_SCRIPT).save(
        "run.sh", "python train.py --output_dir o --max_steps 90\n"
    )
    disk, loop, indexed = StampedDisk(None), Loop(), []
    edited = Workspace(disk, Buffers(disk, "utf-16", str(workspace.root)))

    def job():
        loop.post(lambda: indexed.append("a message"))
        for _ in range(2):
            indexed.append(edited.index(workspace.path("run.sh"), loop.keeps_a_message_waiting))
            yield
        loop.stop()

    loop.in_pauses("index", job())
    loop.run()
    assert indexed == [False, "a message", True]
    assert any("90 steps" in hint.text for hint in edited.hints(workspace.path("train.py")))
