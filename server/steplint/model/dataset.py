"""What is known of a dataset without loading it."""

from steplint.model.record import record
from steplint.model.value import Value
from steplint.text.span import Span


@record
class HubSplit:
    """A split of a dataset on the Hugging Face Hub."""

    name: str
    config: str | None
    split: str

    @property
    def key(self) -> str:
        """Stands in for a path among the things that an analysis depends on."""
        return f"hf://datasets/{self.name}"


@record
class HubModel:
    """A model on the Hub, of which only the config is ever asked for."""

    name: str

    @property
    def key(self) -> str:
        return f"hf://models/{self.name}"


@record
class Truncation:
    """How a tokenizer call cuts the examples."""

    max_length: Value[int]  # unknown unless the call truncates to a length that it gives
    padded: bool = False  # every example is filled up to it, or else to the tokenizer's own limit


@record
class Dataset:
    rows: Value[int]
    identity: str = ""  # differs between visibly different data; empty when nothing is visible
    stream: bool = False  # known to have no length
    lookups: tuple[HubSplit, ...] = ()  # Hub splits whose size would settle `rows`
    members: tuple["Dataset", ...] = ()  # of a dict of datasets that is trained on as a whole
    columns: frozenset[str] | None = None
    transform: Span | None = None  # where `with_transform` or `set_transform` gave it one
    transform_reads: frozenset[str] = frozenset()  # the columns that the transform takes from a batch by name
    length: Truncation | None = None
    target_length: Truncation | None = None  # of the labels, when they are tokenised apart
