"""`add --from`: which requests become cases, and what these hold."""

import random

import pytest
import yaml

from tests.support.logs import INSTRUCTIONS, LOG, added, answered, as_lines, asking, said
from tests.support.project import SYSTEM
from tests.support.sources import declare


def test_duplicates_are_dropped_and_the_limit_counts_new_cases(desk):
    log = [{"messages": asking("Hi", "Al")}, *(answered(text, "a") for text in "aabbcd")]
    ran, cases = added(desk, log, "--limit", "3")
    assert [case["vars"]["text"] for case in cases] == ["a", "b", "c"]
    assert ran.says("Added 3 cases. Dropped 3 duplicates.")
    assert desk.run("add", "--from", LOG).says("log-2.yaml Added 1 case.")
    again = desk.run("add", "--from", LOG)
    assert again.code == 0 and again.says("Added 0 cases. Dropped 7 duplicates.")
    assert desk.run("lint", "--strict").code == 0


def test_a_reply_is_not_expected_unless_asked(desk):
    _, (case,) = added(desk, [answered("a", "billing")])
    assert (case["severity"], case["checks"]) == ("medium", [{"length": {"min": 1}}])
    assert "expected" not in case


def test_labels_and_checks_come_from_the_flags(desk):
    flags = ("--severity", "low", "--tag", "prod", "--not-contains", "sorry")
    _, (case,) = added(desk, [answered("a", "billing")], *flags)
    assert (case["severity"], case["tags"]) == ("low", ["prod"])
    assert case["checks"] == [{"not_contains": "sorry"}]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" needs review\n", "needs review"),
        ("007", "007"),
        ("null", "null"),
        ('{"total": 1e-7, "zip": "0123", "tags": []}', {"total": 1e-7, "zip": "0123", "tags": []}),
        ('```json\n{"paid": true}\n```', {"paid": True}),
        ("I am sorry, but I cannot tell.", None),
        ('{"total": ', None),
        ("[1, 2]", None),
    ],
)
def test_the_logged_reply_passes_its_own_case(desk, server, reply, expected):
    server.answer = reply
    _, (case,) = added(desk, [answered("a", reply)], "--expect")
    assert case.get("expected") == expected
    assert desk.check().case(case["id"])["outcome"] == "pass"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("use sk-" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL", "a key"),
        ("Authorization: Bearer 9f8e7d6c5b4a39281706", "a key"),
        ("write to bo.ek+x@mail.example.org", "an e-mail address"),
        ("card 4111 1111 1111 1111, thanks", "a card number"),
        ("378282246310005", "a card number"),
        ("order 4111111111111112 @ 5.30, token: none", None),
    ],
)
@pytest.mark.parametrize("where", ["vars", "history", "expected"])
def test_what_should_not_be_committed_is_named_and_not_shown(desk, text, kind, where):
    record = {
        "vars": answered(text, "a"),
        "history": {"messages": asking("a", history=[said("user", text)])},
        "expected": answered("a", f'{{"note": "{text}"}}'),
    }[where]
    ran, (case,) = added(desk, [record], "--expect")
    assert ran.says(f"looks like {kind} is in {case['id']}") if kind else not ran.says("Warning")
    assert text not in ran.output


def test_an_older_system_prompt_is_taken_and_a_foreign_one_is_not(project, server):
    project.set_up(server).write(SYSTEM, INSTRUCTIONS + " Answer in one word.")
    systems = {"old": INSTRUCTIONS, "foreign": "Write limericks about cats."}
    log = [{"messages": [said("system", text), said("user", n)]} for n, text in systems.items()]
    ran, cases = added(project, log)
    assert [case["input"] for case in cases] == ["old"]
    assert ran.says("another system prompt. Pass --any-system")
    assert project.run("add", "--from", LOG, "--any-system").says("Added 1 case.")


def test_each_request_goes_to_its_own_prompt(project):
    project.write("prompt/model.yaml", "model: bot")
    systems = {"sort": "Sort the ticket.", "poem": "Write limericks about {{topic}}."}
    project.write_all({f"prompt/{name}/v1/system.md": text for name, text in systems.items()})
    rendered = (text.replace("{{topic}}", "cats") for text in systems.values())
    project.write(
        LOG, as_lines({"messages": [said("system", s), said("user", "Go")]} for s in rendered)
    )
    assert project.run("add", "--from", LOG, "--prompt", "poem").says("of the prompt `sort`")
    assert "topic: cats" in project.read("tests/fixtures/poem/log.yaml")
    assert project.run("add", "--from", LOG).says("Created tests/fixtures/sort/log.yaml")


JINJA = (
    "{% if vip %}VIP {% endif %}{{ user.name }}:{% for item in items %} [{{ item }}]{% endfor %}"
)


@pytest.mark.parametrize(
    ("text", "variables"),
    [
        ("VIP Bo: [a] [b]", {"vip": True, "user": {"name": "Bo"}, "items": ["a", "b"]}),
        ("Al: [a]", {"vip": "", "user": {"name": "Al"}, "items": ["a"]}),
    ],
)
def test_conditions_loops_and_members_are_recovered(project, server, text, variables):
    declare(project, server, {"app/user.j2": JINJA}, {"user": "app/user.j2"})
    project.write(LOG, as_lines([{"messages": [said("user", text)]}]))
    project.run("add", "--from", LOG)
    (path,) = project.path.glob("tests/fixtures/**/log.yaml")
    assert yaml.safe_load(path.read_text())[0]["vars"] == variables


def test_random_values_are_sent_again_as_they_were_logged(desk, server):
    pieces = [
        "a",
        " ",
        ":\n",
        "\r\n",
        "\t",
        "{{name}}",
        "Ticket from ",
        "#",
        "'",
        '"',
        "1.50",
        "\\",
    ]
    pieces += ["null", "- ", "\u00e9", "\u2028", "\x1b", "\U0001f600", "{file: x}", "\x85", "\n\n"]
    noise = random.Random(0)

    def value():
        return "".join(noise.choices(pieces, k=noise.randrange(5)))

    logged = [asking(value() + str(number), value()) for number in range(150)]
    ran, cases = added(desk, [{"messages": each} for each in logged])
    assert (ran.code, len(cases)) == (0, 150), ran.output
    desk.check("--case", "log-*")
    sent = sorted(call.user for call in server.take())
    assert sent == sorted(each[-1]["content"] + "\n" for each in logged)
