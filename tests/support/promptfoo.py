"""A promptfoo configuration that uses every converted assertion, with promptfoo's verdicts.

The server repeats the variable `say`. tests/live/promptfoo_parity.py holds these verdicts against
the real promptfoo.
"""

import json

import yaml

from tests.support.javascript import CONVERTED, ON_PARSED_REPLIES
from tests.support.server import Response

SCHEMA = {"type": "object", "required": ["a"]}
# An assertion's type and value, replies that pass it, and replies that fail it.
ASSERTIONS = [
    ("contains", "Hat", ["a Hat"], ["a hat"]),
    ("contains", 42, ["is 42"], ["is 4"]),
    ("contains", "in {{town}}", ["in Tartu"], ["in Riga"]),
    ("contains", "file://expected.txt", ["from a file!"], ["from"]),
    ("icontains", "Hat", ["a hAT"], ["a cap"]),
    ("contains-any", "red, Blue", ["Blue"], ["blue"]),
    ("icontains-any", ["red", "Blue"], ["blue"], ["green"]),
    ("contains-all", ["a.b", "Z"], ["Z a.b"], ["Z axb", "z a.b"]),
    ("icontains-all", ["a", "Z"], ["z\nA"], ["z"]),
    ("equals", "Yes", ["Yes"], ["yes", " Yes", "Yes."]),
    ("equals", 4, ["4"], ["4.0"]),
    ("starts-with", "Dear", ["Dear you"], ["dear you", " Dear"]),
    ("regex", r"^\d{2}\w$", ["12a"], ["\u0661\u0662a", "12\u00e9", "x12a"]),
    ("regex", r"(?<n>[a-c\d])\k<n>[^]\b\A", ["bb\nA"], ["bc\nA"]),
    ("regex", "a.b{,2}", ["a-b{,2}"], ["a-bb", "a\rb{,2}"]),
    ("is-json", None, ['{"a": 1}', "1"], ["```json\n{}\n```", "{a: 1}"]),
    ("word-count", {"max": 2}, ["a  b"], ["a b\nc"]),
]
NOT_NEGATED = [
    ("equals", {"a": [1, "x"]}, ['{"a":[1,"x"]}'], ['{"a":[1,"X"]}', "no"]),
    ("is-json", SCHEMA, ['{"a": 1}'], ['{"b": 1}']),
    ("word-count", 2, ["a b"], ["a"]),
    ("similar", "north", ["north-ish"], ["south"]),
    ("llm-rubric", "Is kind", ["GOODWILL"], ["ILLWILL"]),
]
TABLE = """\
say,town,__description,__expected,__expected2
Paris,x,csv 1 pass,Paris,
paris,x,csv 2 fail,Paris,
Note: hi,x,csv 3 pass,Note: hi,
"a, B",x,csv 4 pass,"contains-all: a, B",not-icontains: zzz
a,x,csv 5 fail,icontains:A,"contains-any:b,c"
{},x,csv 6 pass,is-json,
north-ish,x,csv 7 fail,similar(0.99):north,
abc,x,csv 8 fail,fn:output.length < 3,
"""


def answer(call):
    if call.path.endswith("/embeddings"):
        vector = {"north": [0, 1], "north-ish": [0.5, 0.9]}.get(call.body["input"], [1, -1])
        return Response(
            {"data": [{"embedding": vector}], "usage": {"prompt_tokens": 1, "total_tokens": 1}}
        )
    if call.is_judge:
        good = "GOODWILL" in call.user
        score = (
            {"score": 5 if good else 1}
            if "BEGIN REPLY" in call.user
            else {"pass": good, "score": int(good)}
        )
        return json.dumps({"reason": "Scripted.", **score})
    return call.user.removeprefix("Say [").removesuffix("]")


def _tests():
    """Each description ends with the verdict."""
    negated = [
        (f"not-{kind}", value, failing, passing) for kind, value, passing, failing in ASSERTIONS
    ]
    for number, (kind, value, passing, failing) in enumerate(ASSERTIONS + negated + NOT_NEGATED):
        assertion = {"type": kind} | ({} if value is None else {"value": value})
        for index, reply in enumerate(passing + failing):
            verdict = "pass" if index < len(passing) else "fail"
            yield {
                "description": f"{kind} {number} {index} {verdict}",
                "vars": {"say": reply},
                "assert": [assertion],
            }


def script_tests(scripts):
    for number, script in enumerate(scripts):
        assertion = {"type": "javascript", "value": script.code}
        assertion |= {} if script.threshold is None else {"threshold": script.threshold}
        for verdict, reply in (("pass", script.passes), ("fail", script.fails)):
            description = f"javascript {number} {verdict}"
            yield {"description": description, "vars": {"say": reply}, "assert": [assertion]}


def parsed_files(url):
    """The request asks for JSON, and has an example before the question."""
    written = files(url)
    config = written["promptfooconfig.yaml"]
    asked = {"type": "json_schema", "json_schema": {"name": "r", "schema": {"type": "object"}}}
    config["providers"][0]["config"]["response_format"] = asked
    config["tests"] = list(script_tests(ON_PARSED_REPLIES))
    written["chat.json"][1:1] = [
        {"role": "user", "content": "Say [{{town}}]"},
        {"role": "assistant", "content": "{{town}}\n"},
    ]
    return written


def files(url):
    def provider(name):
        return {"id": name, "config": {"apiBaseUrl": url, "apiKey": "none"}}

    tartu = {"type": "contains", "value": "Tartu"}
    absent = {"type": "contains", "value": "absent"}
    more = [
        {
            "id": "own-id",
            "description": "harmless pass",
            "vars": {"say": "Tartu", "expected": "unused"},
            "options": {"timeout": 9000},
            "assert": [tartu, {"type": "latency", "threshold": 60000}],
        },
        {
            "description": "inverted throw fail",
            "vars": {"say": "x"},
            "assert": [{"type": "not-javascript", "value": "JSON.parse(output).a === 1"}],
        },
        {"description": "list pass", "vars": {"say": ["Tartu", "to {{town}}"]}, "assert": [tartu]},
        {"description": "file pass", "vars": {"say": "file://expected.txt", "town": None}},
        {"description": "default fail", "vars": {"say": "FORBIDDEN"}},
        {
            "description": "weightless pass",
            "vars": {"say": "Tartu"},
            "assert": [tartu, absent | {"weight": 0}],
        },
        {
            "description": "set fail",
            "vars": {"say": "Tartu"},
            "assert": [{"type": "assert-set", "assert": [tartu, absent]}],
        },
    ]
    graders = {
        "text": provider("openai:chat:judge"),
        "embedding": provider("openai:embedding:embedder"),
    }
    return {
        "promptfooconfig.yaml": {
            "prompts": ["file://chat.json"],
            "providers": [provider("openai:chat:gpt-4o-mini")],
            "defaultTest": {
                "vars": {"town": "Tartu"},
                "assert": [{"type": "not-contains", "value": "FORBIDDEN"}],
                "options": {"provider": graders},
            },
            "tests": [*_tests(), *script_tests(CONVERTED), "file://more.yaml", "file://table.csv"],
        },
        "chat.json": [
            {"role": "system", "content": "You live in {{ town }}.{{nothing}}"},
            {"role": "user", "content": "Say [{{say}}]"},
        ],
        "more.yaml": more,
        "table.csv": TABLE,
        "expected.txt": "from a file\n",
    }


def imported_verdicts(project, server, files=files):
    """Pairs of a test's description and its outcome."""
    server.answer = answer
    project.write_all(files(server.url))
    ran = project.run("import", "promptfooconfig.yaml")
    assert ran.code == 0 and ran.says("0 marked `skip`"), ran.output
    with (project.path / "promptreg.yaml").open("a") as config:
        config.write("must_pass: []\n")
    cases = yaml.safe_load(project.read("tests/fixtures/imported.yaml"))
    outcomes = project.check().by_id("outcome")
    return sorted((each["rationale"], outcomes[each["id"]]) for each in cases)
