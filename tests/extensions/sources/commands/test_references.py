"""What each kind of reference sends, and what lint says when it cannot be read."""

from tests.support.project import case
from tests.support.sources import declare, sent
from tests.support.tables import row, table

JINJA_RULES = "Rules:\n{% for rule in rules %}\n- {{ rule }}\n{% endfor %}\n"


@table(
    row("a whole file", files={"p.md": "Be kind.\n"}, system="p.md", text="Be kind.\n"),
    row(
        "front matter",
        files={"p.md": "---\ntitle: Support\n---\nBe kind.\n"},
        system="p.md",
        text="Be kind.\n",
    ),
    row(
        "a key in YAML",
        files={"p.yaml": "bot:\n  system: >\n    Be\n    kind.\n"},
        system="p.yaml:bot.system",
        text="Be kind.\n",
    ),
    row(
        "an item in JSON",
        files={"p.json": {"bots": [{"system": "No."}, {"system": "Be kind."}]}},
        system="p.json:bots.1.system",
        text="Be kind.",
    ),
    row(
        "a key in TOML",
        files={"p.toml": '[bot]\nsystem = """\nBe \\\n  kind."""\n'},
        system="p.toml:bot.system",
        text="Be kind.",
    ),
    row(
        "several",
        files={"a.md": "Be kind.", "b.py": 'B = "Be brief."'},
        system=["a.md", "b.py:B"],
        text="Be kind.\n\nBe brief.",
    ),
    row(
        "a style of its own",
        files={"p.md": "Reply as {{answer}}."},
        system={"from": "p.md", "template": "none"},
        text="Reply as {{answer}}.",
    ),
)
def test_the_text_is_sent_as_it_stands(project, server, files, system, text):
    declare(project, server, files, {"system": system})
    assert sent(project, server) == [("system", text), ("user", "refunds")]


@table(
    row("strip", file="p.md", text="  Be kind.\n", settings={"strip": True}, expected="Be kind."),
    row(
        "format",
        file="p.md",
        text="{{a}} {rules} {user.name!r:>6}",
        settings={"template": "format"},
        expected="{a} ['a', 'b']  'Ann'",
    ),
    row(
        "Jinja's defaults",
        file="p.j2",
        text=JINJA_RULES,
        settings={},
        expected="Rules:\n\n- a\n\n- b\n",
    ),
    row(
        "Jinja's options",
        file="p.j2",
        text=JINJA_RULES,
        settings={"jinja": {"trim_blocks": True}},
        expected="Rules:\n- a\n- b\n",
    ),
    row(
        "other delimiters, and escaping",
        file="p.j2",
        text="{{ a }} << rules >>",
        settings={
            "jinja": {
                "variable_start_string": "<<",
                "variable_end_string": ">>",
                "autoescape": True,
            }
        },
        expected="{{ a }} [&#39;a&#39;, &#39;b&#39;]",
    ),
    row(
        "a variable that is only tested",
        file="p.j2",
        text="Hi{% if vip %} there{% endif %}.",
        settings={},
        expected="Hi.",
    ),
    row(
        "the application's own filter, not reached",
        file="p.j2",
        text="Hi{% if vip %} {{ vip | shout }}{% endif %}.",
        settings={},
        expected="Hi.",
    ),
)
def test_a_template_is_filled_as_by_its_library(project, server, file, text, settings, expected):
    cases = [case("refunds", vars={"rules": ["a", "b"], "user": {"name": "Ann"}})]
    declare(project, server, {file: text}, {"system": file, "settings": settings}, cases)
    assert sent(project, server)[0] == ("system", expected)


def test_messages_stand_between_the_system_message_and_the_history(project, server):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    history = [{"role": "user", "content": "Well"}, {"role": "assistant", "content": "Yes?"}]
    files = {"p.yaml": {"system": "Be kind.", "shots": turns, "ask": "Q: {{input}}"}}
    source = {"system": "p.yaml:system", "messages": "p.yaml:shots", "user": "p.yaml:ask"}
    declare(project, server, files, source, [case("refunds", history=history)])
    contents = [content for _, content in sent(project, server)]
    assert contents == ["Be kind.", "Hi", "Hello", "Well", "Yes?", "Q: refunds"]


def test_a_version_folder_takes_messages_too(shop, server):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    shop.write("prompt/v1/messages.yaml", turns)
    assert [role for role, _ in sent(shop, server)] == ["system", "user", "assistant", "user"]


def test_settings_and_the_schema_are_read_from_the_application(project, server):
    schema = {"type": "object", "required": ["answer"]}
    files = {"app.py": 'P = "Be kind."\nHEAT = 0.3', "app.json": {"schema": schema}}
    settings = {"temperature": {"from": "app.py:HEAT"}}
    source = {"system": "app.py:P", "schema": "app.json:schema", "settings": settings}
    assert declare(project, server, files, source).check().blocking == ["refunds"]
    assert server.calls[0].body["temperature"] == 0.3


@table(
    row("no such file", system="gone.md", rule="missing-file", says="gone.md"),
    row("no such key", system="p.yaml:sytem", rule="source-unresolved", says="system"),
    row("no such name", system="p.py:SYSTM", rule="source-unresolved", says="SYSTEM"),
    row("outside the repository", system="../p.md", rule="missing-file", says="../p.md"),
    row("not a text", system="p.yaml:limits", rule="wrong-type", says="is not a text"),
    row("computed", system="p.py:TODAY", rule="source-dynamic", says="p.py:3"),
    row("a missing include", system="a.j2", rule="missing-file", says="gone.j2"),
    row("the application's function", system="c.j2", rule="missing-variable", says="a function"),
    row("a computed include", system="b.j2", rule="parse-error", says="b.j2:2"),
)
def test_what_cannot_be_read_stops_the_run(project, server, system, rule, says):
    files = {
        "p.yaml": {"system": "Be kind.", "limits": {"words": 5}},
        "p.py": 'import time\nSYSTEM = "Be kind."\nTODAY = "It is " + time.ctime()\n',
        "a.j2": '{% include "gone.j2" %}',
        "c.j2": "It is {{ today() }}.",
        "b.j2": "Hi.\n{% include name %}",
    }
    declare(project, server, files, {"system": system})
    assert [finding[0] for finding in project.json("lint").findings] == [rule]
    ran = project.run("check")
    assert ran.code != 0 and ran.says(says)
    assert not server.calls


def test_a_variable_in_another_style_is_an_error(project, server):
    cases = [case("refunds", vars={"tone": "kind"})]
    declare(project, server, {"p.md": "Be {tone}."}, {"system": "p.md"}, cases)
    report = project.json("lint")
    assert report.code == 1
    assert report.findings == [("placeholder-style", "p.md", 1, 1)]


def test_the_loaders_root_decides_between_two_templates_of_one_name(project, server):
    files = {"t/bot/main.j2": '{% include "p.j2" %}', "t/bot/p.j2": "Near.", "t/p.j2": "Root."}
    source = {"system": "t/bot/main.j2", "settings": {"jinja": {"root": "t"}}}
    assert sent(declare(project, server, files, source), server)[0] == ("system", "Root.")


def test_delimiters_that_clash_are_a_lint_error(project, server):
    source = {"system": "p.j2", "settings": {"jinja": {"block_start_string": "{{"}}}
    assert declare(project, server, {"p.j2": "Hi."}, source).run("lint").says("start the same way")


@table(
    row("Prompty", key="file", file="p.prompty", text="---\nname: p\n---\nuser:\n{{qestion}}\n"),
    row("Mustache", key="user", file="p.mustache", text="Q: {{#qestion}}{{.}}{{/qestion}}"),
    row("Jinja", key="user", file="p.j2", text="Q: {{ qestion | default('') }}"),
)
def test_a_misspelled_name_that_would_print_nothing_is_named(project, server, key, file, text):
    cases = [{"id": "a", "vars": {"question": "Hi"}, "checks": [{"contains": "Hi"}]}]
    ran = declare(project, server, {file: text}, {key: file}, cases).run("lint")
    assert ran.says("`qestion` is left empty, while nothing uses the case's `question`")
