"""A run as the rules see it, and the one place that decides how severe a finding is."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from steplint.frameworks import deepspeed
from steplint.frameworks.manifests import MANIFESTS
from steplint.frameworks.registry import framework_for
from steplint.frameworks.violations import Violation
from steplint.model.arguments import Argument, Arguments, Moment, Syntax
from steplint.model.declaration import Role
from steplint.model.files import Files
from steplint.model.finding import Finding, Fix, Severity
from steplint.model.origin import DEFAULT, Common
from steplint.model.release import Release
from steplint.model.run import Run
from steplint.model.settings import Settings
from steplint.model.value import Certainty, Opaque, Value, derived, unknown
from steplint.rules.origins import RuleOrigin
from steplint.rules.support import edits
from steplint.rules.support.accepted import class_parameters
from steplint.rules.support.spelling import spelt
from steplint.runs.facts.startable import release_to_check
from steplint.text.phrases import counted, listed
from steplint.text.span import Span
from steplint.trainer.catalog import Parameter
from steplint.trainer.checks import EVERY_RELEASE, Era
from steplint.trainer.schedulers import ADAPTIVE

Findings = Iterator[Finding]
Mark = Argument | Span | str | None  # a name stands for its argument

_SCHEDULER_METHODS = ("create_scheduler", "create_optimizer_and_scheduler")
_OPTIMIZER_KEYWORDS = ("optimizers", "optimizer_cls_and_kwargs")
_ANY_FLAG = unknown(RuleOrigin.ANY_FLAG())
_OWN_CONSTRUCTOR = unknown(RuleOrigin.OWN_CONSTRUCTOR())


class RuleContext:
    def __init__(self, run: Run, settings: Settings, files: Files) -> None:
        self.framework = framework_for(run)
        self.settings, self.files = settings, files
        self.declaration = declaration = run.declaration
        self.vocabulary = self.framework.vocabulary(run)
        # Of another library's arguments class, even the familiar names may mean something else.
        self.is_understood = bool(self.vocabulary.inherits or self.vocabulary.options)
        self.release = run.facts.versions["transformers"]
        roles = {site.role for site in declaration.sites}
        self.has_script = Role.SCRIPT in roles
        if declaration.reads_flags and roles == {Role.SCRIPT} and not declaration.arguments.hidden:
            # Nobody starts such a script without flags, so its defaults say nothing of a run.
            run = self._with(run, replace(declaration.arguments, hidden=_ANY_FLAG))
        elif roles == {Role.SCRIPT} and (left_open := _left_open(declaration.arguments)):
            run = self._with(
                run, replace(declaration.arguments, given={**declaration.arguments.given, **left_open})
            )
        self.run, self.spec, self.plan = run, run.spec, run.plan
        self.arguments = run.declaration.arguments

    @cached_property
    def parameters(self) -> Mapping[str, Parameter]:
        """Of the library class that is given the arguments."""
        return (self.vocabulary.inherits and self.parameters_of(self.vocabulary.inherits)) or {}

    @cached_property
    def constructed(self) -> "RuleContext":
        """The run as the constructor of its arguments saw it, which checks nothing that is assigned later."""
        given = self.arguments.given
        if not self.vocabulary.inherits:
            first = Arguments(hidden=unknown(RuleOrigin.BUILT_BY_FRAMEWORK()))
        else:
            originals = {name: found for name, each in given.items() if (found := _original(each))}
            first = replace(self.arguments, given=originals)
            if "__post_init__" in self.declaration.own_methods:
                first = first.overridden_by(Arguments(hidden=_OWN_CONSTRUCTOR))
            elif all(argument.moment is Moment.CONSTRUCTED for argument in given.values()):
                return self
        return RuleContext(self._with(self.run, first), self.settings, self.files)

    @cached_property
    def for_names(self) -> "RuleContext":
        """The run on the releases that its names are checked against: not one that was chosen to fit them."""
        facts = self.run.facts
        versions = {name: release_to_check(self.run, name) or it for name, it in facts.versions.items()}
        if versions == facts.versions:
            return self
        return RuleContext(
            replace(self.run, facts=replace(facts, versions=versions)), self.settings, self.files
        )

    @cached_property
    def trainer_keywords(self) -> Arguments:
        """What the library's Trainer is given; all unknown unless that call is in sight."""
        trainer = self.declaration.trainer
        if trainer is None or "__init__" in trainer.own_methods:
            return Arguments(hidden=_OWN_CONSTRUCTOR)
        return trainer.keywords

    @cached_property
    def in_own_layout(self) -> bool:
        """Whether it is part of a project's own config, whose code is out of sight and may rework it."""
        declaration = self.declaration
        if declaration.class_name or declaration.launch:
            return False
        anchor, given = declaration.sites[0].anchor, declaration.arguments.given
        is_indented = anchor.column > 0 and any(each.syntax is Syntax.YAML for each in given.values())
        if is_indented or any(each.text and each.text.covers(anchor) for each in declaration.neighbours):
            return True
        has_sections = any(each.nested and name not in self.parameters for name, each in given.items())
        return has_sections and self.run.framework == "transformers"

    @property
    def releases(self) -> list[Value[Release]]:
        """Of the libraries that define its arguments class."""
        libraries = {"transformers", (self.vocabulary.inherits or "").partition(".")[0]}
        return [release for name, release in self.run.facts.versions.items() if name in libraries]

    @property
    def knows_releases(self) -> bool:
        return all(release.certainty is Certainty.EXACT for release in self.releases)

    @property
    def is_catalogued(self) -> bool:
        return self.release.value is None or MANIFESTS.libraries["transformers"].knows(self.release.value)

    @property
    def best_metric(self) -> Value[str]:
        """None if the run has none. The constructor chooses the loss for those that need one."""
        stated, first = self.spec.metric_for_best_model, self.constructed.spec
        if not stated.known or stated.value is not None:
            return stated
        is_needed = first.load_best_model_at_end.value or first.scheduler.value in ADAPTIVE
        chosen = derived("loss", DEFAULT, first.load_best_model_at_end, first.scheduler)
        return chosen if is_needed else chosen.carrying(None)

    @property
    def may_train(self) -> bool:
        """False for a Trainer that only evaluates or predicts."""
        trainer = self.declaration.trainer
        return trainer is None or trainer.trains or not self.lacks_keyword("train_dataset")

    @property
    def evaluates(self) -> bool:
        """Whether the arguments ask for evaluation during training."""
        return self.spec.evaluation.strategy.value in ("steps", "epoch")

    @property
    def model(self) -> Opaque | None:
        model = self.trainer_keywords.get("model").value
        return model if isinstance(model, Opaque) else None

    @property
    def bare_model(self) -> Opaque | None:
        """The model, if it comes straight from transformers and nothing in sight adds adapters."""
        model = self.model
        is_plain = "peft" not in self.declaration.imports and self.lacks_keyword("peft_config")
        return model if model and is_plain and model.name.startswith("transformers.") else None

    @property
    def callbacks(self) -> list[str] | None:
        """Their classes, with an empty name for one that is not known; None if there may be more."""
        given = self.trainer_keywords.get("callbacks")
        if isinstance(given.value, list | tuple):
            return [each.name if isinstance(each, Opaque) else "" for each in given.value]
        return [] if self.lacks_keyword("callbacks") else None

    @property
    def own_optimizers(self) -> Argument | None:
        """The Trainer's `optimizers`, if it is known to hold an optimizer."""
        pair = self.trainer_keywords.get("optimizers").value
        return self.keyword("optimizers") if isinstance(pair, list | tuple) and any(pair[:1]) else None

    @property
    def low_rank_optimizer(self) -> Argument | None:
        """`optim`, if it has the Trainer build a GaLore or APOLLO optimizer."""
        optim, trainer = self.argument("optim"), self.declaration.trainer
        parameter = self.parameters.get("optim")
        if not (optim and parameter and optim.value.value in parameter.choices):
            return None
        if trainer and (trainer.subclassed or any(name in trainer.keywords for name in _OPTIMIZER_KEYWORDS)):
            return None
        return optim if str(optim.value.value).startswith(("galore_", "apollo_")) else None

    @property
    def uses_trainers_scheduler(self) -> bool:
        """Whether nothing in sight takes the place of the scheduler that the arguments describe."""
        trainer = self.declaration.trainer
        overrides = trainer and not trainer.own_methods.isdisjoint(_SCHEDULER_METHODS)
        if overrides or (trainer and "optimizers" in trainer.keywords):
            return False
        return "scheduler" not in deepspeed.config(self.declaration, self.files)

    def keyword(self, name: str) -> Argument | None:
        """The Trainer's keyword, if it is known not to be None."""
        argument = self.trainer_keywords.given.get(name)
        return argument if argument and argument.value.value is not None else None

    def is_trainer_keyword(self, argument: Argument) -> bool:
        return self.trainer_keywords.given.get(argument.name) is argument

    def lacks_keyword(self, name: str) -> bool:
        value = self.trainer_keywords.get(name)
        return value.known and value.value is None

    def switched_on(self, name: str) -> Argument | None:
        argument = self.argument(name)
        return argument if argument and self.arguments.flag(argument.name).value else None

    def is_flag(self, argument: Argument) -> bool:
        """Whether argparse reads it, as opposed to a framework's `key=value`."""
        launch = self.declaration.launch
        flag = launch.flags.given.get(argument.name) if launch else None
        return flag is not None and argument.syntax is Syntax.FLAG and flag.key == argument.key

    def parameters_of(self, class_name: str) -> Mapping[str, Parameter] | None:
        return class_parameters(class_name, self.run, self.settings, self.files)

    def is_patched(self, class_name: str | None) -> bool:
        """Whether another library replaces the class with one that translates or drops unknown names."""
        return self.framework.translates_names and not (class_name or "").startswith("transformers.")

    def argument(self, name: str) -> Argument | None:
        """By the Trainer's newest name for it."""
        older = self.run.argument("evaluation_strategy") if name == "eval_strategy" else None
        return older or self.run.argument(name)

    def own_name(self, name: str) -> str:
        """As this run's files write it, or would have to."""
        if argument := self.argument(name):
            return argument.name
        if name == "eval_strategy" and "evaluation_strategy" in self.parameters:
            return name if name in self.parameters else "evaluation_strategy"
        return self.run.keys.get(name, name)

    def is_improbable(self, value: Value[object]) -> bool:
        """Whether it rests on one device, in a run that most likely has several."""
        return "devices" in value.assumes and self.run.facts.several_devices_likely

    def at_first_evaluation(self, *basis: Value[object]) -> Severity | None:
        """The severity of a crash at the first evaluation; None if there is none."""
        count, strategy = self.plan.evaluations, self.spec.evaluation.strategy
        if not self.evaluates or count.value == 0 or not self.may_train:
            return None
        is_sure = count.certainty is Certainty.EXACT or strategy.value == "epoch"
        return graded(Severity.ERROR if is_sure else Severity.WARNING, [strategy, *basis])

    def during(self, era: Era) -> bool:
        return era.has(self.release.value)

    def library(self, name: str = "transformers") -> str:
        """As in `transformers 5.27.1 (assumed)`."""
        release = self.run.facts.versions[name]
        return f"{name} {release.value}" + ("" if release.certainty is Certainty.EXACT else " (assumed)")

    def crash(
        self,
        message: str,
        *marks: Mark,
        basis: Iterable[Value[object]] = (),
        era: Era = EVERY_RELEASE,
        fixes: tuple[Fix, ...] = (),
    ) -> Findings:
        """Nothing outside `era`; an error if the library is sure to raise, given the values in `basis`."""
        basis = [*basis, *([] if era == EVERY_RELEASE else [self.release])]
        arguments = [mark for mark in self._marked(marks) if isinstance(mark, Argument)]
        basis += [argument.value for argument in arguments if argument.value.known]
        # A caller that is out of sight may pass another value than a parameter's default.
        is_passed = self.declaration.uncalled and any(each.literal != each.text for each in arguments)
        is_doubtful = is_passed or self.in_own_layout or self.is_patched(self.declaration.class_name)
        gravest = Severity.WARNING if is_doubtful else Severity.ERROR
        if self.in_own_layout and any(value.origin.find(Common.DEFAULT) for value in basis):
            gravest = Severity.INFORMATION  # the project's code is as likely to supply what is left out
        if any(value.certainty is not Certainty.EXACT for value in basis):
            fixes = tuple(replace(fix, safe=False) for fix in fixes)
        if era == EVERY_RELEASE or self.during(era):
            yield self.finding(graded(gravest, basis), message, *marks, fixes=fixes)

    def warn(self, message: str, *marks: Mark, fixes: tuple[Fix, ...] = ()) -> Finding:
        return self.finding(Severity.WARNING, message, *marks, fixes=fixes)

    def note(self, message: str, *marks: Mark, fixes: tuple[Fix, ...] = ()) -> Finding:
        return self.finding(Severity.INFORMATION, message, *marks, fixes=fixes)

    def finding(self, level: Severity, message: str, *marks: Mark, fixes: tuple[Fix, ...] = ()) -> Finding:
        """At the first of `marks` that the files have, or else where the run is listed."""
        anchor = max(self.declaration.sites, key=lambda site: site.role).anchor
        (span, _), *related = [place for mark in self._marked(marks) if (place := _place(mark))] or [
            (anchor, "")
        ]
        if self.run.untraced:  # the code that reads this config may make anything of it, or of an edit
            level, fixes = max(level, Severity.INFORMATION), ()
        return Finding("", level, message, span, fixes, tuple(related))  # the registry adds the rule's name

    def report(self, severity: Severity, violations: Iterable[Violation]) -> Findings:
        """What a framework refuses or overrides."""
        for message, names, basis, remedies in violations:
            if not self.is_improbable(basis):
                marks = map(self.arguments.given.get, names)
                yield self.finding(graded(severity, [basis]), message, *marks, fixes=self.fix(*remedies))

    def fix(self, *remedies: Mapping[str, object], title: str = "", safe: bool = False) -> tuple[Fix, ...]:
        """A fix for each set of new values that the files allow. None removes an argument."""
        fixes = []
        for values in remedies:
            own = {name if name in self.arguments else self.own_name(name): values[name] for name in values}
            if changes := edits.changes(self.run, own, self.files):
                fixes.append(Fix(title or _title(own), changes, safe, own))
        return tuple(fixes)

    def _marked(self, marks: Iterable[Mark]) -> list[Argument | Span | None]:
        return [self.argument(mark) if isinstance(mark, str) else mark for mark in marks]

    def _with(self, run: Run, arguments: Arguments) -> Run:
        declaration = replace(run.declaration, arguments=arguments)
        spec, plan = self.framework.plan(declaration, run.facts, run.dataset)
        return replace(run, declaration=declaration, spec=spec, plan=plan)


def graded(severity: Severity, basis: Iterable[Value[object]]) -> Severity:
    """Lowers `severity` to what the least certain of the values that it rests on allows."""
    for value in basis:
        if value.certainty >= Certainty.AT_MOST or "devices" in value.assumes:
            return max(severity, Severity.INFORMATION)
        if value.certainty is Certainty.ASSUMED:
            severity = max(severity, Severity.WARNING)
    return severity


def at_longest(steps: Value[int]) -> str:
    """As in `at most 300 steps`.

    Fewer examples and more devices only shorten a run. So that a run is too short holds for every value of
    an upper bound or an assumed device count, and may be a warning.
    """
    is_bound = steps.certainty is Certainty.AT_MOST or "devices" in steps.assumes
    return "at most " * is_bound + counted(steps.value or 0, "step")


def _left_open(arguments: Arguments) -> dict[str, Argument]:
    """An option or a parameter that defaults to None is there for the user to give."""
    return {
        name: replace(argument, value=_ANY_FLAG)
        for name, argument in arguments.given.items()
        if argument.value.known and argument.value.value is None
        if argument.value.origin.find(Common.OVERRIDABLE)
    }


def _original(argument: Argument | None) -> Argument | None:
    while argument and argument.moment is not Moment.CONSTRUCTED:
        if argument.syntax is not Syntax.ASSIGNMENT and not argument.replaces:
            return replace(argument, moment=Moment.CONSTRUCTED)  # changed out of sight, and so unknown
        argument = argument.replaces
    return argument


def _place(mark: Argument | Span | None) -> tuple[Span, str] | None:
    if isinstance(mark, Argument):
        span = mark.span or mark.value.span
        return span and (span, f"{mark.name} is set here")
    return mark and (mark, "the run's other part is here")


def _title(values: Mapping[str, object]) -> str:
    settings = [
        f"{name} to {spelt(value, Syntax.KEYWORD)}" for name, value in values.items() if value is not None
    ]
    removals = [name for name, value in values.items() if value is None]
    parts = [f"{verb} {listed(items)}" for verb, items in (("set", settings), ("remove", removals)) if items]
    title = ", and ".join(parts)
    return title[:1].upper() + title[1:]
