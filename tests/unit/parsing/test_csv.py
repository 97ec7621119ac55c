"""CSV as spreadsheets really save it."""

import pytest

from benchmarks.fuzz_targets import load_and_lint
from tests.support.loading import loaded

CSV = "tests/fixtures/cases.csv"


@pytest.mark.parametrize(
    "content",
    [
        'id,question,contains\na,"Price, please","1,50"\n',
        b'\xef\xbb\xbfid;question;contains\r\na;"Price, please";1,50\r\n',
        "id\tquestion\tcontains\na\tPrice, please\t1,50",
        ' ID ,Question,CONTAINS,,\n,,,,\n\na,"Price, please","1,50",,\n,,\n',
        'Cases, for; March,,\n\nid,question,contains\na,"Price, please","1,50"\n',
        "sep=;\nid;question;contains\ra;Price, please;1,50\r",
        'id, question, contains\na, "Price, please", "1,50"\n',
        'Contains 1,Not Contains,Vars.Question,id\n"1,50",,"Price, please",a\n',
    ],
)
def test_csv_as_spreadsheets_save_it(project, content):
    (only,) = loaded(project, {CSV: content}).cases
    assert only.id == "a"
    assert only.vars == {"question": "Price, please"}
    assert [(check.kind.name, check.value) for check in only.checks] == [("contains", ("1,50",))]


def test_csv_cells_stay_text_and_may_span_lines(project):
    content = (
        'id,zip,Home Region,equals,tags,length,one_of\na,01234,"NA\r\n""x""",2.50,"p, q",{max: '
        '9},"y\nn"\nb,1,,1,,,\n'
    )
    first, second = loaded(project, {CSV: content}, "{{zip}} {{home_region}}").cases
    assert first.vars == {"zip": "01234", "home_region": 'NA\n"x"'}
    assert first.tags == ("p", "q")
    assert [check.value for check in first.checks] == ["2.50", {"max": 9}, ("y", "n")]
    assert second.place.position == (5, 1)
    assert second.vars == {"zip": "1", "home_region": ""}


@pytest.mark.parametrize("content", ["", ";;\r\n", "\f", "\u00a0\n", '"",""\n'])
def test_a_csv_of_blank_rows_holds_no_case(content):
    findings = load_and_lint("tests/fixtures/d.csv", content.encode())
    assert [each.rule for each in findings] == ["empty-case-file"]


def test_a_word_for_no_in_a_marker_column_marks_nothing(project):
    rows = "".join(f"{word},a,b,{word},{word}\n" for word in ("0", "N", "-", "n/a", "FALSE", "why"))
    content = f"id,input,contains,skip,known_failure\n{rows}"
    cases = loaded(project, {CSV: content}, "{{input}}").cases
    assert [each.skip + each.known_failure for each in cases] == [""] * 5 + ["whywhy"]
