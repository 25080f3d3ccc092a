"""Records resuming on both sides of the releases at which it changes."""

from collections.abc import Sequence

from recorder import recordings
from recorder.environments import install_transformers, run_probe
from recorder.resume.cases import cases_for
from recorder.trainer.record import ENVIRONMENT

RELEASES = (
    *("4.26.1", "4.31.0", "4.32.0", "4.35.2", "4.36.2", "4.45.2", "4.46.3"),
    *("4.51.3", "4.52.1", "4.57.6", "5.0.0", "5.1.0", "5.2.0", "5.27.1"),
)


def record(releases: Sequence[str]) -> None:
    for release in releases or RELEASES:
        rows = run_probe(
            "recorder.resume.probe", [install_transformers(release)], cases_for(release), ENVIRONMENT
        )
        recordings.write(f"resume/{release}", [row for row in rows if row["observed"]])
