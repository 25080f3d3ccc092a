"""Records the Trainer on both sides of every release at which steplint changes its rules."""

from collections.abc import Sequence

from recorder import recordings
from recorder.environments import install_transformers, run_probe
from recorder.trainer.cases import cases_for

RELEASES = (
    *("4.17.0", "4.18.0", "4.19.0", "4.21.3", "4.22.0", "4.23.1", "4.24.0", "4.26.1", "4.27.0", "4.28.1"),
    *("4.29.0", "4.30.2", "4.31.0", "4.32.0", "4.32.1", "4.33.0", "4.34.1", "4.35.2", "4.36.2", "4.37.2"),
    *("4.38.2", "4.40.2", "4.41.2", "4.42.0", "4.43.4", "4.44.0", "4.45.2", "4.46.1", "4.46.3", "4.47.0"),
    *("4.48.3", "4.49.0", "4.50.0", "4.51.3", "4.52.1", "4.57.6", "5.0.0", "5.2.0", "5.3.0", "5.4.0"),
    *("5.14.1", "5.15.0", "5.27.0", "5.27.1"),
)

# The schedulers change more rarely. A release that is not in RELEASES yet gets them too.
WITH_RATES = (
    "4.17.0",
    "4.35.2",
    "4.36.2",
    "4.41.2",
    "4.42.0",
    "4.48.3",
    "4.49.0",
    "5.3.0",
    "5.4.0",
    RELEASES[-1],
)

# Old releases load their own checkpoints in a way that a current torch refuses by default.
ENVIRONMENT = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}


def record(releases: Sequence[str]) -> None:
    for release in releases or RELEASES:
        cases = cases_for(release, with_rates=release in WITH_RATES or release not in RELEASES)
        rows = run_probe("recorder.trainer.probe", [install_transformers(release)], cases, ENVIRONMENT)
        recordings.write(f"trainer/{release}", rows)
