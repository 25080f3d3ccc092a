"""The commands of a shell script, a notebook cell or a manual that might start a run."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from steplint.launch.embedded import documented_scripts, notebook_script
from steplint.launch.flags import parse_flags, resolve_choices, string_value, words_of
from steplint.launch.launchers import LAUNCHERS, Parts, split_command
from steplint.launch.locations import find_file, working_directory
from steplint.launch.origins import LaunchOrigin
from steplint.launch.workers import launcher_options, workers_of
from steplint.model.files import Files, Unreadable
from steplint.model.finding import Finding, Severity, past_limit, unreadable
from steplint.model.launch import Launch, Workers
from steplint.model.value import Value, assumed, unknown
from steplint.shell.interpreter import MAX_EFFORT, Interpreter, Started, parsed
from steplint.shell.origins import ShellOrigin
from steplint.shell.output import Printer
from steplint.shell.pieces import HOLE, Place, Script, String, given, spelling
from steplint.shell.wrappers import command_name
from steplint.text.source import Document, Source
from steplint.text.span import Span

MAX_LAUNCHES_OF_A_COMMAND = 32
MAX_LAUNCHES = 500
MAX_PATHS = 8  # of a command, that are tried to find its working directory

_Variant = tuple[Started, Parts]

_UNCOUNTED = unknown(LaunchOrigin.EVERY_GPU(LaunchOrigin.COMMAND()))
_PATH = re.compile(r"[\w.][\w./-]*(/[\w.-]+|\.(ya?ml|jsonl?|csv|txt|parquet))")


def find_launches(
    source: Source,
    files: Files,
    commands: Sequence[str],
    *,
    within: Span | None = None,
    variables: Mapping[str, Value[str]] = {},
    environment: Mapping[str, Value[str]] = {},
    directory: str | None = None,
    workers: Workers | None = None,
    findings: list[Finding] | None = None,
) -> list[Launch]:
    """In source order. `commands` are the frameworks' own programs.

    `variables` are a notebook's, for `$name` and `{name}`. `workers` is for a script that counts its GPUs.
    The limits that are hit are added to `findings`.
    """
    script = notebook_script(source, within, variables) if within else Script.of(source)
    count = (workers and workers.count) or assumed(1, "devices", LaunchOrigin.ONE_GPU())
    printer = Printer(count.carrying(str(count.value) if count.known else None))
    launches, limits = _launches(script, files, commands, printer, environment, directory)
    if printer.asked_for_gpus and not all(map(_is_on_one_machine, launches)):
        launches, limits = _launches(script, files, commands, Printer(_UNCOUNTED), environment, directory)
    if findings is not None:
        findings += limits
    return launches


def documented_launches(document: Document, files: Files, commands: Sequence[str] = ()) -> list[Launch]:
    """The commands in a script's docstring and comments, or in a README."""
    scripts = (script for source in document.sources for script in documented_scripts(source, commands))
    return [
        launch for script in scripts for launch in _launches(script, files, commands, Printer(_UNCOUNTED))[0]
    ]


def shell_findings(source: Source) -> list[Finding]:
    """What the shell would refuse or misread, and what is beyond a limit."""
    faults = [(Severity.WARNING, start, end, why) for start, end, _, why in parsed(source.text).faults]
    if (crlf := source.text.find("\\\r\n")) >= 0:
        why = "bash does not continue a line that ends in CRLF, so save it with LF before running it"
        faults.append((Severity.INFORMATION, crlf, crlf + 1, why))
    name = os.path.basename(source.path)
    return [
        unreadable(f"{name}: {why}.", source.span(start, end), severity)
        for severity, start, end, why in faults
    ]


def _is_on_one_machine(launch: Launch) -> bool:
    nodes = [launch.launcher_options.get(name, 1) for name in ("nnodes", "num_machines", "num_nodes")]
    return all(
        str(count.value) == "1" for count in (*nodes, *filter(None, [launch.environment.get("NNODES")]))
    )


def _launches(
    script: Script,
    files: Files,
    commands: Sequence[str],
    printer: Printer,
    environment: Mapping[str, Value[str]] = {},
    directory: str | None = None,
) -> tuple[list[Launch], list[Finding]]:
    folder = os.path.dirname(script.whole.source.path)

    def find_script(path: str, moved: str | None) -> Source | None:
        found = find_file(path, working_directory(folder, moved, [path], [], files), folder, files)
        document = files.read(found) if found else None
        return None if document is None or isinstance(document, Unreadable) else document.source()

    inherited = {name: given(value, script.whole) for name, value in environment.items()}
    interpreter = Interpreter(script, find_script, printer, (*LAUNCHERS, *commands))
    variants, limits = _capped(_distinct(interpreter.run_script(inherited, directory or "."), commands))
    if interpreter.stopped_at:
        why = ShellOrigin.TOO_MANY_STEPS(interpreter.stopped_at.line, MAX_EFFORT)
        limits.append(_limit(f"{why}, so the rest is not read", interpreter.stopped_at))
    originals = {name: (string, environment[name]) for name, string in inherited.items()}
    launches = [_launch(command, parts, folder, originals, files) for command, parts in variants]
    return sorted(launches, key=lambda launch: launch.span.order), limits


def _capped(by_command: list[list[_Variant]]) -> tuple[list[_Variant], list[Finding]]:
    kept = [variant for variants in by_command for variant in variants[:MAX_LAUNCHES_OF_A_COMMAND]]
    why = f"only the first {MAX_LAUNCHES_OF_A_COMMAND} runs of this command are read"
    limits = [_limit(why, each[0][0].place) for each in by_command if each[MAX_LAUNCHES_OF_A_COMMAND:]]
    if kept[MAX_LAUNCHES:]:
        why = f"only the first {MAX_LAUNCHES} runs of a script are read"
        limits.append(_limit(why, kept[MAX_LAUNCHES][0].place))
    return kept[:MAX_LAUNCHES], limits


def _limit(why: str, place: Place) -> Finding:
    name = os.path.basename(place.source.path)
    return past_limit(f"{name}: {why}.", place.span)


def _distinct(started: Iterable[Started], programs: Sequence[str]) -> list[list[_Variant]]:
    """Each command's variants. One in code that will not run counts only if it is never reached otherwise."""
    by_place: dict[tuple[int, int], list[_Variant]] = {}
    for command in started:
        if parts := split_command(resolve_choices(command.words), programs):
            by_place.setdefault(command.place[1:], []).append((command, parts))
    found = []
    for commands in by_place.values():
        least = min(command.dormancy for command, _ in commands)
        variants: dict[object, _Variant] = {}
        for command, parts in commands:
            environment = frozenset((name, spelling(value)) for name, value in command.environment.items())
            if command.dormancy == least:
                variants.setdefault((*(word.text for word in command.words), environment), (command, parts))
        found.append(list(variants.values()))
    return found


def _launch(
    command: Started,
    parts: Parts,
    folder: str,
    inherited: Mapping[str, tuple[String, Value[str]]],
    files: Files,
) -> Launch:
    program = parts.program.text
    scripts = _module_files(program) if parts.is_module else [program] if parts.launcher else []
    values = (word.text.rpartition("=")[2] for word in (*parts.options, *parts.words))
    paths = [value for value in values if _PATH.fullmatch(value)][:MAX_PATHS]
    directory = working_directory(folder, command.directory, scripts, paths, files)
    environment = {
        name: inherited[name][1]
        if name in inherited and inherited[name][0] is value
        else string_value(value, name, (value[0].shown if value else command.place).span)
        for name, value in command.environment.items()
    }
    flags = parse_flags(parts.options, words_of(parts.options)).flags
    options = launcher_options(parts.launcher, flags, environment, directory, files)
    workers = workers_of(parts.launcher, options, environment, directory, files)
    if command.spread and parts.launcher in ("python", ""):
        why = unknown(LaunchOrigin.SCHEDULED(), command.place.span)
        workers = Workers(why, "ddp", several_likely=True)
    if workers.count and "devices" in workers.count.assumes:
        workers = replace(workers, count=_UNCOUNTED, several_likely=True)
    words = words_of(parts.words, command.passes_arguments)
    own = parse_flags(parts.words, words)
    return Launch(
        span=command.place.span,
        launcher=parts.launcher,
        program=program.replace(HOLE, "…") if parts.launcher else command_name(parts.program),
        script=next(filter(None, (find_file(path, directory, folder, files) for path in scripts)), None),
        words=words,
        operands=own.operands,
        flags=own.flags,
        directory=directory,
        workers=workers,
        environment=environment,
        launcher_options=options,
    )


def _module_files(module: str) -> list[str]:
    path = module.replace(".", "/")
    return [f"{root}{path}{ending}" for root in ("", "src/") for ending in (".py", "/__main__.py")]
