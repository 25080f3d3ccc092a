"""Rows that plain Python gathers. The expected sizes come from really running the same code."""

import json
from textwrap import dedent

import pytest

from recorder.sizes.folders import numbered

READ = """
def read(path):
    with open(path) as lines:
        for line in lines:
            yield json.loads(line)
"""
COUNTED = {
    "a generator": f"{READ}data = list(read('a.jsonl'))",
    "yield from": f"{READ}def both():\n yield from read('a.jsonl')\n yield {{}}\ndata = [r for r in both()]",
    "a loop over one": f"{READ}data = []\nfor row in read('a.jsonl'):\n data += [row, row]",
    "numbered lines": """
        data = []
        for number, line in enumerate(open("a.jsonl"), 1):
            if not line.strip():
                continue
            data.append(json.loads(line))
    """,
    "islice": "data = list(itertools.islice(open('a.jsonl'), 5, 25))",
    "chain": "data = list(itertools.chain(open('a.jsonl'), range(4)))",
    "class folders": """
        data = []
        for name in os.listdir("images"):
            if os.path.isdir(os.path.join("images", name)):
                data += os.listdir(os.path.join("images", name))
    """,
    "walk": "data = [f for _, _, names in os.walk('images') for f in names if f.endswith('.png')]",
    "is_dir": "data = [f for d in pathlib.Path('images').iterdir() if d.is_dir() for f in d.glob('*.png')]",
}
# These count differently from how they would if each generator were used up where it is made.
MISLEADING = {
    "used twice": f"{READ}rows = read('a.jsonl')\nnext(rows)\ndata = list(rows)",
    "made early": "n = [1]\ndef g():\n yield from n\nrows = g()\nn.append(2)\ndata = list(rows)",
    "its effects": "data = []\ndef g():\n data.append(1)\n yield\n data.append(2)\nnext(g())",
    "a pruned walk": "data = []\nfor _, inner, names in os.walk('images'):\n inner.clear()\n data += names",
    "a set": "data = set()\nfor line in open('a.jsonl'):\n data.add(line[0])",
}


@pytest.fixture
def sizes(workspace, examples, monkeypatch):
    """What steplint says, and the real length."""
    workspace.save("a.jsonl", numbered(103))
    for name in ("cat/1.png", "cat/2.png", "dog/1.png", "labels.txt"):
        workspace.save(f"images/{name}", "")
    monkeypatch.chdir(workspace.root)

    def of(code):
        code = "import itertools, json, os, pathlib\n" + dedent(code)
        exec(code, names := {})
        return examples(code), len(names["data"])

    return of


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
class TestAgainstPython:
    @pytest.mark.parametrize("code", COUNTED.values(), ids=COUNTED)
    def test_rows_are_counted(self, sizes, code):
        found, real = sizes(code)
        assert (found["value"], found["certainty"]) == (real, "exact")

    @pytest.mark.parametrize("code", MISLEADING.values(), ids=MISLEADING)
    def test_no_other_size_is_given_as_sure(self, sizes, code):
        found, real = sizes(code)
        assert found["value"] is None or (found["certainty"] == "at_most" and found["value"] >= real)


# With 103 rows, as pandas 3.1 and scikit-learn 1.9 gave them.
@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("for label, row in data.iterrows(): data.at[label, 'new'] = row['text']", 103),
        ("for label in data.index: data.loc[label, 'new'] = 1", 103),
        ("for label in data.index: data.loc[label + 1] = 1", None),
        ("for label in pd.concat([data, data], ignore_index=True).index: data.loc[label] = 1", None),
        ("data = pd.get_dummies(data, columns=['label']).pipe(lambda d, n: d.head(n), 9)", 9),
        ("from sklearn.utils import resample\ndata = resample(data[data.label == 0], n_samples=70)", 70),
        ("import seaborn\nseaborn.scatterplot(data=data, x='n', y='label').set_title('rows')", 103),
    ],
)
def test_a_table(workspace, examples, code, rows):
    workspace.save("a.json", json.dumps([{"n": n, "text": "a", "label": n % 3} for n in range(103)]))
    assert examples(f"data = pd.read_json('a.json')\n{code}")["value"] == rows


def test_an_unknown_size_names_the_first_call_without_a_model(examples):
    found = examples("import vendor\nwith vendor.connect() as store: data = store.rows()['a'].map(str)")
    assert found["origin"] == "what vendor.connect() gives is only known at run time"
