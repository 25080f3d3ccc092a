"""The configurations in the front matter of a dataset's README."""

import os
import re
from functools import lru_cache

from steplint.datasets.data_files import Unresolved
from steplint.datasets.origins import DataOrigin
from steplint.model.files import Files
from steplint.syntax.metadata import entry, source_at

MAX_CARD_CHARACTERS = 300_000

# Any other key of a configuration is an option for the loader.
CARD_KEYS = frozenset({"config_name", "data_files", "data_dir", "default", "description", "version"})


def card_config(folder: str, name: str | None, files: Files) -> dict[str, object]:
    """The one that `name` selects, or the default one. Empty when the card has none."""
    source = source_at(os.path.join(folder, "README.md"), files)
    text = source.text.lstrip() if source else ""
    matter = text[3:].partition("\n---")[0] if text.startswith("---") else ""
    configs = _configs(matter) if "configs" in matter else None
    if not isinstance(configs, list) or not configs:
        return {}
    for config in configs:
        own = entry(config, "config_name")
        default = len(configs) == 1 or own == "default" or entry(config, "default")
        if isinstance(config, dict) and (own == name if name else default):
            return config
    raise Unresolved(DataOrigin.NO_CONFIG())


@lru_cache(maxsize=4)
def _configs(matter: str) -> object:
    # Merges can take PyYAML exponential time, and cards have no use for them.
    if len(matter) > MAX_CARD_CHARACTERS or re.search(r"<<\s*:|[!:]merge\b", matter):
        raise Unresolved(DataOrigin.LARGE_CARD())
    import yaml  # slow to import, and few datasets have a card

    try:
        return entry(yaml.safe_load(matter), "configs")
    except (yaml.YAMLError, ValueError, RecursionError):
        raise Unresolved(DataOrigin.BAD_CARD()) from None
