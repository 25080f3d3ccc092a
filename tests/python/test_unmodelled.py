"""Whatever has no model makes unknown what it can reach, and no more."""

import ast
from textwrap import dedent

import pytest

from steplint.python.interpreter import expressions, statements

START = """
import collections, contextlib, copy, functools, itertools, operator, random, sys
c = {'bs': 8}
bs = 0
"""

# Each leaves its answer in `bs`, or else in `c`, and is really run to find it. `|` ends a line.
PROGRAMS = """
operator.ior(c, {'bs': 4})
operator.methodcaller('update', bs=4)(c)
dict.update(c, bs=4)
dict.__setitem__(c, 'bs', 4)
c.__setitem__('bs', 4)
set_it = c.update|set_it(bs=4)
random.choice([c])['bs'] = 4
max([c], key=len)['bs'] = 4
next(itertools.chain([c]))['bs'] = 4
list(filter(None, [c]))[0]['bs'] = 4
list(zip([c], itertools.count()))[0][0]['bs'] = 4
copy.copy([c])[0]['bs'] = 4
contextlib.nullcontext(c).__enter__()['bs'] = 4
with contextlib.nullcontext(c) as d: d['bs'] = 4
d = {(1, 2): c}|d[1, 2]['bs'] = 4
d = {}|d.setdefault(random.random(), c)['bs'] = 4
{}.get(random.random(), c)['bs'] = 4
l = [c, 1]|l.remove(1)|l[0]['bs'] = 4
l = [1, c]|del l[0]|l[0]['bs'] = 4
l = [c]|random.shuffle(l)|l[0]['bs'] = 4
l = [1]|l[:] = [c]|l[0]['bs'] = 4
first, *_ = collections.deque([c])|first['bs'] = 4
q = collections.deque()|q.append(c)|c['bs'] = 8|q.pop()['bs'] = 4
def f(): pass|f.held = c|f.held['bs'] = 4
random.held = c|random.held['bs'] = 4|del random.held
match [c]:|  case [d]: d['bs'] = 4
try: raise KeyError(c)|except KeyError as e: e.args[0]['bs'] = 4
def f(*rest): rest[0]['bs'] = 4|f(*collections.deque([c]))
def f(d=c): yield d.update(bs=4)|list(f())
def f(): c['bs'] = 4; yield|g = f()|c['bs'] = 8|next(g)
def f(): c['bs'] = 4; yield|g = f()|c['bs'] = 8|list(g)
def f(): yield c|for d in f(): d['bs'] = 4
async def f(): c['bs'] = 4|f().close()
g = (c.update(bs=4) for _ in [0])
g = (c.update(bs=4) for _ in [0])|c['bs'] = 8|[*g]
g = map(lambda n: c.update(bs=n), [4])|c['bs'] = 8|sum(1 for _ in g)
any(c.update(bs=n) or 1 for n in [4, 2])
l = [1]|z = enumerate(l)|l += [1, 1, 1]|bs = len(list(z))
l = [2]|for n in l:|  bs = n|  if n < 4: l.append(n + 1)
d = {'a': 1, 'b': 8}|for k, bs in d.items(): d['b'] = 4
bs = list({8, 4, 3})[0]
for bs in {12, 4, 3}: pass
k = 1|for bs in (k for _ in 'ab'): k = 4
k = 1|for bs in (k for _ in [0, 0]): k = 4
l = [3, 1]|l.sort(key=lambda n: c.update(bs=4) or n)
def f(): global bs; bs = 4|stack = contextlib.ExitStack()|stack.callback(f)|bs = 8|stack.close()
with contextlib.ExitStack() as stack:|  stack.callback(c.update, bs=4)|  c['bs'] = 8
@contextlib.contextmanager|def m():|  yield|  c['bs'] = 4|with m(): c['bs'] = 8
@operator.methodcaller('__call__')|def f(): c['bs'] = 4
@functools.singledispatch|def f(n): return 8|@f.register|def _(n: int): return 4|bs = f(1)
bs = 4|try: a, b = [1]; bs = 8|except ValueError: pass
bs = 4|try: del c['x']; bs = 8|except KeyError: pass
bs = 4|try: c.pop('x'); bs = 8|except KeyError: pass
bs = 4|try: [].pop(); bs = 8|except IndexError: pass
bs = 4|def f(a): pass|try: f(1, 2); bs = 8|except TypeError: pass
bs = 4|try: (1,)[0] = 2; bs = 8|except TypeError: pass
bs = 8|try:|  if random.random() < 2: bs = 4; raise KeyError|except KeyError: pass
try: d = {'bs': 4}; d['x']; d['bs'] = 8|except KeyError: pass|bs = d['bs']
try:|  try: raise KeyError|  finally: c['bs'] = 4|except KeyError: pass
for _ in [0]:|  try: break|  finally: c['bs'] = 4
def f(): c['bs'] = 4; return KeyError|try: raise f()|except KeyError: pass
def f(): c['bs'] = 4; return KeyError|try: raise KeyError|except f(): pass
def f(): c['bs'] = 4; return int|x: f() = 1
def f(): c['bs'] += 1; return c|f()['bs'] += 1
def f(): c['bs'] = 4; return ''|print(end=f())
class A:|  def __enter__(s): pass|  def __exit__(s, *e): return 1|bs = 4|with A(): raise KeyError; bs = 8
class A:|  def __enter__(self): pass|  def __exit__(self, *e): c['bs'] = 4|def f():|  with A(): return|f()
class M(type):|  def __init__(cls, *a): cls.bs = 4|class A(metaclass=M): bs = 8|bs = A.bs
class M(type):|  def __call__(_, n): c['bs'] = 4|class A(metaclass=M): pass|c['bs'] = 8|A(8)
class D:|  def __get__(self, *a): return 4|class A: n = D()|bs = A().n
class D:|  def __set__(self, o, v): c['bs'] = v|class A: n = D()|A().n = 4
class D:|  def __set_name__(self, o, n): o.bs = 4|class A: bs = 8; d = D()|bs = A.bs
class A:|  n = 8|  def __getattribute__(self, name): return 4|bs = A().n
class A:|  def __setattr__(self, name, v): c['bs'] = v|A().n = 4
class A:|  @property|  def n(self): return 1|  @n.setter|  def n(self, v): c['bs'] = v|A().n = 4
class A:|  @property|  def n(self): c['bs'] = 4; return ''|print(end=A().n)
class A:|  def __bool__(self): c['bs'] = 4; return True|if A(): pass
class A:|  def __str__(self): c['bs'] = 4; return ''|a = A()|c['bs'] = 8|f'{a}'
class A:|  def __hash__(self): c['bs'] = 4; return 1|{A()}
class A:|  def __del__(self): c['bs'] = 4|A()
class A:|  def __delitem__(self, k): c['bs'] = 4|del A()[0]
class A:|  def __getitem__(self, k): c['bs'] = 4; raise IndexError|1 in A()
class A:|  def __len__(self): c['bs'] = 4; return 1|not A()
class A:|  def __eq__(self, o): return True|bs = 4 if A() == None else 8
class A:|  def __add__(self, o): return c|(A() + 1)['bs'] = 4
class A:|  def __neg__(self): return c|(-A())['bs'] = 4
class A:|  def __iadd__(self, o): o['bs'] = 4; return self|a = A()|a += c
class A:|  def __add__(self, o): o['bs'] = 4|A() + c
class A:|  def __call__(self, n): c['bs'] = 4; return n|sorted([1], key=A())
class A(dict):|  def __getitem__(self, k): return 4|bs = A(bs=8)['bs']
class A(list):|  def append(self, v): super().append(4)|a = A()|a.append(8)|bs = a[0]
class A:|  __n = 4|  def f(self): return self.__n|class B(A): __n = 8|bs = B().f()
class A: n = 8|class B(A): pass|class C(A): n = 4|class D(B, C): pass|bs = D.n
class A: n = 8|class B: n = 4|a = A()|a.__class__ = B|bs = a.n
class A: n = 8|a = A()|type(a).n = 4|bs = a.n
class A: n = 8|operator.methodcaller('__setattr__', 'n', 4)(a := A())|bs = a.n
class A:|  k = 4|  @functools.cached_property|  def n(self): return self.k|a = A()|a.n|a.k = 8|bs = a.n
class A:|  k = 8|  @property|  def n(self): return self.k|a = A()|a.n|a.k = 4|bs = a.n
@functools.cache|def f(): return c['bs']|f()|c['bs'] = 4|f.cache_clear()|bs = f()
@functools.lru_cache(maxsize=None)|def f(key): return c['bs']|f((1,))|c['bs'] = 4|bs = f((1,))
def f():|  n = 4|  locals()['n'] = 8|  return n|bs = f()
def f():|  n = 4|  d = locals()|  n = 8|  return d['n']|bs = f()
bs = 8|exec('bs = 4')
eval("c.update(bs=4)")
bs = 8|operator.setitem(globals(), 'bs', 4)
bs = 8|globals().update(bs=4)
bs = 8|sys._getframe().f_globals['bs'] = 4
bs = 8|def f(): pass|f.__globals__['bs'] = 4
def f(n=8): return n|f.__defaults__ = (4,)|bs = f()
d = c|d |= {'bs': 4}
s = {1}|t = s|t |= {2, 3, 4}|bs = len(s)
l = [1]|m = l|m *= 4|bs = len(l)
c.clear()|bs = 4 if 'bs' not in c else 8
bs = 1 < random.random() < c.update(bs=4) or c['bs']
import math|old, math.ceil = math.ceil, lambda n: 4|bs = math.ceil(8)|math.ceil = old
"""

# Real scripts do these, and lose nothing by them.
HARMLESS = """
print(c)
import json|json.dumps(c, indent=2)
import logging|logging.getLogger(__name__).info('%s', c)
import torch|with torch.no_grad(): bs = 8
with open('log.txt', 'w') as f: f.write(str(c))
assert c['bs'] > 0, 'too small'
from elsewhere import helper|helper(c['bs'])|helper(**c)
from elsewhere import helper|helper(lambda row: row['text'][: c['bs']])
from elsewhere import helper|helper(c)|c['bs'] = 8
from elsewhere import helper|def f(d): d['other'] = 1|helper(lambda: f(c))
d = collections.defaultdict(list)|d['a'].append(8)|bs = d['a'][0]
l = [1, 8]|bs = l.pop()
keys = c.keys()|c['x'] = 1|bs = len(keys) * 4
pairs = zip([8], [1])|for bs, _ in pairs: pass
bs = sum(n for n in [3, 5])
for k, v in c.items(): c[k] = v
class A:|  def __repr__(self): return str(c)|print(A())
class A:|  def __enter__(self): return 8|  def __exit__(self, *e): pass|with A() as bs: pass
"""


def code_of(line):
    return (
        START + line.replace(" |= ", " \0 ").replace("|", "\n").replace("\0", "|=") + "\nbs = bs or c['bs']\n"
    )


@pytest.mark.parametrize("line", PROGRAMS.strip().splitlines())
def test_the_answer_is_pythons_or_unknown(batch_of, line):
    names = {}
    exec(compile(code_of(line), "train.py", "exec", dont_inherit=True), names)
    assert batch_of(code_of(line))["value"] in (names["bs"], None)


@pytest.mark.parametrize("line", HARMLESS.strip().splitlines())
def test_what_is_harmless_keeps_the_answer(batch_of, line):
    assert batch_of(code_of(line))["value"] == 8


def test_the_reason_names_the_call_and_links_to_it(batch_of):
    batch = batch_of("import heapq\nsizes = [8]\nheapq.heappush(sizes, 4)\nbs = sizes[0]")
    assert "heapq.heappush() may have changed it" in batch["origin"]


@pytest.mark.parametrize("module", [expressions, statements])
def test_a_kind_of_node_without_a_handler_is_given_up_on(batch_of, monkeypatch, module):
    """A newer Python's syntax is handled as each kind is here, once its handler is taken away."""
    code = dedent("""
        c = {'bs': 8}
        def change():
            c['bs'] = 4
            return 1
    """)
    samples = {
        ast.Assert: "assert change()",
        ast.While: "while not change(): pass",
        ast.If: "if change(): pass",
        ast.For: "for _ in [0]: c['bs'] = 4",
        ast.Try: "try: change()\nfinally: pass",
        ast.BinOp: "1 + change()",
        ast.ListComp: "[d.update(bs=4) for d in [c]]",
        ast.JoinedStr: "f'{change()}'",
    }
    for kind in samples.keys() & module._HANDLERS.keys():
        with monkeypatch.context() as patch:
            patch.delitem(module._HANDLERS, kind)
            assert batch_of(f"{code}{samples[kind]}\nbs = c['bs']")["value"] is None, kind


def test_each_kind_of_node_has_a_handler_or_is_left_to_the_fallback():
    kinds = {
        kind for base in (ast.stmt, ast.expr) for kind in base.__subclasses__() if kind.__module__ == "ast"
    }
    left = {kind.__name__ for kind in kinds - expressions._HANDLERS.keys() - statements._HANDLERS.keys()}
    assert left <= {"Yield", "YieldFrom", "Starred", "FormattedValue", "TypeAlias"}
