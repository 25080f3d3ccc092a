"""Branches, loops and functions. Unreachable code is still read, as dormant, to find its commands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from steplint.shell import patterns
from steplint.shell.builtins import Builtins, arguments_of
from steplint.shell.conditions import both_hold, either_holds
from steplint.shell.dependence import Dependence, names_in
from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Script, String, hole, known_text
from steplint.shell.state import MAYBE, NO, UNSET, YES, Outcome, State, defaulted, merged, with_defaults
from steplint.syntax.shell.tree import Case, Chain, Command, For, If, RawWord, While

MAX_ITERATIONS = 64
MAX_RECURSION = 4

Action = Callable[[], object]


class Flow(Builtins, ABC):
    jumps: dict[str, list[list[State]]]  # for each kind of jump, the states that have left for each target
    running: list[Command]  # the bodies of the functions and files that have not yet returned
    dependence: Dependence
    trials: int  # above 0 while a loop is run only to see what it changes

    @abstractmethod
    def run(self, command: Command) -> Outcome: ...

    def branch(
        self, condition: Outcome, test: Command | None, then: Action, otherwise: Action = lambda: None
    ) -> None:
        before = self.state
        if condition.succeeds is False:
            then, otherwise = otherwise, then
        certain = condition.succeeds is not None and not condition.presumed
        with self._choosing_by(test) as dependents:
            self.state = before.copy()
            then()
            usual, self.state = (
                self.state,
                self._unreachable(before, dependents) if certain else before.copy(),
            )
            otherwise()
        if certain:
            # After an `exit`, only the other side leads to what follows.
            self.state = self.state if usual.dormancy > before.dormancy else usual
        elif condition.presumed:
            self.state = with_defaults(usual, self.state, condition.presumed, self.script.whole)
        else:
            self.state = merged([usual, self.state], self.script.whole)

    @contextmanager
    def _choosing_by(self, test: Command | RawWord | None) -> Iterator[set[str]]:
        """Surrounds the sides of a branch, and gives the variables that rest on its condition."""
        tested = names_in(test, self.script.text)
        dependents = self.dependence.dependents(tested)
        self.spend(len(dependents) // 50)
        with self.dependence.under(tested):
            yield dependents

    def _unreachable(self, before: State, dependents: set[str]) -> State:
        """The start of code that only runs with other settings."""
        state = before.copy(dormancy=1)
        why = hole(ShellOrigin.OTHER_SETTING, self.script.whole)
        for name in dependents & state.variables.keys():
            state.invalidate(name, why)
        return state

    def any_of(self, actions: Sequence[Action]) -> Outcome:
        before, ends = self.state, []
        for action in actions if self.spend(len(actions)) else ():
            self.state = before.copy()
            action()
            ends.append(self.state)
        self.state = merged(ends or [before], self.script.whole)
        return MAYBE

    def run_if(self, command: If) -> Outcome:
        sides = partial(self.run, command.then), partial(self.run, command.otherwise)
        self.branch(self.run(command.condition), command.condition, *sides)
        return MAYBE

    def run_chain(self, chain: Chain) -> Outcome:
        outcome = self.run(chain.first)
        for connective, command in chain.rest:
            if connective == "&&":
                outcome = both_hold(outcome, self._run_when(outcome, chain.first, command))
            else:
                outcome = either_holds(outcome, self._run_when(~outcome, chain.first, command))
        return outcome

    def _run_when(self, condition: Outcome, test: Command, command: Command) -> Outcome:
        results: list[Outcome] = []
        self.branch(condition, test, lambda: results.append(self.run(command)))
        return results[0]

    def run_case(self, case: Case) -> Outcome:
        subject, before, matched = known_text(self.string(case.subject)), self.state, NO
        ends: list[State] = []
        with self._choosing_by(case.subject) as dependents:
            for words, body in case.arms:
                fits = self._fits(None if case.falls_through else subject, words)
                start = merged([before, *ends], self.script.whole) if case.falls_through else before
                may_run = case.falls_through or (fits != NO and matched != YES)
                self.state = start.copy() if may_run else self._unreachable(start, dependents)
                self.run(body)
                ends += [self.state] if may_run else []
                self.state, matched = before, either_holds(matched, fits)
        self.state = merged(ends if matched == YES else [before, *ends], self.script.whole)
        return MAYBE

    def _fits(self, subject: str | None, words: Sequence[RawWord]) -> Outcome:
        fits = NO
        for pattern in map(self.pattern, words):
            if pattern == "*":
                return YES
            matches = None if subject is None or pattern is None else patterns.matches(subject, pattern)
            fits = either_holds(fits, Outcome(matches))
        return fits

    def run_for(self, loop: For) -> Outcome:
        name = self.script.text[loop.name.start : loop.name.end]
        place = self.place_of(loop.name)
        if loop.words is None:
            arguments = self.state.lookup("@") or UNSET
            items = [Field(item, place, arguments.kind == "?") for item in arguments.items.values()]
        else:
            items = [item for field in self.fields(loop.words) for item in self.glob(field)]
        dormancy, unrolled = self.state.dormancy, 0
        with self.awaiting("break"):
            for item in items[:MAX_ITERATIONS]:
                if item.loose or self.state.dormancy > dormancy or not self.spend(1):
                    break
                self.state.assign(name, item.string, place)
                self._iterate(loop.body)
                unrolled += 1
            if not items or unrolled < len(items):
                why = hole(ShellOrigin.LOOP_VARIABLE, place, name)
                self.branch(
                    YES if items else NO,
                    None,
                    partial(self._repeat, loop.body, partial(self._bind, name, why)),
                )
        return MAYBE

    def _bind(self, name: str, why: String) -> None:
        self.state.assign(name, why, why[0].shown)

    def run_while(self, loop: While) -> Outcome:
        dormancy = self.state.dormancy
        with self.awaiting("break"):
            for count in range(MAX_ITERATIONS):
                before = dict(self.state.variables)
                outcome = self.run(loop.condition)
                if outcome == NO and not count:
                    self._skip(loop.body)
                if outcome == NO or self.state.dormancy > dormancy:
                    return MAYBE
                if outcome != YES or not self.spend(1):
                    break
                self._iterate(loop.body)
                self.run(loop.step)
                if before == self.state.variables:
                    break
            self._repeat(loop.body, lambda: (self.run(loop.step), self.run(loop.condition)))
        return MAYBE

    def _skip(self, body: Command) -> None:
        """A loop that is never entered reads the script's options, unless arguments are in sight."""
        before = self.state
        self.state = before.copy(dormancy=1)
        self._iterate(body)
        changed, self.state = self.state.variables, before
        for name, variable in before.variables.items() if "@" not in before.variables else ():
            if changed.get(name) is not variable and not variable.kind and variable.scalar:
                before.variables[name] = variable._replace(items={"0": defaulted(variable.scalar, "@")})

    def _iterate(self, body: Command, prepare: Action = lambda: None) -> None:
        prepare()
        with self.awaiting("continue"):
            self.run(body)

    def changed_by(self, action: Action) -> set[str]:
        """The variables that `action` may change. It leaves no trace but what it makes volatile."""
        before, self.state = self.state, self.state.copy(dormancy=1)
        self.trials += 1
        with self.awaiting("break"):
            action()
        self.trials -= 1
        after, self.state = self.state, before
        before.volatile, before.unseen = after.volatile, after.unseen
        return {name for name, value in after.variables.items() if before.variables.get(name) is not value}

    def _repeat(self, body: Command, prepare: Action) -> None:
        """Runs a body an unknown number of times: whatever one round changes is unknown in the next."""
        before, lost, why = self.state, set[str](), hole(ShellOrigin.LOOP, self.script.whole)
        while self.spend(1):
            changed = self.changed_by(partial(self._iterate, body, prepare))
            if changed <= lost:
                break
            lost |= changed
            for name in changed:
                before.invalidate(name, why)
        else:
            before.invalidate_all(why)
        self.state = before.copy()
        self._iterate(body, prepare)
        self.state = merged([before, self.state], self.script.whole)

    def call(
        self, body: Command, script: Script, words: Sequence[Field] | None, scoped: bool = True
    ) -> Outcome:
        """Runs a function, or a file, which is not `scoped`. With None for `words` the arguments stay."""
        if sum(body is running for running in self.running) >= (MAX_RECURSION if scoped else 1):
            self.state.invalidate_all(hole(ShellOrigin.RECURSION, script.whole))
            return MAYBE
        outer, self.script = self.script, script
        saved = {} if words is None else {"@": self.state.variables.get("@")}
        self.running.append(body)
        self.scopes += scoped
        if words is not None:
            self.state.variables["@"] = arguments_of(words)
        with self.awaiting("return") as returns:
            outcome = self.run(body)
        self.scopes -= scoped
        shadowed = self.state.shadowed.items()
        self.state.restore(saved | {name: old for (depth, name), old in shadowed if depth > self.scopes})
        self.state.shadowed = {key: old for key, old in shadowed if key[0] <= self.scopes}
        self.running.pop()
        self.script = outer
        return MAYBE if returns else outcome

    def jump(self, name: str, words: Sequence[Field]) -> None:
        """`exit`, `return`, `break` or `continue`. What follows it is dormant."""
        count = words[0].text if words and name in ("break", "continue") else "1"
        levels = int(count) if count in tuple("123456789") else 1
        if waiting := self.jumps[name]:
            waiting[-min(levels, len(waiting))].append(self.state)
            self.state = self.state.copy(dormancy=1)

    @contextmanager
    def awaiting(self, jump: str) -> Iterator[list[State]]:
        arrivals: list[State] = []
        self.jumps[jump].append(arrivals)
        yield arrivals
        self.state = merged([self.state, *self.jumps[jump].pop()], self.script.whole)

    @contextmanager
    def apart(self, state: State) -> Iterator[None]:
        """Runs in a subshell, of which nothing but the output remains."""
        outer, jumps = self.state, self.jumps
        self.state, self.jumps = state, {name: [] for name in jumps}
        with self.awaiting("exit"):
            yield
        outer.output = self.state.output
        self.state, self.jumps = outer, jumps
