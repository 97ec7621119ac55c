"""Each editor changes the text of one value, and nothing around it."""

import pytest

from promptreg.extensions.diagnosis.editing.changes import changed
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import ValueChange
from promptreg.parsing.findings import Place, Source


def edited(name, text, pointer, value, *, line=1, override=False):
    return changed(text, [ValueChange(Place(Source(name), pointer, (line, 1)), value, override)])


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("a: old  # é\nb: 1\n", "new", "a: new  # é\nb: 1\n"),
        ("é😀: 1\na: old", "new", "é😀: 1\na: new"),
        ("a: 'old'\n", "it's", "a: 'it''s'\n"),
        ('a: "old"\n', "new", 'a: "new"\n'),
        ("a: old\n", "007", 'a: "007"\n'),
        ("a: old\n", "true", 'a: "true"\n'),
        ("a: old\n", "no", 'a: "no"\n'),
        ("a: 'old'\n", 7, "a: 7\n"),
        ("a: !!str 1\n", 7, "a: 7\n"),
        ("a: &unused old\n", "new", "a: &unused new\n"),
        ("a:\nb: 1\n", "new", "a: new\nb: 1\n"),
        ("{a: old, b: 1}", "x, y", '{a: "x, y", b: 1}'),
        ("a: old  # c\n", "x\ny", "a: |-  # c\n  x\n  y\n"),
        ("a: old\n    # c\n", "x\ny", 'a: "x\\ny"\n    # c\n'),
        ("a: >  # c\n    old\n\nb: 1\n", "new", "a: |-  # c\n    new\n\nb: 1\n"),
        ("a: |\n  old", "new\n", 'a: "new\\n"'),
        ("a:\n  x: 1\n# c\n", "new", "a: new\n# c\n"),
        ("a:\n  x: 1  # c\n  y: 2\n", {"z": [1]}, "a:\n  # c\n  z:\n    - 1\n"),
        ("a:\n- 1\n", {"z": 1}, "a:\n  z: 1\n"),
        ("a: [1]\n", {"z": "1"}, 'a: {z: "1"}\n'),
        ("id: x  # c\nb: 1\n", "new", "id: x  # c\na: new\nb: 1\n"),
        ("b: |\n  x", "new", "a: new\nb: |\n  x"),
        ("{id: x, b: 1}", "new", "{id: x, a: new, b: 1}"),
        ("\ufeffb: 1\r\na: old\r\nc: 2\n", "x\ny", "\ufeffb: 1\r\na: |-\r\n  x\r\n  y\r\nc: 2\n"),
    ],
)
def test_yaml(before, value, after):
    assert edited("a.yaml", before, ("a",), value) == after


def test_empty_yaml_documents_are_not_counted():
    before = "---\n---\na: 1\n---\na: 2\n"
    assert edited("a.yaml", before, (1, "a"), 3) == "---\n---\na: 1\n---\na: 3\n"


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("- a: &x 1\n- a: *x\n", 0),
        ("- a: &x 1\n- a: *x\n", 1),
        ("- &x {a: 1}\n- {<<: *x}\n", 0),
        ("- &x {a: 1}\n- {<<: *x}\n", 1),
        ("- a: [&x 1]\n- a: *x\n", 0),
    ],
)
def test_a_shared_yaml_value_is_refused(text, number):
    with pytest.raises(Refusal, match="shared"):
        edited("a.yaml", text, (number, "a"), 2)


def test_an_inherited_yaml_value_can_be_overridden():
    after = edited("a.yaml", "- &x {a: 1}\n- {<<: *x}\n", (1, "a"), 2, override=True)
    assert after == "- &x {a: 1}\n- {<<: *x, a: 2}\n"


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ('{"b": "\\"a\\": 1", "a" : 1.50}', "é", '{"b": "\\"a\\": 1", "a" : "é"}'),
        ('{"b":1,"c":2}', "x", '{"b":1,"c":2,"a":"x"}'),
        ('{\r\n\t"b": 1\r\n}', "x", '{\r\n\t"b": 1,\r\n\t"a": "x"\r\n}'),
        ('{\n\t"a": [\n\t\t1\n\t]\n}', {"x": 1}, '{\n\t"a": {\n\t\t"x": 1\n\t}\n}'),
    ],
)
def test_json(before, value, after):
    assert edited("a.json", before, ("a",), value) == after


def test_blank_json_lines_are_not_counted():
    assert edited("a.jsonl", '{"a": 1}\n \n{"a": 2}', (1, "a"), 3) == '{"a": 1}\n \n{"a": 3}'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id,Known Failure\na,old\n", 'id,Known Failure\na,"x, y"\n'),
        ("id;known_failure\na;old", "id;known_failure\na;x, y"),
        ("id\tinput\tknown_failure\na\n", "id\tinput\tknown_failure\na\t\tx, y\n"),
        ("id, input\na, b\n", 'id, input, known_failure\na, b, "x, y"\n'),
        ('id;input\na;"b\nc"\nd;e\n', 'id;input;known_failure\na;"b\nc";x, y\nd;e;\n'),
        ("id;input\na;b\nid;input\n", "id;input;known_failure\na;b;x, y\nid;input;known_failure\n"),
    ],
)
def test_a_key_in_a_table(before, after):
    assert edited("a.csv", before, (0, "known_failure"), "x, y", line=2) == after


@pytest.mark.parametrize(
    ("number", "row"),
    [(0, 'a,"[{equals: x}]",,new'), (1, 'a,"[{equals: new}]",,y')],
)
def test_a_check_in_a_table(number, row):
    head = "My cases\nid,checks,equals 1,equals 2\n"
    pointer = (0, "checks", number, "equals")
    assert edited("a.csv", head + 'a,"[{equals: x}]",,y', pointer, "new", line=3) == head + row
