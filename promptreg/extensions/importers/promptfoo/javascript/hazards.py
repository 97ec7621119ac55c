"""What must hold of a reply for the code not to throw."""

from collections.abc import Callable

from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.logic import Condition, all_of, if_else
from promptreg.extensions.importers.promptfoo.sources import NoEqual

Step = Callable[[], v.Value]
_MOST_STEPS = 5000


class Hazards:
    def __init__(self) -> None:
        self._needs: list[Condition] = []
        self._steps = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise NoEqual("too many steps")

    def require(self, condition: Condition) -> None:
        self._needs.append(condition)

    def attempt(self, step: Step) -> tuple[v.Value, Condition]:
        """Returns the step's value, and the condition under which it does not throw."""
        self.step()
        outer, self._needs = self._needs, []
        value = step()
        needs, self._needs = self._needs, outer
        return value, all_of(*needs)

    def branch(self, test: Condition, then: Step, otherwise: Step) -> v.Value:
        """Works out both sides of a choice, each of which can throw only when it is taken."""
        if isinstance(test, bool):
            return then() if test else otherwise()
        (first, first_needs), (second, second_needs) = self.attempt(then), self.attempt(otherwise)
        self.require(if_else(test, first_needs, second_needs))
        if isinstance(first, v.Boolean) and isinstance(second, v.Boolean):
            return v.Boolean(if_else(test, first.holds, second.holds))
        return v.JsChoice(test, first, second)

    def apply(self, value: v.Value, operation: Callable[[v.Value], v.Value]) -> v.Value:
        """Applies the operation to the value, or to each side of it if it is a choice."""
        if not isinstance(value, v.JsChoice):
            return operation(value)
        return self.branch(
            value.test,
            lambda: self.apply(value.then, operation),
            lambda: self.apply(value.otherwise, operation),
        )
