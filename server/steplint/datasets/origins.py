"""Where the size of a dataset comes from, or why it is not known."""

from collections.abc import Iterator

from steplint.model.dataset import HubSplit
from steplint.model.origin import Origin, OriginKind


class DataOrigin(OriginKind):
    """Loading data, and operations on it."""

    THEN = "{0}; {1}"
    AND_MORE = "{0}; …"
    AFTER = "{0:number} after {1}"
    MAY_DROP = "{0} may drop some"
    CHOSEN = "{0:count row} chosen by {1}"
    KEEPS_AT_MOST = "{0} keeps at most {1:count row}; {2}"
    TOGETHER = "{0} rows together ({1})"
    PARTS = "{0:count part}"
    IN_TURN = "{0:count row} from {1:count dataset} in turn ({2})"
    IN_FILES = "{0:count row} in {1:count file}, from {2} on"
    IN_FOLDER = "{0:count file} in {1:short}"
    STREAM = "{0}, so it has no length"
    STREAMED = "it is streamed"
    MAYBE_STREAMED = "it is not known whether the dataset is streamed"

    RAISES = "{0} raises: {1}"
    TOO_MANY_ROWS = "no dataset has more than {0:number} rows"
    TOO_FEW_ROWS = "there are only {0:count row}"
    NO_ROWS = "datasets raises, as there are {0}"
    NOTHING_TO_JOIN = "there are no datasets to join"
    OUT_OF_RANGE = "{0} must lie between 0 and {1:number}"
    PARTS_TOO_LARGE = "the two parts need more than the {0:count row}"
    NOTHING_LEFT = "no row is left to train on"
    BAD_VALUE = "{1!r:short} is not a valid {0}"
    NO_SPLIT = "there is no split {0:short}, only {1:list and}"
    EMPTY_SPLIT = "the split {0:short} holds no rows"
    SPLITS_UNKNOWN = "the dataset's splits are not all known"

    FILES_UNKNOWN = "the data files are not known"
    NO_FILES = "no data files are given"
    REMOTE = "its data is not on this disk"
    NO_MATCH = "no file matches {0:short}"
    NO_DEEP_MATCH = "no file matches {0:short}, or it spans too many files to search"
    NO_FOLDER = "there is no folder {0:short}"
    EMPTY_FOLDER = "there are no data files in {0}"
    TOO_MANY_FILES = "it has more than {0:number} files"
    MIXED_FILES = "its files are not mostly JSON, CSV, text, Parquet or Arrow"
    UNSURE_FILES = "steplint does not count what {0} makes of .{1} files"
    METADATA_DIFFERS = (
        "its metadata has {0:count row} for {1:count file}, and releases differ in which they go by"
    )
    NOT_SAVED = "no saved dataset is at {0:short}"
    NO_SHARDS = "the state.json of {0} lists no data files"
    OTHER_LOADER = "steplint does not count what the {0} loader reads"
    LOADING_SCRIPT = "a loading script decides the rows"
    FILE_AS_PATH = "load_dataset raises: a file must be given as data_files"
    SAVED = "load_dataset cannot read a saved dataset, which needs load_from_disk"
    UNMODELLED_OPTION = "the option {0} may change the number of rows"
    UNKNOWN_OPTION = "the value of {0} is not known"
    NO_CONFIG = "load_dataset raises: name one of the configurations in the dataset's README"
    LARGE_CARD = "the front matter of the dataset's README is too long, or merges keys"
    BAD_CARD = "the front matter of the dataset's README is not valid YAML"


class FileOrigin(OriginKind):
    """Counting one file. `UNCOUNTED` joins the file's name and one of the faults below it."""

    COUNTED = "{0:count row} in {1:short}"
    REMARKED = "{0} ({1})"
    UNCOUNTED = "{0:short} {1}"
    MOVED = "{0}, assuming that {1:short} is meant: {2}"
    NOT_THERE = "the path in the code is not on this disk"
    BACKSLASH = "a backslash separates folders only on Windows, so write the path with /"

    COUNTING = "is being counted"
    CANCELLED = "was not counted, as the count was cancelled"
    FAULT = "could not be counted, because of a fault in steplint"
    MISSING = "cannot be read: no such file"
    UNREADABLE = "cannot be read: {0}"
    REFUSED = "would not load: {0}"
    LFS_POINTER = "is a Git LFS pointer, not the data; run git lfs pull"
    LONG_ROW = "has a row of more than {0} MB, which steplint does not read"
    LONG_RECORD = "has a row that is too long to read, at line {0:number}"
    EXPANDS = "expands to more than {0:number} times its size"
    OTHER_COMPRESSION = "is compressed with Zstandard or LZ4, which steplint does not read"
    NO_DECOMPRESSOR = "is compressed in a way that this build of Python cannot read"
    ARCHIVE = "is a spreadsheet or a zip archive of several files, which steplint does not read"
    UNMODELLED_OPTION = "is read with a {0} that steplint does not model"
    WIDE_SEPARATOR = "is read with a separator or quote that is not one character"
    NO_LIST = "does not hold a list of rows, or columns of one length"
    NOT_AN_OBJECT = "has something other than an object at line {0:number}"
    DEEP = "is nested too deeply"
    ENCRYPTED = "is encrypted"
    BAD_FOOTER = "has a footer that is damaged, or too large to read"

    # Why a loader refuses it, or how it probably misreads it.
    DAMAGED = "it is damaged or cut short"
    NOT_ARROW = "it is not an Arrow file"
    NOT_PARQUET = "it is not a Parquet file"
    NO_ENCODING = "there is no such encoding"
    UTF_16 = "it is saved as utf-16, not {0}; give the loader its encoding"
    OTHER_ENCODING = "it is not valid {0}; give the loader its encoding"
    BYTE_ORDER_MARK = "it starts with a byte-order mark; save it without one, or read it as utf-8-sig"
    NO_COLUMNS = "it has no columns"
    NO_FIELD = "it has no field {0:short}"
    WIDE_LINE = "line {0:number} has {1:count field}, not {2}"
    OPEN_QUOTE = "a quotation in the row at line {0:number} is never closed"
    BAD_JSON = "it is not valid JSON at line {0:number} ({1})"
    EXPECTING = "expecting {0:list or}"
    NOT_A_NUMBER = "line {0:number} has {1}, which datasets refuses in JSON Lines; write null"
    BAD_LINE = "line {0:number} is not one JSON value"
    BAD_UNIT = "sample_by must be line, paragraph or document"
    OTHER_SEPARATOR = "its header is read as one column, but seems to be separated by {0}"
    NO_HEADER = "its first line is taken as the header, but seems not to be one"
    LONE_OBJECT = "a lone object is one row; field= names a list of rows in it"


class HubOrigin(OriginKind):
    """The first detail of those that name a dataset or model is its `HubSplit` or `HubModel`."""

    CACHED = "{1:count row} in the {0.split} split of {0.name}, by the local Hugging Face cache"
    VIEWED = "{1:count row} in the {0.split} split of {0.name}, by the dataset viewer on {2}"
    PARTIAL = (
        "there are at least {1:count row} in the {0.split} split of {0.name}, "
        "of which the dataset viewer counted only a part"
    )
    NO_SPLIT = "{0.name} has no split {0.split:short}, only {1:list and}"
    NOT_LOOKED_UP = "{0.name} is not on this disk, and its size on the Hub has not been looked up"
    LOOKING_UP = "{0.name} is not on this disk, and its size on the Hub is being looked up"
    FAILED = "the size of {0.name} could not be looked up: {1}"
    CONFIG = "the config.json of {0.name}, from the Hub on {1}"
    CONFIG_NOT_LOOKED_UP = "{0.name} is not on this disk, and its config on the Hub has not been looked up"
    CONFIG_LOOKING_UP = "{0.name} is not on this disk, and its config on the Hub is being looked up"
    CONFIG_FAILED = "the config of {0.name} could not be looked up: {1}"
    NARROWED = "the Hub gives no size for {0} with {1}"

    # Why a look-up failed.
    QUOTED = '{0} ("{1}")'
    NO_CONFIG = "the Hub has no config.json for it"
    HUB_STATUS = "the Hub answered with status {0}"
    OFFLINE = "offline mode is on"
    OTHER_HUB = "HF_ENDPOINT names another hub, whose datasets and token are its own"
    BAD_ADDRESS = "STEPLINT_DATASET_VIEWER is not an http or https address"
    UNREACHABLE = "the dataset viewer could not be reached"
    RATE_LIMITED = "the Hub limits the rate of requests; try again in {0} s"
    UNAUTHORISED = "it does not exist, or it is gated or private and needs a token that may read it"
    FORBIDDEN = "the token may not read it"
    NOT_FOUND = "the dataset viewer does not have it, or the token may not read it"
    BAD_NAME = "the dataset viewer does not accept its name"
    NOT_SERVED = "the dataset viewer does not serve it"
    STATUS = "the dataset viewer answered with status {0}"
    NOT_READY = "the dataset viewer has not counted it yet, or failed to; try again later"
    NONSENSE = "the dataset viewer's reply makes no sense"
    NO_DEFAULT = "it has several configurations, and the viewer does not tell which is the default"


class Explained(Exception):
    """A failure that carries its reason."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin


def within(origin: Origin) -> Iterator[Origin]:
    """`origin` and all the origins in its details, outermost first."""
    yield origin
    for detail in origin.details:
        for inner in detail if isinstance(detail, tuple) else (detail,):
            if isinstance(inner, Origin):
                yield from within(inner)


def lookups_in(origin: Origin) -> tuple[HubSplit, ...]:
    """The Hub splits whose sizes are missing, by this reason."""
    details = (each.details[0] for each in within(origin) if each.details and each.kind not in _SETTLED)
    return tuple(dict.fromkeys(detail for detail in details if isinstance(detail, HubSplit)))


_SETTLED = (HubOrigin.CACHED, HubOrigin.VIEWED)
