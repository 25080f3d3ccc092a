"""Looking up a Hub dataset's size, against a local stand-in for the dataset viewer."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from lsprotocol import types

from tests.editor.editors import PATIENCE_SECONDS, RICH, eventually, started
from tests.editor.samples import GPT2, GPT2_SCRIPT

SCRIPT = """\
from datasets import load_dataset
from transformers import Trainer, TrainingArguments
# steplint: devices=1
args = TrainingArguments("out", per_device_train_batch_size=1, num_train_epochs=1, save_strategy="no")
Trainer(args=args, train_dataset=load_dataset("acme/{}", split="train"))
"""


class Viewer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        split = {"config": "default", "split": "train", "num_rows": 70}
        self.server.may_answer.wait(PATIENCE_SECONDS)
        self.send_response(404 if "gone" in self.path else 200)
        self.end_headers()
        answer = (
            GPT2 if self.path.endswith("config.json") else {"size": {"splits": [split]}, "partial": False}
        )
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def viewer():
    with HTTPServer(("127.0.0.1", 0), Viewer) as server:
        server.asked, server.may_answer = [], threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_only_a_click_or_the_users_setting_asks_the_hub(viewer, workspace, tmp_path):
    address = f"http://127.0.0.1:{viewer.server_port}"
    variables = {"STEPLINT_DATASET_VIEWER": address, "HF_HUB_OFFLINE": "0", "no_proxy": "*"}
    async with started(RICH, tmp_path / "cache", workspace.root, **variables) as editor:
        editor.root, client = workspace.root, editor.client
        client.set_configuration(
            {"lookUpHubDatasets": True}, section="steplint", scope_uri=editor.root.as_uri()
        )
        client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
        for name in "ab":
            editor.open(f"{name}.py", SCRIPT.format(name))
            assert await editor.labels(f"{name}.py") == ["batch 1 · ? steps · look up dataset size"]

        click = (await editor.hints("a.py"))[0].label[-1].command
        await editor.execute(click.command, **click.arguments[0])
        await eventually(lambda: editor.labels("a.py"), ["batch 1 · 70 steps"])
        assert viewer.asked == ["/size?dataset=acme%2Fa"]

        client.set_configuration({"lookUpHubDatasets": True}, section="steplint")
        client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))
        await eventually(lambda: editor.labels("b.py"), ["batch 1 · 70 steps"])


async def test_a_look_up_shows_its_progress_and_why_it_failed(viewer, workspace, tmp_path):
    address = f"http://127.0.0.1:{viewer.server_port}"
    variables = {"STEPLINT_DATASET_VIEWER": address, "HF_HUB_OFFLINE": "0", "no_proxy": "*"}
    async with started(RICH, tmp_path / "cache", workspace.root, **variables) as editor:
        editor.root = workspace.root
        editor.open("a.py", SCRIPT.format("gone"))
        viewer.may_answer.clear()
        await editor.execute("steplint.lookUpDataset", place=editor.place("a.py"))
        assert await editor.labels("a.py") == ["batch 1 · ? steps · looking up size…"]
        await eventually(editor.progress, ["Looking up the size of acme/gone"])
        viewer.may_answer.set()
        await eventually(lambda: editor.labels("a.py"), ["batch 1 · ? steps · look-up failed"])
        assert editor.progress()[-1] == "end"
        [message] = editor.client.messages
        assert "the dataset viewer does not have it" in message.message


async def test_a_models_config_is_looked_up_on_request(viewer, workspace, tmp_path):
    address = f"http://127.0.0.1:{viewer.server_port}"
    variables = {"STEPLINT_DATASET_VIEWER": address, "HF_HUB_OFFLINE": "0", "no_proxy": "*"}
    async with started(RICH, tmp_path / "cache", workspace.root, **variables) as editor:
        editor.root = workspace.root
        editor.open("a.py", GPT2_SCRIPT)
        assert "is not on this disk" in (await editor.hover("a.py", '"gpt2"')).contents.value
        assert "Look up the model's config on the Hub" in await editor.actions("a.py", "fp16")
        assert viewer.asked == []
        await editor.execute("steplint.lookUpModel", place=editor.place("a.py"))

        async def shows_memory():
            return any("GiB per GPU" in label for label in await editor.labels("a.py"))

        await eventually(shows_memory)
        assert viewer.asked == ["/gpt2/resolve/main/config.json"]
