"""After any edits, the server answers as one that has seen only the final texts."""

import random
from functools import partial

import pytest

from tests.editor.editors import RICH, eventually, started
from tests.editor.samples import FORUM, PARSING_SCRIPT, RECIPE

pytestmark = pytest.mark.asyncio(loop_scope="session")

PROJECTS, EDITS = 6, 15
FILES = {
    "plain.py": FORUM.replace("size=4", "size=SIZE").replace("\n\n", "\nfrom sizes import SIZE\n"),
    "sizes.py": "BASE = 2  # 🤗\nSIZE = BASE * 2\n",
    "train.py": PARSING_SCRIPT,
    "run.yaml": RECIPE.replace("\n", "\r\n"),
    "run.sh": (
        "GPUS=2\ntorchrun --nproc_per_node $GPUS train.py \\\n"
        "  --per_device_train_batch_size 4 \\\n  --deepspeed zero.json --max_steps 90\n"
    ),
    "zero.json": '{\n  "train_batch_size": "auto",\n  "gradient_accumulation_steps": 1\n}\n',
}
TYPED = (*"(),:=\"'#\\ 0138", "\n", "\r\n", "🚀", "é", "# steplint: devices=4\n", "max_steps", "")


def random_edit(rng, text):
    digits = [index for index, character in enumerate(text) if character.isdigit()]
    if digits and rng.random() < 0.5:
        start = rng.choice(digits)
        return start, start + 1, str(rng.randint(1, 16))
    # An editor has no position between the two characters of a line end.
    places = [index for index in range(len(text) + 1) if text[index - 1 : index + 1] != "\r\n"]
    first = rng.randrange(len(places))
    return places[first], places[min(first + rng.choice((0, 0, 1, 6)), len(places) - 1)], rng.choice(TYPED)


async def answers(editor, name):
    hints = await editor.hints(name)
    return hints, [await editor.client.inlay_hint_resolve_async(hint) for hint in hints[:1]]


async def test_random_edits(rich, workspace, tmp_path):
    rng, seen = random.Random(2), {}
    for project in range(PROJECTS):
        names = {f"p{project}/{name}": text for name, text in FILES.items()}
        for name, text in names.items():
            workspace.save(name, text)
            rich.open(name)
        for _ in range(EDITS):
            name = rng.choice(list(names))
            if rng.random() < 0.1:
                rich.close(name)
                rich.open(name)
            rich.splice(name, *random_edit(rng, rich.texts[rich.uri(name)]))
            await rng.choice((rich.hints, rich.pull))(rng.choice(list(names)))
        seen[project] = {name: await answers(rich, name) for name in names}

    async with started(RICH, tmp_path / "fresh", workspace.root) as fresh:
        fresh.root = workspace.root
        for project in seen.values():
            for name in project:
                fresh.open(name, rich.texts[rich.uri(name)])
            for name, expected in project.items():
                assert await answers(fresh, name) == expected, fresh.texts[fresh.uri(name)]
                # Errors wait for the typing to end.
                await eventually(partial(rich.pull, name), await fresh.pull(name))
    assert sum(bool(hints) for project in seen.values() for hints, _ in project.values()) > 2 * PROJECTS
