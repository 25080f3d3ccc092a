"""Which names in a project only set how a run trains, and so cannot feed its data. It goes by names alone."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

# The Trainer's arguments that no library consults while it prepares data.
SETTINGS = frozenset(
    """
    per_device_train_batch_size per_device_eval_batch_size gradient_accumulation_steps num_train_epochs
    max_steps dataloader_drop_last learning_rate weight_decay max_grad_norm lr_scheduler_type warmup_steps
    warmup_ratio optim bf16 fp16 tf32 gradient_checkpointing eval_strategy evaluation_strategy eval_steps
    eval_delay eval_on_start save_strategy save_steps save_total_limit save_only_model logging_strategy
    logging_steps load_best_model_at_end metric_for_best_model greater_is_better report_to run_name
    """.split()  # noqa: SIM905
)
SHOWN = "<shown>"  # stands for the terminal and the log, as a name that values go to

_DERIVED = dict.fromkeys(("train_batch_size", "_train_batch_size"), "per_device_train_batch_size")
# A library may read a key without naming it, so a key must also sound like a setting.
_SETTING_KEY = re.compile(r"(?i)batch|bs|accum|epoch|step|lr|learning|warmup|decay")
_PURE_CALL = re.compile(r"int|float|str|len|max|min|round|ceil|floor|get|getenv|field|device_count|is_\w+")
_SHOWS = re.compile(r"print|(?:logg(?:er|ing)|log)\.(?:debug|info|warning)")


class Binding(NamedTuple):
    name: str
    node: ast.AST | None  # what to leave out of a digest when the name is a setting
    is_key: bool  # an attribute, a key or a flag, rather than a variable


class Dataflow(NamedTuple):
    bindings: tuple[Binding, ...]
    reads: frozenset[tuple[str, str | None]]  # a name, and the name that it goes to; None for anywhere


def only_settings(flows: Iterable[Dataflow], settings: frozenset[str]) -> frozenset[str]:
    """The names that lead to one of `settings`, and to nothing else."""
    flows = list(flows)
    reads = frozenset[tuple[str, str | None]]().union(*(flow.reads for flow in flows))
    keys = {binding.name for flow in flows for binding in flow.bindings if binding.is_key}
    doubtful = {name for name in keys if not _SETTING_KEY.search(name)}
    names = set(settings)
    while more := {name for name, target in reads if target in names} - names - doubtful:
        names |= more
    names.add(SHOWN)
    while leaking := {name for name, target in reads if target not in names} & names:
        names -= leaking
    return frozenset(names)


def of_python(
    tree: ast.AST, parameters: Mapping[str, tuple[str, ...]], takes_settings: Callable[[str], bool]
) -> Dataflow:
    """`parameters` are those of the project's own functions, and `takes_settings` knows arguments classes."""
    visitor = _Visitor(parameters, takes_settings)
    visitor.visit(tree)
    return Dataflow(tuple(visitor.bindings), frozenset(visitor.reads))


def of_config(config: object, key: str | None = None) -> Dataflow:
    """Its keys, and the keys that `${...}` reads."""
    if isinstance(config, dict):
        flows = [of_config(value, str(name)) for name, value in config.items()]
    else:
        flows = [of_config(each, key) for each in config] if isinstance(config, list) else []
    read = re.findall(r"\w+", config) if isinstance(config, str) and "${" in config else []
    bindings = [Binding(key, None, True)] if key else []
    return Dataflow(
        (*bindings, *(binding for flow in flows for binding in flow.bindings)),
        frozenset((name, key) for name in read).union(*(flow.reads for flow in flows)),
    )


class _Visitor(ast.NodeVisitor):
    def __init__(
        self, parameters: Mapping[str, tuple[str, ...]], takes_settings: Callable[[str], bool]
    ) -> None:
        self._parameters, self._takes_settings = parameters, takes_settings
        self._target: str | None = None
        self.bindings: list[Binding] = []
        self.reads: set[tuple[str, str | None]] = set()

    def _bind(self, name: str | None, value: ast.AST, whole: ast.AST, is_key: bool = False) -> None:
        if name is None or self._target or not _is_pure(value):
            self.visit(value)
            return
        self.bindings.append(Binding(name, whole, is_key))
        self._target = name
        self.visit(value)
        self._target = None

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self.reads.add((node.id, self._target))

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.reads.add((_DERIVED.get(node.attr, node.attr), self._target))
        self._visit_owner(node.value)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self.visit(node.slice)
        self._visit_owner(node.value)

    def _visit_owner(self, node: ast.AST) -> None:
        """An object that holds a setting is not one itself."""
        target, self._target = self._target, None
        self.visit(node)
        self._target = target

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str) and node.value.isidentifier():
            self.reads.add((node.value, self._target))

    def visit_alias(self, node: ast.alias) -> None:
        if node.asname:
            self.reads.add((node.name, node.asname))

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        match node.targets if isinstance(node, ast.Assign) else [node.target]:
            case [ast.Name(id=name)] if node.value:
                self._bind(name, node.value, node, is_key=isinstance(node, ast.AnnAssign) and name.islower())
            case [ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name)))] if node.value:
                self._bind(name, node.value, node, is_key=True)
            case _:
                self.generic_visit(node)

    visit_AnnAssign = visit_AugAssign = visit_Assign

    def visit_Expr(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Constant():
                self.bindings.append(Binding(SHOWN, node, False))
            case ast.Call(func=callee, args=args, keywords=[]) if _SHOWS.fullmatch(_dotted(callee)):
                self._bind(SHOWN, ast.Tuple(args, ast.Load()), node)
            case _:
                self.generic_visit(node)

    def visit_Dict(self, node: ast.Dict) -> None:
        for key, value in zip(node.keys, node.values, strict=True):
            if isinstance(key, ast.Constant) and isinstance(key.value, str):
                self._bind(key.value, value, value, is_key=True)
            else:
                self.visit(ast.Tuple([key, value] if key else [value], ast.Load()))

    def visit_arguments(self, node: ast.arguments) -> None:
        positional = [*node.posonlyargs, *node.args]
        pairs = [*zip(positional[::-1], node.defaults[::-1], strict=False)]
        for parameter, default in [*pairs, *zip(node.kwonlyargs, node.kw_defaults, strict=True)]:
            if default:
                self._bind(parameter.arg, default, default)

    def visit_Call(self, node: ast.Call) -> None:
        self._visit_owner(node.func)
        callee = _dotted(node.func)
        last, own = callee.rpartition(".")[2], self._parameters.get(callee, ())
        if any(isinstance(each, ast.Starred) for each in node.args):
            own = ()
        for index, value in enumerate(node.args):
            self._bind(own[index] if index < len(own) else None, value, value)
        for keyword in node.keywords:
            name = keyword.arg
            if name == "default" and last == "add_argument":
                name = _destination(node)
            elif not (name in own or callee == "dict" or (name in SETTINGS and self._takes_settings(last))):
                name = None
            self._bind(name, keyword.value, keyword, is_key=name not in own)


def _is_pure(value: ast.AST) -> bool:
    """Whether leaving it out hides no effect, and no setting of another name."""
    return not any(
        isinstance(node, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom | ast.Lambda)
        or (isinstance(node, ast.Dict) and node is value)
        or (isinstance(node, ast.Call) and not _PURE_CALL.fullmatch(_dotted(node.func).rpartition(".")[2]))
        for node in ast.walk(value)
    )


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _destination(call: ast.Call) -> str | None:
    """The attribute that an option of argparse fills."""
    if any(keyword.arg == "dest" for keyword in call.keywords):
        return None
    flags = (each.value for each in call.args if isinstance(each, ast.Constant))
    return next((flag[2:].replace("-", "_") for flag in map(str, flags) if flag.startswith("--")), None)
