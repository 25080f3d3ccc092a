"""Writes small random programs out of the constructs that the interpreter follows, and others."""

import random

PRELUDE = """\
import argparse, copy, math, os
from dataclasses import dataclass, field, replace
from transformers import Trainer, TrainingArguments
import elsewhere

@dataclass
class Config:
    size: int = 3
    steps: int = field(default=5)

class Box:
    scale = 2
    def __init__(self, size=7):
        self.size = size
    def grow(self, by=1):
        self.size += by
        return self
    @property
    def double(self):
        return self.size * self.scale

a, b, c = 1, 2, 6
table = {"size": 4, "steps": 9}
items = [2, 3]
config, box = Config(), Box()
parser = argparse.ArgumentParser()
parser.add_argument("--micro-batch", type=int, default="12")
parser.add_argument("--big", action="store_true")
options = parser.parse_args([])
args = TrainingArguments("out", per_device_train_batch_size=10)
"""

PLACES = [
    *("a", "b", "c", "table['size']", "table['steps']", "items[0]", "items[-1]", "config.size"),
    *("box.size", "options.micro_batch", "args.per_device_train_batch_size"),
]


class Writer:
    """`elsewhere` is a module that the interpreter cannot see, which tosses coins and changes things."""

    prelude = PRELUDE

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.functions = []

    def program(self):
        lines = [line for _ in range(self.random.randint(2, 7)) for line in self.statement(0)]
        ending = self.pick(
            [
                [],
                [f"args.per_device_train_batch_size = {self.number()}"],
                [f"args = TrainingArguments('out', per_device_train_batch_size={self.number()})"],
                [f"args = TrainingArguments('out', **dict(per_device_train_batch_size={self.pick(PLACES)}))"],
            ]
        )
        return self.prelude + "\n".join(
            [*lines, *ending, "Trainer(args=args, train_dataset=items).train()", ""]
        )

    def number(self, depth=0):
        if depth > 1 or self.random.random() < 0.5:
            return self.pick([*PLACES, "box.double", "len(items)", *map(str, range(1, 9))])
        x, y = self.number(depth + 1), self.number(depth + 1)
        return self.pick(
            [
                *(f"({x} + {y})", f"({x} * {y} % 11 + 1)", f"max(1, {x} // {y})", f"min({x}, {y})"),
                f"({x} if {self.condition(depth + 1)} else {y})",
                f"table.get('extra', {x})",
                f"getattr(box, 'extra', {x})",
                f"int(os.environ.get('STEPLINT_UNSET', {x}))",
                f"math.ceil({x} / {y})",
                f"sum([n for n in items if n > {x}] + [1])",
                f"(None or {x})",
                f"Box({x}).grow().size",
                f"replace(config, steps={x}).steps",
                *(f"{name}({x})" for name in self.functions),
            ]
        )

    def condition(self, depth=0):
        x, y = self.number(depth + 1), self.number(depth + 1)
        return self.pick(
            [
                "elsewhere.coin()",
                f"{x} > {y}",
                f"{x} == {y}",
                "options.big",
                "'extra' in table",
                f"not {x} % 2",
            ]
        )

    def block(self, depth, endings=()):
        lines = [
            line for _ in range(self.random.randint(1, 2)) for line in self.statement(depth + 1, endings)
        ]
        if endings and self.random.random() < 0.3:
            lines.append(self.pick(endings))
        return [f"    {line}" for line in lines]

    def statement(self, depth, endings=()):
        kind = self.random.random() if depth < 3 else 1
        if kind < 0.15:
            return [
                f"if {self.condition()}:",
                *self.block(depth, endings),
                "else:",
                *self.block(depth, endings),
            ]
        if kind < 0.22:
            return [f"if {self.condition()}:", *self.block(depth, endings)]
        if kind < 0.32:
            over = self.pick(["range(3)", "range(20)", "list(items)[:3]", "elsewhere.some()", "[1, 4]"])
            return [f"for n in {over}:", *self.block(depth, (*endings, "break", "continue"))]
        if kind < 0.38:
            risk = self.pick(["elsewhere.may_raise()", "table['extra']", "pass"])
            body = [*self.block(depth, endings), f"    {risk}", *self.block(depth, endings)]
            last = ["finally:", f"    {self.simple()}"] * (self.random.random() < 0.3)
            return ["try:", *body, "except KeyError:", *self.block(depth, endings), *last]
        if kind < 0.48 and not depth:
            body = self.block(depth, (f"return {self.number()}", "return x"))
            name = f"f{len(self.functions)}"
            header = [
                f"def {name}(x, y={self.number()}):",
                "    global a, b, c, table, items, box, config, args",
            ]
            self.functions.append(name)
            return [*header, *body, f"    return {self.pick(['x', 'y', 'x + y'])}"]
        return [self.simple()]

    def simple(self):
        x, place = self.number(), self.pick(PLACES)
        return self.pick(
            [
                *[f"{place} = {x}"] * 8,
                *(f"{place} += {x}", f"a, b = b, {x}", f"table['extra'] = {x}", "table.pop('extra', 0)"),
                *(f"table.update(size={x})", f"table = {{**table, 'steps': {x}}}", f"items.append({x})"),
                *(f"table.setdefault('extra', {x})", f"setattr(box, 'extra', {x})", f"box.grow({x})"),
                *(f"config = Config({x})", f"box = Box(size={x})", f"items = [{x}, *items][:4]"),
                f"alias = table; alias['size'] = {x}",
                f"twin = copy.copy(box); twin.size = {x}",
                f"vars(config)['size'] = {x}",
                f"(box if {self.condition()} else config).size = {x}",
                f"[box, config][{x} % 2].size = {x}",
                f"held = list(elsewhere.some()); held.append(box); held[-1].size = {x}",
                f"elsewhere.change({self.pick(['table', 'box', 'items', 'args', '[config]'])})",
                *(f"elsewhere.call({name})" for name in self.functions),
            ]
        )


TRICKS = """\
import bisect, collections, contextlib, functools, heapq, operator

class Scaled:
    def __enter__(self):
        table["size"] += 1
        return box
    def __exit__(self, kind, error, traceback):
        config.size += 2
        return table["steps"] % 2

class Nosy:
    __secret = 3
    def __eq__(self, other):
        box.size += 1
        return True
    def __iter__(self):
        items[0] += 1
        yield config
    def __iadd__(self, other):
        other["steps"] += 1
        return self
    def tell(self, by):
        self.__secret += by
        return self.__secret

@contextlib.contextmanager
def halved():
    table["steps"] += 1
    yield table
    table["size"] += 3

def bump(*_):
    global c
    c += 1
    return 1

def put(holder, value=2):
    inner = holder
    inner["size"] = value
    return value

def later():
    yield a
    box.size += 1
    yield b

pending, view = iter([1]), table.values()
"""


class TrickyWriter(Writer):
    """Adds aliases, callbacks, special methods, lazy values and libraries that change their arguments."""

    prelude = PRELUDE + TRICKS

    def number(self, depth=0):
        if depth > 1 or self.random.random() < 0.9:
            return super().number(depth)
        x = super().number(depth + 1)
        return self.pick(
            [
                *("(len(list(pending)) + 1)", "(sum(pending) + 1)", "len(view)", "list(view)[0]", "bump()"),
                *(f"Nosy().tell({x})", f"put(table, {x})", f"next(iter([{x}]))", "list(later())[-1]"),
                *(f"(1 + any(bump() for _ in range({x} % 3)))", f"max([1, {x}], key=bump)"),
            ]
        )

    def statement(self, depth, endings=()):
        if depth > 2 or self.random.random() < 0.85:
            return super().statement(depth, endings)
        manager = self.pick(["Scaled()", "halved()", "contextlib.nullcontext()"])
        body = self.block(depth, endings)
        if self.random.random() < 0.5:
            risk = self.pick(["elsewhere.may_raise()", "del table['extra']", "table.pop('extra')"])
            risk = self.pick([risk, f"if {self.condition()}: {self.simple()}; raise KeyError"])
            quiet = self.pick(["contextlib.suppress(KeyError)", "elsewhere.quiet()"])
            manager, body = f"{quiet}, {manager}", [*body, f"    {risk}", *self.block(depth, endings)]
        return [f"with {manager}:", *body]

    def simple(self):
        if self.random.random() < 0.6:
            return super().simple()
        x, holder = self.number(), self.pick(["table", "vars(box)", "config.__dict__", "vars(options)"])
        kept = self.pick(["table", "box", "items", "args", "bump", "lambda n: put(table, n)", "box.grow"])
        return self.pick(
            [
                *(f"assert {x} + bump()", f"elsewhere.keep({kept})", "elsewhere.poke()", "elsewhere.poke()"),
                *(f"operator.setitem({holder}, 'size', {x})", f"heapq.heappush(items, {x})"),
                *(f"bisect.insort(items, {x})", f"functools.reduce(put, [{x}], {holder})", "items.reverse()"),
                *(f"[{holder}].pop()['size'] = {x}", f"elsewhere.same({holder})['size'] = {x}"),
                *(f"next(iter([{holder}]))['size'] = {x}", f"dict(k={holder}).popitem()[1]['size'] = {x}"),
                *(f"sorted([{holder}], key=id)[0]['size'] = {x}", f"sorted([{holder}], key=put)"),
                *(f"collections.deque([{holder}])[0]['size'] = {x}", f"list(map(put, [{holder}]))"),
                *(f"collections.ChainMap({holder})['size'] = {x}", f"([{holder}] * 600)[9]['size'] = {x}"),
                f"groups = collections.defaultdict(list); groups[1].append(box); groups[1][0].size = {x}",
                *(f"pending = ({x} for _ in range(2))", "pending = map(bump, [1, 2])", "pending = later()"),
                *(
                    "pending = reversed(items)",
                    "view = table.values()",
                    f"Nosy() == {x}",
                    "[1].count(Nosy())",
                ),
                *(f"[*Nosy()][0].size = {x}", "nosy = Nosy(); nosy += table", f"globals()['a'] = {x}"),
                *("eval('put(table, 8)')", f"functools.partial(put, {holder})({x})", "items += [5]"),
            ]
        )
