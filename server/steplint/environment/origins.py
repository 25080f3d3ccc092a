"""Where a release came from."""

from steplint.model.origin import OriginKind


class ReleaseOrigin(OriginKind):
    INSTALLED = "installed in {0}"
    SELECTED = "the selected interpreter"
    PROJECT_ENVIRONMENT = "the project's {0}"
    ACTIVE_ENVIRONMENT = "the active {0} environment"
    ON_PATH = "the python on PATH"
    KERNEL = "the notebook's kernel {0:short}"
    SEVERAL_INSTALLED = "{0}, which has metadata of {1:list and}"
    PINNED = "pinned by {0}"
    MAYBE_PINNED = "named by {0}, but not for certain"
    FROM_REPOSITORY = "the newest, as {0} takes it from a repository"
    NEWEST_ALLOWED = "the newest that {0} allows with {1}"
    CONTRADICTED = "{0}, although {1} asks for {2}"
    OWN_INSTALL = "{0} installs it"
    ELSEWHERE = "{0}, but the command starts it through {1:short}"
    HOSTED = "{0}, but the notebook was saved on {1}"
    OTHER_KERNEL = "{0}, but the notebook's kernel is {1:short}"
    OTHER_PYTHON = "{0}, but the notebook last ran on Python {1}"
    INSTALLS_ITS_OWN = "{0}, but the notebook installs its libraries without a pin"
    ACCEPTS = "the newest release that accepts {0:list and}"  # the next detail is the release passed over
