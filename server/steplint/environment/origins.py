"""Where a release came from."""

from steplint.model.origin import OriginKind


class ReleaseOrigin(OriginKind):
    INSTALLED = "installed in {0}"
    SELECTED = "the selected interpreter"
    PROJECT_ENVIRONMENT = "the project's {0}"
    ACTIVE_ENVIRONMENT = "the active {0} environment"
    SEVERAL_INSTALLED = "{0}, which has metadata of {1:list and}"
    PINNED = "pinned by {0}"
    MAYBE_PINNED = "named by {0}, but not for certain"
    FROM_REPOSITORY = "the newest, as {0} takes it from a repository"
    NEWEST_ALLOWED = "the newest that {0} allows with {1}"
    CONTRADICTED = "{0}, although {1} asks for {2}"
