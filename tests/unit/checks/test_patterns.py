import pytest

from promptreg.checks import json_path, patterns


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("cat{s}", "cab", None),
        ("/users/{id}", "GET /users/{id}", "/users/{id}"),
        ("a{2}b{,1}c{1,}", "aacc", "aacc"),
        (r"\p{Lu}\{", "A{", "A{"),
    ],
)
def test_braces_mean_what_they_do_in_python(pattern, text, found):
    assert patterns.search(pattern, text) == found


def test_a_path_may_repeat_a_pattern_ten_times_or_more():
    assert json_path.select("$[?search(@, '[0-9]{10}')]", ["9876543210", "12"]) == ["9876543210"]
