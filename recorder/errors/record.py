"""Records the cases in a spread of releases, and the examples on the rules' pages."""

import re
from collections.abc import Sequence

from recorder import recordings
from recorder.environments import Row, install, install_transformers, run_probe
from recorder.errors import upgrades
from recorder.errors.cases import cases
from scripts.generate_rule_pages import examples
from steplint.rules.registry import RULES

PROBE = "recorder.errors.probe"
RELEASES = ("4.17.0", "4.26.1", "4.30.2", "4.42.0", "4.48.3", "4.57.6", "5.0.0", "5.27.1")
PAGES = "pages"
LAST_PATCH = {"4.40": "4.40.2", "4.48": "4.48.3", "4.51": "4.51.3", "4.57": "4.57.6", "0.24": "0.24.0"}

# These need a GPU, a real model or several processes, as their pages say.
NOT_RECORDED = (
    "conflicting-launcher-options",
    "deepspeed-mismatch",
    "half-precision-weights",
    "out-of-memory",
    "quantised-without-adapters",
    "ragged-stream",
    "reentrant-checkpointing",
)


def record(releases: Sequence[str]) -> None:
    """In place of a release, "pages", "overrides" and "fixes" stand for the other recordings."""
    others = {PAGES: _record_pages, "overrides": _record_overrides, "fixes": _record_fixes}
    for release in releases or (*RELEASES, *others):
        if release in others:
            recordings.write(f"errors/{release}", others[release]())
        else:
            rows = run_probe(PROBE, [install_transformers(release)], cases(release))
            recordings.write(f"errors/{release}", rows)


def page_cases() -> list[Row]:
    return [
        {"rule": name, "faulty": not index, "source": example.text}
        for name, rule in RULES.items()
        if rule.group == "crashes" and name not in NOT_RECORDED
        for index, example in enumerate(examples(name))
    ]


def _record_overrides() -> list[Row]:
    return [row for release in upgrades.OVERRIDE_RELEASES for row in _run(release, upgrades.override_cases())]


def _record_fixes() -> list[Row]:
    old, new = upgrades.OLD_SCRIPT, upgrades.fixed(upgrades.OLD_SCRIPT, upgrades.UPGRADED_TO)
    return _run(upgrades.WRITTEN_FOR, [{"source": old}]) + _run(
        upgrades.UPGRADED_TO, [{"source": old}, {"source": new}]
    )


def _run(release: str, programs: list[Row]) -> list[Row]:
    return [
        {"transformers": release, **row}
        for row in run_probe(PROBE, [install_transformers(release)], programs)
    ]


def _record_pages() -> list[Row]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for case in page_cases():
        groups.setdefault(_requirements(case["source"]), []).append(case)
    rows = []
    for (release, *beside), group in groups.items():
        folders = [install_transformers(release)]
        if beside:  # datasets cannot fingerprint itself from a folder with another name
            folders.append(
                install(f"errors-{'-'.join(beside)}-site-packages", [f"transformers=={release}", *beside])
            )
        rows += [{"transformers": release, **row} for row in run_probe(PROBE, folders, group)]
    return rows


def _requirements(source: str) -> tuple[str, ...]:
    """The transformers that the example's comment names, or the newest; then what else it imports."""
    named = {
        name: LAST_PATCH.get(minor, RELEASES[-1])
        for name, minor in re.findall(r"(\w+)=(\d\.\d+) ?", source.partition("\n")[0])
    }
    beside = [f"trl=={named['trl']}"] if "trl" in named else ["datasets"] * ("from datasets" in source)
    return (named.get("transformers", RELEASES[-1]), *beside)
