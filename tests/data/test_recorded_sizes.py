"""Replays programs whose lengths were recorded from datasets, pandas, scikit-learn and torch."""

import pytest

from recorder import recordings
from recorder.sizes.folders import write_files
from recorder.sizes.record import RELEASES

# The same case, as each release ran it.
CASES = list(zip(*(recordings.read(f"sizes/{release}") for release in RELEASES), strict=True))

# Words of the cases in which the code alone gives a bound, or nothing. All others must be exact.
BOUNDED = (
    ".filter(",
    "if '7' in t",
    "dropna",
    "drop_duplicates",
    "drop([",
    "drop(f",
    "f[f[",
    "f[(",
    "query(",
)
BOUNDED += ("f.loc[:40]", "f.loc[f", "unique(", "GroupKFold", "g.drop(")
UNKNOWN = ("git-lfs", "comment=", "sep='::'", "filters=", "train[20:10]", "probabilities=", "[:50]", "[::2]")
UNKNOWN += ("for w in", "groupby(", "merge(", "explode(", "column.max()", "loc[len(f)]", "tail(3)")
UNKNOWN += ("for c in f]", "s.read(); data", "shutil.copy", "'d/1.png': 'image', 'd/rows.csv'")
# Refused by the library, but counted: steplint takes a lone carriage return for a line end everywhere.
MISSED_REFUSALS = (
    {"files": {"f": '{"a": 1}\r{"a": 2}\r{"a": 3}\r'}, "code": "data = pd.read_json('f', lines=True)"},
)


@pytest.mark.parametrize("rows", CASES, ids=lambda rows: rows[0]["code"].splitlines()[-1][:80])
def test_the_size_is_the_librarys(workspace, examples, rows):
    case = rows[-1]
    write_files(workspace.root, case["files"], case["observed"].get("made", {}))
    found = examples(case["code"])
    lengths = [row["observed"].get("rows") for row in rows]
    text = case["code"] + str(case["files"])
    if {"files": case["files"], "code": case["code"]} in MISSED_REFUSALS:
        assert (lengths, found["value"]) == ([None, None], 3)
    elif found["certainty"] == "at_most":
        assert any(word in text for word in BOUNDED)
        assert all(length <= found["value"] for length in lengths)
    elif found["certainty"] == "unknown":
        assert None in lengths or any(word in text for word in UNKNOWN), found["origin"]
    else:
        # Where one release refuses a file that another loads, the size is the one that it has when loaded.
        assert (found["certainty"], {found["value"]}) == ("exact", set(lengths) - {None})
