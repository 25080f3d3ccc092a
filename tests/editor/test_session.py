"""What depends on the editor and on time: typing, a restart, settings and capabilities."""

import pytest
from lsprotocol import types

from tests.editor.editors import RICH, eventually, started
from tests.editor.samples import FORUM, PARSING_SCRIPT, RECIPE, script

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def errors(editor, name):
    return [
        found.code for found in await editor.pull(name) if found.severity == types.DiagnosticSeverity.Error
    ]


@pytest.mark.parametrize(
    ("name", "text", "start", "others"),
    [
        (
            "a.py",
            script('optim="", no_such=1').replace('"",\n    no', '"", no'),
            'optim="',
            ["unknown-argument"],
        ),
        ("a.yaml", RECIPE + "optim: \n", "optim: ", []),
        (
            "a.sh",
            "python train.py --output_dir o --optim  --max_steps 9 # steplint: transformers=4.53\n",
            "--optim ",
            [],
        ),
    ],
)
async def test_the_value_being_typed_raises_no_error(rich, workspace, name, text, start, others):
    workspace.save("train.py", PARSING_SCRIPT)
    rich.open(name, text)
    for key in "adamw_torch":
        rich.type(name, start, key)
        start += key
        assert await errors(rich, name) == others


@pytest.mark.parametrize("typed_in", ["a.py", "names.py"])
async def test_a_constant_being_typed_raises_no_error_where_it_is_used(rich, workspace, typed_in):
    workspace.save("names.py", 'NAME = "adamw_torch"\n')
    rich.open("names.py")
    source = "from names import NAME" if typed_in == "names.py" else 'NAME = "adamw_torch"'
    rich.open("a.py", f"{source}\n{script('optim=NAME')}")
    start = '"adamw_torch'
    assert await errors(rich, "a.py") == []
    for key in "_fusde":
        rich.type(typed_in, start, key)
        start += key
        assert await errors(rich, "a.py") == []
    await eventually(lambda: errors(rich, "a.py"), ["invalid-choice"])


async def test_a_wrong_value_is_reported_once_the_typing_ends_and_a_pasted_one_at_once(minimal):
    minimal.open("a.py", script('optim="adam"'))
    await eventually(lambda: "invalid-choice" in minimal.pushed("a.py"))
    minimal.type("a.py", '"adam', "w")
    assert "invalid-choice" not in [found.code for found in await minimal.pull("a.py")]
    await eventually(lambda: "invalid-choice" in minimal.pushed("a.py"), False)
    await eventually(lambda: "invalid-choice" in minimal.pushed("a.py"))
    minimal.replace("a.py", "adamw", "adamw_torchh")
    assert await errors(minimal, "a.py") == ["invalid-choice"]


async def test_a_move_of_the_cursor_gets_no_rewrites_and_a_key_gets_no_actions(rich):
    automatic = types.CodeActionTriggerKind.Automatic
    rich.open("a.py", FORUM)
    asked, unasked = (
        await rich.actions("a.py", "per_device"),
        await rich.actions("a.py", "per_device", None, automatic),
    )
    assert {action.kind for action in asked.values() if hasattr(action, "kind")} == {
        "quickfix",
        "refactor.rewrite",
    }
    assert {action.kind for action in unasked.values() if hasattr(action, "kind")} == {"quickfix"}
    rich.type("a.py", "size=4", "0")
    assert await rich.actions("a.py", "per_device", None, automatic) == {}


async def test_an_edit_that_fails_its_proof_says_what_to_change(rich, minimal, workspace):
    workspace.save("run.sh", "torchrun --nproc_per_node $((1 + 1)) train.py\n")
    workspace.save(
        "train.py", script("per_device_train_batch_size=4, gradient_accumulation_steps=2 ** 3", "")
    )
    for editor in (rich, minimal):
        editor.open("train.py")
        editor.open("run.sh")
    title = "Keep batch 64 on 4 GPUs"
    refused = (await rich.actions("train.py", "per_device"))[title]
    assert (refused.edit, "gradient_accumulation_steps=4" in refused.disabled.reason) == (None, True)
    assert not any(each.startswith(title) for each in await minimal.actions("train.py", "per_device"))


async def test_the_chosen_launch_outlasts_the_server_and_holds_in_the_runs_config(workspace, tmp_path):
    command = "deepspeed --num_gpus {} train.py --per_device_train_batch_size 4 --deepspeed zero.json\n"
    workspace.save("train.py", PARSING_SCRIPT).save("zero.json", '{\n  "train_batch_size": "auto"\n}\n')
    workspace.save("a/run.sh", command.format(2)).save("b/run.sh", command.format(8))
    async with started(RICH, tmp_path / "cache", workspace.root) as editor:
        editor.root = workspace.root
        editor.open("zero.json")
        await eventually(lambda: editor.labels("zero.json"), ["launch 1 of 2", "8 from the arguments"])
        choices = (await editor.ask("steplint/status", **editor.place("zero.json"))).choices
        assert [choice.folder for choice in choices] == ["a", "b"]
        await editor.execute("steplint.useLaunch", place=editor.place("zero.json"), id=choices[1].id)
    async with started(RICH, tmp_path / "cache", workspace.root) as editor:
        editor.root = workspace.root
        editor.open("train.py")
        await eventually(lambda: editor.labels("train.py"), ["batch 32 · ? steps · measure · launch 2/2"])
        await editor.execute("steplint.useLaunch", place=editor.place("train.py"), id="")
        assert await editor.labels("train.py") == ["batch 8 · ? steps · measure · launch 1 of 2"]


async def test_a_mistyped_rule_in_the_settings_is_reported(tmp_path):
    options = {"settings": {"ignore": ["uneven-batchs"], "select": ["ALL"]}}
    async with started({"capabilities": {}, "initializationOptions": options}, tmp_path) as editor:
        await eventually(lambda: len(editor.client.messages), 1)
        assert "Did you mean uneven-batches?" in editor.client.messages[0].message


async def test_an_editor_without_action_literals_gets_commands(tmp_path):
    async with started({"capabilities": {"workspace": {"applyEdit": True}}}, tmp_path) as editor:
        editor.open("untitled:a", FORUM.replace("warmup_ratio", "warmup_ration"), "python")
        actions = await editor.actions("untitled:a", "warmup_ration")
        assert all(isinstance(action, types.Command) for action in actions.values())
        fix = next(action for title, action in actions.items() if "warmup_ratio" in title)
        await editor.execute(fix.command, **fix.arguments[0])
        await eventually(lambda: len(editor.edits), 1)
        editor.apply(editor.edits[0])
        assert editor.texts["untitled:a"] == FORUM


async def test_an_editor_that_takes_no_edits_is_told_what_to_write(tmp_path):
    async with started({"capabilities": {}}, tmp_path) as editor:
        editor.open("untitled:a", FORUM, "python")
        assert await editor.actions("untitled:a", "per_device") == {}
        await editor.execute(
            "steplint.writeFact", place=editor.place("untitled:a"), name="devices", value="4"
        )
        await eventually(lambda: len(editor.client.messages), 1)
        assert ("Write 4 at a:3" in editor.client.messages[0].message, editor.edits) == (True, [])
