"""What a notebook has saved of the machine and the libraries that it last ran with."""

from steplint.artifacts.origins import ArtifactOrigin
from steplint.environment.kernels import host_of
from steplint.model.manifest import Library
from steplint.model.release import Release
from steplint.model.value import Value, assumed
from steplint.syntax.log import shown_release
from steplint.syntax.metadata import entry
from steplint.text.source import Document
from steplint.text.span import Span

_KAGGLE_GPUS = {"nvidiaTeslaT4": 2, "nvidiaL4": 4, "gpu": 1, "nvidiaTeslaP100": 1}


def hosted_devices(notebook: Document) -> Value[int] | None:
    """Kaggle's T4s come as a pair, which the Trainer uses without being asked."""
    host, count = host_of(notebook), None
    if host == "Kaggle":
        count = _KAGGLE_GPUS.get(str(entry(dict(notebook.metadata), "kaggle", "accelerator")))
    elif host == "Colab" and entry(dict(notebook.metadata), "accelerator") == "GPU":
        count = 1
    return assumed(count, "devices", ArtifactOrigin.HOSTED(host, count)) if count else None


def printed_release(library: Library, notebook: Document, last_cell: int) -> Value[Release] | None:
    """By pip or a banner, up to a cell: those after it may install another."""
    for source in reversed(notebook.sources[: last_cell + 1]):
        if release := shown_release(library.name, source.output):
            origin = ArtifactOrigin.SHOWN(ArtifactOrigin.SAVED_OUTPUT())
            return assumed(release, library.name, origin, Span.start_of(source.path, source.cell))
    return None
