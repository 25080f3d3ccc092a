"""Digests of a run's code, configs and command, which ignore layout, comments and the training settings."""

import ast
import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from steplint.configs.loading import config_roots
from steplint.frameworks.manifests import MANIFESTS
from steplint.measure import dataflow
from steplint.measure.cells import code_cells
from steplint.model.launch import Launch
from steplint.text.source import Document, Language

COMMAND = "(command)"  # stands among the paths

# The variables that say where a run goes, and not what it trains on.
PLACEMENT = re.compile(
    r"\w*VISIBLE_DEVICES|NPROC_PER_NODE|NNODES|NODE_RANK|(LOCAL_)?(RANK|WORLD_SIZE)|FORCE_TORCHRUN"
    r"|(MASTER|NCCL|SLURM|ACCELERATE|WANDB)_\w+"
)

_BARE: object = {"<program>": None, "<operands>": [], "<flags>": {}, "<variables>": []}

_Signatures = tuple[tuple[str, tuple[str, ...]], ...]


class Digests(NamedTuple):
    code: Mapping[str, str]  # by name, without the settings
    settings: str  # of everything


def digests(
    documents: Mapping[str, Document], launch: Launch | None, own_keys: Iterable[str], cells: int | None
) -> Digests:
    """`own_keys` are a framework's names for settings. Of a notebook, only the first `cells` count."""
    trees = {name: _tree(document, cells) for name, document in documents.items() if _is_code(document)}
    configs = {name: _config(document) for name, document in documents.items() if name not in trees}
    if launch:
        configs[COMMAND] = _command(launch)
    signatures = _signatures(trees.values())
    flows = [
        *(_flow(tree, signatures) for tree in trees.values()),
        *map(dataflow.of_config, configs.values()),
    ]

    def without(names: frozenset[str]) -> dict[str, str]:
        kept = {name: _without_keys(config, names) for name, config in configs.items()}
        return {
            **{name: _of_tree(tree, signatures, names) for name, tree in trees.items()},
            # A command that adds nothing to its script is that script, run alone.
            **{name: _digest(ascii(config)) for name, config in kept.items() if config != _BARE},
        }

    settings = dataflow.only_settings(flows, dataflow.SETTINGS | frozenset(own_keys))
    return Digests(without(settings), _digest(ascii(sorted(without(frozenset({dataflow.SHOWN})).items()))))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _is_code(document: Document) -> bool:
    return document.language in (Language.PYTHON, Language.NOTEBOOK)


@lru_cache(maxsize=64)
def _tree(document: Document, cells: int | None) -> ast.Module:
    texts: Iterable[str] = [document.source().text]
    if document.language is Language.NOTEBOOK:
        texts = (code for _, code in islice(code_cells(document), cells))
    return ast.Module([statement for text in texts for statement in _statements(text)], [])


@lru_cache(maxsize=512)
def _statements(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [ast.Return(ast.Constant(text))]  # so that any change to the text counts


def _signatures(trees: Iterable[ast.Module]) -> _Signatures:
    """The parameters of the top-level functions whose name is theirs alone."""
    found: dict[str, tuple[str, ...]] = {}
    for function in (each for tree in trees for each in tree.body if isinstance(each, ast.FunctionDef)):
        names = tuple(parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args))
        found[function.name] = () if function.name in found or function.decorator_list else names
    return tuple(found.items())


@lru_cache(maxsize=64)
def _flow(tree: ast.Module, signatures: _Signatures) -> dataflow.Dataflow:
    return dataflow.of_python(tree, dict(signatures), MANIFESTS.may_start_run)


@lru_cache(maxsize=128)
def _of_tree(tree: ast.Module, signatures: _Signatures, settings: frozenset[str]) -> str:
    left_out = {binding.node for binding in _flow(tree, signatures).bindings if binding.name in settings}
    return _digest(" ".join(_tokens(tree, left_out)))


def _tokens(node: object, left_out: set[ast.AST | None]) -> Iterator[str]:
    """Unlike `ast.dump`, the same in every version of Python."""
    if isinstance(node, list):
        for each in node:
            yield from _tokens(each, left_out)
    elif not isinstance(node, ast.AST):
        yield ascii(node)
    elif node not in left_out:
        yield type(node).__name__
        for name, value in ast.iter_fields(node):
            if name not in ("ctx", "kind") and value is not None and (inner := [*_tokens(value, left_out)]):
                yield from (name, "(", *inner, ")")
    elif isinstance(node, ast.expr):
        yield "_"


def _config(document: Document) -> object:
    loader = {Language.JSON: "json", Language.TOML: "toml"}.get(document.language, "pyyaml")
    return [root.value.value for root in config_roots(document.source(), loader)]


def _command(launch: Launch) -> object:
    """The launcher and its options only choose the devices."""
    words: list[object] = []
    for word in launch.operands:
        name, equals, value = (word.value.value or "").partition("=")
        words.append({name.rpartition(".")[2]: (name, value)} if equals else name)
    return {
        "<program>": None if launch.script else launch.program,
        "<operands>": words,
        "<flags>": {name: flag.value.value for name, flag in launch.flags.given.items()},
        "<variables>": sorted(
            (name, each.value) for name, each in launch.environment.items() if not PLACEMENT.fullmatch(name)
        ),
    }


def _without_keys(config: object, names: frozenset[str]) -> object:
    if isinstance(config, list):
        return [kept for each in config if (kept := _without_keys(each, names)) != {}]
    if isinstance(config, dict):
        kept_keys = (key for key in config if key not in names or isinstance(config[key], dict))
        return {key: _without_keys(config[key], names) for key in kept_keys}
    return config
