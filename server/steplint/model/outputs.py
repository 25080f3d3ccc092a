"""The files and folders that a training run writes. They repeat its settings, but are no runs."""

import os
import re

from steplint.model.files import Files

# Of the Trainer, W&B, Hydra and Unsloth.
_RUN_FOLDER = r"(?:tmp-)?checkpoint-\d+|(?:offline-)?run-\d{8}_\d{6}-\w+|\.hydra|unsloth_compiled_cache"
_OUTPUT_NAME = re.compile(
    rf"{_RUN_FOLDER}|trainer_state\.json|(?:all|train|eval|test|predict)_results\.json|llamaboard_config\.yaml"
)
_IN_RUN_FOLDER = re.compile(rf"[/\\](?:{_RUN_FOLDER})[/\\]")
# People give these names to their own configs too, so it is the company that they keep that tells.
_SETTINGS_DUMP = re.compile(r"(?:\w+_)?(?:args|arguments|hparams|config|params)\.(?:json|ya?ml)")
_LEFT_BY_A_RUN = re.compile(
    r"checkpoint-\d+|trainer_state\.json|trainer_log\.jsonl|logging\.jsonl|training_args\.bin"
)
_FILES_OF_A_PROJECT = (".py", ".ipynb", ".sh")


def is_output_name(name: str) -> bool:
    """Whether a file or folder of this name is a run's, wherever it lies."""
    return _OUTPUT_NAME.fullmatch(name) is not None


def written_by_a_run(path: str, files: Files) -> bool:
    folder, name = os.path.split(path)
    if is_output_name(name) or _IN_RUN_FOLDER.search(path):
        return True
    if not _SETTINGS_DUMP.fullmatch(name):
        return False
    beside = files.entries(folder)
    is_a_project = any(other.endswith(_FILES_OF_A_PROJECT) for other in beside)  # with `output_dir="."`
    return not is_a_project and any(map(_LEFT_BY_A_RUN.fullmatch, beside))
