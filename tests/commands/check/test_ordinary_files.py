"""A file as people save or type it is read as it was meant, or a message names the cause."""

import json

import pytest

from tests.support.project import CASES, SYSTEM

CSV = "tests/fixtures/cases.csv"
REPLY = "So sorry. Try Globex, as an AI would."
NAMES = 'id,input,names,{}\na,q,"{}",{{{{names}}}}\n'
ISO = "Give dates as YYYY-MM-DD."


@pytest.fixture
def check(project, server):
    def check(files, reply=REPLY, *options):
        server.answer = reply if isinstance(reply, str) else json.dumps(reply)
        project.set_up(server)
        (project.path / CASES).unlink()
        project.write_all(files)
        return project.check(*options)

    return check


def errors(report):
    assert report.code == 1 and not report["cases"]
    return [(each["rule"], each["line"]) for each in report["lint"] if each["level"] == "error"]


@pytest.mark.parametrize(
    ("written", "rule", "line"),
    [
        ("input: Where is order #12?\nchecks: [contains: a]", "cut-by-comment", 1),
        ("input: Where is order # 12?\nchecks: [contains: a]", "cut-by-comment", 1),
        ("input: #12 is late\nchecks: [contains: a]", "cut-by-comment", 1),
        ("input: Post it\n  in #général\nchecks: [contains: a]", "cut-by-comment", 1),
        ("input: q\nchecks:\n- contains: order #12", "cut-by-comment", 3),
        ("input: q\nexpected:\n  type: order #12", "cut-by-comment", 3),
        ("input: q\nchecks:\n- not_contains: “sorry”", "check-stray-marks", 3),
        ("input: q\nchecks:\n- not_contains: [\u2018sorry\u2019]", "check-stray-marks", 3),
        ("input: q\nchecks:\n- not_regex: „sorry“", "check-stray-marks", 3),
        ("input: q\nchecks:\n- none_of: [starts_with: “So”]", "check-stray-marks", 3),
        ("input: q\nvars: {w: “so”}\nchecks:\n- not_contains: '{{w}}'", "check-stray-marks", 4),
        ("input: q\nchecks:\n- not_contains:\n    -as an AI\n    -sorry", "check-one-text", 4),
        ("input: q\nchecks:\n- not_contains:\n    -sorry\n", "check-one-text", 4),
        ("input: q\nchecks:\n- not_contains:\n    • alas\n    • sorry", "check-one-text", 4),
        ("input: q\nchecks:\n- not_contains:\n  - alas\n    - sorry", "check-one-text", 4),
        ("input: q\nchecks:\n- not_contains:\n    alas\n    sorry\n", "check-one-text", 4),
        ("input: q\nchecks:\n- not_contains: |\n    alas\n    sorry\n", "check-one-text", 3),
        ("input: q\nchecks:\n- not_contains: alas; sorry", "check-one-text", 3),
        (
            "input: q\nvars:\n  w:\n    -a\n    -b\nchecks: {not_contains: '{{w}}'}",
            "check-one-text",
            6,
        ),
        ("input: q\nchecks:\n- not_contains: '{{user.name}}'", "check-unfilled", 3),
        ("input: q\nchecks:\n- not_regex: /sorry/i", "check-pattern", 3),
        ("input: q\nchecks:\n- not_contains: sorry|alas", "check-pattern", 3),
        ("input: q\nchecks:\n- regex: yes|no|", "check-pattern", 3),
    ],
)
def test_yaml_that_would_disarm_a_case_stops_the_check(check, written, rule, line):
    assert set(errors(check({CASES: written}))) == {(rule, line)}


def test_ordinary_yaml_gets_no_finding(check):
    written = """\
#what these are for
- id: a #first
  severity: high #why
  rationale: see #12
  input: Hello  # greeting
  samples: 1 #enough
  checks: #all of them
    - contains: sorry # 2 customers asked
    - contains: Try  #close
    - contains: Globex #TODO widen
    - not_contains: "order #12"
    - not_contains: -rf
    - not_contains: ['“sorry”', “, C#]
    - not_contains:
        - Sorry, I cannot
    - not_contains: I am only a language model and
        cannot do that
    - none_of:
      - json #never
- id: b
  input: |
    “Order #12”
    -late
  checks: [not_contains: '{{input}}']
- id: c
  skip: later
  input: order #12
"""
    report = check({CASES: written}, REPLY, "--strict")
    assert report["lint"] == [] and report.code == 0


def test_a_few_shot_turn_and_a_cell_of_yaml_are_held_to_this(check):
    files = {
        "prompt/v1/messages.yaml": "- role: user\n  content: order #12\n",
        "prompt/v1/user.md": "{{input}}",
        CSV: "id,input,checks\na,q,contains: Try #12\n",
    }
    assert errors(check(files)) == [("cut-by-comment", 2)] * 2


def test_a_cut_text_still_loads_and_keeps_its_recorded_reply(check, project, server):
    check({CASES: "input: Hi #there\nchecks: [contains: Try]"})
    project.write("promptreg.yaml", "lint: {ignore: [cut-by-comment]}")
    assert project.check().code == 0 and [call.user for call in server.calls] == ["Hi"]


@pytest.mark.parametrize(
    "table",
    [
        *(
            f'id,input,not_contains\na,q,"{cell}"\n'
            for cell in ("sorry ", "sorry\xa0", " So s", " sorry ", "So\xa0sorry")
        ),
        *(f'id,input,not_contains\na,q,"{cell}"\n' for cell in ("[alas, sorry]", "alas\nsorry")),
        "id,input,not_regex\na,q,sor+y \n",
        "id | input | not_contains | tags\na  | q     | sorry        | b\n",
        'id,input,w,not_contains\na,q,sorry ,"So {{w}}"\n',
        *(
            NAMES.format("not_contains", cell)
            for cell in (
                "Globex ",
                "[Acme, Globex]",
                '[""Globex""]',
                "[“A”, “Globex”]",
                "A.\nGlobex",
                "- Acme\n- Globex",
            )
        ),
        NAMES.format("not_contains", "[Globex]") + 'b,r,"[Acme, Initech]",{{names}}\n',
    ],
)
def test_a_forbidden_text_in_a_cell_is_found(check, table):
    report = check({CSV: table})
    assert report["lint"] == [] and report.blocking == ["a"]


def test_a_list_in_a_cell_is_sent_as_it_was_typed(check, server):
    files = {CSV: NAMES.format("contains_any", "[Acme,  Globex] "), SYSTEM: "{{names}}"}
    assert check(files).by_id("outcome") == {"a": "pass"}
    assert server.calls[0].system == "[Acme,  Globex] "


@pytest.mark.parametrize(
    ("table", "rule"),
    [
        *(
            (NAMES.format("not_contains", cell), "check-one-text")
            for cell in (
                "Acme, Globex",
                "Acme;Globex",
                "Acme,\nGlobex",
                "{Acme, Globex}",
                "Sorry, alas, as an AI",
                "Acme | Globex",
                "Acme Corp, Globex",
            )
        ),
        ('id,input,not_contains\na,q,"as an AI, sorry"\n', "check-one-text"),
        ('id,input,not_contains\na,q,"Can I help?\nSo sorry"\n', "check-one-text"),
        ("id,input,not_contains\na,q,“sorry”\n", "check-stray-marks"),
        ('id,input,not_contains\na,q, "sorry"\n', "check-stray-marks"),
        ("id,input,not_contains\na,q, AI \n", "check-stray-marks"),
        *(
            (f"id,input,not_contains\na,q,{c}\n", "spreadsheet")
            for c in ("#NAME?", "7-May", "May-07", "4.1E+15")
        ),
        ("id,input,not_contains\na,#REF!,alas\n", "spreadsheet"),
        ("id,input,not_contains\nAll rows,,12\na,q,alas\n", "spreadsheet"),
        ("\na,q,sorry\nid,input,not_contains\nz,r,alas\n", "spreadsheet"),
    ],
)
def test_a_cell_that_could_mean_two_things_stops_the_check(check, table, rule):
    assert errors(check({CSV: table})) == [(rule, 2)]


@pytest.mark.parametrize("column", ["Forbidden words", "Does not include", "none_of"])
def test_a_column_that_is_meant_as_a_check_and_is_none_stops_the_check(check, column):
    table = f"id,input,contains,{column}\na,q,Try,sorry\n"
    assert errors(check({CSV: table})) == [("unknown-key", 1)]


def test_a_letter_in_a_variable_and_a_space_in_a_pattern_stay_as_they_are(check):
    table = 'id,input,w,not_contains,not_regex\na,q,"Hi,\nSo sorry",{{w}},^So\\b\\W \n'
    report = check({CSV: table}, REPLY, "--strict")
    assert report["lint"] == [] and report.code == 0


def test_a_slip_is_placed_in_a_file_that_defines_an_anchor_again(check):
    first = "- {id: a, input: &q Hi, checks: &c [contains: So]}\n"
    second = "- id: b\n  input: &q order #12\n  checks:\n  - not_contains: a, b\n"
    assert errors(check({CASES: first + second})) == [("cut-by-comment", 3), ("check-one-text", 5)]


def test_add_refuses_a_check_that_a_comment_would_cut(shop):
    ran = shop.run("add", "late", "--input", "q", "--check", "contains: order #12")
    assert ran.code == 2 and ran.says('"#12" for a comment')


def test_a_schema_that_no_version_reads_stops_the_check(check):
    report = check(GOOD | {"prompt/schema.json": {"type": "object"}})
    assert errors(report) == [("misnamed-file", 1)]


def test_merged_input_cells_stop_the_check(check):
    table = "id,input,not_contains\na,q,alas\nb,,sorry\nc,,AI\n"
    assert errors(check({CSV: table})) == [("spreadsheet", 3), ("spreadsheet", 4)]


def test_a_number_in_full_width_digits(check):
    table = "id,input,expected.n\na,q,\uff11\uff18\uff0e\uff15\n"
    assert check({CSV: table}, {"n": 18.5}).by_id("outcome") == {"a": "pass"}


def test_a_misread_that_fails_the_case_is_named_beside_the_failure(check):
    report = check({CSV: NAMES.format("contains_any", "Acme, Globex")})
    assert report.findings == [("check-one-text", CSV, 2, 1)] and report.blocking == ["a"]


@pytest.mark.parametrize(
    "cell",
    ["Acme, Inc.", "Sorry, I cannot", "March 5, 2024", "1,000", "[S]", "# "],
)
def test_a_cell_that_is_one_text_stays_one(check, cell):
    direct = f'id,input,not_contains\nb,r,"{cell}"\nempty,,0\ntotal,5,7\n'
    files = {CSV: NAMES.format("not_contains", cell), "tests/fixtures/b.csv": direct}
    report = check(files, REPLY, "--strict")
    assert report["lint"] == [] and [each["outcome"] for each in report["cases"]] == ["pass"] * 4


@pytest.mark.parametrize("column", ["skip", "known_failure"])
def test_a_word_for_no_marks_nothing(check, column):
    words = ["0.0", "0,00", "FALSCH", "FAUX", "ЛОЖЬ", "NaN", "<NA>", "#N/A", "#NV", "No.", "—", "☐"]
    marks = ["1.0", "WAHR", "x", "✓", "#123", "no time"]
    rows = "".join(f"{word};Is it {word}?;sorry;{word}\n" for word in words + marks)
    report = check({CSV: f"id;input;not_contains;{column}\n{rows}"})
    assert report["lint"] == [] and report.blocking == sorted(words)


@pytest.mark.parametrize(
    "row",
    [
        "Total,,18.50",
        'Grand total:,,"$1,018.50"',
        ",SUMME,18.5",
        "---,---,---",
        "ID,Input,Expected.n",
    ],
)
def test_a_row_of_totals_or_a_second_header_is_no_case(check, row):
    report = check({CSV: f"id,input,expected.n\na,q,18.50\n{row}\n"}, {"n": 18.5}, "--strict")
    assert report.code == 0 and report.by_id("outcome") == {"a": "pass"}


@pytest.mark.parametrize(
    ("column", "reply", "outcome"),
    [
        ("EXPECTED.MERCHANT", {"merchant": "Acme"}, "pass"),
        ("EXPECTED.MERCHANT", {"MERCHANT": "Acme"}, "pass"),
        ("EXPECTED.MERCHANT", {"merchant": "Apex"}, "fail"),
        ("Expected.Shop Name", {"shopName": "Acme"}, "pass"),
        ("EXPECTED.SHOPS[0].NAME", {"Shops": [{"name": "Acme"}]}, "pass"),
        ("expected.merchant", {"Merchant": "Acme"}, "fail"),
        ("EXPECTED.merchant", {"Merchant": "Acme"}, "fail"),
    ],
)
def test_a_header_in_capitals_fits_a_field_in_any_case(check, column, reply, outcome):
    assert check({CSV: f"ID,INPUT,{column}\na,q,Acme\n"}, reply).by_id("outcome") == {"a": outcome}


@pytest.mark.parametrize("name", ["total", "Total"])
def test_a_floor_holds_for_a_field_under_a_header_in_capitals(check, name):
    table = "id,severity,input,Expected.Total\na,low,q,1\n"
    report = check({CSV: table, "promptreg.yaml": {"min_accuracy": {name: 1}}}, {"total": 2})
    assert report.code == 1 and [each["min_accuracy"] for each in report["fields"]] == [1]


def test_a_respelt_date_under_equals_is_named(check):
    report = check({CSV: "id,input,equals\na,q,3/15/2024\n"}, "2024-03-15")
    assert "if a spreadsheet respelt the date" in report.case("a")["reasons"][0]


@pytest.mark.parametrize(("keyword", "code"), [("requird", 1), ("note", 0), ("descripton", 0)])
def test_a_misspelled_constraint_in_a_schema_stops_the_check(check, keyword, code):
    schema = {"prompt/v1/schema.json": {"type": "object", keyword: ["a"]}}
    report = check(schema | {CASES: "input: q"}, {})
    assert report.code == code and report["lint"][0]["rule"] == "schema-keyword-typo"


def dated(*cells):
    rows = "".join(f"c{at};q{at};{cell}\n" for at, cell in enumerate(cells))
    return f"id;input;expected.day\n{rows}"


@pytest.mark.parametrize(
    "cells",
    [
        *([cell] for cell in ("05.03.2024", "2024/03/05", "5-Mar-24", "March 5, 2024", "45356")),
        ["3/5/2024", "3/15/2024"],
        ["05/03/24 0:00", "15/03/24 0:00"],
    ],
)
def test_a_respelt_date_matches_the_iso_date_that_was_asked_for(check, cells):
    report = check({CSV: dated(*cells), SYSTEM: ISO}, {"day": "2024-03-05"})
    assert report.blocking == ["c1"] * (len(cells) - 1) and report.case("c0")["outcome"] == "pass"


@pytest.mark.parametrize(
    ("cells", "system"),
    [(["3/5/2024"], ISO), (["05.03.2024"], "Give dates."), (["05.03.2024", "2024-03-05"], ISO)],
)
def test_a_date_that_may_be_meant_as_it_is_spelt_fails_and_says_why(check, cells, system):
    report = check({CSV: dated(*cells), SYSTEM: system}, {"day": "2024-03-05"})
    assert "if a spreadsheet respelt the date, write 2024-03-05" in report.case("c0")["reasons"][0]


GOOD = {CASES: "input: q\nchecks: [contains: Try]"}
BROKEN = "id,input,not_contains\na,q,sorry\n"


@pytest.mark.parametrize("options", [(), ("--staged",)])
@pytest.mark.parametrize(
    ("rule", "level"),
    [
        ("*.csv", "error"),
        ("data/", "error"),
        ("own.csv", "warning"),
        ("/tests/fixtures/data/", "warning"),
    ],
)
def test_cases_that_git_ignores_are_named(check, project, rule, level, options):
    other = {"tests/fixtures/data/prices.csv": "id,price\n1,2\n", ".gitignore": rule}
    check(GOOD | other | {"tests/fixtures/data/own.csv": BROKEN})
    project.git("add", "-A")
    project.git("rm", "-q", "--cached", "--ignore-unmatch", "tests/fixtures/data/prices.csv")
    if rule == "own.csv":
        (project.path / "tests/fixtures/data/prices.csv").unlink()
    report = project.check(*options)
    (finding,) = report["lint"]
    assert (finding["file"], finding["level"]) == ("tests/fixtures/data/own.csv", level)
    assert f"`{rule}` at .gitignore:1" in finding["message"]
    assert report.code == (level == "error")
    project.git("add", "-f", finding["file"])
    assert project.check(*options).blocking == ["a"]


@pytest.mark.parametrize("ending", [".ndjson", ".jsonlines"])
def test_json_lines_under_another_name_are_read_and_a_log_is_not(check, project, ending):
    files = {
        f"tests/fixtures/a{ending}": '{"id": "a", "input": "q", "checks": {"contains": "no"}}\n',
        f"tests/fixtures/log{ending}": '{"id": "r", "model": "m", "input": "q"}\n',
    }
    assert check(files).blocking == ["a"]
    assert project.run("accept", "a", "--why", "later").code == 0
    assert json.loads(project.read(f"tests/fixtures/a{ending}"))["known_failure"] == "later"


def test_cases_under_an_ending_that_is_not_read_stop_the_check(check):
    notes = {"tests/fixtures/notes.txt": "input: 1 + 1\nexpected: 2\n"}
    report = check(GOOD | notes | {"tests/fixtures/cases.csv.txt": BROKEN})
    assert report.findings == [("unread-file", "tests/fixtures/cases.csv.txt", 1, 1)]
    assert report.code == 1
