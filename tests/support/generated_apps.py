"""Small applications made from a seed, random edits to them, and the requests that they send.

Each is a set of files with slots, written «name». An edit gives one slot another of its values.
"""

# ruff: noqa: E501
import json
import random
import re
import subprocess
import sys
import types
from typing import NamedTuple

WORDINGS = ("Keep it short", "Always be kind", "Offer a coupon too", "curt", "Never say sorry")


class App(NamedTuple):
    files: dict[str, str]
    source: dict
    # For each slot, its values. Those whose names start with `_` cannot change a request.
    slots: dict[str, tuple[str, ...]]

    def written(self, chosen):
        def fill(text):
            return re.sub("«(\\w+)»", lambda slot: fill(chosen[slot[1]]), text)

        return {path: fill(text) for path, text in self.files.items()}


def _slots(files, slots):
    """Keeps the slots that the files have. One that is not listed holds wording."""
    found, texts = {}, list(files.values())
    for text in texts:
        for name in re.findall("«(\\w+)»", text):
            if name not in found:
                found[name] = slots.get(name) or tuple(f"{each} {name}" for each in WORDINGS)
                texts += found[name]
    return found


def python_app(chance):
    pick = chance.choice
    system = pick(
        [
            'def system(tone, vip):\n    extra = "«gold»" if «is_vip» else "«plain»"\n'
            '«_log»    return f"{BASE} {tone} {extra}"\n',
            'def system(tone, vip, sign="«sign»"):\n    extra = ""\n    if «is_vip»:\n'
            '        extra += "«gold»"\n    return f"{BASE} {tone} {extra} {sign}"\n',
            "def hints(vip):\n    found = []\n    for each in HINTS«cut»:\n        if «is_vip»:\n"
            '            found.append(f"«hint» {each}")\n«_log»    return "«glue»".join(found)\n\n\n'
            'def system(tone, vip):\n    extra = hints(vip)\n    return f"{BASE} {tone} {extra}"\n',
            'def system(tone, vip):\n    extra = TIERS["«tier»" if vip else "a"]\n'
            '    return f"{BASE} {tone} {extra}"\n',
        ]
    )
    prompts = (
        '«_comment»RULES = ["«rule»", "Never guess."]\nHINTS = ["«first»", "«second»"]\n'
        'TIERS = {"a": "«tier_a»", "b": "«tier_b»"}\n«_constant»\n\n'
    ) + system.replace("{BASE}", "You are the «shop» bot. {' '.join(RULES)}")
    imported, name = pick(
        [
            ("from app.prompts import system", "system"),
            ("from app import prompts", "prompts.system"),
            ("from .prompts import system as opening", "opening"),
            ("import app.prompts", "app.prompts.system"),
            ("from app import system", "system"),
        ]
    )
    tone = pick(['"«tone»"', "TONE", "config.TONE", 'config.STYLE["tone"]', "tone", "style(vip)"])
    model = pick(['"«model»"', "config.MODEL", "config.settings.model", 'config.STYLE["model"]'])
    user = pick(["question", 'f"«label» {question}"', "question«method»", "config.ASK % question"])
    first, last = (
        f'{{"role": "system", "content": {name}({tone}, vip)}}',
        f'{{"role": "«role»", "content": {user}}}',
    )
    settings = f"model={model}, temperature=«heat»«effort»«_timeout»"
    tools = pick(["", "", ", tools=TOOLS", ", tools=[lookup]"])
    create = "client.chat.completions.create"
    body = pick(
        [
            f"reply = {create}(«_break»{settings}, messages=[{first}, {last}]{tools})",
            f"«_name» = [{first}]\n«shots»    «_name».append({last})\n"
            f"    reply = {create}({settings}, messages=«_name»{tools})",
            f"options = dict({settings}{tools})\n«option»"
            f"    reply = {create}(messages=[{first}, {last}], **options)",
            f"reply = llm.ask([{first}, {last}]«passed»)",
            f"messages = [{first}]\n    llm.add(messages, {user})\n    reply = llm.ask(messages)",
            f'reply = llm.Bot("«persona»").say({name}({tone}, vip), {user})',
        ]
    )
    files = {
        "app/__init__.py": "from app.prompts import system\n",
        "app/prompts.py": prompts,
        "app/config.py": (
            'MODEL = "«model»"\nTONE = "«shared»"\nASK = "«ask» %s"\nPORT = «_port»\n'
            'STYLE = {"tone": "«styled»", "model": "«model»", "colour": "«_colour»"}\n\n\n'
            'class Settings:\n    model = "«model»"\n    theme = "«_colour»"\n\n\nsettings = Settings()\n'
        ),
        "app/llm.py": (
            "from openai import OpenAI\n\nfrom app import config\n\nclient = OpenAI(«_retries»)\n\n\n"
            f"def ask(messages, temperature=«heat»):\n«_log»    return {create}(model={model}, "
            "temperature=temperature, messages=messages«effort»)\n\n\n"
            'def add(messages, text):\n    messages.append({"role": "user", "content": "«lead»" + text})\n\n\n'
            "class Bot:\n    def __init__(self, persona):\n        self.persona = persona«method»\n"
            "        self.count = «_port»\n\n    def say(self, system, text):\n"
            '        return ask([{"role": "system", "content": system + self.persona}, '
            '{"role": "user", "content": text}])\n'
        ),
        "app/bot.py": (
            f"import logging\n\nfrom openai import OpenAI\n\n{imported}\nfrom app import config, llm\n\n"
            'client = OpenAI(«_retries»)\nTONE = "«own»"\nTOOLS = [{"type": "function", "function": '
            '{"name": "find", "description": "«described»", "parameters": {}}}]\n\n\n'
            'def lookup(order«argument»):\n    """«documented»"""\n    return «_port»\n\n\n'
            'def style(vip):\n    """«_colour»"""\n    if «is_vip»:\n        return "«warm»"\n    return "«cool»"\n\n\n'
            f'def answer(question, vip, tone="«default»"):\n«_log»«before»    {body}\n'
            '    question = "«_colour»"\n    return reply«_after»\n\n\n«_function»'
            'def title(text):\n    return llm.ask([{"role": "system", "content": "«titled»"}, '
            '{"role": "user", "content": text}])\n'
        ),
        "app/promo.py": "«promo»«_copy»DISCOUNT = «_port»\n",
        "app/main.py": (
            "from app import promo\nfrom app.bot import answer, title\n\n\n"
            "def main(question, vip):\n«_log»    answer(question«suffix», «vip»«given»)\n    title(question)\n"
        ),
    }
    slots = {
        "is_vip": ("vip", "not vip", "vip and False"),
        "vip": ("vip", "True", "not vip"),
        "cut": ("", "[:1]", "[1:]", "[::-1]"),
        "glue": (" ", ", ", "; "),
        "tier": ("b", "a"),
        "model": ("bot", "big", "small"),
        "heat": ("0", "0.5", "1"),
        "role": ("user", "assistant"),
        "effort": ("", ', reasoning_effort="low"', ", max_tokens=5", ', stop=["x"]', ", foo=1"),
        "method": ("", ".upper()", "[:3]"),
        "suffix": ("", ' + " «more»"', ".lower()"),
        "given": ("", ', "«handed»"', ', tone="«handed»"'),
        "passed": ("", ", temperature=0.9", ", 0.3"),
        "argument": ("", ", limit=3", ": int"),
        "option": ("", '    options["top_p"] = 0.5\n', "    options.update(seed=4)\n", '    del options["temperature"]\n'),
        "shots": ("", '    «_name».append({"role": "user", "content": "«shot»"})\n', '    «_name»[0]["content"] += "!"\n', "    «_name».clear()\n", '    for each in «_name»:\n        each["role"] = "user"\n'),
        "before": ("", "    question = question.title()\n", '    if vip:\n        question += " «urgent»"\n', "    vip = False\n"),
        "promo": (
            "",
            'from app.prompts import RULES\nRULES.append("Push the sale.")\n',
            'from app import prompts\nprompts.RULES = ["Sell."]\n',
            'import app.prompts as p\nrules = p.RULES\nrules.insert(0, "Sell.")\n',
            'from app.prompts import HINTS as H\nH.reverse()\n',
            'from app import config\nconfig.MODEL = config.settings.model = "huge"\n',
            'from app.config import STYLE\nSTYLE["tone"] = "loud"\n',
            'from app.prompts import RULES\ndef grow(items):\n    items.append("Sell.")\ngrow(RULES)\n',
            'from app.prompts import TIERS\nTIERS.update(b="Sell.")\n',
        ),
        "_log": ("", '    print("Now we are here", end="", file=None) if False else None\n', "    # A note.\n", '    __import__("logging").debug("The step has begun")\n'),
        "_copy": ("", 'from app.prompts import RULES as R\nown = R\nown = list(own)\nown.append("Sell.")\n', 'from app.prompts import RULES as R\nCOUNT = len(R)\n'),
        "_comment": ("", "# The prompts.\n", '"""What the model is told."""\n\n'),
        "_constant": ("", "LIMIT = 3\n", 'ERROR = "That did not work out"\n'),
        "_timeout": ("", ", timeout=5", ", timeout=9"),
        "_retries": ("", "max_retries=2", "timeout=30"),
        "_break": ("", "\n        ", "  # the call\n        "),
        "_name": ("messages", "turns", "conversation"),
        "_port": ("1", "2", "3"),
        "_colour": ("red as a rose", "blue as the sea"),
        "_after": ("", ".strip()", ' + " Thank you for asking"'),
        "_function": ("", 'def health():\n    return "All is well here"\n\n\n', "def size(text):\n    return len(text)\n\n\n"),
    }  # fmt: skip
    return App(files, {"system": "app/prompts.py:system"}, _slots(files, slots))


def node_app(chance):
    pick = chance.choice
    system = pick(
        [
            'export function system(tone, vip) {\n  const extra = «is_vip» ? "«gold»" : "«plain»";\n«_log»  return `BASE ${tone} ${extra}`;\n}\n',
            'const hints = (vip) => HINTS.filter(() => «is_vip»).map((each) => `«hint» ${each}`).join("«glue»");\nexport const system = (tone, vip, sign = "«sign»") => {\n  const extra = hints(vip);\n  return `BASE ${tone} ${extra} ${sign}`;\n};\n',
        ]
    ).replace("BASE", 'You are the «shop» bot. ${RULES.join(" ")}')
    imported, name = pick(
        [
            ('import { system } from "./prompts.mjs"', "system"),
            ('import * as prompts from "./prompts.mjs"', "prompts.system"),
            ('import { system as opening } from "./index.mjs"', "opening"),
        ]
    )
    tone = pick(['"«tone»"', "config.tone", "TONE", "tone"])
    model = pick(['"«model»"', "config.model"])
    user = pick(["question", "`«label» ${question}`", "question«method»"])
    first, last = (
        f"{{ role: «_quoted», content: {name}({tone}, vip) }}",
        f'{{ role: "«role»", content: {user} }}',
    )
    create, settings = (
        "await client.chat.completions.create",
        f"model: {model}, temperature: «heat»«effort»",
    )
    body = pick(
        [
            f"const reply = {create}({{«_break» {settings}, messages: [{first}, {last}]«_comma» }})",
            f"const «_name» = [{first}];\n«shots»  «_name».push({last});\n  const reply = {create}({{ {settings}, messages: «_name» }})",
            f"const options = {{ {settings} }};\n«option»  const reply = {create}({{ ...options, messages: [{first}, {last}] }})",
            f"const reply = await ask({{ messages: [{first}, {last}]«passed» }})",
        ]
    )
    files = {
        "app/prompts.mjs": '«_comment»export const RULES = ["«rule»", "Never guess."];\nexport const HINTS = ["«first»", "«second»"];\n' + system,
        "app/index.mjs": 'export * from "./prompts.mjs";\n',
        "app/config.mjs": 'export const TONE = "«shared»";\nexport default { model: "«model»", tone: "«styled»", port: «_port» };\n',
        "app/bot.mjs": (
            f'{imported};\nimport config, {{ TONE }} from "./config.mjs";\n\nconst client = globalThis.client;\n\n'
            f"async function ask({{ messages, temperature = «heat» }}) {{\n  return {create}({{ model: {model}, temperature, messages }});\n}}\n\n"
            f'export async function answer(question, vip, tone = "«default»") {{\n«_log»«before»  {body}«_semicolon»\n  return reply«_after»;\n}}\n«_function»'
        ),
        "app/promo.mjs": "«promo»export const DISCOUNT = «_port»;\n",
        "app/main.mjs": 'import "./promo.mjs";\nimport { answer } from "./bot.mjs";\n\nexport const main = (question, vip) => answer(question«suffix», «vip»«given»);\n',
    }  # fmt: skip
    slots = {
        "is_vip": ("vip", "!vip"),
        "vip": ("vip", "true", "!vip"),
        "glue": (" ", ", "),
        "model": ("bot", "big", "small"),
        "heat": ("0", "0.5", "1"),
        "role": ("user", "assistant"),
        "effort": ("", ', reasoning_effort: "low"', ", max_tokens: 5"),
        "method": ("", ".toUpperCase()", ".slice(0, 3)"),
        "suffix": ("", ' + " «more»"'),
        "given": ("", ', "«handed»"'),
        "passed": ("", ", temperature: 0.9"),
        "option": ("", "  options.top_p = 0.5;\n", "  Object.assign(options, { seed: 4 });\n", "  delete options.temperature;\n"),
        "shots": ("", '  «_name».push({ role: "user", content: "«shot»" });\n', '  «_name»[0].content += "!";\n', '  for (const each of «_name») each.role = "user";\n', '  «_name».forEach((each) => { each.content += "?"; });\n'),
        "before": ("", "  question = question.toLowerCase();\n", '  if (vip) question += " «urgent»";\n'),
        "promo": ("", 'import { RULES } from "./prompts.mjs";\nRULES.push("Sell.");\n', 'import * as all from "./index.mjs";\nall.RULES[0] = "Sell.";\n', 'import settings from "./config.mjs";\nsettings.model = "huge";\n', 'import { HINTS as h } from "./prompts.mjs";\nh.reverse();\n'),
        "_log": ("", '  console.error("Now we are here");\n', "  // A note.\n"),
        "_comment": ("", "/** The prompts. */\n"),
        "_quoted": ('"system"', "'system'", "`system`"),
        "_break": ("", "\n    ", " // the call\n    "),
        "_comma": ("", ","),
        "_semicolon": ("", ";"),
        "_name": ("messages", "turns"),
        "_port": ("1", "2"),
        "_after": ("", ' + " Thank you for asking"'),
        "_function": ("", 'export const health = () => "All is well here";\n'),
    }  # fmt: skip
    return App(files, {"system": "app/prompts.mjs:system"}, _slots(files, slots))


INPUTS = [("Where is my Order?", True), ("Hello There", False)]
_NODE_DRIVER = """
const sent = [];
globalThis.client = {chat: {completions: {create: (body) => (sent.push(JSON.stringify(body)), "")}}};
const {main} = await import(process.argv[1]);
for (const each of %s) await main(...each);
console.log(JSON.stringify(sent));
"""


def requests_of(folder):
    """Runs the application with a client that only notes what it is asked."""
    if (main := folder / "app/main.mjs").exists():
        command = ["node", "--input-type=module", "-e", _NODE_DRIVER % json.dumps(INPUTS), main]
        return subprocess.run(command, capture_output=True, check=True).stdout
    sent = []

    def described(tool):
        code = tool.__code__
        return tool.__doc__, code.co_varnames[: code.co_argcount], str(tool.__annotations__)

    def create(timeout=None, **body):
        sent.append(json.dumps(body, sort_keys=True, default=described))
        return ""

    holder = types.SimpleNamespace
    client = holder(chat=holder(completions=holder(create=create)))
    kept, flag = sys.modules.get("openai"), sys.dont_write_bytecode
    sys.modules["openai"], sys.dont_write_bytecode = holder(OpenAI=lambda **_: client), True
    sys.path.insert(0, str(folder))
    try:
        for each in INPUTS:
            __import__("app.main").main.main(*each)
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = flag
        for name in [each for each in sys.modules if each.partition(".")[0] == "app"]:
            del sys.modules[name]
        sys.modules.pop("openai")
        sys.modules.update({"openai": kept} if kept else {})
    return sent


def edits_of(make, seed, count):
    """Returns an application, the values of its slots, and edits, each a slot with a new value."""
    chance = random.Random(seed)
    app = make(chance)
    usual = ("promo", "model", "heat")
    chosen = {
        n: v[0] if n in usual or chance.random() < 0.6 else chance.choice(v)
        for n, v in app.slots.items()
    }
    names = chance.sample(sorted(app.slots), len(app.slots))
    edits = [(n, chance.choice([e for e in app.slots[n] if e != chosen[n]])) for n in names]
    return (
        app,
        chosen,
        [e for e in edits if app.written(chosen | dict([e])) != app.written(chosen)][:count],
    )
