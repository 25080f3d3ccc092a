"""Files as people save them, and folders as they lay them out."""

from collections.abc import Iterator

from recorder.environments import Row

BOM = "\xef\xbb\xbf"
LINES = '{"a": 1}\n{"a": 2}\n{"a": 3}\n'
ARRAY = '[{"a": 1}, {"a": 2}, {"a": 3}]'
TABLE = "a,b\n1,x\n2,y\n3,z\n"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"


def utf16(text: str) -> str:
    return text.encode("utf-16").decode("latin-1")


JSON_FILES = [
    LINES,
    LINES.strip(),
    LINES.replace("\n", "\r\n"),
    LINES.replace("\n", "\r"),
    BOM + LINES,
    utf16(LINES),
    "\n\n" + LINES.replace("\n", "\n \n"),
    LINES.replace("\n", "", 1),
    LINES.replace("\n", " "),
    LINES.replace("\n", ",\n"),
    LINES + '{"a": ',
    LINES + "oops\n",
    LINES + "null\n",
    LINES + "[1]\n",
    LINES + "{}\n",
    LINES + '{"a": NaN}\n',
    "// note\n" + LINES,
    LINES.replace('"', "'"),
    '{\n "a": 1\n}\n{\n "a": 2\n}\n',
    '{"a": "}\\n{"}\n{"a": "\\"}{\\""}\n',
    '{"a": "caf\xe9"}\n',
    '{"a": "x\ty"}\n{"a": "z"}\n',
    '{"a": "x\xe2\x80\xa8y"}\n',
    '"x"\n"y"\n',
    "[1, 2]\n[3, 4]\n",
    ARRAY,
    ARRAY + "\n",
    "\n " + ARRAY,
    BOM + ARRAY,
    utf16(ARRAY),
    ARRAY.replace(" ", "\r\n"),
    ARRAY[:-1],
    ARRAY[:-1] + ",]",
    ARRAY + ARRAY,
    '["x", "y"]',
    "[1, 2, 3, 4]",
    "[[1, 2], [3, 4], [5, 6]]",
    "[]",
    '{"data": ' + ARRAY + "}",
    '{\n"data": ' + ARRAY + "\n}\n",
    '{"a": [1, 2], "b": [3, 4]}',
    '{"a": {"0": 1, "1": 2, "2": 3}, "b": {"0": 1, "1": 2, "2": 3}}',
    "",
    "\n",
    "7",
    POINTER,
]
FIELD_FILES = [
    '{"v": 1, "data": ' + ARRAY + ', "other": [1]}',
    '{"x": {"data": [1]}, "data": ["a", "b"]}',
    '{"data": {"a": [1, 2], "b": [3, 4]}}',
    '{"rows": []}',
    BOM + '{"data": ' + ARRAY + "}",
    ARRAY,
]
CSV_FILES = [
    TABLE,
    TABLE.strip(),
    TABLE.replace("\n", "\r\n"),
    TABLE.replace("\n", "\r"),
    BOM + TABLE,
    utf16(TABLE),
    TABLE.replace("\n", "\r\r\n"),
    "\n" + TABLE + "\n \n\t\n",
    TABLE + ",\n",
    TABLE + '""\n',
    TABLE + '" "\n',
    TABLE + '4,"two\n\nlines"\n',
    TABLE + '4,"say ""hi"", ok"\n',
    TABLE + '4,5" disk\n5,v\n',
    TABLE + '4,"open\n5,v\n',
    TABLE + '4,"a"b\n5,v\n',
    TABLE + "4\n",
    TABLE + "4,v,extra\n",
    TABLE + "4,v,\n",
    "Title\n" + TABLE,
    "a,b\n1,x,\n2,y,\n",
    "sep=,\n" + TABLE,
    TABLE.replace(",", ";"),
    "a;b\n1;x\n2;y,z\n",
    TABLE.replace(",", "\t"),
    TABLE + "4,caf\xe9\n",
    TABLE + "\x1a",
    TABLE + "4,a\x00b\n",
    "a,b\n",
    "",
    "a\n1\n\n2\n",
    POINTER,
]
CSV_OPTIONS = [
    (TABLE, "header=None"),
    (TABLE, "names=['x', 'y']"),
    (TABLE, "names=['x', 'y'], header=0"),
    (TABLE, "header=1"),
    ("Title\n\n" + TABLE, "skiprows=2"),
    (TABLE, "nrows=2"),
    (TABLE + "\n\n", "skip_blank_lines=False"),
    (TABLE.replace(",", "\t") + "\t\n \n", "sep='\\t'"),
    ('a;b\n1;"x\ny"\n', "delimiter=';'"),
    (TABLE + '4,"open\n5,v\n', "quoting=3"),
    ("a,b\n1,'x\ny'\n", 'quotechar="\'"'),
    ('a,b\n1,"x\\"\ny"\n', "escapechar='\\\\'"),
    ('a,b\n1, "x\ny"\n', "skipinitialspace=True"),
    (TABLE + "4,v,extra\n5,w\n", "on_bad_lines='skip'"),
    (TABLE + "4,v,extra\n", "usecols=['a']"),
    (TABLE, "index_col=0"),
    (TABLE + "4,v,extra\n", "index_col=False"),
    (TABLE + "4,caf\xe9\n", "encoding='latin-1'"),
    (utf16(TABLE), "encoding='utf-16'"),
    (TABLE + "4,caf\xe9\n", "encoding_errors='ignore'"),
    (TABLE + "# note\n", "comment='#'"),
    (TABLE.replace(",", "::"), "sep='::'"),
]
TEXT_FILES = [
    "a\nb\nc\n",
    "a\nb\nc",
    "a\r\nb\r\n",
    "a\rb\rc",
    "a\n\n\nb\n\n",
    "\n",
    "",
    BOM + "a\nb\n",
    utf16("a\nb\n"),
    "caf\xe9\n",
    "a\x0cb\xe2\x80\xa8c\x0b\n",
    "a\nb\n\nc\n\n\n\nd\n\n\ne",
    "a\r\n\r\nb\r\n\r\n",
    POINTER,
]

CARD = "---\nconfigs:\n- config_name: one\n  data_files: a.jsonl\n- config_name: two\n  default: true\n"
CARD += "  data_files:\n  - split: train\n    path: [b.jsonl, 'more/*']\n---\nAbout.\n"
LAYOUTS = [
    {"a.jsonl": 3, "b.jsonl": 4, "README.md": "About.\n", ".hidden.jsonl": 9, "__cache/c.jsonl": 9},
    {"train.jsonl": 5, "test.jsonl": 2, "other.jsonl": 9},
    {"my_train_1.jsonl": 5, "training-2.jsonl": 4, "pretrain.jsonl": 9, "dev.jsonl": 2},
    {"train_train.jsonl": 5, "train.train.jsonl": 3},
    {"train/a.jsonl": 5, "train/deep/b.jsonl": 1, "test/train.jsonl": 2},
    {"data/train-00000-of-00002.jsonl": 5, "data/train-00001-of-00002.jsonl": 4, "train.jsonl": 1},
    {"a.jsonl": 3, "b.jsonl": 4, "notes.txt": "x\n"},
    {"train.tsv": "a\tb\n1,1\tx\n2\ty,,\n"},
    {"test.jsonl": 3},
    {"README.md": CARD, "a.jsonl": 3, "b.jsonl": 4, "more/c.jsonl": 2},
]
PATTERNS = [
    "'d/*.jsonl'",
    "'d/**/*.jsonl'",
    "'d/**'",
    "'d/[ab].jsonl'",
    "['d/a.jsonl', 'd/b.jsonl']",
    "'./d/../d/a.jsonl'",
    "['d/a.jsonl', 'd/a.jsonl']",
    "['d/a.jsonl', 'd/*.jsonl']",
    "{'train': 'd/b.jsonl', 'test': 'd/a.jsonl'}",
    "'a.jsonl', data_dir='d'",
    "None, data_dir='d'",
    "'d/missing.jsonl'",
    "'d/*.csv'",
    "'d'",
    "['d/a.jsonl', 'd/empty']",
]

THIRTY = "d = Dataset.from_dict({'n': list(range(30)), 'tags': [['x', 'y']] * 30})\n"
WRITERS = [
    (
        "d.to_parquet('f.parquet', batch_size=7)",
        "load_dataset('parquet', data_files='f.parquet', split='train')",
    ),
    ("d.to_pandas().to_parquet('f.parquet')", "pd.read_parquet('f.parquet')"),
    ("d.to_parquet('f.parquet')", "Dataset.from_parquet('f.parquet')"),
    (
        "d.to_parquet('f.parquet')",
        "load_dataset('parquet', data_files='f.parquet', filters=[('n', '<', 5)])['train']",
    ),
    ("d.to_parquet('x/train.parquet')", "load_dataset('x')['train']"),
    (
        "d.to_pandas().to_feather('f.arrow', chunksize=8)",
        "load_dataset('arrow', data_files='f.arrow')['train']",
    ),
    ("d.to_pandas().to_feather('f.feather')", "pd.read_feather('f.feather')"),
    ("d.select(range(10)).save_to_disk('x')", "load_from_disk('x')"),
    ("d.save_to_disk('x', num_shards=4)", "Dataset.load_from_disk('x')"),
    ("d.save_to_disk('x')", "Dataset.from_file('x/data-00000-of-00001.arrow')"),
    ("d.save_to_disk('x')", "load_dataset('x', split='train')"),
    ("d.train_test_split(0.1, seed=0).save_to_disk('x')", "load_from_disk('x')['train']"),
    ("d.train_test_split(0.1, seed=0).save_to_disk('x')", "load_from_disk('x/test')"),
    *(
        (
            f"d.to_pandas().to_json('f.{kind}', lines=True, orient='records')",
            f"load_dataset('json', data_files='f.{kind}', split='train')",
        )
        for kind in ("jsonl.gz", "jsonl.bz2", "jsonl.xz", "jsonl.zip")
    ),
    ("d.to_pandas().to_csv('f.csv.gz')", "load_dataset('csv', data_files='f.csv.gz', split='train')"),
    ("d.to_pandas().to_csv('f.csv.gz')", "pd.read_csv('f.csv.gz')"),
]


def _images(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "image")


def _described(*names: str) -> str:
    return "file_name,text\n" + "".join(f"{name},x\n" for name in names)


IMAGES = [
    _images("cat/1.png cat/2.PNG dog/3.jpg dog/.4.png notes.md"),
    _images("train/cat/1.png train/cat/2.png train/dog/3.png test/cat/4.png"),
    _images("train/1.png train/2.png val/3.png other/4.png"),
    _images("1.png 2.png __MACOSX/1.png") | {"labels.txt": "a\n"},
    _images("1.png 2.png 3.png") | {"metadata.csv": _described("1.png", "2.png", "3.png")},
    _images("1.png 2.png 3.png") | {"metadata.csv": _described("1.png", "2.png")},
    _images("train/1.png train/2.png test/3.png")
    | {"train/metadata.csv": _described("1.png", "2.png"), "test/metadata.csv": _described("3.png")},
    _images("1.png") | {"rows.csv": TABLE},
]


def file_cases() -> Iterator[Row]:
    for content in JSON_FILES:
        yield _loaded("json", content)
        yield _read(content, "pd.read_json('f')")
        yield _read(content, "pd.read_json('f', lines=True)")
    yield from (_loaded("json", content, "field='data'") for content in FIELD_FILES)
    yield _loaded("json", '{"a": "caf\xe9"}\n', "encoding='latin-1'")
    for content, options in [*((content, "") for content in CSV_FILES), *CSV_OPTIONS]:
        yield _loaded("csv", content, options)
        yield _read(content, f"pd.read_csv('f', {options})")
    for content in TEXT_FILES:
        yield from (
            _loaded("text", content, f"sample_by='{unit}'") for unit in ("line", "paragraph", "document")
        )
    for layout in LAYOUTS:
        files = {f"d/{name}": content for name, content in layout.items()}
        yield {"files": files, "code": "data = load_dataset('d', split='train')"}
    yield {"files": files, "code": "data = load_dataset('d', 'one')['train']"}
    for layout in IMAGES:
        files = {f"d/{name}": content for name, content in layout.items()}
        for source in ("'d'", "'imagefolder', data_dir='d'", "'imagefolder', data_files='d/**/*.png'"):
            yield {"files": files, "code": f"data = load_dataset({source}, split='train')"}
    for content in (LINES.replace("2", "NaN"), LINES.replace("3", "[-Infinity]"), ARRAY.replace("2", "NaN")):
        yield _loaded("json", content)
        yield _read(content, f"pd.read_json('f', lines={content[0] == '{'})")
    yield _loaded("json", '{"a": "NaN"}\n{"a": "Infinity"}\n')
    for pattern in PATTERNS:
        files = {"d/a.jsonl": 3, "d/b.jsonl": 4, "d/sub/c.jsonl": 5, "d/.e.jsonl": 9}
        files |= {"d/empty": ""} if "empty" in pattern else {}
        yield {"files": files, "code": f"data = load_dataset('json', split='train', data_files={pattern})"}
    for write, read in WRITERS:
        yield {"files": {}, "setup": THIRTY + write, "code": f"data = {read}"}


def _loaded(loader: str, content: str, options: str = "") -> Row:
    return _read(content, f"load_dataset('{loader}', data_files='f', split='train', {options})")


def _read(content: str, expression: str) -> Row:
    return {"files": {"f": content}, "code": f"data = {expression}"}
