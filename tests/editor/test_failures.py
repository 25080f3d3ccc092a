"""What fails is logged, and costs only its own result."""

import sys

import pytest
from lsprotocol import types

from steplint.host.disk import Disk
from steplint.lsp.buffers import Buffers
from steplint.lsp.events import DataReady, Signal
from steplint.lsp.loop import Job, Loop
from steplint.lsp.workspace import Workspace
from steplint.model.cancellation import CancellationToken
from tests.editor.editors import RICH, eventually, started
from tests.editor.samples import FORUM, PARSING_SCRIPT


def fail(*arguments):
    raise RuntimeError("on purpose")


@pytest.mark.parametrize("broken", ["steplint.lsp.workspace.hints", "steplint.lsp.workspace.check"])
def test_hints_and_findings_do_not_depend_on_each_other(workspace, monkeypatch, caplog, broken):
    monkeypatch.setattr(broken, fail)
    disk = Disk()
    edited = Workspace(disk, Buffers(disk, "utf-16", str(workspace.root)), Loop())
    path = edited.buffers.open_file(types.TextDocumentItem("untitled:a", "python", 1, FORUM))
    edited.synchronise(path)
    assert bool(edited.hints(path)) != bool(edited.findings(path))
    assert "on purpose" in caplog.text
    caplog.clear()


BROKEN_SERVER = """
from steplint.ide.hover.content import Hovers
from steplint.lsp import commands
from steplint.lsp.server import serve

Hovers.at = commands.panel_html = lambda *arguments: 1 / 0
raise SystemExit(serve())
"""


async def test_failures_are_said_once_and_the_other_results_still_come(workspace, tmp_path):
    async with started(RICH, tmp_path, server=[sys.executable, "-c", BROKEN_SERVER]) as editor:
        editor.open("untitled:a", FORUM, "python")
        with pytest.raises(Exception, match="ZeroDivisionError"):
            await editor.ask("steplint/runPlan", **editor.place("untitled:a"))
        await eventually(lambda: len(editor.client.messages), 1)
        assert await editor.hover("untitled:a", "num_train_epochs") is None
        assert "545 steps = 109 × 5 epochs" in await editor.labels("untitled:a")
        assert [found.code for found in await editor.pull("untitled:a")] == ["uneven-batches"]
        [message] = editor.client.messages
        assert "failed inside steplint" in message.message


def test_messages_come_before_timers_and_the_loop_outlives_a_failing_job(caplog):
    loop = Loop()
    loop.start(Job.INDEX, map(loop.post, [Signal.STOP]))
    loop.start(Job.POLL, map(fail, [1]))
    loop.later(Signal.WALK, 0)
    loop.post(DataReady("a"))
    assert list(loop.events()) == [DataReady("a"), Signal.WALK]
    assert len(caplog.records) == 1


def test_a_job_that_is_set_aside_resumes_where_it_was():
    loop = Loop()
    loop.start(
        Job.POLL, (step() for step in [lambda: loop.post(Signal.POLL), lambda: loop.debounce(Job.INDEX, 0)])
    )
    loop.start(Job.INDEX, map(loop.post, [Signal.WALK, Signal.STOP]))
    loop.debounce(Job.INDEX, 3600)
    assert list(loop.events()) == [Signal.POLL, Signal.WALK]


def test_indexing_gives_way_to_a_waiting_message_and_is_then_done_again(workspace):
    workspace.save("train.py", PARSING_SCRIPT).save(
        "run.sh", "python train.py --output_dir o --max_steps 90\n"
    )
    disk, loop, indexed = Disk(), Loop(), []
    edited = Workspace(disk, Buffers(disk, "utf-16", str(workspace.root)), loop)

    def job():
        loop.post(DataReady("a message"))
        for _ in range(2):
            indexed.append(
                edited.index(workspace.path("run.sh"), CancellationToken(loop.keeps_a_message_waiting))
            )
            yield
        loop.post(Signal.STOP)

    loop.start(Job.INDEX, job())
    for event in loop.events():
        indexed.append(event.key)
    assert indexed == [False, "a message", True]
    assert any("90 steps" in hint.text for hint in edited.hints(workspace.path("train.py")))
