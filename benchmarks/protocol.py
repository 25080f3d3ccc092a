"""A language client that adds as little as it can to the time it measures."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

_CAPABILITIES = {
    "textDocument": {"inlayHint": {}, "diagnostic": {}},
    "notebookDocument": {"synchronization": {}},
}


class Client:
    def __init__(self, command: Sequence[str], root: Path) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        self._requests = 0
        folder = {"uri": root.as_uri(), "name": root.name}
        start = {"processId": None, "rootUri": folder["uri"], "workspaceFolders": [folder]}
        self.request("initialize", {**start, "capabilities": _CAPABILITIES})
        self.notify("initialized", {})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes():
            process.kill()
        self._process.communicate()

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: object) -> Any:
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": params})
        while True:
            message = self._receive()
            if "method" not in message and message["id"] == self._requests:
                return message.get("result")
            if "method" in message and "id" in message:
                asked = message["params"]["items"] if message["method"] == "workspace/configuration" else None
                self._send({"id": message["id"], "result": asked and [None] * len(asked)})

    def resident_mib(self) -> float:
        return sum(int(process.memory_info().rss) for process in self._processes()) / 2**20

    def cpu_seconds(self) -> float:
        return sum(float(sum(process.cpu_times()[:2])) for process in self._processes())

    def _processes(self) -> list[psutil.Process]:
        server = psutil.Process(self._process.pid)
        return [*server.children(recursive=True), server]

    def _send(self, message: dict[str, object]) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self) -> Any:
        assert self._process.stdout
        length = 0
        while header := self._process.stdout.readline().strip().lower():
            if header.startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        return json.loads(self._process.stdout.read(length))
