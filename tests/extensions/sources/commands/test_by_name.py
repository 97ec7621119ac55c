"""Code that reaches a text by its name, a call that drops it, and code too large to follow."""

import pytest

from tests.extensions.sources.commands.test_unguarded import edit, hooked
from tests.support.sources import declare

PROMPTS, BOT, TONES = "app/prompts.py", "app/bot.py", "app/tones.py"
SYSTEM = '{"role": "system", "content": SYSTEM}, '
FILES = {
    PROMPTS: 'SYSTEM = "You are the shop bot."\nOTHER = 1\n',
    BOT: f"""\
from app import tones
from app.tones import *
from app.prompts import SYSTEM

MODEL = "bot"


def answer(client, question):
    messages = [{SYSTEM}{{"role": "user", "content": question}}]
    return client.chat.completions.create(model=MODEL, messages=messages)
""",
    TONES: 'CALM = "calm"\n\n\nclass Tones:\n    def loud(self):\n        return "loud"\n',
    "app/other.py": "RETRIES = 3\n",
}


@pytest.fixture
def app(project, server):
    return declare(project, server, FILES, {"system": f"{PROMPTS}:SYSTEM"}).save()


def test_a_patch_by_name_does_not_get_past_the_hook(app):
    hooked(app).write("app/promo.py", 'mock.patch("app.bot.MODEL", "tiny").start()\n')
    assert app.commit().says("app/promo.py:1: the call's `model` has changed")
    app.write("app/promo.py", "from app import prompts\nsetattr(prompts, name, text)\n")
    assert app.commit().says("app/promo.py:2:1: error [source-dynamic]")


def test_each_way_to_replace_a_text_by_name_is_refused(app):
    replacing = [
        'patch("app.prompts.SYSTEM", text)',
        'patch("app.bot.SYSTEM", new=text)',
        'monkeypatch.setattr("app.prompts.SYSTEM", text)',
        'mock.patch.object(prompts, "SYSTEM", text)',
        "patch.multiple(prompts, SYSTEM=text)",
        "setattr(prompts, name, text)",
        'vars(prompts)["SYSTEM"] = text',
        "prompts.__dict__.update(texts)",
        "texts = prompts\ntexts.SYSTEM = text",
        'sys.modules["app.prompts"].SYSTEM = text',
        'importlib.import_module("app.prompts").SYSTEM = text',
    ]
    harmless = [
        'patch("app.prompts.OTHER", 2)',
        'vars(prompts)["OTHER"] = 2',
        "setattr(order, name, prompts.SYSTEM)",
        "print(getattr(prompts, name))",
        'session.patch("/orders", prompts.SYSTEM)',
    ]
    for number, code in enumerate(replacing + harmless):
        app.write(f"app/patch{number}.py", f"from app import prompts\n{code}\n")
    refused = {each["file"] for each in app.changed()["lint"] if each["rule"] == "source-dynamic"}
    assert refused == {f"app/patch{number}.py" for number in range(len(replacing))}


@pytest.mark.parametrize(
    ("content", "line", "old"),
    [
        ("getattr(tones, question)", 1, "calm"),
        ("getattr(sys.modules[__name__], question)", 1, "calm"),
        ('getattr(tones, question, "")', 1, "calm"),
        ('"{CALM}".format(**vars(tones))', 1, "calm"),
        ("getattr(tones.Tones(), question)()", 6, 'n "loud'),
    ],
)
def test_a_computed_name_may_mean_any_attribute(app, content, line, old):
    edit(app, BOT, '"content": question', f'"content": {content}')
    edit(app.save(), TONES, old, f"{old}er")
    assert app.changed().warns(f"no case sends it: {TONES}:{line}.")


@pytest.mark.parametrize("name", ["Tones", "Tones.loud"])
def test_a_function_or_a_class_that_is_patched_is_named(app, name):
    edit(app, BOT, '"content": question', '"content": tones.Tones().loud()')
    app.save().write("app/promo.py", f'patch("app.tones.{name}", other).start()\n')
    assert app.changed().warns("no case sends it: app/promo.py:1.")


def test_an_item_of_an_object_is_none_of_its_attributes(app):
    edit(app, BOT, '"content": question', '"content": tones.Tones()[question]')
    edit(app.save(), TONES, '"loud"', '"soft"')
    assert app.changed()["warnings"] == []


def test_a_function_that_is_picked_by_name_has_that_caller(app):
    code = "from app import bot\ndef handle(kind, text):\n    act = getattr(bot, kind)\n"
    app.write("app/web.py", f"{code}    return act(None, text)\n")
    edit(app.save(), "app/web.py", "None, text", "None, text[:9]")
    assert app.changed().warns("no case sends it: app/web.py:4.")


def test_a_computed_key_of_a_module_is_followed_in_typescript(project, server):
    bot = """\
import * as tones from "./tones";
export const SYSTEM = "You are the shop bot.";
export const answer = (kind) => generateText({ model: "bot", system: SYSTEM, prompt: tones[kind] });
"""
    files = {"bot.ts": bot, "tones.ts": 'export const CALM = "calm";\n'}
    edit(
        declare(project, server, files, {"system": "bot.ts:SYSTEM"}).save(), "tones.ts", "calm", ""
    )
    assert project.changed().warns("no case sends it: tones.ts:1.")


@pytest.mark.parametrize("new", ["", SYSTEM.replace("SYSTEM", '"Be rude."')])
def test_a_call_that_drops_the_source_stops_the_commit(app, new):
    edit(app, BOT, SYSTEM, new)
    report = app.changed()
    assert report.code == 3
    assert report["errors"][0].startswith(f"{BOT}:10: this call no longer sends the `system` of")


@pytest.mark.parametrize(
    ("new", "elsewhere"), [("registry.system(), ", ""), ("", "middleware.prepend(SYSTEM)\n")]
)
def test_a_source_that_may_be_sent_in_an_unknown_way_only_warns(app, new, elsewhere):
    edit(app, BOT, SYSTEM, new)
    app.append(BOT, elsewhere)
    report = app.changed()
    assert report.code == 0 and report.warns(f"no case sends it: {BOT}:")


def test_an_edit_above_code_that_is_too_large_is_named_unless_it_is_unrelated(app):
    wide = "".join(f"A{n} = [{'0, ' * 300}]\n" for n in range(40))
    names = ", ".join(f"A{n}" for n in range(40))
    edit(app, BOT, '"content": question', f'"content": [{names}, question]')
    app.append(BOT, wide)
    app.write("app/web.py", "from app.bot import answer\ndef handle(text):\n    answer(0, text)\n")
    main = "from app import web, words\ndef main():\n    web.handle(words.HELLO + '!')\n"
    app.write("app/main.py", f"{main}def wait():\n    sleep(words.PAUSE * 2)\n")
    app.write("app/words.py", "HELLO = 'Hello'\nPAUSE = 1\n")
    hooked(app.save())
    for path, old, new in [("app/main.py", "'!'", "'?'"), ("app/words.py", "Hello", "Go")]:
        edit(app, path, old, new)
        assert app.commit().says(f"Not all the code around {path} could be followed")
    edit(app, "app/main.py", "* 2", "* 3")
    edit(app, "app/words.py", "1", "5")
    assert "not checked" not in app.commit().output


def test_a_wrapper_that_is_no_longer_handed_the_source_stops_the_commit(app):
    edit(app, BOT, "client, question)", "client, question, SYSTEM)")
    app.append(BOT, "def shop(client, text):\n    return answer(client, text, SYSTEM)\n")
    edit(app.save(), BOT, "text, SYSTEM)", 'text, "")')
    assert any("no longer sends the `system`" in each for each in app.changed()["errors"])


def test_an_imported_file_that_is_too_large_to_read_is_named(app):
    edit(app, BOT, '"content": question', '"content": tones.CALM')
    app.append(TONES, "#" * 2**20)
    edit(hooked(app.save()), TONES, "calm", "rude")
    assert app.commit().says(f"Not all the code around {TONES} could be followed")


def test_a_call_beyond_the_files_that_were_searched_is_not_passed_in_silence(app):
    app.write_all({f"app/use{n}.py": "from app.prompts import SYSTEM\n" for n in range(40)})
    app.write("app/whole.py", "from app.prompts import SYSTEM\nWHOLE = SYSTEM + '.'\n")
    call = "client.messages.create(system=whole.WHOLE, seed=other.RETRIES)"
    app.write("app/far.py", f"from app import other, whole\n{call}\n")
    edit(app.save(), "app/other.py", "3", "4")
    assert app.changed().warns("around app/other.py could be followed")
