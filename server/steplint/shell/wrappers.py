"""Commands such as `nohup`, `srun` and `docker run`, which run another, and what they change for it."""

import os
import re
from collections.abc import Callable, Container, Sequence
from itertools import pairwise
from typing import NamedTuple

from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import HOLE, String, computed, hole, known_text, spelling
from steplint.shell.slurm import Options, read_options, step_variables

SHELLS = ("bash", "sh", "zsh", "dash", "sbatch")
PYTHON = re.compile(r"i?python[\d.]*(\.exe)?")

_TRANSPARENT = re.compile(
    r"\$|!|time|nohup|exec|command|nice|ionice|timeout|stdbuf|unbuffer|setsid|caffeinate|numactl|taskset"
    r"|salloc|bsub|nsys|xvfb-run|proxychains4?|screen|poetry|pipenv|pdm|hatch|pixi|rye|conda|mamba|micromamba"
)
_RUNNERS = re.compile(
    r"uv|poetry|pipenv|pdm|hatch|pixi|rye|conda|mamba|micromamba|docker|podman"
)  # with `run`
_CONTAINERS = ("docker", "podman", "singularity", "apptainer")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
# Options whose value may look like a command.
_NAMING = re.compile(r"-[nJpow]|--(name|job-name|partition|python|with|from|extra|group|output|entrypoint)")


class Process(NamedTuple):
    """A command, and what it is started with."""

    words: list[Field]
    environment: dict[str, String]
    directory: str | None
    is_spread: bool = False  # something may start several copies of it
    installs: tuple[tuple[str, Field], ...] = ()  # for this command alone: "with", or "with-requirements"
    elsewhere: Field | None = None  # the word that puts it in a container, or in an environment by name

    def moved(self, path: str | None) -> "Process":
        known = path and HOLE not in path and (self.directory is not None or os.path.isabs(path))
        directory = os.path.normpath(os.path.join(self.directory or "", path or "")) if known else None
        return self._replace(directory=directory)


def command_name(word: Field) -> str:
    return os.path.basename(word.text).lstrip("!")


def unwrapped(process: Process, programs: Container[str]) -> Process:
    """The inner command starts at the first word that names a program we know, whatever the options are."""
    words, name = process.words, command_name(process.words[0])
    if not (_is_wrapper(words) or (name == HOLE and words[1:])) or not (at := _inner(words, programs)):
        return process
    options, inner = words[1:at], process._replace(words=words[at:])
    if name in _EFFECTS:
        inner = _EFFECTS[name](inner, options)
    if name in _CONTAINERS or (_RUNNERS.fullmatch(name) and _has(options, "-n", "--name", "--prefix")):
        inner = inner._replace(elsewhere=words[0])
    assigned = {found[1]: word.cut(found.end()).string for word in options if (found := _assignment(word))}
    inner = inner._replace(
        environment=inner.environment | assigned, is_spread=inner.is_spread or name == HOLE
    )
    return unwrapped(inner, programs)


def exported_by(options: Options, environment: dict[str, String], word: Field) -> dict[str, String]:
    """What Slurm's `--export=ALL,NAME=value` passes on."""
    listed = Field(options.get("export", computed("ALL", word.place)), word.place)
    items = [listed.cut(*item.span()) for item in re.finditer(r"[^,]+", listed.text)]
    names = {item.text for item in items}
    kept = {name: value for name, value in environment.items() if {"ALL", name} & names or "SLURM_" in name}
    return kept | {found[1]: item.cut(found.end()).string for item in items if (found := _assignment(item))}


def _assignment(word: Field) -> re.Match[str] | None:
    return _ASSIGNMENT.match(word.text)


def _is_wrapper(words: Sequence[Field]) -> bool:
    name = command_name(words[0])
    if _RUNNERS.fullmatch(name):
        return any(word.text == "run" for word in words[1:4])
    return name in _EFFECTS or bool(_TRANSPARENT.fullmatch(name))


def _inner(words: Sequence[Field], programs: Container[str]) -> int | None:
    """Where the wrapped command starts; 0 where an unknown word may be its launcher."""
    for at, (before, word) in enumerate(pairwise(words), 1):
        name = command_name(word)
        if word.text in ("-m", "--module") and command_name(words[0]) == "uv":
            return at
        if word.text.startswith("-") or _NAMING.fullmatch(before.text) or _assignment(word):
            continue
        if name in SHELLS or name in programs or PYTHON.fullmatch(name) or _is_wrapper(words[at : at + 4]):
            return at
        if word.text.endswith((".py", ".sh")):
            return 0 if command_name(words[0]) == HOLE else at - (command_name(before) == HOLE)
    return None


def _values(options: Sequence[Field], *names: str) -> list[Field]:
    """Of `--name value` and `--name=value`."""
    found = []
    for word, following in zip(options, [*options[1:], None], strict=True) if options else ():
        name, equals, _ = word.text.partition("=")
        if name in names and (value := word.cut(len(name) + 1) if equals else following):
            found.append(value)
    return found


def _has(options: Sequence[Field], *names: str) -> bool:
    return any(word.text.partition("=")[0] in names for word in options)


def _moved(process: Process, options: Sequence[Field], *names: str) -> Process:
    paths = _values(options, *names)
    return process.moved(paths[-1].text) if paths else process


def _env(process: Process, options: Sequence[Field]) -> Process:
    unset = {word.text for word in _values(options, "-u", "--unset")}
    kept = {} if _has(options, "-", "-i", "--ignore-environment") else process.environment
    process = process._replace(environment={name: value for name, value in kept.items() if name not in unset})
    return _moved(process, options, "-C", "--chdir")


def _sudo(process: Process, options: Sequence[Field]) -> Process:
    return process if _has(options, "-E", "--preserve-env") else process._replace(environment={})


def _singularity(process: Process, options: Sequence[Field]) -> Process:
    is_clean = _has(options, "-e", "--cleanenv", "-C", "--containall")
    return process._replace(environment={}) if is_clean else process


def _srun(process: Process, words: Sequence[Field]) -> Process:
    options, first = read_options(words)[0], process.words[0]
    environment = exported_by(options, process.environment, first)
    environment |= step_variables(options, environment, first.place)
    process = process._replace(
        environment=environment, is_spread=known_text(environment["SLURM_NTASKS"]) != "1"
    )
    return process.moved(spelling(options["chdir"])) if "chdir" in options else process


def _mpirun(process: Process, options: Sequence[Field]) -> Process:
    """Only `-np 1` settles the count, whatever else maps the processes to hosts."""
    counts = [word.text for word in _values(options, "-np", "--np", "-n", "--n", "-c", "--num-proc")]
    is_single = counts == ["1"] and not _has(options, ":", "--app")
    return _moved(process._replace(is_spread=process.is_spread or not is_single), options, "-wd", "-wdir")


def _uv(process: Process, options: Sequence[Field]) -> Process:
    first = process.words[0]
    if first.text in ("-m", "--module"):
        python, module = (Field(computed(text, first.place), first.place) for text in ("python", "-m"))
        process = process._replace(words=[python, module, *process.words[1:]])
    installs = [("with", word) for word in _values(options, "--with", "-w", "--from")]
    installs += [("with-requirements", word) for word in _values(options, "--with-requirements")]
    return _moved(process._replace(installs=(*process.installs, *installs)), options, "--directory")


def _docker(process: Process, options: Sequence[Field]) -> Process:
    """A container has only the variables that it is given, and sees the project where that is mounted."""
    passed = {word.text for word in _values(options, "-e", "--env")}
    environment = {name: value for name, value in process.environment.items() if name in passed}
    given = [word for word in _values(options, "--env") if _assignment(word)]
    for gpus in _values(options, "--gpus"):
        if (visible := _container_gpus(gpus)) is not None:
            environment.setdefault("CUDA_VISIBLE_DEVICES", visible)
    environment |= {word.text.partition("=")[0]: word.cut(word.text.index("=") + 1).string for word in given}
    mounts = _values(options, "-v", "--volume")
    # A script alone is given to the image's entry point, which may be any launcher.
    has_entry = _has(options, "--entrypoint") or process.words[0].text.endswith(".py")
    process = Process(
        [_on_host(word, mounts) for word in process.words], environment, process.directory, has_entry
    )
    folders = _values(options, "-w", "--workdir")
    return process.moved(_on_host(folders[-1], mounts).text) if folders else process


def _container_gpus(gpus: Field) -> String | None:
    """Inside, they are numbered from 0."""
    if gpus.text == "all":
        return None
    found = re.fullmatch(r'(\d{1,2})|"device=([\w,-]+)"|device=([\w-]+)', gpus.text)
    if not found:
        return hole(ShellOrigin.EXPANSION, gpus.place)
    count = int(found[1]) if found[1] else (found[2] or found[3]).count(",") + 1
    return computed(",".join(map(str, range(count))), gpus.place, gpus.string)


def _on_host(word: Field, mounts: Sequence[Field]) -> Field:
    for mount in mounts:
        host, inside, *_ = *mount.text.split(":"), ""
        if inside.strip("/") and (
            found := re.search(rf"(^|=){re.escape(inside.rstrip('/'))}(?=/|$)", word.text)
        ):
            before, after = word.cut(0, found.end(1)).string, word.cut(found.end()).string
            return Field((*before, *mount.cut(0, len(host)).string, *after), word.place)
    return word


_EFFECTS: dict[str, Callable[[Process, Sequence[Field]], Process]] = {
    **dict.fromkeys(("mpirun", "mpiexec", "horovodrun", "jsrun"), _mpirun),
    **dict.fromkeys(("docker", "podman"), _docker),
    **dict.fromkeys(("singularity", "apptainer"), _singularity),
    **dict.fromkeys(("uv", "uvx"), _uv),
    "env": _env,
    "srun": _srun,
    "sudo": _sudo,
}
