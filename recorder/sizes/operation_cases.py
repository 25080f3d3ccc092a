"""What programs do to their data between loading and training."""

from collections.abc import Iterator, Mapping

from recorder.environments import Row

FILES = {"train.jsonl": 250, "test.jsonl": 100}
DATA_FILES = "data_files={'train': 'train.jsonl', 'test': 'test.jsonl'}"

SPLITS = """
train test all train+test train[:10] train[10:] train[-10:] train[:-10] train[240:999] train[:1_00]
train[:0] train[20:10] train[:1%] train[:3%] train[10%:35%] train[-7%:] train[5:50%] train[:100%]
train[:101%] train[:2.5%]
train[:10]+test[:5%] train[:0]+test train[:7%](pct1_dropremainder) train[:7](closest) train[:] train[::2] dev
""".split()  # noqa: SIM905

# `dd` has the splits train (250 rows) and test (100), and `d` is its train split.
DATASETS = """
d.select(range(40))
d.select(range(250))
d.select(range(251))
d.select(range(10, 50, 3))
d.select(range(0))
d.select([0, 0, 5])
d.select(list(range(30)))
d.select(i for i in range(12))
d.select(range(len(d) // 3))
d.select(range(min(1000, len(d))))
d.select(range(int(0.9 * d.num_rows), d.shape[0]))
d.shuffle(seed=1).sort('n').flatten_indices().flatten()
d.take(7)
d.skip(7)
d.shard(4, 1)
d.shard(num_shards=4, index=2)
d.shard(4, 4)
d.repeat(3)
d.batch(16)
d.batch(16, drop_last_batch=True)
d.train_test_split()['train']
d.train_test_split(0.1)['train']
d.train_test_split(test_size=20)['train']
d.train_test_split(test_size=20)['test']
d.train_test_split(train_size=33)['train']
d.train_test_split(test_size=0.1, train_size=0.5)['train']
d.train_test_split(test_size=0.6, train_size=0.5)['train']
d.train_test_split(test_size=250)['train']
d.train_test_split(test_size=0.0)['train']
d.train_test_split(test_size=0.999)['train']
dd['test'].train_test_split(test_size=0.07)['train']
dd['test'].train_test_split(train_size=0.29)['train']
data, _ = d.train_test_split(0.2).values()
concatenate_datasets([d, dd['test'], d.take(3)])
concatenate_datasets([d, d.select_columns('n').rename_column('n', 'm')], axis=1)
concatenate_datasets(list(dd.values()))
interleave_datasets([d, dd['test']])
interleave_datasets([d, dd['test']], stopping_strategy='all_exhausted')
interleave_datasets([d, dd['test']], probabilities=[0.9, 0.1], seed=0)
d.add_item({'n': 0, 'text': '', 'label': 0})
d.rename_column('n', 'm').remove_columns(['text']).class_encode_column('label').with_format('torch')
d.add_column('k', list(range(250))).cast_column('k', datasets.Value('float32'))
d.filter(lambda row: row['n'] < 30)
d.filter(lambda row: row['n'] < 30).train_test_split(0.1)['train']
d.filter(lambda row: row['n'] < 30).select(range(20))
d.filter(lambda row: row['n'] < 30).take(20)
d.map(lambda row: {'k': 1})
d.map(lambda b: {'k': [t + '!' for t in b['text']]}, batched=True)
d.map(lambda b: {'k': [t + str(n) for t, n in zip(b['text'], b['n'])]}, batched=True, remove_columns='n')
d.map(lambda b: {'k': b['text'] * 2}, batched=True, remove_columns=d.column_names)
d.map(lambda b: {'k': b['text'][:50]}, batched=True, remove_columns=d.column_names)
d.map(lambda b: {'k': [w for t in b['text'] for w in t.split()]}, batched=True, remove_columns=d.column_names)
d.map(lambda b: {'k': [t for t in b['text'] if '7' in t]}, batched=True, remove_columns=d.column_names)
d.map(lambda b: {k: v[::2] for k, v in b.items()}, batched=True)
d.map(lambda b: b, batched=True, batch_size=16, drop_last_batch=True)
d.map(lambda texts: {'k': texts}, batched=True, input_columns='text')
d.map(lambda b, i: {'k': i}, batched=True, with_indices=True)
d.to_iterable_dataset().take(5)
load_dataset('json', data_files='train.jsonl', streaming=True)['train'].take(5)
load_dataset('json', data_files='train.jsonl', split=['train[:5]', 'train[5:]'])[1]
load_dataset('json', data_files='train.jsonl', split=datasets.Split.TRAIN)
dd.map(lambda row: row).shuffle().remove_columns('n')['test']
dd.filter(lambda row: row['label'])['train']
dd['train'] = d.take(9); data = dd['train']
dd['valid'] = dd.pop('test'); data = dd.shuffle()['valid']
DatasetDict({'train': d.take(9), 'test': d}).map(lambda row: row)['train']
DatasetDict(train=d.take(9))['train']
DatasetDict({name: part.take(4) for name, part in dd.items()})['test']
d.set_format('torch'); data = d
d['text']
d[:12]['text']
Dataset.from_dict(d[:12])
Dataset.from_dict({'a': [1, 2, 3], 'b': ['x', 'y', 'z']})
Dataset.from_list([{'a': n} for n in range(17)])
Dataset.from_list([{'a': row['n']} for row in d])
Dataset.from_list(d.to_list() * 2)
Dataset.from_pandas(d.to_pandas().head(11))
Dataset.from_json('test.jsonl')
Dataset.from_text('test.jsonl')
d.take(8).to_json('test.jsonl'); data = Dataset.from_json('test.jsonl')
d.take(8).save_to_disk('saved'); data = load_from_disk('saved')
torch.utils.data.Subset(d, range(30))
torch.utils.data.ConcatDataset([d, dd['test']])
torch.utils.data.random_split(d, [200, 50])[0]
torch.utils.data.random_split(d, [200, 49])[0]
torch.utils.data.random_split(d, [0.33, 0.33, 0.34])[0]
torch.utils.data.random_split(d, [0.33, 0.33, 0.34])[1]
n = int(0.8 * len(d)); data, _ = torch.utils.data.random_split(d, [n, len(d) - n])
torch.utils.data.TensorDataset(torch.tensor([1, 2, 3]), torch.tensor([4, 5, 6]))
torch.utils.data.TensorDataset(torch.zeros(21, 4), torch.ones((21,)))
"""

# `f` is a table of 250 rows.
TABLES = """
f.head()
f.head(20)
f.head(-20)
f.tail(300)
f[:30]
f[200:]
f.iloc[10:40]
f.iloc[:40, :2]
f.iloc[[1, 2, 3]]
f.loc[:40]
f.loc[:, ['text']]
f[['text', 'label']].copy().reset_index(drop=True).rename(columns={'text': 't'}).fillna('').astype(str)
f.sample(40)
f.sample(n=400)
f.sample(n=400, replace=True)
f.sample(frac=0.25)
f.sample(frac=0.01)
f.sample(frac=1, random_state=0).sort_values('n')
f.dropna()
f.drop_duplicates('label')
f.drop_duplicates('label', inplace=True); data = f
f.drop(columns=['n'])
f.drop('n', axis=1)
f.drop([0, 1])
f.drop(f.sample(frac=0.2).index)
f[f['label'] == 1]
f[(f.n > 5) & ~f.text.str.contains('7')]
f.loc[f.label.isin([1])]
f.query('n < 9')
f.groupby('label').head(3)
f.merge(f, on='label')
f.assign(w=f.text.str.split()).explode('w')
f['k'] = f['text'].apply(len) + 1; data = f
f['k'] = f.apply(lambda row: row['n'], axis=1); data = f.k
f.apply(lambda column: column.max())
f.loc[len(f)] = [0, '', 0]; data = f
g = f; g.dropna(inplace=True); g.drop([0], inplace=True); data = f
f['text'].tolist()
f.text.str.lower().values
list(f['label'].map({0: 'a', 1: 'b'}))
f['label'].unique()
f.to_dict('records')
[row['text'] for _, row in f.iterrows()]
[row.text for row in f.itertuples()]
Dataset.from_dict(f.to_dict('list'))
pd.concat([f, f.head(7)], ignore_index=True)
pd.concat([f.head(3), f.tail(3)], axis=1)
pd.DataFrame({'a': [1, 2, 3], 'b': 0})
pd.DataFrame([{'a': 1}, {'a': 2}])
pd.DataFrame({'a': f.text.head(3), 'b': f.text.tail(3)})
pd.DataFrame({'a': f.text, 'b': f.label})
e = pd.DataFrame(); e['a'] = [1, 2, 3]; data = e
f.head(6).to_csv('out.csv'); data = pd.read_csv('out.csv')
train_test_split(f)[0]
train_test_split(f, test_size=0.15, random_state=0)[0]
train_test_split(f.head(100), test_size=0.07)[0]
train_test_split(f.head(100), train_size=0.29)[1]
train_test_split(f.text.tolist(), f.label, test_size=30, stratify=f.label)[2]
train_test_split(list(range(41)), test_size=0.2)[0]
train_test_split(f, test_size=1.0)[0]
f.iloc[next(KFold(7).split(f))[0]]
f.iloc[list(KFold(7, shuffle=True).split(f))[4][0]]
f.iloc[list(KFold(7).split(f))[5][1]]
f.loc[list(StratifiedKFold(n_splits=3).split(f, f.label))[0][0]]
f.head(47).iloc[list(StratifiedKFold(4).split(np.zeros(47), f.head(47).label))[2][1]]
f.iloc[list(StratifiedKFold(4).split(f.text, [0] * 101 + [1] * 99 + [2] * 50))[2][0]]
f.iloc[next(GroupKFold(2).split(f, groups=f.label))[0]]
f.iloc[next(ShuffleSplit(3).split(f))[0]]
f.iloc[next(ShuffleSplit(1, test_size=0.33).split(f))[0]]
Dataset.from_pandas(f).select(next(KFold(3).split(np.arange(len(f))))[0])
f.drop(f.sample(frac=0.21).index)
f.drop(index=f.sample(n=9).reset_index(drop=True).index)
f.drop(f.sample(n=200, replace=True, random_state=0).index)
g = pd.concat([f, f]); data = g.drop(g.head(5).index)
g = pd.concat([f, f], ignore_index=True); data = g.drop(g.head(5).index)
g = f.set_index('label'); data = g.drop(g.head(1).index)
f.loc[f.sample(n=12).index]
f.iloc[np.random.permutation(len(f))[:33]]
f.iloc[np.random.permutation(len(f))[33:]]
f.iloc[np.random.choice(len(f), 300)]
f.iloc[np.random.default_rng(0).choice(len(f), size=17, replace=False)]
f.iloc[random.sample(range(len(f)), 21)]
f.iloc[torch.randperm(len(f))[:40].tolist()]
f.iloc[np.random.randint(0, len(f), size=11)]
np.split(f.n.values, [100, 180])[1]
f.n.values[np.arange(5, 50, 4)]
np.concatenate([f.n.values, np.zeros(4)])
torch.utils.data.TensorDataset(torch.LongTensor(f.label.tolist()).unsqueeze(1) * 2)
torch.cat([torch.zeros(3, 2), torch.ones((4, 2))])
torch.stack([torch.zeros(2) for _ in range(9)])[:, 0]
range(torch.tensor(f.n.values).size(0))
[c for c in f]
import copy; g = copy.deepcopy(f); g.drop(g.head(5).index, inplace=True); data = f
"""

FOLDER = {"d/a.jsonl": 3, "d/b.jsonl": 4, "d/.c.jsonl": 5, "d/sub/e.jsonl": 6, "d/notes.txt": "a\nb\x0cc\n"}
LISTINGS = """
glob.glob('d/*.jsonl')
glob.glob('d/**/*.jsonl')
glob.glob('d/**/*.jsonl', recursive=True)
os.listdir('d')
list(pathlib.Path('d').glob('*.jsonl'))
sorted(pathlib.Path('d').rglob('*.jsonl'))
list(pathlib.Path('d').iterdir())
[name for name in os.listdir('d') if name.endswith('.jsonl')]
pd.concat([pd.read_json(p, lines=True) for p in glob.glob('d/*.jsonl')])
load_dataset('json', data_files=[str(p) for p in pathlib.Path('d').rglob('?.jsonl')], split='train')
open('d/notes.txt').read().splitlines()
open('d/notes.txt').readlines()
s = open('d/a.jsonl'); next(s); data = list(s)
s = open('d/a.jsonl'); s.read(); data = list(s)
s = open('d/a.jsonl'); s.read(); s.seek(0); data = list(s)
shutil.copy('d/b.jsonl', 'd/a.jsonl'); data = pd.read_json('d/a.jsonl', lines=True)
"""


def operation_cases() -> Iterator[Row]:
    for split in SPLITS:
        yield {"files": FILES, "code": f"data = load_dataset('json', {DATA_FILES}, split='{split}')"}
    yield from _programs(f"dd = load_dataset('json', {DATA_FILES})\nd = dd['train']\n", DATASETS)
    yield from _programs("f = pd.read_json('train.jsonl', lines=True)\n", TABLES)
    yield from _programs("", LISTINGS, FOLDER)


def _programs(start: str, lines: str, files: Mapping[str, object] = FILES) -> Iterator[Row]:
    for line in lines.strip().splitlines():
        sets_data = "data = " in line or "data, _ = " in line
        yield {"files": files, "code": start + (line if sets_data else f"data = {line}")}
