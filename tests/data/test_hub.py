"""Look-ups, against a stand-in for the dataset viewer that follows its OpenAPI description."""

import json
import queue
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from steplint.host.disk import Disk
from steplint.host.hub import sizes as hub
from steplint.host.hub import viewer
from steplint.model.dataset import HubModel, HubSplit

REVIEWS = HubSplit("acme/reviews", None, "train")
ASK = "/size?dataset=acme%2Freviews"


def sizes(configs, partial=False, **others):
    splits = [
        {
            "dataset": "acme/reviews",
            "config": config,
            "split": split,
            "num_rows": rows,
            "estimated_num_rows": None,
        }
        for config, counts in configs.items()
        for split, rows in counts.items()
    ]
    return 200, {}, {"size": {"splits": splits}, "pending": [], "failed": [], "partial": partial, **others}


def error(status, code, **headers):
    return status, {"X-Error-Code": code, **headers}, {"error": "Refused."}


@pytest.fixture
def mock(workspace, monkeypatch):
    """Stands where the Hub's own addresses do. Set `replies` by path; `requests` has each path and token."""
    state = SimpleNamespace(replies={ASK: sizes({"default": {"train": 7000, "test": 500}})}, requests=[])

    state.refused = set()  # tokens

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append((self.path, self.headers["Authorization"]))
            status, headers, body = state.replies.get(self.path, error(404, "ResponseNotFound"))
            if self.headers["Authorization"] in state.refused:
                status, headers, body = error(401, "ExternalUnauthenticatedError")
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    state.address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(viewer, "HUB", viewer.Addresses(state.address, state.address))
    monkeypatch.setenv("no_proxy", "*")
    for name in (
        "HF_ENDPOINT",
        "TRANSFORMERS_OFFLINE",
        "STEPLINT_DATASET_VIEWER",
        "HUGGING_FACE_HUB_TOKEN",
        "HF_TOKEN_PATH",
    ):
        monkeypatch.delenv(name, raising=False)
    yield state
    server.shutdown()
    server.server_close()


def test_nothing_is_asked_unbidden_and_an_answer_is_remembered(mock, examples):
    code = "data = load_dataset('acme/reviews')['train'].train_test_split(0.1)['train']"
    assert examples(code)["origin"].endswith("its size on the Hub has not been looked up")
    assert mock.requests == []
    assert Disk().look_up(REVIEWS).value == 7000
    assert (examples(code)["value"], examples(code)["certainty"]) == (6300, "exact")
    assert examples("data = load_dataset('acme/reviews', split='test[:10%]')")["value"] == 50
    assert mock.requests == [(ASK, None)]


def test_a_run_names_the_splits_that_would_settle_it(workspace, examples):
    examples("data = load_dataset('acme/reviews', 'en', split='train[:100]').shuffle()")
    (run,) = workspace.analyse()[0].runs
    assert run.dataset.lookups == (HubSplit("acme/reviews", "en", "train"),)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (sizes({"default": {"train": 7000}}, partial=True), "at least 7,000 rows"),
        (sizes({"default": {"test": 5}}), "has no split train, only test"),
        (sizes({"en": {"train": 1}, "fr": {"train": 2}}), "several configurations"),
        (sizes({"en": {"train": 1}}, pending=[{"config": "fr"}]), "several configurations"),
        (sizes({"en": {"train": 1}}, failed=[{"config": "default"}]), "has not counted it yet, or failed"),
        (sizes({"default": {"train": "many"}}), "makes no sense"),
        ((200, {}, "<html>"), "makes no sense"),
        (error(401, "ExternalUnauthenticatedError"), "gated or private"),
        (error(404, "ResponseNotFound"), "does not have it"),
        (error(422, "MissingRequiredParameter"), "does not accept"),
        (error(500, "ResponseNotReady"), "try again later"),
        (error(500, "UnexpectedError"), "status 500"),
        (error(501, "DatasetInBlockListError"), "does not serve it"),
    ],
)
def test_an_answer_that_gives_no_size_says_why(mock, reply, words):
    mock.replies[ASK] = reply
    rows = Disk().look_up(REVIEWS)
    assert (rows.known, words in str(rows.origin)) == (False, True), rows.origin


def test_another_configuration_being_partial_does_not_matter(mock):
    mock.replies[ASK] = sizes({"default": {"train": 10}, "huge": {"train": 99}}, partial=True)
    mock.replies[ASK + "&config=default"] = sizes({"default": {"train": 10}})
    assert Disk().look_up(REVIEWS).value == 10


def test_an_old_name_is_followed(mock):
    mock.replies["/size?dataset=reviews"] = error(404, "RenamedDatasetError")
    mock.replies["/api/datasets/reviews"] = (307, {"Location": "/api/datasets/acme/reviews"}, None)
    assert Disk().look_up(HubSplit("reviews", None, "train")).value == 7000


def test_a_rate_limit_holds_for_every_dataset(mock):
    mock.replies[ASK] = error(429, "", **{"Retry-After": "120"})
    disk = Disk()
    assert "try again in 120 s" in str(disk.look_up(REVIEWS).origin)
    assert "limits the rate" in str(disk.look_up(HubSplit("acme/other", None, "train")).origin)
    assert len(mock.requests) == 1


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("HF_HUB_OFFLINE", "1", "offline"),
        ("HF_DATASETS_OFFLINE", "true", "offline"),
        ("HF_ENDPOINT", "/x", "another hub"),
    ],
)
def test_no_request_is_made_offline_or_for_another_hub(mock, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    assert words in str(Disk().look_up(REVIEWS).origin)
    assert mock.requests == []


def test_the_token_goes_to_the_hub_alone(mock, workspace, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(workspace.save("home/token", "hf_made_up\n").root / "home"))
    mock.replies[ASK] = (302, {"Location": mock.address + "/elsewhere"}, None)
    assert "status 302" in str(Disk().look_up(REVIEWS).origin)
    monkeypatch.setenv("STEPLINT_DATASET_VIEWER", mock.address + "/own")
    Disk().look_up(REVIEWS)
    assert mock.requests == [(ASK, "Bearer hf_made_up"), ("/own" + ASK, None)]


def test_after_opting_in_only_names_that_stay_are_sent(mock, monkeypatch):
    monkeypatch.setattr(hub, "SETTLING_SECONDS", 0.01)
    finished = queue.Queue()
    disk = Disk(SimpleNamespace(finished=finished.put))
    disk.look_up_hub = True
    half_typed = HubSplit("acme/rev", None, "train")
    assert [disk.hub_rows(split).known for split in (half_typed, REVIEWS)] == [False, False]
    assert {finished.get(timeout=10), finished.get(timeout=10)} == {half_typed.key, REVIEWS.key}
    disk.hub_rows(REVIEWS)
    assert finished.get(timeout=10) == REVIEWS.key
    assert disk.hub_rows(REVIEWS).value == 7000
    assert mock.requests == [(ASK, None)]


def test_the_local_cache_needs_no_look_up(workspace, examples, monkeypatch):
    def cache(revision, rows):
        info = json.dumps({"config_name": "default", "splits": {"train": {"num_examples": rows}}})
        workspace.save(f"hf/datasets/Acme___film_reviews/default/0.0.0/{revision}/dataset_info.json", info)

    monkeypatch.setenv("HF_HOME", workspace.path("hf"))
    code = "data = load_dataset('Acme/FilmReviews', split='train[:50%]')"
    cache("aaa", 400)
    cache("bbb.incomplete", 10)
    assert examples(code)["value"] == 200
    assert examples(code.replace("split=", "revision='v1', split="))["value"] is None
    assert examples(code.replace("split=", "data_files='a.csv', split="))["value"] is None
    cache("ccc", 500)
    assert examples(code)["value"] is None


@pytest.mark.parametrize("status", [200, 429])
def test_the_rate_limit_header_says_how_long_to_wait(mock, status):
    mock.replies[ASK] = (status, {"RateLimit": '"api";r=0;t=55'}, mock.replies[ASK][2])
    disk = Disk()
    assert disk.look_up(REVIEWS).known is (status == 200)
    assert re.search(r"try again in 5\d s", str(disk.look_up(HubSplit("acme/other", None, "train")).origin))
    assert len(mock.requests) == 1


def test_the_viewers_own_error_is_quoted(mock):
    mock.replies[ASK] = (501, {}, {"error": "It runs\na script.\x1b"})
    assert str(Disk().look_up(REVIEWS).origin).endswith('does not serve it ("It runs a script.")')


@pytest.mark.parametrize("public", [True, False])
def test_a_refused_token_is_left_out(mock, monkeypatch, public):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    mock.refused = {"Bearer hf_expired"} if public else {"Bearer hf_expired", None}
    assert Disk().look_up(REVIEWS).known is public
    assert mock.requests == [(ASK, "Bearer hf_expired"), (ASK, None)]


def test_a_models_config_is_followed_and_remembered(mock, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    elsewhere = mock.address.replace("127.0.0.1", "localhost")
    mock.replies["/base/resolve/main/config.json"] = (307, {"Location": "/acme/base/config.json"}, None)
    mock.replies["/acme/base/config.json"] = (302, {"Location": elsewhere + "/stored"}, None)
    mock.replies["/stored"] = (200, {}, {"hidden_size": 8})
    assert not hub.HubSizes(None).config(HubModel("base"), opted_in=False).known
    assert hub.HubSizes(None).config(HubModel("base"), opted_in=True).value == {"hidden_size": 8}
    assert hub.HubSizes(None).config(HubModel("base"), opted_in=False).value == {"hidden_size": 8}
    assert [token for _, token in mock.requests] == ["Bearer hf_made_up", "Bearer hf_made_up", None]
    assert "no config.json" in str(hub.HubSizes(None).look_up_model(HubModel("other")).origin)
