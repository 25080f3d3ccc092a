"""Where a command's number of workers is written, and how to rewrite it."""

import re
from collections.abc import Iterator, Mapping
from itertools import count, islice, product

from steplint.launch.workers import VISIBLE, visible_devices
from steplint.model.arguments import Argument, Syntax
from steplint.model.files import Files
from steplint.model.launch import Launch
from steplint.model.value import Value
from steplint.text.source import Document, Edit, Language
from steplint.text.span import Span

MAX_LISTED_GPUS = 64

Edits = tuple[Edit, ...]

_PER_NODE = {"torchrun": "nproc_per_node", "accelerate": "num_processes", "deepspeed": "num_gpus"}
_NODES = {"torchrun": "nnodes", "deepspeed": "num_nodes", "accelerate": "num_machines"}
HANDED_ON = ("num_processes", "nproc_per_node")  # by a framework's command, to accelerate or torchrun


def device_count_edits(launch: Launch, devices: int, files: Files) -> Iterator[Edits]:
    """Ways to make the command start `devices` data-parallel workers, from the most natural on.

    The first rewrites the count where it is set, which other commands may share. Later ones touch this
    command alone. Each is a guess until the edited files have been analysed.
    """
    editor = _Editor(launch, files)
    replica = launch.workers.per_replica
    processes = devices * ((replica and replica.value) or 1)
    for node_edits, each in editor.spread(processes):
        if each <= MAX_LISTED_GPUS or launch.launcher == "accelerate":
            yield from ((*node_edits, *edits) for edits in editor.on_one_node(each))


def visible_in_code_edits(environment: Mapping[str, Value[str]], devices: int, files: Files) -> Edits:
    """For `os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"`. Empty where the code has no such literal."""
    listed = environment.get(VISIBLE[0])
    if not (listed and listed.value and listed.span) or devices > MAX_LISTED_GPUS:
        return ()
    written = _text(listed.span, files)
    new = written.replace(listed.value, _resized(listed.value, devices))
    return (Edit(listed.span, new),) if written[1:-1] == listed.value else ()


def device_setting(launch: Launch) -> str:
    """What the user changes by hand where there is no edit."""
    if launch.launcher == "deepspeed" and "include" in launch.launcher_options:
        return "--include"
    if launch.launcher in _PER_NODE:
        return f"--{_PER_NODE[launch.launcher]}"
    return "NPROC_PER_NODE" if "NPROC_PER_NODE" in launch.environment else _visible_name(launch)


def _visible_name(launch: Launch) -> str:
    return next((name for name in VISIBLE if name in launch.environment), VISIBLE[0])


class _Editor:
    def __init__(self, launch: Launch, files: Files) -> None:
        self.launch, self.options, self.files = launch, launch.launcher_options, files

    def spread(self, processes: int) -> Iterator[tuple[Edits, int]]:
        """Edits to the number of nodes, and the processes on each. The nodes stay if the count divides."""
        name = _NODES.get(self.launch.launcher, "")
        written = self.options.given.get(name) or (None if name else self._variable("NNODES"))
        text = str(written.value.value) if written else "1"
        nodes = int(text) if re.fullmatch(r"[1-9]\d{0,5}", text) else 0
        if nodes and not processes % nodes:  # accelerate counts over all machines
            yield (), processes if name == "num_machines" else processes // nodes
        elif nodes and written:
            yield from ((edits, processes) for edits in self._rewrites(written, "1"))

    def on_one_node(self, processes: int) -> Iterator[Edits]:
        launcher, name = self.launch.launcher, _PER_NODE.get(self.launch.launcher, "")
        written = self.options.given.get(name) if name else self._variable("NPROC_PER_NODE")
        if not launcher:
            written = next(filter(None, map(self.launch.flags.given.get, HANDED_ON)), written)
        if launcher == "deepspeed" and (included := self.options.given.get("include")):
            hosts = [part.partition(":") for part in str(included.value.value).split("@")]
            if included.value.known and not processes % len(hosts):
                slots = (f"{host}:{_resized(slots, processes // len(hosts))}" for host, _, slots in hosts)
                yield from self._rewrites(included, "@".join(slots))
            return
        takes_all = not written or written.value.value in ("gpu", "auto", -1)
        visible = visible_devices(self.launch.environment)
        is_counted = written and not written.literal and visible  # perhaps from the list of GPUs
        if is_counted or (takes_all and (not name or (visible and (launcher != "torchrun" or written)))):
            yield from self._visible(processes)
        if not name and not written:
            return
        counts = list(self._rewrites(written, str(processes))) if written else []
        if name and (not written or written.syntax is not Syntax.FLAG):
            counts += self._inserted(self.launch.program_span, f"--{name} {processes} ")
        machines = self.options.integer("num_machines", 1).value or 1
        each = processes if processes % machines else processes // machines
        for edits, more in product(counts, self._enough_gpus(each, visible)):
            yield (*edits, *more)

    def _enough_gpus(self, processes: int, visible: Value[int] | None) -> list[Edits]:
        listed = self.options.given.get("gpu_ids")
        if listed and listed.value.known and listed.value.value not in ("all", None):
            resized = self._rewrites(listed, _resized(str(listed.value.value), processes))
            return [*resized, *[()] * (processes == 1)]  # a MULTI_GPU config may not list just one
        is_short = (
            visible and (visible.value or processes) < processes and self.launch.launcher != "deepspeed"
        )
        return list(self._visible(processes)) if is_short else [()]

    def _visible(self, gpus: int) -> Iterator[Edits]:
        name = _visible_name(self.launch)
        written = self._variable(name)
        listed = _resized(str(written.value.value or "") if written else "", gpus)
        if written:
            yield from self._rewrites(written, listed)
        yield from self._inserted(self.launch.span, f"{name}={listed} ")

    def _variable(self, name: str) -> Argument | None:
        value = self.launch.environment.get(name)
        return Argument(name, value, Syntax.ASSIGNMENT, literal=value.span) if value else None

    def _rewrites(self, argument: Argument, new: str) -> Iterator[Edits]:
        """The literal that it is a copy of, and then the word in the command."""
        old, literal, text = str(argument.value.value), argument.literal, argument.text
        if old == new:
            yield ()
            return
        if literal and (written := _text(literal, self.files)).strip("\"'") == old:
            yield (Edit(literal, written.replace(old, new)),)
        if text and text != literal and self.launch.span.covers(text):
            written = _text(text, self.files)
            yield (Edit(text, f'"{new}"' if written[:1] == written[-1:] == '"' else new),)

    def _inserted(self, before: Span | None, text: str) -> list[Edits]:
        """Only into a command that is written as the shell reads it."""
        is_data = Language.of(self.launch.span.path) in (Language.JSON, Language.YAML)
        if before is None or is_data or not self.launch.span.covers(before):
            return []
        column = before.column + _text(before, self.files).startswith("!")
        return [(Edit(before._replace(column=column, end_line=before.line, end_column=column), text),)]


def _text(span: Span, files: Files) -> str:
    document = files.read(span.path)
    return document.source(span.cell).slice(span) if isinstance(document, Document) else ""


def _resized(listed: str, length: int) -> str:
    """The first of these devices, and then the lowest numbers that are free."""
    kept = [name for name in listed.replace(" ", "").split(",") if name.isdecimal()][:length]
    free = (str(number) for number in count() if str(number) not in kept)
    return ",".join([*kept, *islice(free, length - len(kept))])
