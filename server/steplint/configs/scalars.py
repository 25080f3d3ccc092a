"""The types that PyYAML and OmegaConf give to YAML's scalars."""

import re
from functools import lru_cache

import yaml

from steplint.model.value import Opaque
from steplint.syntax.config.tree import MAX_NUMBER_LENGTH, TOO_LONG_A_NUMBER

_RESOLVER = yaml.resolver.Resolver()
_CONSTRUCTOR = yaml.constructor.SafeConstructor()
_STANDARD = "tag:yaml.org,2002:"
# YAML 1.1 wants a point and a signed exponent. OmegaConf takes `1e-4` and `1.0e4` as well.
_EXPONENT = re.compile(r"[-+]?[0-9][0-9_]*(?:\.[0-9_]*)?[eE][-+]?[0-9]+")


@lru_cache(maxsize=4096)
def scalar_value(text: str, tag: str, loader: str) -> object:
    """Raises ValueError, with the reason, where the value cannot be known."""
    if not tag and loader == "omegaconf" and _EXPONENT.fullmatch(text):
        tag = "float"
    tag = tag or _implicit_tag(text)
    if tag in ("str", "!", "merge", "value") or (tag == "timestamp" and loader == "omegaconf"):
        return text
    if tag in ("timestamp", "binary"):
        return Opaque(tag)
    if tag not in ("null", "bool", "int", "float"):
        raise ValueError("its tag needs the project's own loader")
    if len(text) > MAX_NUMBER_LENGTH:
        raise ValueError(TOO_LONG_A_NUMBER)
    try:
        return getattr(_CONSTRUCTOR, f"construct_yaml_{tag}")(yaml.ScalarNode(_STANDARD + tag, text))
    except (ValueError, LookupError):
        raise ValueError(f"it is not a valid {tag}") from None


def _implicit_tag(text: str) -> str:
    for tag, pattern in _RESOLVER.yaml_implicit_resolvers.get(text[:1], ()):
        if pattern.match(text):
            return str(tag).removeprefix(_STANDARD)
    return "str"
