"""The base takes the cases of unchanged files from the target, and is no different for it."""

import pytest

from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.suite.loading import load_suite
from promptreg.suite.shared_cases import load_base
from tests.support.project import SYSTEM, case

CONFIG = "promptreg.yaml"
QUESTION = "tests/fixtures/files/question.txt"
PLAIN, REFERRING, TABLE = (f"tests/fixtures/{name}" for name in ("a.yaml", "b.yaml", "c.csv"))
FILES = {
    SYSTEM: "Answer in {{Language}}.\n",
    "prompt/model.yaml": {"model": "bot"},
    QUESTION: "Where is my parcel?",
    PLAIN: [case("plain")],
    REFERRING: [case("referring") | {"input": {"file": "files/question.txt"}}],
    TABLE: "id,input,language,contains\ntable,Hello,French,Bonjour\n",
}
ALL = {"plain", "referring", "table"}
# Each edit, and the cases that are parsed only once after it.
EDITS = {
    "wording": ({SYSTEM: "Always answer in {{Language}}.\n"}, ALL),
    "a new file": ({"tests/fixtures/d.yaml": [case("new")]}, ALL),
    "a case": ({PLAIN: [case("plain", severity="low")]}, ALL - {"plain"}),
    "a file that a case names": ({QUESTION: "Where is my order?"}, ALL - {"referring"}),
    "a placeholder": ({SYSTEM: "Answer in {{LANGUAGE}}.\n"}, set()),
    "the category": ({CONFIG: {"fixtures": "tests"}}, set()),
    "a fault": ({PLAIN: "- checks: ["}, set()),
}


def cases_of(suite):
    return [each for prompt in suite.prompts.values() for each in prompt.cases]


@pytest.mark.parametrize(("edit", "shared"), EDITS.values(), ids=EDITS)
def test_the_base_is_as_if_it_were_read_by_itself(project, edit, shared):
    project.write_all(FILES)
    project.save().write_all(edit)
    project.git("add", "-A")
    repository = Repository(project.path)
    index, head = states.index(repository), states.head(repository)
    target = load_suite(index, CONFIG)

    base, alone = load_base(head, CONFIG, index, target), load_suite(head, CONFIG)

    assert cases_of(base) == cases_of(alone)
    assert base.faults == alone.faults == []
    parsed = set(map(id, cases_of(target)))
    assert {each.id for each in cases_of(base) if id(each) in parsed} == shared
