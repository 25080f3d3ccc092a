"""Where a command's words and its number of workers come from."""

from steplint.model.origin import OriginKind


class LaunchOrigin(OriginKind):
    COMMAND = "the command"
    WRITTEN = "{0} in {1}"
    WRITTEN_ELSEWHERE = "{0}, set on {1}"
    RESTS_ON = "{0}, which rests on this: {1}"
    UNLESS_SET = "{0}, unless ${1} is set"
    UNLESS_ARGUMENT = "{0}, unless the script is given argument {1}"
    UNLESS_OPTIONS = "{0}, unless the script is given options"
    MAY_HOLD_FLAGS = "{0}, and it may hold flags"
    ABBREVIATED = "--{0} may be short for a longer flag"
    NOT_A_COUNT = "{0} is not a count"
    ONE_GPU = "the machine is taken to have one GPU"
    EVERY_GPU = "{0} takes every GPU of the machine"
    ONE_PROCESS = "{0} starts one process unless {1} is given"
    NODES = "{0:count node} × {1} ({2})"
    SHARED = "{0:list and}"
    UNKNOWN_LAUNCHER = "the launcher is only known at run time"
    SCHEDULED = "MPI or SLURM starts the workers"
    DEFAULT_CONFIG = "accelerate's default config"
    SLOTS = "the slots in {0}"
    UNKNOWN_HOSTS = "deepspeed's hosts and GPUs are only known at run time"
