"""Asks the Hub for a dataset's sizes or a model's config. This is steplint's only use of the network."""

import json
import os
import re
import time
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode, urljoin, urlsplit

from steplint import __version__
from steplint.datasets.hub import is_hub_name
from steplint.datasets.origins import Explained, HubOrigin
from steplint.host.files.reading import MEGABYTE, read_bytes
from steplint.syntax.metadata import entry
from steplint.text.phrases import shortened

TIMEOUT_SECONDS = 20
MAX_REPLY_BYTES = 20 * MEGABYTE
MAX_CONFIG_BYTES = MEGABYTE
MAX_REDIRECTS = 3
MAX_ERROR_LENGTH = 200
_RATE_LIMIT_SECONDS = 300  # the length of the Hub's windows, for a reply that names no time

_FAILURES = {
    401: HubOrigin.UNAUTHORISED,
    403: HubOrigin.FORBIDDEN,
    404: HubOrigin.NOT_FOUND,
    422: HubOrigin.BAD_NAME,
    501: HubOrigin.NOT_SERVED,
}


class Addresses(NamedTuple):
    viewer: str
    hub: str


HUB = Addresses("https://datasets-server.huggingface.co", "https://huggingface.co")


class Sizes(NamedTuple):
    """Of one configuration."""

    rows: dict[str, int]  # by split
    partial: bool  # only the start of the data was counted


class LookUpFailed(Explained):
    pass


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any


class Viewer:
    def __init__(self) -> None:
        self._quiet_until = 0.0

    def sizes(self, name: str, config: str | None) -> Sizes:
        """Blocks. Raises LookUpFailed."""

        reply = self._size(name, config)
        if reply.headers.get("X-Error-Code") == "RenamedDatasetError" and (
            renamed := self._current_name(name)
        ):
            name, reply = renamed, self._size(renamed, config)
        chosen = config or _default_config(_checked(reply))
        if config is None and entry(reply.body, "partial") and len(_configs(reply.body)) > 1:
            reply = self._size(name, chosen)  # it may be another configuration that is partial
        return _sizes_of(_checked(reply), chosen)

    def config(self, name: str) -> dict[str, object]:
        """A model's `config.json`. Blocks. Raises LookUpFailed."""
        address = f"{_addresses().hub}/{quote(name)}/resolve/main/config.json"
        for _ in range(MAX_REDIRECTS + 1):
            reply = self._get(address, MAX_CONFIG_BYTES)
            target = urljoin(address, reply.headers.get("Location", ""))
            if reply.status // 100 != 3 or urlsplit(target).scheme not in ("https", urlsplit(address).scheme):
                break
            address = target
        if reply.status == 200 and isinstance(reply.body, dict):
            return reply.body
        failures = {
            **{status: _FAILURES[status] for status in (401, 403)},
            200: HubOrigin.NO_CONFIG,
            404: HubOrigin.NO_CONFIG,
        }
        raise _failure(failures.get(reply.status, HubOrigin.HUB_STATUS), reply)

    def _size(self, name: str, config: str | None) -> _Reply:
        query = {"dataset": name} | ({"config": config} if config else {})
        return self._get(f"{_addresses().viewer}/size?{urlencode(query, errors='replace')}")

    def _current_name(self, name: str) -> str | None:
        """The viewer does not know old names such as `imdb`, which the Hub redirects."""
        reply = self._get(f"{_addresses().hub}/api/datasets/{quote(name)}")
        moved = re.search(r"/api/datasets/([^?#]+)", reply.headers.get("Location", ""))
        current = moved.group(1) if moved else entry(reply.body, "id")
        return current if isinstance(current, str) and is_hub_name(current) else None

    def _get(self, address: str, limit: int = MAX_REPLY_BYTES) -> _Reply:
        if any(map(_is_on, ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "TRANSFORMERS_OFFLINE"))):
            raise LookUpFailed(HubOrigin.OFFLINE())
        if _addresses() == HUB and (os.environ.get("HF_ENDPOINT") or HUB.hub).rstrip("/") != HUB.hub:
            raise LookUpFailed(HubOrigin.OTHER_HUB())
        is_the_hubs = _addresses() == HUB and address.startswith((f"{HUB.viewer}/", f"{HUB.hub}/"))
        token = _token() if is_the_hubs else None
        reply = self._ask(address, token, limit)
        # An expired token is refused even for what is public.
        if token and reply.status in (401, 403):
            anonymous = self._ask(address, None, limit)
            return anonymous if anonymous.status not in (401, 403) else reply
        return reply

    def _ask(self, address: str, token: str | None, limit: int) -> _Reply:
        if (left := self._quiet_until - time.monotonic()) > 0:
            raise _rate_limited(left)
        headers = {"User-Agent": f"steplint/{__version__}", "Accept": "application/json"}
        reply = _fetch(address, headers | ({"Authorization": f"Bearer {token}"} if token else {}), limit)
        seconds = _seconds_to_wait(reply)
        self._quiet_until = time.monotonic() + seconds
        if reply.status == 429:
            raise _rate_limited(seconds)
        return reply


def _seconds_to_wait(reply: _Reply) -> int:
    """`RateLimit: "api";r=0;t=55` says that no request is left for 55 seconds."""
    quota = re.search(r"\br *= *(\d+) *; *t *= *(\d{1,5})\b", reply.headers.get("RateLimit", ""), re.ASCII)
    if quota and (quota[1] == "0" or reply.status == 429):
        return int(quota[2])
    asked = re.fullmatch(r"\d{1,5}", reply.headers.get("Retry-After", ""), re.ASCII)
    return 0 if reply.status != 429 else int(asked[0]) if asked else _RATE_LIMIT_SECONDS


def _addresses() -> Addresses:
    """A viewer of the user's own stands in for both, and is never sent the token."""
    own = os.environ.get("STEPLINT_DATASET_VIEWER", "").rstrip("/")
    if own and urlsplit(own).scheme not in ("http", "https"):
        raise LookUpFailed(HubOrigin.BAD_ADDRESS())
    return Addresses(own, own) if own else HUB


def _fetch(address: str, headers: dict[str, str], limit: int) -> _Reply:
    # These take longer to import than a run takes to analyse, and few sessions need them.
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import HTTPRedirectHandler, Request, build_opener

    class NoRedirects(HTTPRedirectHandler):
        def redirect_request(self, *_: object, **__: object) -> None:
            """The token would go along."""

    try:
        try:
            response = build_opener(NoRedirects).open(
                Request(address, headers=headers), timeout=TIMEOUT_SECONDS
            )
        except HTTPError as error:
            response = error
        with response:
            data = response.read(limit)
    except (OSError, HTTPException, ValueError):
        raise LookUpFailed(HubOrigin.UNREACHABLE()) from None
    try:
        return _Reply(response.status, response.headers, json.loads(data))
    except (ValueError, RecursionError):
        return _Reply(response.status, response.headers, None)


def _checked(reply: _Reply) -> object:
    if reply.status == 200 and isinstance(entry(reply.body, "size", "splits"), list):
        return reply.body
    if reply.headers.get("X-Error-Code") == "ResponseNotReady":
        raise LookUpFailed(HubOrigin.NOT_READY())
    if reply.status == 200:
        raise LookUpFailed(HubOrigin.NONSENSE())
    raise _failure(_FAILURES.get(reply.status, HubOrigin.STATUS), reply)


def _failure(kind: HubOrigin, reply: _Reply) -> LookUpFailed:
    """With the server's own words, which often name the remedy."""
    said = entry(reply.body, "error") or reply.headers.get("X-Error-Message")
    text = (
        shortened("".join(filter(str.isprintable, " ".join(said.split()))), MAX_ERROR_LENGTH)
        if isinstance(said, str)
        else ""
    )
    return LookUpFailed(HubOrigin.QUOTED(kind(reply.status), text) if text else kind(reply.status))


def _configs(body: object) -> set[str]:
    lists = (entry(body, "size", "splits"), entry(body, "pending"), entry(body, "failed"))
    names = (entry(item, "config") for items in lists if isinstance(items, list) for item in items)
    return {name for name in names if isinstance(name, str)}


def _default_config(body: object) -> str:
    configs = _configs(body)
    if len(configs) > 1 and "default" not in configs:
        raise LookUpFailed(HubOrigin.NO_DEFAULT())
    return configs.pop() if len(configs) == 1 else "default"


def _sizes_of(body: object, config: str) -> Sizes:
    splits = [split for split in entry(body, "size", "splits") if entry(split, "config") == config]
    rows = {str(entry(split, "split")): entry(split, "num_rows") for split in splits}
    if not rows:
        raise LookUpFailed(HubOrigin.NOT_READY())
    if not all(type(count) is int and 0 <= count < 2**63 for count in rows.values()):
        raise LookUpFailed(HubOrigin.NONSENSE())
    return Sizes(rows, entry(body, "partial") is not False)


def _rate_limited(seconds: float) -> LookUpFailed:
    return LookUpFailed(HubOrigin.RATE_LIMITED(max(round(seconds), 1)))


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").upper() in ("1", "ON", "YES", "TRUE")


def _token() -> str | None:
    """Where `huggingface_hub` keeps it."""
    if _is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        return None
    token = os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN")
    if not token:
        home = os.environ.get("HF_HOME") or os.path.join(
            os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface"
        )
        try:
            token = read_bytes(
                os.path.expanduser(os.environ.get("HF_TOKEN_PATH") or os.path.join(home, "token"))
            ).decode()
        except (OSError, ValueError):
            return None
    return token.strip() if re.fullmatch(r"\s*[\w.-]+\s*", token, re.ASCII) else None
