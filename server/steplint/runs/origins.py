"""Where the facts of a run come from, when its own files do not give them."""

from steplint.model.origin import OriginKind


class RunOrigin(OriginKind):
    FLAG = "--{0} flag"
    COMMENT = "# steplint: comment"
    SETTINGS_FILE = "[tool.steplint]"
    EDITOR = "editor settings"
    NO_DEVICE_COUNT = "nothing says how many devices there are"
    FOLLOWS_DEVICES = "the code may work out {0} from its device count"
    FOLLOWS_LENGTH = "the code may work out {0} from its dataset's length"
    UNTRACED = "{0} may read this file in its own way, so a key that is absent may not have its default"
    NOT_COUNTED = "the rows have not been counted"
