"""The variables that a script's `#SBATCH` lines imply."""

import re

from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Script, String, computed, hole, spelling

_LINE = re.compile(r"^#SBATCH[ \t]+([^#\r\n]*)", re.MULTILINE)
_OPTION = re.compile(r"(?<!\S)(?:--([a-z-]+)[= \t]|-([NnG])[= \t]?)[ \t]*(?!-)(\S+)")
_COUNT = re.compile(r"(?:gpu:)?(?:[\w.-]+:)?(\d{1,6})")
_SHORT = {"N": "nodes", "n": "ntasks", "G": "gpus"}
_VARIABLES = {
    "nodes": ("SLURM_NNODES", "SLURM_JOB_NUM_NODES"),
    "ntasks": ("SLURM_NTASKS", "SLURM_NPROCS"),
    "ntasks-per-node": ("SLURM_NTASKS_PER_NODE",),
    "gpus": ("SLURM_GPUS",),
    "gpus-per-node": ("SLURM_GPUS_PER_NODE", "SLURM_GPUS_ON_NODE"),
    "gres": ("SLURM_GPUS_ON_NODE",),
}


def slurm_variables(script: Script) -> dict[str, String]:
    if "#SBATCH" not in script.text:
        return {}
    options, place = _options(script), script.whole
    if not options.keys() & {"nodes", "ntasks", "gpus"}:
        options["nodes"] = computed("1", place)
    counts = {name: value for name, value in options.items() if spelling(value).isdigit()}
    if "nodes" in counts and "ntasks-per-node" in counts:
        tasks = int(spelling(counts["nodes"])) * int(spelling(counts["ntasks-per-node"]))
        counts.setdefault("ntasks", computed(str(tasks), counts["nodes"][0].written))
    variables = {name: value for option, value in counts.items() for name in _VARIABLES.get(option, ())}
    if spelling(counts.get("nodes", ())) == "1" and "gpus" in counts:
        variables.setdefault("SLURM_GPUS_ON_NODE", counts["gpus"])
    job = hole(ShellOrigin.RUN_TIME, place, "SLURM_JOB_ID")
    return {**variables, "SLURM_JOB_ID": job, "SLURM_SUBMIT_DIR": computed(".", place)}


def _options(script: Script) -> dict[str, String]:
    """Each option's count; empty for a range of nodes, or a resource that is not GPUs."""
    options: dict[str, String] = {}
    for line in _LINE.finditer(script.text):
        for option in _OPTION.finditer(script.text, *line.span(1)):
            name = option[1] or _SHORT[option[2]]
            count = _COUNT.fullmatch(script.text, *option.span(3))
            counts_gpus = name != "gres" or option[3].startswith("gpu:")
            options[name] = script.string(*count.span(1)) if count and counts_gpus else ()
    return options
