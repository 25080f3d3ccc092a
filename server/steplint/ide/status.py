"""The status item: the devices and the release that a run's numbers rest on."""

from steplint.ide.commands import can_look_up
from steplint.ide.figures import devices_in_doubt, figure, release_figure
from steplint.model.run import Run
from steplint.text.escape import printable


def status(run: Run) -> dict[str, object]:
    """In plain text, as `steplint/status` gives it."""
    facts = run.facts
    devices = "? GPUs" if devices_in_doubt(run) else figure(facts.devices, "GPU")
    lines = [
        f"Devices: {devices} ({facts.devices.origin})",
        f"Examples: {figure(facts.examples)} ({facts.examples.origin})",
    ]
    lines += [f"{name}: {release_figure(found)} ({found.origin})" for name, found in facts.versions.items()]
    release = facts.versions["transformers"]
    return {
        "text": f"{devices} · transformers {release_figure(release)}",
        "tooltip": "\n".join(map(printable, lines)),
        "devices": facts.devices.value,
        "transformers": release.value and str(release.value),
        "datasets": [split.name for split in run.dataset.lookups if can_look_up(run)],
    }
