"""The language features over the protocol."""

import json
from pathlib import Path
from urllib.parse import unquote

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from tests.editor.editors import eventually, label
from tests.editor.samples import FORUM, FORUM_HINTS, PARSING_SCRIPT, RECIPE, script

pytestmark = pytest.mark.asyncio(loop_scope="session")

BATCH = "per_device_train_batch_size=4, gradient_accumulation_steps=16, num_train_epochs=5"


async def test_hints_follow_typing(rich):
    rich.open("train.py", FORUM)
    assert await rich.labels("train.py") == FORUM_HINTS
    rich.replace("train.py", "4.17", "4.53")
    assert (await rich.labels("train.py"))[1] == "550 steps = 110 × 5 epochs"


async def test_vs_code_gets_a_gap_that_other_editors_make_themselves(rich, minimal):
    for editor, gap in ((rich, "  "), (minimal, "")):
        editor.open("train.py", FORUM)
        assert [hint.label for hint in await editor.hints("train.py")] == [gap + text for text in FORUM_HINTS]


async def test_only_the_hints_in_the_range_are_sent(rich):
    rich.open("train.py", FORUM)
    lines = types.Range(types.Position(7, 0), types.Position(8, 30))
    hints = await rich.client.text_document_inlay_hint_async(
        types.InlayHintParams(rich.document("train.py"), lines)
    )
    assert list(map(label, hints)) == FORUM_HINTS[1:3]


@pytest.mark.parametrize("profile", ["rich", "minimal"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
async def test_positions_with_emoji_and_any_line_end(rich, minimal, profile, newline):
    editor = rich if profile == "rich" else minimal
    text = FORUM.replace("    per_device", '    run_name="🤗é\f\u2028", per_device').replace(
        "=4,", "=4,  # 🚀"
    )
    editor.open("train.py", text.replace("\n", newline))
    editor.replace("train.py", "size=4", "size=8")
    hint = (await editor.hints("train.py"))[0]
    assert label(hint) == "effective batch 128 = 8 × 16 × 1 GPU"
    assert hint.position == editor.position_of("train.py", f"{newline}    gradient")
    hover = await editor.hover("train.py", "per_device")
    assert hover.range == types.Range(
        *(editor.position_of("train.py", word) for word in ("per_device", ",  # "))
    )


async def test_a_hint_explains_itself_when_resolved(rich):
    rich.open("train.py", FORUM)
    hint = await rich.client.inlay_hint_resolve_async((await rich.hints("train.py"))[1])
    assert "Why not 546.875?" in hint.tooltip.value


async def test_hover_links_to_origins_and_commands(rich):
    rich.open("my (1).py", script(BATCH, "devices=1"))
    markdown = (await rich.hover("my (1).py", "num_train_epochs")).contents.value
    assert f"[my (1).py:5]({rich.uri('my (1).py')}#L5)" in markdown
    query = markdown.partition("[Set the dataset size](command:steplint.setFact?")[2].partition(")")[0]
    assert json.loads(unquote(query)) == [{"place": rich.place("my (1).py", 2), "name": "examples"}]


async def test_a_terminal_editor_gets_no_picture_or_command_link(rich, minimal):
    for editor in (rich, minimal):
        editor.open("train.py", FORUM)
        markdown = (await editor.hover("train.py", "warmup_ratio")).contents.value
        assert "Warmup lasts **55 steps**" in markdown
        assert ("data:image/svg+xml;base64" in markdown) == ("command:" in markdown) == (editor is rich)


async def test_diagnostics_are_pulled(rich):
    rich.open("train.py", FORUM)
    (uneven,) = [found for found in await rich.pull("train.py") if found.code == "uneven-batches"]
    assert (uneven.source, uneven.severity) == ("steplint", types.DiagnosticSeverity.Information)
    assert uneven.code_description.href == "steplint-rule:/uneven-batches.md"
    assert "uneven-batches" in (await rich.ask("steplint/rulePage", name="uneven-batches")).markdown
    assert rich.pushed("train.py") == []


async def test_diagnostics_are_pushed_and_cleared(minimal):
    minimal.open("train.py", script(BATCH))
    await eventually(lambda: minimal.pushed("train.py"), ["uneven-batches"])
    page = to_fs_path(minimal.client.diagnostics[minimal.uri("train.py")][0].code_description.href)
    assert "uneven-batches" in Path(page).read_text(encoding="utf-8")
    minimal.replace("train.py", "7000", "6400")
    await eventually(lambda: minimal.pushed("train.py"), [])
    minimal.replace("train.py", "6400", "7000")
    await eventually(lambda: minimal.pushed("train.py"), ["uneven-batches"])
    minimal.close("train.py")
    await eventually(lambda: minimal.pushed("train.py"), [])


@pytest.mark.parametrize("choice", [0, -1])
async def test_a_quick_fix_or_an_ignore_comment_removes_the_diagnostic(rich, choice):
    rich.open("train.py", script(BATCH))
    (uneven,) = await rich.pull("train.py")
    line = rich.texts[rich.uri("train.py")].splitlines()[uneven.range.start.line]
    actions = await rich.actions("train.py", line, ["quickfix"])
    rich.apply([action for action in actions.values() if action.diagnostics][choice].edit)
    assert await rich.pull("train.py") == []


async def test_fix_all_applies_only_safe_fixes(rich):
    rich.open("train.py", script(f'{BATCH}, evaluation_strategy="no"'))
    (action,) = (await rich.actions("train.py", "args", ["source.fixAll"])).values()
    rich.apply(action.edit)
    assert rich.texts[rich.uri("train.py")] == script(f'{BATCH}, eval_strategy="no"')


async def test_a_click_on_a_hint_supplies_the_fact(rich):
    rich.open("train.py", script(BATCH, "devices=1 transformers=4.17"))
    click = (await rich.hints("train.py"))[1].label[-1].command
    assert click.command == "steplint.setFact"
    await rich.execute("steplint.writeFact", **click.arguments[0], value="7,000")
    await eventually(lambda: len(rich.edits), 1)
    rich.apply(rich.edits[0])
    assert await rich.labels("train.py") == FORUM_HINTS[:2]


async def test_a_bad_fact_is_refused_with_its_remedy(rich):
    rich.open("train.py", FORUM)
    await rich.execute("steplint.writeFact", place=rich.place("train.py"), name="examples", value="7k")
    assert "Did you mean 7000?" in rich.client.messages[0].message
    assert rich.edits == []


async def test_other_editors_get_a_code_action_that_writes_the_comment(minimal):
    minimal.open("train.py", script(BATCH, "examples=7000 transformers=4.17"))
    minimal.apply((await minimal.actions("train.py", "args"))["Set the number of GPUs: devices=1"].edit)
    assert await minimal.labels("train.py") == FORUM_HINTS[:2]


async def test_rescale(rich):
    rich.open("train.py", FORUM)
    await rich.execute("steplint.rescale", place=rich.place("train.py"), devices=3)
    assert "64 does not divide among 3 GPUs" in rich.client.messages[0].message
    await rich.execute("steplint.rescale", place=rich.place("train.py"), devices=32)
    await eventually(lambda: len(rich.edits), 1)
    rich.apply(rich.edits[0])
    assert (await rich.labels("train.py"))[0] == "effective batch 64 = 2 × 1 × 32 GPUs"


async def test_completion_on_a_half_typed_line_leaves_the_text_as_it_was(rich):
    rich.open("run.yaml", RECIPE.replace("num_train", "warmup_r\nnum_train"))
    item = (await rich.complete("run.yaml", "warmup_r"))["warmup_ratio"]
    assert "share of all optimizer steps" in item.documentation
    rich.apply(types.WorkspaceEdit({rich.uri("run.yaml"): [item.text_edit]}))
    rich.replace("run.yaml", "warmup_ratio: ", "warmup_ratio: 0.1")
    assert "55 steps" in await rich.labels("run.yaml")


async def test_status_plan_and_why(rich):
    rich.open("train.py", FORUM)
    status = await rich.ask("steplint/status", **rich.place("train.py"))
    assert (status.text, status.devices, status.transformers) == ("1 GPU · transformers 4.17", 1, "4.17")
    plan = await rich.ask("steplint/runPlan", **rich.place("train.py"))
    assert plan.title == "train.py:4"
    assert "545" in plan.html
    assert "4.52" in (await rich.ask("steplint/why", text="550", place=rich.place("train.py"))).markdown
    rich.open("other.py", "print(1)\n")
    assert await rich.ask("steplint/status", **rich.place("other.py")) is None


async def test_malformed_custom_requests_are_refused(rich):
    for method, params in [("steplint/status", {"uri": 3}), ("steplint/rulePage", {"name": "../x"})]:
        with pytest.raises(JsonRpcInvalidParams):
            await rich.ask(method, **params)


async def test_choosing_among_launch_commands(rich, workspace):
    commands = [f"torchrun --nproc_per_node {n} train.py --per_device_train_batch_size 4\n" for n in (2, 8)]
    workspace.save("train.py", PARSING_SCRIPT).save("run.sh", "".join(commands))
    rich.report("run.sh", types.FileChangeType.Created)
    rich.open("train.py")
    await eventually(lambda: rich.labels("train.py"), ["batch 8 · ? steps · measure · launch 1 of 2"])
    status = await rich.ask("steplint/status", **rich.place("train.py"))
    refreshes = rich.hint_refreshes
    await rich.execute("steplint.useLaunch", place=rich.place("train.py"), id=status.choices[1].id)
    assert await rich.labels("train.py") == ["batch 32 · ? steps · measure · launch 2/2"]
    await eventually(lambda: rich.hint_refreshes > refreshes)


async def test_an_untitled_buffer(rich):
    rich.open("untitled:Untitled-1", FORUM, "python")
    assert await rich.labels("untitled:Untitled-1") == FORUM_HINTS


async def test_an_old_revision_does_not_stand_in_for_the_file(rich):
    rich.open("train.py", FORUM)
    old = rich.uri("train.py").replace("file://", "git:") + "?HEAD"
    rich.open(old, FORUM.replace("size=4", "size=8"), "python")
    assert (await rich.labels(old))[0].startswith("effective batch 128")
    assert await rich.labels("train.py") == FORUM_HINTS


async def test_a_file_that_is_not_open_is_read_from_disk(rich, workspace):
    workspace.save("é t.py", FORUM)
    assert await rich.labels("é t.py") == FORUM_HINTS
    assert await rich.labels("missing.py") == []
