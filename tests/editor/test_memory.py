"""Memory and disk in hints, hovers, actions and the run plan."""

import json
import re

import pytest
from lsprotocol import types

from steplint.ide.plan.panel import panel_html
from tests.editor.editors import RICH, eventually, started
from tests.editor.samples import GPT2, GPT2_SCRIPT
from tests.editor.views import block, hinted, hover, labels

ONE_LINE = GPT2_SCRIPT.replace(",\n    ", ", ").replace("(\n    ", "(")
RECIPE = """\
# steplint: examples=4000 devices=1
model_name_or_path: gpt2
finetuning_type: lora
stage: sft
do_train: true
cutoff_len: 512
per_device_train_batch_size: 8
num_train_epochs: 1
"""


@pytest.fixture(autouse=True)
def model(workspace):
    workspace.save("gpt2/config.json", json.dumps(GPT2))


def plan_text(workspace):
    html = panel_html(workspace.analyse()[0].runs[0])
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_the_peak_and_the_disk_stand_beside_the_batch_and_the_save_argument(workspace):
    assert hinted(workspace.write(GPT2_SCRIPT)) == block("""
        per_device_train_batch_size=8,  « effective batch 8 = 8 × 1 × 1 GPU
        gradient_accumulation_steps=1,  « ≈4.4 GiB per GPU
        num_train_epochs=1,  « 500 steps = 500 × 1 epoch
        save_steps=100,  « 5 checkpoints · ≈7.0 GiB on disk
    """)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("fp16=True", "save_total_limit=2", ["2 of 5 checkpoints kept · ≈2.8 GiB on disk", "5 checkpoints"]),
        ("examples=4000 ", "", ["? steps · [set dataset size]", "≈1.4 GiB per checkpoint"]),
        ("devices=1 ", "devices=2 ", ["250 steps = 250 × 1 epoch", "3 checkpoints · ≈4.2 GiB on disk"]),
    ],
)
def test_the_disk_is_that_of_the_checkpoints_that_are_kept(workspace, old, new, expected):
    assert labels(workspace.write(GPT2_SCRIPT.replace(old, new)))[-2:] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train.py", ONE_LINE),
        ("train.py", ONE_LINE.replace("\n)\nTrainer", "); Trainer").replace(" save_steps=100,", "")),
        ("train.py", GPT2_SCRIPT.replace("    gradient_accumulation_steps=1,\n", "")),
        ("sft.yaml", RECIPE),
    ],
)
def test_the_peak_shortens_no_other_hint(workspace, name, text):
    workspace.save(name, text)
    with_memory = labels(workspace, name)
    workspace.save("gpt2/config.json", "{}")
    assert any("GiB per GPU" in label for label in with_memory)
    for label in labels(workspace, name):
        assert any(each.startswith(label) for each in with_memory)


def test_the_hover_breaks_the_peak_down(workspace):
    workspace.write(GPT2_SCRIPT)
    for word in ("per_device_train_batch_size", "fp16", '"gpt2"', "length="):
        text = hover(workspace, word)
        assert "**Peak memory ≈4.4 GiB per GPU**" in text
        assert "256 tokens in each example. The peak would fall most with gradient checkpointing" in text
        assert all(f"| {part} |" in text for part in ("Gradients", "Optimizer", "Activations", "Logits"))
        assert "| Weights | ≈475 MiB |" in text  # 124,439,808 of 4 bytes
    assert "take **≈7.0 GiB** on disk" in hover(workspace, "save_steps")


def test_only_a_missing_length_is_asked_for(workspace):
    text = GPT2_SCRIPT.replace(" length=256", "")
    assert labels(workspace.write(text), measures=True)[1] == "? GiB per GPU · [measure] · [set length]"
    workspace.write(text.replace("fp16", "use_liger_kernel"))
    assert not any("per GPU" in label for label in labels(workspace))


def test_an_unknown_peak_has_its_reason_and_the_known_parts(workspace):
    workspace.write(GPT2_SCRIPT.replace("fp16", "use_liger_kernel"))
    for text in (hover(workspace, '"gpt2"').replace("| ", "").replace("\\", ""), plan_text(workspace)):
        assert "a step with use_liger_kernel is not modelled" in text
        assert "Optimizer ≈949 MiB" in text
        assert "Activations" not in text


def test_a_broken_config_gives_a_reason(workspace):
    workspace.write(GPT2_SCRIPT).save("gpt2/config.json", "[")
    assert "is not a JSON object" in hover(workspace, '"gpt2"')
    assert "is not a JSON object" in plan_text(workspace)


def test_sharding_is_labelled_as_not_recorded(workspace):
    workspace.write(GPT2_SCRIPT.replace("devices=1", "devices=4").replace("fp16=True", 'fsdp="full_shard"'))
    assert "not recorded" in hover(workspace, "fsdp")
    assert "not recorded" in plan_text(workspace)


def test_the_run_plan_splits_the_step_for_common_cards_and_the_users_own(workspace):
    workspace.write(
        GPT2_SCRIPT.replace("length=256", "length=1024 gpu_memory=2").replace("steps=1,", "steps=4,")
    )
    text = plan_text(workspace)
    splits = [tuple(map(int, found)) for found in re.findall(r"(\d+) GiB (\d+) × (\d+)", text)]
    assert "2 GiB none fits" in text
    assert [card for card, _, _ in splits] == [8, 12, 16, 24, 40, 48, 80]
    assert {batch * accumulation for _, batch, accumulation in splits} == {32}
    assert splits[0][1] < splits[-1][1]


@pytest.mark.asyncio(loop_scope="session")
async def test_naming_the_card_leads_to_a_batch_that_fits(rich):
    rich.open("a.py", GPT2_SCRIPT.replace("length=256", "length=1024").replace("size=8", "size=32"))
    assert "Set the GPU's memory…" in await rich.actions("a.py", "per_device")
    await rich.execute("steplint.writeFact", place=rich.place("a.py"), name="gpu_memory", value="24")
    await eventually(lambda: len(rich.edits), 1)
    rich.apply(rich.edits[0])
    assert "out-of-memory" in [found.code for found in await rich.pull("a.py")]
    actions = await rich.actions("a.py", "per_device")
    [fit] = (action for title, action in actions.items() if title.startswith("Fit on 24 GiB"))
    rich.apply(fit.edit)
    assert "out-of-memory" not in [found.code for found in await rich.pull("a.py")]
    assert (await rich.labels("a.py"))[0].startswith("effective batch 32 ")


@pytest.mark.asyncio(loop_scope="session")
async def test_the_memory_hints_tooltip_is_the_breakdown(rich):
    rich.open("a.py", GPT2_SCRIPT)
    hint = await rich.client.inlay_hint_resolve_async((await rich.hints("a.py"))[1])
    assert hint.tooltip.value.startswith("**Peak memory")


async def test_settings_give_the_facts_and_hide_the_hints(workspace, tmp_path):
    async with started(RICH, tmp_path / "cache", workspace.root) as editor:
        editor.root = workspace.root
        editor.open("a.py", GPT2_SCRIPT.replace(" length=256", ""))

        async def with_sizes():
            return [label for label in await editor.labels("a.py") if "GiB" in label]

        for shown, expected in (
            (True, ["≈4.4 GiB per GPU", "5 checkpoints · ≈7.0 GiB on disk"]),
            (False, []),
        ):
            settings = {"length": 256, "gpu_memory": 2, "memoryHints": shown}
            editor.client.set_configuration(settings, section="steplint")
            editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
            await eventually(with_sizes, expected)
            assert "out-of-memory" in [found.code for found in await editor.pull("a.py")]
        assert editor.client.messages == []
