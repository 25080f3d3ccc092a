"""Reads the parameters of a library's classes from its source, which is parsed and never run."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from steplint.environment import parameters
from steplint.environment.parameters import last_name, literal, strings
from steplint.trainer.catalog import ANY_KEYWORD, BASE, Parameter

MAX_INDIRECTION = 12  # imports and base classes, one through another

_TRANSFORMERS_MODULES = {
    "TrainingArguments": "training_args",
    "Seq2SeqTrainingArguments": "training_args_seq2seq",
    "Trainer": "trainer",
    "Seq2SeqTrainer": "trainer_seq2seq",
    "AcceleratorConfig": "trainer_pt_utils",
}
_ENUMERATIONS = {"fsdp": "FSDPOption", "debug": "DebugOption"}  # some releases annotate them as text
_INTEGRATIONS = ("transformers.integrations.integration_utils", "transformers.integrations")


class Definition(NamedTuple):
    module: str
    node: ast.stmt


class Module(NamedTuple):
    defined: dict[str, ast.stmt]
    imported: dict[str, tuple[str, str]]  # by local name: the module and its own name there


class Package:
    """`read` gives the text of a path such as `trl/trainer/utils.py`, or None."""

    def __init__(self, name: str, read: Callable[[str], str | None]) -> None:
        self.name = name
        self._read = read
        self._modules: dict[str, Module] = {}

    def parameters(self, class_name: str) -> dict[str, Parameter] | None:
        """What a public class accepts. A base class in transformers is left as a BASE entry."""
        for module in self._homes(class_name):
            if found := self._find(module, class_name):
                return self._accepted(found, 0) or None
        return None

    def _homes(self, class_name: str) -> Iterator[str]:
        if self.name == "transformers":
            yield f"transformers.{_TRANSFORMERS_MODULES.get(class_name)}"
            return
        yield self.name
        yield f"{self.name}.trainer"
        method = class_name.removesuffix("Config").removesuffix("Trainer")
        yield f"{self.name}.experimental.{'online_dpo' if method == 'OnlineDPO' else method.lower()}"

    def _accepted(self, definition: Definition, depth: int) -> dict[str, Parameter]:
        module, node = definition
        if not isinstance(node, ast.ClassDef) or depth > MAX_INDIRECTION:
            return {}
        constructors = (each for each in node.body if isinstance(each, ast.FunctionDef))
        constructor = next((each for each in constructors if each.name == "__init__"), None)
        if constructor and not constructor.args.vararg:  # with `*args` it only forwards to its base
            accepted = self._signature(constructor)
        else:
            accepted = {}
            for base in reversed(node.bases):
                accepted |= self._inherited(module, last_name(base), depth)
            if any(last_name(decorator) == "dataclass" for decorator in node.decorator_list):
                accepted |= {field.name: field for field in self._fields(module, node)}
        for name, text in parameters.documented(ast.get_docstring(node, clean=False) or "").items():
            if name in accepted and text:
                accepted[name] = accepted[name]._replace(doc=text)
        return accepted

    def _inherited(self, module: str, base: str, depth: int) -> dict[str, Parameter]:
        if found := self._find(module, base):
            return self._accepted(found, depth + 1)
        home, name = self._module(module).imported.get(base, ("transformers", base))
        if home.partition(".")[0] == "transformers" and name in _TRANSFORMERS_MODULES:
            return {BASE: Parameter(BASE, f"transformers.{name}")}
        return {}

    def _signature(self, constructor: ast.FunctionDef) -> dict[str, Parameter]:
        spec = constructor.args
        positional = spec.args[1:]
        defaults = [*[None] * (len(positional) - len(spec.defaults)), *spec.defaults, *spec.kw_defaults]
        accepted = {
            argument.arg: Parameter(
                argument.arg,
                parameters.type_text(argument.annotation),
                default and literal(default),
                required=default is None,
                keyword_only=argument in spec.kwonlyargs,
            )
            for argument, default in zip([*positional, *spec.kwonlyargs], defaults, strict=False)
        }
        for decorator in constructor.decorator_list:
            if isinstance(decorator, ast.Call) and last_name(decorator) == "deprecate_kwarg":
                for old in strings(decorator.args[0] if decorator.args else None):
                    accepted.setdefault(old, Parameter(old, keyword_only=True, deprecated=True))
        if spec.kwarg:
            accepted[ANY_KEYWORD] = Parameter(ANY_KEYWORD, keyword_only=True)
        return accepted

    def _fields(self, module: str, node: ast.ClassDef) -> Iterator[Parameter]:
        for statement in node.body:
            if not isinstance(statement, ast.AnnAssign) or last_name(statement.annotation) == "ClassVar":
                continue
            value = statement.value
            if value is None or last_name(value) == "field":
                options = parameters.keywords(value)
            else:
                options = {"default": value}
            if literal(options.get("init")) is not False:
                yield self._field(module, last_name(statement.target), statement.annotation, options)

    def _field(self, module: str, name: str, annotation: ast.expr, options: dict[str, ast.expr]) -> Parameter:
        metadata = parameters.metadata(options)
        help_text = " ".join(strings(metadata.get("help")))
        required = "default" not in options and "default_factory" not in options
        enumeration = ast.Name(_ENUMERATIONS[name]) if name in _ENUMERATIONS else annotation
        members = self._integrations() if name == "report_to" else self._members(module, enumeration)
        return Parameter(
            name,
            parameters.type_text(annotation),
            None if required else parameters.field_default(options),
            members or self._offered(module, annotation, metadata.get("choices")),
            enumerated=bool(members),
            required=required,
            deprecated=help_text.lower()
            .lstrip("[(")
            .removeprefix("this argument is ")
            .startswith("deprecated"),
            doc=help_text,
        )

    def _members(self, module: str, annotation: ast.expr) -> tuple[str, ...]:
        """The values of the enumeration that an annotation names."""
        names = (each.id for each in ast.walk(annotation) if isinstance(each, ast.Name))
        for name in names:
            found = name.endswith(("Strategy", "Type", "Names", "Option")) and self._find(module, name)
            if found and isinstance(found.node, ast.ClassDef):
                members = (each.value for each in found.node.body if isinstance(each, ast.Assign))
                return tuple(value for member in members for value in strings(member))
        return ()

    def _offered(self, module: str, annotation: ast.expr, choices: ast.expr | None) -> tuple[str, ...]:
        """The values that a command line parser allows."""
        for member in parameters.alternatives(annotation):
            if isinstance(member, ast.Subscript) and last_name(member) == "Literal":
                return strings(member.slice)
        if isinstance(choices, ast.Call) and isinstance(choices.func, ast.Attribute):  # `levels.keys()`
            return self._constant(module, last_name(choices.func.value))
        if isinstance(choices, ast.Name):
            return self._constant(module, choices.id)
        return strings(choices)

    def _integrations(self) -> tuple[str, ...]:
        tables = (self._constant(module, "INTEGRATION_TO_CALLBACK") for module in _INTEGRATIONS)
        return next(((*names, "all", "none") for names in tables if names), ())

    def _constant(self, module: str, name: str) -> tuple[str, ...]:
        if name == "trainer_log_levels":  # built by calls, from the table of the logging module
            return (*self._constant("transformers.utils.logging", "log_levels"), "passive")
        found = self._find(module, name)
        return strings(found.node.value) if found and isinstance(found.node, ast.Assign) else ()

    def _find(self, module: str, name: str) -> Definition | None:
        for _ in range(MAX_INDIRECTION):
            defined, imported = self._module(module)
            if name in defined:
                return Definition(module, defined[name])
            if name not in imported:
                break
            module, name = imported[name]
        return None

    def _module(self, name: str) -> Module:
        if name not in self._modules:
            self._modules[name] = self._parse(name) if name.partition(".")[0] == self.name else Module({}, {})
        return self._modules[name]

    def _parse(self, name: str) -> Module:
        module, path = Module({}, {}), name.replace(".", "/")
        text = self._read(f"{path}.py")
        parents = name.split(".")[: None if text is None else -1]
        try:
            statements = ast.parse(text or self._read(f"{path}/__init__.py") or "").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return module
        for statement in _top_level(statements):
            match statement:
                case ast.ClassDef(name=defined) | ast.Assign(targets=[ast.Name(defined)]):
                    module.defined[defined] = statement
                case ast.ImportFrom(source, aliases, level):
                    start = parents[: len(parents) - level + 1] if level else []
                    home = ".".join([*start, source] if source else start)
                    module.imported.update({each.asname or each.name: (home, each.name) for each in aliases})
        return module


def _top_level(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Lazy packages list their exports under `if TYPE_CHECKING`."""
    for statement in statements:
        if isinstance(statement, ast.If | ast.Try | ast.With):
            yield from _top_level(statement.body)
        else:
            yield statement
