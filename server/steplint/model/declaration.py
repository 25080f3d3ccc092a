"""What a run's files say, before any framework has interpreted it."""

from collections.abc import Mapping
from dataclasses import field
from enum import IntEnum

from steplint.model.arguments import Argument, Arguments
from steplint.model.dataset import Dataset, Truncation
from steplint.model.launch import Launch
from steplint.model.record import record
from steplint.model.value import Value
from steplint.text.span import Span


class Role(IntEnum):
    """A file's part in a run. A later role's comments beat an earlier one's."""

    SCRIPT = 0
    CONFIG = 1
    LAUNCHER = 2


@record
class Site:
    """Where a run is listed in one file."""

    role: Role
    anchor: Span  # starts on the run's `line`: the callee, the batch-size key, the command
    extent: Span  # the whole call, YAML document or command


@record
class TrainerCall:
    """Library classes are named by package and class alone, as in `trl.SFTTrainer`."""

    class_name: str  # the library class, or the one that the user's class derives from
    span: Span
    keywords: Arguments = field(default_factory=Arguments)  # positional ones too, by name
    subclassed: bool = False
    own_methods: frozenset[str] = frozenset()  # what the user's subclass defines
    train_keywords: Arguments = field(default_factory=Arguments)  # given to `train()`
    trains: bool = False  # a call of `train()` is in sight
    bare_evaluations: tuple[Span, ...] = ()  # the calls of `evaluate()` that give it no data
    signatures: Mapping[str, "Signature"] = field(default_factory=dict)  # of `own_methods`
    reordering: frozenset[str] = frozenset()  # own methods whose sampler or loader only changes the order
    formatted: Dataset | None = None  # the data if `formatting_func` gets batches, where that has other rows
    reads: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)  # attributes that the code reads


@record
class Signature:
    parameters: tuple[str, ...]  # in order, from `self`; with their stars, as in `**kwargs`
    span: Span  # the method's name


@record
class LibraryCall:
    name: str  # package and class or function, as in `peft.LoraConfig`
    keywords: Arguments
    span: Span


@record
class Model:
    """The model that reaches the Trainer. A config object among `keywords` has its own as `nested`."""

    loader: str | None  # as in `transformers.AutoModelForCausalLM`; None when the Trainer is given a name
    name: Value[str]  # or path; unknown when it is built from a config
    keywords: Arguments
    span: Span
    attributes: Arguments = field(default_factory=Arguments)  # `is_parallelizable` and its kin, if assigned
    peft: LibraryCall | None = None  # its adapter's config
    kbit: LibraryCall | None = None  # `prepare_model_for_kbit_training`
    checkpointing: Value[bool] | None = None  # set by `gradient_checkpointing_enable()` or its opposite
    dtype: Value[str] | None = None  # cast to by `half()` or `to()`, as in `bfloat16`
    changed: Value[object] | None = None  # an unknown: code that may have frozen, cast or replaced parts


@record
class Declaration:
    sites: tuple[Site, ...]
    arguments: Arguments
    directory: str  # what relative paths in it start from
    class_name: str | None = None  # as in `trl.SFTConfig`; None when no code is in sight
    subclassed: bool = False
    own_methods: frozenset[str] = frozenset()  # what the user's subclass defines
    uncalled: bool = False  # in a function that nothing in sight calls
    reads_flags: bool = False  # a parser builds it, so a flag could set any argument
    reads_devices: bool = False  # the code asks how many there are, so its values may follow them
    measured_at: tuple[Span, ...] = ()  # where the code asks for the length of `dataset`, in vain
    positional: tuple[Argument, ...] = ()  # unnamed, as their order depends on the release
    neighbours: tuple[Argument, ...] = ()  # a recipe's entries in the document's other mappings
    own_fields: frozenset[str] | None = None  # other names that are accepted; None if not all known
    loader: str | None = None  # what reads its config file: pyyaml, omegaconf or json
    trainer: TrainerCall | None = None
    dataset: Dataset | None = None  # what reaches `train_dataset`
    model: Model | None = None  # None when its loading is not in sight
    reads: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)  # as `args.name`, by name
    keys_read: frozenset[Span] = frozenset()  # the keys of config files that the code reads by name
    modules: frozenset[str] = frozenset()  # the paths of the code whose functions it may call
    launch: Launch | None = None
    environment: Mapping[str, Value[str]] = field(default_factory=dict)  # set by the code
    imports: tuple[str, ...] = ()  # top-level packages, in the order of their first import
    installs: tuple[Value[str], ...] = ()  # requirements that a `pip install` before it names
    logged: Mapping[str, Value[int]] = field(default_factory=dict)  # a saved banner, by field name

    @property
    def length(self) -> Truncation | None:
        return self.dataset.length if self.dataset else None

    @property
    def target_length(self) -> Truncation | None:
        return self.dataset.target_length if self.dataset else None

    def site(self, path: str) -> Site | None:
        return next((site for site in self.sites if site.anchor.path == path), None)
