"""pygls's server, driven by the main loop and held to the lifecycle of LSP 3.17."""

import io
import logging
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, BinaryIO, cast

from cattrs import Converter
from lsprotocol import converters, types
from pygls import exceptions, io_
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, lsp_method

from steplint import __version__
from steplint.lsp.events import Received, Signal
from steplint.lsp.loop import Loop

_REFUSE = "$/steplint/refuse"  # pygls answers with an error only when a handler raises it

_log = logging.getLogger(__name__)


def _replaced_by_feature(method: str) -> Any:
    return lsp_method(method)(lambda protocol, params: protocol.fm.features[method](params))


class _Protocol(LanguageServerProtocol):
    """pygls reads on a thread of its own, so that a waiting message can interrupt background work."""

    on_message: Callable[[object], None]

    # pygls's copy of a document ends lines at form feeds and the like, so `Buffers` keeps the text instead.
    lsp_text_document__did_change = _replaced_by_feature(types.TEXT_DOCUMENT_DID_CHANGE)
    lsp_notebook_document__did_change = _replaced_by_feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    lsp_shutdown = _replaced_by_feature(types.SHUTDOWN)  # after its own, pygls answers no request

    def structure_message(self, data: dict[str, Any]) -> object:
        return data

    def handle_message(self, message: object) -> None:
        self.on_message(message)

    def dispatch(self, message: dict[str, Any]) -> None:
        blank = {"params": None} if "method" in message else {}
        super().handle_message(super().structure_message(blank | message))

    def refuse(self, request: Any, error: exceptions.JsonRpcException) -> None:
        super().handle_message(JsonRPCRequestMessage(request, _REFUSE, self.VERSION, error))


class _Input(io.BufferedReader):
    def readline(self, size: int | None = -1) -> bytes:
        """Header names hold in any case, as in HTTP."""
        return re.sub(rb"(?i)^content-length:\s*(\d+)\s*", rb"Content-Length: \1\r\n", super().readline(size))


class Connection(LanguageServer):
    protocol: _Protocol

    def __init__(self, loop: Loop) -> None:
        notebooks = [types.NotebookDocumentFilterWithNotebook(notebook="jupyter-notebook")]
        super().__init__(
            "steplint",
            __version__,
            notebook_document_sync=types.NotebookDocumentSyncOptions(notebooks, save=True),
            protocol_cls=_Protocol,
            converter_factory=_converter,
        )
        self.protocol.on_message = self._arrived
        self._loop = loop
        self._waiting: dict[object, bool] = {}  # by request: whether it was cancelled
        self._initialized = self.shut_down = False

        @self.feature(_REFUSE)
        def refuse(ls: Connection, error: object) -> None:
            raise error if isinstance(error, Exception) else exceptions.JsonRpcMethodNotFound()

    def listen(self, descriptor: int, outgoing: BinaryIO) -> None:
        def read() -> None:
            # A reader of its own: Python cannot exit while a thread waits on `sys.stdin`.
            incoming = cast("io_.Reader", _Input(io.FileIO(descriptor, closefd=False)))
            try:
                io_.run(threading.Event(), incoming, self.protocol, None, lambda why, _: self._arrived(why))
            finally:
                self._loop.post(Signal.STOP)

        self.protocol.set_writer(io_.StdoutWriter(outgoing))
        threading.Thread(target=read, name="messages", daemon=True).start()

    def ask(self, method: str, params: object = None, then: Callable[[Any], object] | None = None) -> None:
        """Sends a request. A refusal is logged, and costs only what would have followed."""

        def answered(answer: Future[Any]) -> None:
            if error := answer.exception():
                _log.warning("The editor refused %s: %s", method, error)
            elif then:
                then(answer.result())

        self.protocol.send_request(method, params).add_done_callback(answered)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        text = f"steplint: {without_links(message)}"
        self.window_show_message(types.ShowMessageParams(kind, text))

    def report_server_error(self, error: Exception, source: object) -> None:
        """Any other error is the client's own, and it has had its answer."""
        if isinstance(error, exceptions.JsonRpcInternalError) or source is exceptions.JsonRpcInternalError:
            _log.exception("Failed to handle a message")

    def _arrived(self, message: object) -> None:
        """On the reading thread, so that a cancellation overtakes the request that it names."""
        match message:
            case {"method": types.CANCEL_REQUEST, "params": {"id": int() | str() as request}}:
                if request in self._waiting:
                    self._waiting[request] = True
                return
            case {"method": _, "id": int() | str() as request}:
                self._waiting[request] = False
        self._loop.post(Received(message))

    def dispatch(self, message: Any) -> None:
        request = message.get("id") if isinstance(message, dict) else None
        request = request if isinstance(request, int | str) else None
        cancelled = self._waiting.pop(request, False)
        match message:
            case {"jsonrpc": "2.0", "method": types.EXIT}:
                self._loop.post(Signal.STOP)
            case {"jsonrpc": "2.0", "method": str(method), "id": int() | str()}:
                try:
                    self._request(method, message, cancelled)
                except exceptions.JsonRpcException as error:
                    self.protocol.refuse(request, error)
            case {"jsonrpc": "2.0", **rest} if _needs_no_answer(rest):
                try:
                    if self._initialized and not self.shut_down:
                        self.protocol.dispatch(message)
                except exceptions.JsonRpcException:
                    _log.warning("Ignoring a malformed %r", rest.get("method", "response"))
            case Exception():
                self.protocol.refuse(None, exceptions.JsonRpcParseError())
            case _:
                self.protocol.refuse(request, exceptions.JsonRpcInvalidRequest())

    def _request(self, method: str, message: dict[str, Any], cancelled: bool) -> None:
        if cancelled:
            raise exceptions.JsonRpcRequestCancelled()
        if self.shut_down or (self._initialized and method == types.INITIALIZE):
            raise exceptions.JsonRpcInvalidRequest()
        if not self._initialized and method != types.INITIALIZE:
            raise exceptions.JsonRpcServerNotInitialized()
        self.protocol.dispatch(message)
        self._initialized, self.shut_down = True, method == types.SHUTDOWN


def without_links(text: str) -> str:
    """Editors make links of Markdown in messages and progress reports."""
    return text.replace("](", "] (")


def _needs_no_answer(message: dict[object, object]) -> bool:
    is_notification = isinstance(message.get("method"), str) and "id" not in message
    return is_notification or "result" in message or "error" in message


def _converter() -> Converter:
    """Unlike pygls's own, it leaves custom requests' parameters as dicts, and keeps an id of null."""
    converter = converters.get_converter()
    converter.register_unstructure_hook(
        types.ResponseErrorMessage, lambda sent: {"jsonrpc": "2.0", "id": sent.id, "error": sent.error}
    )
    return converter
