"""Where a config's values come from, or why they are unknown."""

from steplint.model.origin import OriginKind


class ConfigOrigin(OriginKind):
    FILE = "{0}"
    KEY = "{0} in {1}"
    UNREADABLE = "{0} cannot be read: {1}"
    NO_MAPPING = "{0} holds no mapping"
    SEVERAL_DOCUMENTS = "{0} holds {1} documents, and its loader takes one"
    UNFINISHED = "line {0} of {1} is unfinished"
    UNREADABLE_MERGE = "what line {0} of {1} merges in cannot be read"
    INHERITED = "the config that {0} names may set it"
    OVERLAY = "Hydra lays this file over another config"
    CHOSEN_GROUP = "the {0} config is chosen at run time"
    TOO_MANY_CONFIGS = "it is composed of more than {0} configs"
    SWEEP = "{0} is a sweep over several values"
    MERGED_INTO_REFERENCE = "{0} is merged into a reference"
    UNLESS_SET = "{0}, unless ${1} is set"
    UNRESOLVED = "{0} cannot be resolved: {1}"
    CIRCULAR = "it refers to itself"
    REQUIRED = "??? stands for a value that must be supplied"
    NO_KEY = "the config has no {0:short}"
    RESOLVER = "the resolver {0} is only known at run time"
    VARIABLE = "${0} is only known at run time"
    UNCLOSED = "a closing }} is missing"
    TOO_DEEP = "references are nested more than {0} deep"
    TOO_LONG = "references expand to more than {0:number} characters"
