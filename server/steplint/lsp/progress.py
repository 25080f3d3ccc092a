"""Shows the progress of slow work, where the editor can."""

from itertools import count

from lsprotocol import types

from steplint.lsp.connection import Connection, without_links
from steplint.text.escape import printable


class Progress:
    """A key names a piece of work: a data file's path, for one."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._bars = connection, connection.work_done_progress
        self._serial = count()
        self._tokens: dict[str, str] = {}  # by key
        self._shown: dict[str, object] = {}  # by token, once the editor has made room: the last report

    def report(self, key: str, title: str, percentage: int | None = None, cancellable: bool = True) -> None:
        token, window = self._tokens.get(key), self._connection.client_capabilities.window
        if token is None and window and window.work_done_progress:
            token = self._tokens[key] = f"steplint/{next(self._serial)}"
            title = without_links(printable(title))
            begin = types.WorkDoneProgressBegin(title, cancellable=cancellable, percentage=percentage)
            params = types.WorkDoneProgressCreateParams(token)
            method = types.WINDOW_WORK_DONE_PROGRESS_CREATE
            self._connection.ask(method, params, lambda _: self._begin(params.token, begin))
        elif token and self._shown.get(token, percentage) != percentage:
            self._shown[token] = percentage
            self._bars.report(token, types.WorkDoneProgressReport(percentage=percentage))

    def end(self, key: str) -> None:
        if (token := self._tokens.pop(key, "")) in self._shown:
            del self._shown[token]
            self._bars.end(token, types.WorkDoneProgressEnd())

    def key_of(self, token: types.ProgressToken) -> str | None:
        return next((key for key, its in self._tokens.items() if its == token), None)

    def _begin(self, token: types.ProgressToken, begin: types.WorkDoneProgressBegin) -> None:
        self._bars.begin(token, begin)
        if token in self._tokens.values():
            self._shown[str(token)] = begin.percentage
        else:
            self._bars.end(token, types.WorkDoneProgressEnd())
