"""Recorded cases of the real Trainer, as steplint's inputs."""

from dataclasses import replace

from recorder.recordings import read_folder
from steplint.model.arguments import Argument, Arguments, Moment, Syntax
from steplint.model.facts import Facts
from steplint.model.origin import WRITTEN
from steplint.model.release import Release
from steplint.model.spec import Loader
from steplint.model.value import exact, unknown
from steplint.trainer.inputs import read_spec

ROWS = read_folder("trainer")
RELEASES = sorted({row["transformers"] for row in ROWS}, key=Release.parse)

_MOMENTS = {
    "arguments": Moment.CONSTRUCTED,
    "assigned": Moment.ASSIGNED,
    "after_trainer": Moment.AFTER_TRAINER,
}


def completed(release):
    """The rows in which the Trainer did not raise."""
    return [row for row in ROWS if row["transformers"] == release and "raises" not in row["observed"]]


def spec_of(case):
    arguments = Arguments()
    for key, moment in _MOMENTS.items():
        given = {
            name: Argument(name, exact(value, WRITTEN), Syntax.KEYWORD, moment=moment)
            for name, value in case.get(key, {}).items()
        }
        arguments = arguments.overridden_by(Arguments(given))
    facts = Facts(
        examples=unknown(WRITTEN) if case.get("stream") else exact(case["examples"], WRITTEN),
        devices=exact(case.get("processes") or case.get("gpus", 1), WRITTEN),
        parallel="dp" if "gpus" in case else "ddp",
        versions={"transformers": exact(Release.parse(case["transformers"]), WRITTEN)},
    )
    spec = replace(read_spec(arguments, facts), stream=case.get("stream", False))
    if "yields" in case:
        size, examples = spec.per_device_batch_size.value, case["examples"]
        loader = Loader(examples // size, size, examples, yielded=case["yields"] // size)
        spec = replace(spec, loader=exact(loader, WRITTEN))
    return spec


def fields_of(observed):
    """What the Plan should say of a run that was observed."""
    sizes = observed["examples_per_step"]
    return {
        **{
            name: observed[name] for name in ("batches_per_epoch", "total_steps", "steps_run", "warmup_steps")
        },
        "final_epoch": observed["final_epoch"],
        "smallest_step": min(sizes, default=0),
        "largest_step": max(sizes, default=0),
        "examples_seen": sum(sizes),
        "evaluations": len(observed["evaluations"]),
        "checkpoints": len(observed["saves"]),
        "checkpoints_kept": observed["kept"],
    }
