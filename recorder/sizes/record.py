"""Records how many rows small programs end up with."""

from collections.abc import Sequence

from recorder import recordings
from recorder.environments import install, run_probe
from recorder.sizes.file_cases import file_cases
from recorder.sizes.operation_cases import operation_cases

# Each release of datasets, with companions of its time.
RELEASES = {
    "3.6.0": ["pandas==2.2.3", "pyarrow==20.0.0", "scikit-learn==1.6.1", "huggingface_hub<1"],
    "5.2.0": ["pandas==3.1.2", "pyarrow==27.0.0", "scikit-learn==1.9.1"],
}


def record(releases: Sequence[str]) -> None:
    cases = [*file_cases(), *operation_cases()]
    for release in releases or RELEASES:
        companions = [*RELEASES.get(release, ["scikit-learn"]), "pillow"]
        # Fingerprints fail unless dill finds "site-packages" in the path of pyarrow.
        folder = install(f"datasets-{release}-site-packages", [f"datasets=={release}", *companions])
        environment = {"HF_HOME": "huggingface", "HF_DATASETS_DISABLE_PROGRESS_BARS": "1"}
        recordings.write(f"sizes/{release}", run_probe("recorder.sizes.probe", [folder], cases, environment))
