"""Reads whatever a user gives as a log."""

from steplint.artifacts.checkpoints import parse_state
from steplint.artifacts.output_folder import log_of_state
from steplint.syntax.log import Log, read_log


def read_any(text: str) -> Log:
    """A trainer_state.json, or text that a run printed or logged."""
    state = parse_state(text)
    return log_of_state(state) if state else read_log(text)


def total_of(log: Log) -> int | None:
    """Failing a total of steps, that of the bar which the user took for one."""
    return log.fields.get("total_steps") or next(iter(log.evaluation_bars), None)
