"""The built extension: what it holds, and its server on this Python with no packages in sight."""

import asyncio
import json
import os
import shutil
import sys
import zipfile
from importlib.metadata import distributions, requires
from pathlib import Path

import pytest
from lsprotocol import types
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pytest_lsp import make_test_lsp_client

from steplint import __version__
from steplint.frameworks.manifests import MANIFESTS

ROOT = Path(__file__).parent.parent.parent
VSIX = ROOT / "dist" / f"steplint-{__version__}.vsix"
SIZE_LIMIT = 3_000_000
OLDEST_PYTHON = {"python_version": "3.10", "python_full_version": "3.10.0", "extra": ""}

pytestmark = pytest.mark.skipif(not VSIX.exists(), reason="the .vsix is not built: run scripts/test.py")


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vsix")
    shutil.unpack_archive(VSIX, folder, "zip")
    return folder / "extension"


@pytest.fixture(scope="module")
def libraries(extension):
    found = distributions(path=[str(extension / "server" / "libs")])
    return {canonicalize_name(library.name): library for library in found}


def test_it_is_small_and_the_same_for_every_platform():
    assert VSIX.stat().st_size < SIZE_LIMIT
    with zipfile.ZipFile(VSIX) as archive:
        assert [name for name in archive.namelist() if name.endswith((".so", ".pyd", ".node", ".pyc"))] == []


def test_it_holds_just_the_libraries_that_python_3_10_needs(libraries):
    needed, waiting = set(), list(requires("steplint"))
    while waiting:
        requirement = Requirement(waiting.pop())
        if requirement.marker is None or requirement.marker.evaluate(OLDEST_PYTHON):
            name = canonicalize_name(requirement.name)
            assert libraries[name].version in requirement.specifier
            needed.add(name)
            waiting += libraries[name].requires or []
    assert needed == set(libraries)


def test_every_library_has_its_licence_there(extension, libraries):
    notices = (extension / "ThirdPartyNotices.txt").read_text("utf-8")
    for name in [
        *(library.name for library in libraries.values()),
        "vscode-languageclient",
        "vscode-jsonrpc",
    ]:
        assert f"= {name} " in notices


def test_the_manifest_describes_every_setting_and_names_only_files_that_are_there(extension):
    manifest = json.loads((extension / "package.json").read_text("utf-8"))
    contributes = manifest["contributes"]
    settings = {
        key: entry for part in contributes["configuration"] for key, entry in part["properties"].items()
    }
    assert {f"steplint.{library}" for library in MANIFESTS.libraries} <= set(settings)
    assert all(entry["markdownDescription"] for entry in settings.values())
    steps = [step["media"]["markdown"] for step in contributes["walkthroughs"][0]["steps"]]
    for name in [manifest["main"], manifest["icon"], "readme.md", "LICENSE.txt", *steps]:
        assert (extension / name).is_file(), name


async def test_the_server_answers_without_importing_the_workspace(extension, tmp_path):
    mark = tmp_path / "imported"
    for name in ("yaml", "json", "sitecustomize", "usercustomize", "steplint", "pygls"):
        (tmp_path / f"{name}.py").write_text(f"open({str(mark)!r}, 'a').write(__name__)")
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(
        "# steplint: examples=1025024 devices=4 transformers=4.53\n"
        "output_dir: out\nper_device_train_batch_size: 2\ngradient_accumulation_steps: 16\n"
    )
    client = make_test_lsp_client()
    command = [sys.executable, "-I", "-S", str(extension / "server" / "launch.py"), str(tmp_path / "cache")]
    await client.start_io(*command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    await client.initialize_session(
        types.InitializeParams(types.ClientCapabilities(), root_uri=tmp_path.as_uri())
    )
    document = types.TextDocumentItem(recipe.as_uri(), "yaml", 1, recipe.read_text())
    client.text_document_did_open(types.DidOpenTextDocumentParams(document))
    whole = types.Range(types.Position(0, 0), types.Position(4, 0))
    request = types.InlayHintParams(types.TextDocumentIdentifier(document.uri), whole)
    hints = await asyncio.wait_for(client.text_document_inlay_hint_async(request), 120)
    await client.shutdown_session()
    await client.stop()

    assert "24,024 steps" in str(hints)
    assert not mark.exists()
    # Bytecode is kept, so that only the first start compiles the server.
    assert list((extension / "server").rglob("server.*.pyc"))
