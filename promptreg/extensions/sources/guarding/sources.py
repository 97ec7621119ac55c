"""Which nodes of the code the sources read."""

from collections import defaultdict

from promptreg.extensions.sources.declaration import references_of
from promptreg.extensions.sources.guarding.module import Variable
from promptreg.extensions.sources.guarding.program import Program
from promptreg.extensions.sources.guarding.tree import Keys, Kind, Node
from promptreg.extensions.sources.guarding.writes import writes_to
from promptreg.prompts.version import PromptVersion
from promptreg.suite.loading import Suite


class Sources:
    def __init__(self, program: Program, suite: Suite) -> None:
        declared = suite.config.declared.get("sources", {})
        self.versions: dict[str, PromptVersion] = {
            each.prompt: each.as_prompt
            for each in suite.versions
            if each.as_prompt and each.prompt in declared and not each.name
        }
        self.references = {name: [*references_of(name, suite.config)] for name in self.versions}
        self.variables = frozenset(e for each in self.versions.values() for e in each.variables)
        # For each node and each file that is not code, the sources that send its text. One that
        # holds only a setting, a schema or tools has none, since it does not say whose call it is.
        self.nodes: dict[Node, set[str]] = defaultdict(set)
        self.files: dict[str, set[str]] = defaultdict(set)
        # For each of those, the source and the key that it serves, so that a mix-up is an edit.
        self.uses: dict[Node | str, frozenset[tuple[str, str]]] = defaultdict(frozenset)
        # Each file of code with the name at its top, from which a call is sought.
        self.starts: list[tuple[str, str]] = []
        # The variables that the references name, each with the keys within it.
        self.named: set[tuple[Variable, Keys]] = set()
        for name, references in self.references.items():
            for key, file, names in references:
                senders = {name} if key in ("system", "user", "messages", "file") else set()
                use = {(name if senders or key == "settings" else "", key)}
                if not (module := program.module(file)):
                    self.files[file] |= senders
                    self.uses[file] |= use
                elif meant := program.within(module.tree, tuple(names.split("."))):
                    variable = meant[0]
                    self.named.add(meant)
                    top = (
                        variable.scope.value if variable.scope.kind is Kind.CLASS else variable.name
                    )
                    self.starts += [(variable.scope.file, top)] * bool(senders)
                    for node in _named(program, *meant):
                        self.nodes[node] |= senders
                        self.uses[node] |= use


def _named(program: Program, variable: Variable, keys: Keys) -> list[Node]:
    """Lists what is written for a dotted name, without following it to other names."""
    own = (e.node for e in writes_to(program, variable) if e.node.file == variable.scope.file)
    found = [each.parts[1] if each.kind is Kind.ASSIGN else each for each in own]
    for node in found if keys and keys[0] else ():
        if node.kind in (Kind.FUNCTION, Kind.CLASS):
            local = Variable(node, str(keys[0]))
            if inner := _named(program, local, keys[1:]):
                return inner
        elif node.kind is Kind.MAPPING and (inner := _entry(node, keys)):
            return inner
    return found


def _entry(node: Node, keys: Keys) -> list[Node]:
    if not keys or node.kind is not Kind.MAPPING:
        return [node]
    pairs = (each for each in node.parts if each.kind is Kind.PAIR and each.value == keys[0])
    return [found for each in pairs for found in _entry(each.parts[0], keys[1:])]
