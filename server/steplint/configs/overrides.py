"""`a.b=1` on a command line, as Hydra and OmegaConf lay it over a config."""

from collections.abc import Sequence
from dataclasses import replace

from steplint.configs.interpolation import Path, holding, merged, primitive
from steplint.configs.loading import config_roots
from steplint.configs.origins import ConfigOrigin
from steplint.model.arguments import Argument, Arguments, Syntax
from steplint.model.launch import Word
from steplint.model.value import Value, unknown
from steplint.syntax.config.tree import MAX_DEPTH
from steplint.text.source import Language, Source


def overridden(config: Argument, words: Sequence[Word]) -> Argument:
    """A word that is wholly unknown may override anything."""
    for word in words:
        key, value = word.pair() or (word, None)
        if key.value.value is None:
            config = merged(config, holding(config, Arguments(hidden=word.value)))
            continue
        path = tuple(key.value.value.lstrip("+~").split(".", MAX_DEPTH))
        if key.value.value.startswith("~"):
            config = _deleted(config, path)
        elif value:
            given = Argument(path[-1], _typed(value.value), Syntax.FLAG, key.span, value.span, value.literal)
            config = merged(config, at_path(path, given))
    return config


def at_path(path: Path, argument: Argument) -> Argument:
    """A mapping that holds nothing but `argument`, under `path`."""
    for name in reversed(path):
        outer = Argument("", argument.value, argument.syntax)
        argument = holding(outer, Arguments({name: replace(argument, name=name)}))
    return argument


def _deleted(config: Argument, path: Path) -> Argument:
    if not config.nested or path[0] not in config.nested:
        return config
    given = dict(config.nested.given)
    if path[1:]:
        given[path[0]] = _deleted(given[path[0]], path[1:])
    else:
        del given[path[0]]
    return holding(config, replace(config.nested, given=given))


def _typed(word: Value[str]) -> Value[object]:
    text = word.value
    if text is None or "${" in text:
        return word
    if text.startswith(("[", "{", "'", '"')):
        spaced = text.replace(":", ": ") if text[0] == "{" else text
        read = config_roots(Source("", spaced, Language.YAML), "omegaconf")
        return word.carrying(read[0].value.value) if read[0].value.known else unknown(word.origin, word.span)
    if "," in text:
        options = tuple(word.carrying(primitive(option)) for option in text.split(","))
        return replace(unknown(ConfigOrigin.SWEEP(word.origin), word.span), candidates=options)
    return word.carrying(primitive(text))
