"""Where the numbers of a question came from."""

from steplint.model.origin import OriginKind


class QuestionOrigin(OriginKind):
    FLAG = "{0} flag"
    LOGGED = "the log"
    ROUNDED_BY_LOG = "the log, which rounds them up"
    NO_SIZE = "the dataset size is not given"
    ONE_DEVICE = "one device"
