"""What is said of a change to a schema."""

import pytest

from promptreg.gate.interface.schemas import schema_changes

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def pair(*items, **more):
    return {"type": "array", "prefixItems": list(items), "minItems": len(items), **more}


def union(*members):
    return {"anyOf": list(members)}


def pet(kind, **fields):
    return record(kind={"const": kind}, **fields)


def said(old, new):
    return [f"{each.level}: {each.what()}" for each in schema_changes(old, new)]


CAT, DOG = pet("cat", size=WHOLE), pet("dog", size=TEXT)
BREAKING = [
    ({"type": "boolean"}, TEXT, "`a` in the reply is now a string, not a boolean"),
    (WHOLE, {"type": "number"}, "`a` in the reply is now a number, not an integer"),
    (TEXT, union(TEXT, NULL), "`a` in the reply may now be null"),
    (TEXT, {"type": ["string", "null"]}, "`a` in the reply may now be null"),
    (TEXT, TEXT | {"nullable": True}, "`a` in the reply may now be null"),
    ({"enum": ["x"]}, {"enum": ["x", None]}, "`a` in the reply may now be null"),
    ({"const": 1}, {"const": True}, "`a` in the reply is now a boolean, not an integer"),
    (TEXT, {}, "`a` in the reply may now be of any type"),
    (record(b=TEXT), record(c=TEXT), "the reply no longer has `a.b` (`c` is new)"),
    (record(b=TEXT) | {"required": []}, record(), "the reply no longer has `a.b`"),
    (record(b=TEXT), record(b=TEXT) | {"required": []}, "`a.b` in the reply may now be absent"),
    (array(record(b=TEXT)), array(record()), "the reply no longer has `a[].b`"),
    (array(TEXT), {"type": "array"}, "`a[]` in the reply may now be of any type"),
    (pair(TEXT, TEXT), pair(TEXT, WHOLE), "`a[1]` in the reply is now an integer, not a string"),
    (
        record() | {"additionalProperties": TEXT},
        record() | {"additionalProperties": WHOLE},
        "`a.*` in the reply is now an integer, not a string",
    ),
    (
        record() | {"patternProperties": {"^x": TEXT}},
        record() | {"patternProperties": {"^x": WHOLE}},
        "`a.*` in the reply is now an integer, not a string",
    ),
    (
        union(CAT, DOG),
        union(pet("cat", size=TEXT), DOG),
        "`a.size` in the reply is now a string, not an integer",
    ),
    (union(record(b=TEXT), record(c=TEXT)), record(b=TEXT), "the reply no longer has `a.c`"),
]
WARNINGS = [
    ({"enum": ["x"]}, {"enum": ["x", "y"]}, '`a` in the reply may now be "y"'),
    ({"enum": ["x", "y"]}, {"const": "x"}, '`a` in the reply can no longer be "y"'),
    ({"enum": ["x"]}, TEXT, '`a` in the reply is no longer limited to "x"'),
    (
        WHOLE | {"maximum": 5},
        WHOLE | {"maximum": 9},
        "`a` in the reply has a looser upper bound: 5 is now 9",
    ),
    (TEXT | {"maxLength": 5}, TEXT, "`a` in the reply has a looser upper bound: 5 is now none"),
    (array(TEXT, minItems=1), array(TEXT), "`a` in the reply has a looser lower bound: 1 is now 0"),
    (TEXT | {"pattern": "x"}, TEXT, "`a` in the reply has lost its `pattern`"),
    (TEXT | {"not": {"const": "x"}}, TEXT | {"not": NULL}, "`a` in the reply has another `not`"),
    (
        record() | {"additionalProperties": False},
        record(),
        "`a` in the reply may now have other fields",
    ),
    (
        union(CAT, DOG),
        union(CAT, DOG, pet("ant", size=WHOLE)),
        '`a.kind` in the reply may now be "ant"',
    ),
    (union(CAT, DOG), CAT, '`a.kind` in the reply can no longer be "dog"'),
]
COMPATIBLE = [
    (record(b=TEXT), record(b=TEXT, c=TEXT)),
    (record() | {"additionalProperties": False}, record(b=TEXT) | {"additionalProperties": False}),
    (record(b=TEXT) | {"required": []}, record(b=TEXT)),
    ({"type": "number"}, WHOLE),
    (union(TEXT, NULL), TEXT),
    (TEXT, {"enum": ["x"]}),
    (TEXT | {"maxLength": 5}, {"enum": ["x"]}),
    (WHOLE | {"maximum": 9}, WHOLE | {"maximum": 5}),
    (WHOLE | {"exclusiveMinimum": 0}, WHOLE | {"minimum": 1}),
    (TEXT | {"description": "Old."}, TEXT | {"title": "New"}),
    (TEXT | {"nullable": True}, {"type": ["string", "null"]}),
    ({"type": "boolean"}, {"enum": [True, False]}),
    ({"enum": [1, 2]}, {"type": "number", "enum": [1.0, 2]}),
    (pair(TEXT, maxItems=1), pair(TEXT, items=False)),
    (union(record(b=TEXT), record(b=NULL)), record(b=union(TEXT, NULL))),
    (union(CAT, DOG), {"oneOf": [DOG, CAT]}),
    ({"type": "str", "required": True, "properties": []}, TEXT),
    ({"$ref": "other.json"}, TEXT),
    (TEXT, union({"not": {}}, TEXT)),
    (record(b={"not": {}}) | {"required": []}, record(b=NULL)),
]


@pytest.mark.parametrize(("old", "new", "what"), BREAKING)
def test_a_breaking_change_is_named(old, new, what):
    assert said(record(a=old), record(a=new)) == [f"breaking: {what}"]


@pytest.mark.parametrize(("old", "new", "what"), WARNINGS)
def test_a_looser_rule_or_another_enum_warns(old, new, what):
    (change,) = schema_changes(record(a=old), record(a=new))
    assert (change.level, change.what()) == ("warning", what)
    assert change.loosens == ("can no longer be" not in what)


@pytest.mark.parametrize(("old", "new"), COMPATIBLE)
def test_nothing_is_said_of_a_compatible_change(old, new):
    assert said(record(a=old), record(a=new)) == []


def when(kind, then, **more):
    return {"if": record(kind={"const": kind}), "then": then, **more}


def ticket(*rules, kinds=("refund", "question")):
    fields = record(kind={"enum": list(kinds)}, day=TEXT | {"format": "date"})
    fields["properties"] |= {"amount": union(WHOLE, TEXT), "topic": TEXT}
    return fields | {"allOf": [{}, *rules]}


AMOUNT, TOPIC = {"required": ["amount"]}, {"required": ["topic"]}
WHOLE_AMOUNT = {"properties": {"amount": WHOLE}}
OR_NULL = {"type": ["string", "null"]}


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        (ticket(when("refund", AMOUNT)), ticket(), "`a[].amount` in the reply may now be absent"),
        (
            ticket(when("refund", AMOUNT)),
            ticket(when("question", AMOUNT)),
            "`a[].amount` in the reply may now be absent",
        ),
        (
            ticket(when("refund", AMOUNT), when("question", {})),
            ticket(when("refund", {}), when("question", AMOUNT)),
            "`a[].amount` in the reply may now be absent",
        ),
        (
            ticket(when("refund", {}, **{"else": TOPIC})),
            ticket(when("refund", {})),
            "`a[].topic` in the reply may now be absent",
        ),
        (
            ticket(when("refund", WHOLE_AMOUNT)),
            ticket(when("refund", AMOUNT)),
            "`a[].amount` in the reply may now be of another type",
        ),
        (OR_NULL | {"not": {"const": None}}, OR_NULL, "`a[]` in the reply may now be null"),
        *(
            (ticket(rule), ticket(), "`a[].amount` in the reply may now be absent")
            for rule in (
                {"dependentRequired": {"topic": ["amount"]}},
                {"dependentSchemas": {"topic": AMOUNT}},
            )
        ),
    ],
)
def test_a_condition_is_breaking_if_a_reply_proves_it(old, new, what):
    assert said(record(a=array(old)), record(a=array(new)))[0] == f"breaking: {what}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ticket(when("refund", AMOUNT)), ticket(AMOUNT)),
        (ticket(when("refund", AMOUNT)), ticket(when("refund", AMOUNT | WHOLE_AMOUNT))),
        (ticket(when("refund", AMOUNT)), ticket(when("question", {}, **{"else": AMOUNT}))),
        (ticket(when("refund", {"properties": {"amount": {"minimum": 5}}})), ticket()),
        (ticket({"not": AMOUNT}), ticket()),
        (
            ticket(when("refund", {}, **{"else": TOPIC})),
            ticket(when("question", TOPIC), kinds=("refund", "question", "spam")),
        ),
    ],
)
def test_a_condition_that_lets_no_field_go_only_warns(old, new):
    assert {each.level for each in schema_changes(old, new)} == {"warning"}


def test_a_change_in_a_recursive_definition_is_named_once_where_it_is_written():
    def tree(label):
        node = record(label=label, children=array({"$ref": "#/$defs/Node"}))
        return record(top={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": node}}

    (change,) = schema_changes(tree(TEXT), tree(WHOLE))
    assert change.what() == "`top.label` in the reply is now an integer, not a string"
    assert change.pointer == ("$defs", "Node", "properties", "label")


def test_anchors_and_the_rules_of_an_older_draft_are_followed():
    anchored = record(a={"$ref": "#it"}) | {"$defs": {"x": TEXT | {"$anchor": "it"}}}
    assert said(record(a=TEXT), anchored) == []
    beside = record(a={"$ref": "#/definitions/x", **TEXT}) | {"definitions": {"x": {}}}
    assert said(record(a=TEXT), beside) == []
    assert said(record(a=TEXT), beside | DRAFT_7) == [
        "breaking: `a` in the reply may now be of any type"
    ]
    assert said(array([TEXT], minItems=1) | DRAFT_7, pair(TEXT)) == []


def test_definitions_that_all_refer_to_each_other_are_compared():
    def web(kind):
        links = {f"to{n}": union({"$ref": f"#/$defs/{n}"}, NULL) for n in range(20)}
        nodes = {str(n): record(a=kind if n == 9 else TEXT, **links) for n in range(20)}
        return {"$ref": "#/$defs/0", "$defs": nodes}

    assert said(web(TEXT), web(WHOLE)) == [
        "breaking: `to9.a` in the reply is now an integer, not a string"
    ]


def test_a_schema_with_too_many_shapes_is_not_passed_in_silence():
    either = [union({"required": [f"a{n}"]}, {"required": [f"b{n}"]}) for n in range(30)]
    assert said(record(), record() | {"allOf": either}) == [
        "warning: the reply has a changed schema that is too involved to compare"
    ]
