"""The variables that Slurm sets, from `#SBATCH` lines and the options of `sbatch` and `srun`."""

import math
import re
from collections.abc import Mapping, Sequence

from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import HOLE, Place, Script, String, computed, hole, known_text, sliced, spelling

Options = dict[str, String]

_HEADER = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\r?(?:\n|\Z))*")  # directives end at the first command
_DIRECTIVE = re.compile(r"^#SBATCH[ \t]+([^#\r\n]*)", re.MULTILINE)
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_COUNT = re.compile(r"(?:gpu:)?(?:[\w.-]+:)?(\d{1,6})")
_SHORT = {"N": "nodes", "n": "ntasks", "G": "gpus", "w": "nodelist", "F": "nodefile", "D": "chdir"}
# The options of sbatch(1) and srun(1). Any other may be a newer one or an abbreviation, and voids the counts.
_SWITCHES = """
    bcast compress container-entrypoint container-mount-home container-readonly container-remap-root
    container-writable contiguous disable-status exact exclusive get-user-env hold ignore-pbs immediate
    kill-on-bad-exit label nice no-allocate no-container-mount-home no-container-remap-root no-kill
    no-requeue overcommit overlap oversubscribe parsable preserve-env propagate pty quiet quit-on-interrupt
    reboot requeue resv-ports send-libs spread-job test-only unbuffered use-min-nodes verbose wait x11 E H I
    K O Q V W X Z h k l s u v
"""
_WITH_VALUE = """
    accel-bind account acctg-freq array batch bb bbf begin chdir cluster cluster-constraint clusters comment
    constraint container container-env container-image container-mounts container-name container-workdir
    core-spec cores-per-socket cpu-bind cpu-freq cpu_bind cpus-per-gpu cpus-per-task deadline delay-boot
    dependency distribution epilog error exclude export export-file extra-node-info gid gpu-bind gpu-freq
    gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name jobid
    kill-on-invalid-dep licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus
    mpi network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node
    ntasks-per-socket open-mode output partition power prefer priority profile prolog qos reservation signal
    sockets-per-node switches task-epilog task-prolog thread-spec threads-per-core time time-min tmp uid
    wait-all-nodes wckey wrap A B C J L M S T a b c d e i m o p q r t x
"""
_TAKES_VALUE = dict.fromkeys(_SWITCHES.split(), False) | dict.fromkeys(_WITH_VALUE.split(), True)
_OTHER_TASKS = {"ntasks-per-core", "ntasks-per-gpu", "ntasks-per-socket"}
_UNKNOWN = ""  # in place of an option's name


def read_options(words: Sequence[Field]) -> tuple[Options, Sequence[Field]]:
    """The options by their long names, and the words after them."""
    options, at = Options(), 0
    while at < len(words) and (words[at].text.startswith("-") or words[at].text == HOLE):
        word, at = words[at], at + 1
        found = re.match(r"--([\w-]+)=?|-([A-Za-z])=?", word.text)
        name = found[1] or _SHORT.get(found[2], found[2]) if found else _UNKNOWN
        name = "ntasks-per-node" if name == "tasks-per-node" else name
        value = word.cut(found.end()).string if found else ()
        if _TAKES_VALUE.get(name) and not value and at < len(words):
            value, at = words[at].string, at + 1
        options[name if name in _TAKES_VALUE else _UNKNOWN] = value
    return options, words[at:]


def job_variables(script: Script, flags: Options | None = None) -> dict[str, String]:
    """Of a batch script. `flags` are those of the `sbatch` that submits it, and beat its directives."""
    if flags is None and "#SBATCH" not in script.text:
        return {}
    options, place = _directives(script) | (flags or {}), script.whole
    nodes, tasks, each = (_count(options, name, place) for name in ("nodes", "ntasks", "ntasks-per-node"))
    is_open = options.keys() & {"gpus", "nodelist", "nodefile"} or (tasks and spelling(tasks) != "1")
    nodes = nodes or (_unknown(place) if is_open else computed("1", place))
    if options.keys() & _OTHER_TASKS or options.keys() >= {"gpus", "gpus-per-task"}:
        tasks = tasks or _unknown(place)
    variables = {
        **dict.fromkeys(("SLURM_NNODES", "SLURM_JOB_NUM_NODES"), nodes),
        **dict.fromkeys(("SLURM_NTASKS", "SLURM_NPROCS"), tasks or (each and _product(nodes, each))),
        "SLURM_NTASKS_PER_NODE": each,
        "SLURM_GPUS": _count(options, "gpus", place),
        "SLURM_GPUS_PER_NODE": _count(options, "gpus-per-node", place),
        "SLURM_GPUS_ON_NODE": _gpus_on_node(options, nodes, each, place),
        "SLURM_JOB_ID": hole(ShellOrigin.RUN_TIME, place, "SLURM_JOB_ID"),
        "SLURM_SUBMIT_DIR": computed(".", place),
    }
    return {name: value for name, value in variables.items() if value}


def step_variables(options: Options, job: Mapping[str, String], place: Place) -> dict[str, String]:
    """Of the tasks that `srun` starts. What its options leave open, it inherits from the job."""
    nodes, tasks, each = (_count(options, name, place) for name in ("nodes", "ntasks", "ntasks-per-node"))
    nodes = nodes or (_unknown(place) if options.keys() & {"nodelist", "nodefile"} else ())
    nodes, inherited = nodes or job.get("SLURM_NNODES") or computed("1", place), job.get("SLURM_NTASKS")
    if options.keys() & _OTHER_TASKS or (
        each and inherited and spelling(_product(nodes, each)) != spelling(inherited)
    ):
        tasks = tasks or _unknown(place)  # which of the two wins depends on Slurm's release
    variables = {
        "SLURM_NNODES": nodes,
        "SLURM_NTASKS": tasks or inherited or (_product(nodes, each) if each else nodes),
        "SLURM_GPUS_ON_NODE": _gpus_on_node(options, nodes, each, place),
        "SLURM_JOB_ID": hole(ShellOrigin.RUN_TIME, place, "SLURM_JOB_ID"),
    }
    return {name: value for name, value in variables.items() if value}


def _directives(script: Script) -> Options:
    header, options = _HEADER.match(script.text), Options()
    for line in _DIRECTIVE.finditer(script.text, 0, header.end() if header else 0):
        spans = [word.span() for word in _WORD.finditer(script.text, *line.span(1))]
        found, rest = read_options([Field(script.string(*span), script.place(*span)) for span in spans])
        options |= found | (
            {_UNKNOWN: ()} if any(word.text in ("hetjob", "packjob") for word in rest) else {}
        )
    return options


def _count(options: Options, name: str, place: Place) -> String:
    """Empty if it is not given; unknown for a range, or beside an option that is not known."""
    if name not in options and _UNKNOWN not in options:
        return ()
    found = _UNKNOWN not in options and _COUNT.fullmatch(spelling(options[name]).rstrip("\"'"))
    return sliced(options[name], *found.span(1)) if found else _unknown(place)


def _gpus_on_node(options: Options, nodes: String, tasks_per_node: String, place: Place) -> String:
    gres = _count(options, "gres", place) if spelling(options.get("gres", ())).startswith("gpu:") else ()
    total, per_task = _count(options, "gpus", place), _count(options, "gpus-per-task", place)
    count = gres or _count(options, "gpus-per-node", place)
    count = count or (total if known_text(nodes) == "1" else ())
    count = count or (per_task and tasks_per_node and _product(per_task, tasks_per_node))
    # An exclusive job gets all of a node's GPUs, however many it asked for.
    is_open = "exclusive" in options or (not count and (total or per_task or "gpus-per-socket" in options))
    return _unknown(place) if is_open else count


def _product(*counts: String) -> String:
    texts = [text if (text := spelling(count)).isdecimal() and len(text) < 10 else "0" for count in counts]
    return computed(str(math.prod(map(int, texts))), counts[0][0].written, *counts)


def _unknown(place: Place) -> String:
    return hole(ShellOrigin.SLURM, place, is_word=True)
