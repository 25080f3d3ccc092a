"""Why the rules take an argument to be unknown."""

from steplint.model.origin import OriginKind


class RuleOrigin(OriginKind):
    ANY_FLAG = "a flag may set it"
    OWN_CONSTRUCTOR = "a subclass's constructor may set it"
    BUILT_BY_FRAMEWORK = "the framework builds the Trainer's arguments itself"
