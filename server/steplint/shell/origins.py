"""Why a value in a shell script is unknown. `{0}` is the line of the cause."""

from steplint.model.origin import OriginKind


class ShellOrigin(OriginKind):
    LINE = "line {0} of {1}"
    SET = "set on {0}"
    UNSET = "${1} is not set in the script"
    UNSET_INDIRECTLY = "a variable is not set in the script"
    RUN_TIME = "${1} is only known at run time"
    EXPANSION = "the expansion on {0} is only known at run time"
    ARITHMETIC = "the arithmetic on {0} cannot be worked out"
    OUTPUT = "what the command on {0} prints is only known at run time"
    UNREAD = "{0} cannot be read: {1}"
    CHANGED = "the command on {0} may have changed it"
    OUT_OF_SIGHT = "{0} runs code that is out of sight"
    UNMODELLED = "{0} changes how the shell works, in a way that is not followed"
    REWRITTEN = "{1} may rewrite this file before it is used"
    SLURM = "the options for Slurm leave this count open"
    BRANCH = "{1} depends on which branch the script takes"
    OTHER_SETTING = "it follows from a setting that must be different for this command to run"
    LOOP_VARIABLE = "${1} takes several values in the loop on {0}"
    LOOP = "it changes in a loop whose rounds cannot be followed"
    RECURSION = "the script calls itself"
    UNCALLED = "nothing in sight calls the function"
    TOO_LONG = "the value on {0} has more than {1:number} characters or {2:number} parts"
    TOO_MANY_STEPS = "the script takes more than {1:number} steps to follow"
    TOO_DEEP = "commands are nested more than {1} deep"
