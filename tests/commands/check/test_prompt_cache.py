"""The warning on a lost prompt cache."""

import pytest

from promptreg.gate.verdict.prompt_cache import cut_start

USER = "prompt/v1/user.md"
RULES = "".join(f"Rule {number} is to be kept at all times.\n" for number in range(200))


def test_moving_the_input_above_the_fixed_text_warns_once(project, server):
    project.set_up(server).write(USER, RULES + "{{input}}")
    project.run("record")
    project.save().run("install")
    project.write(USER, "{{input}}\n" + RULES)
    said = "the provider's prompt cache is lost"
    ran = project.commit()
    assert ran.code == 0 and ran.says(said)
    assert project.clone("ci").check("--offline", "--base", "HEAD~").warns(said)
    project.append(USER, "One more.")
    assert not project.commit().says(said)


def requests(shared, after=0, cases=(b"a", b"b")):
    return [b"x" * 4 * shared + each + b"y" * 4 * after for each in cases]


@pytest.mark.parametrize(
    ("before", "now", "found"),
    [
        (requests(1025), requests(512, 513), (1025, 512)),
        (requests(1024), requests(0, 1024), None),
        (requests(2000), requests(1000, 1000), None),
        (requests(2000), requests(100), None),  # it was deleted
        (requests(2000, cases=[b"a"]), requests(0, 2000, [b"a"]), None),
    ],
)
def test_what_counts_as_a_cut(before, now, found):
    assert cut_start(before, now) == found
