"""A change within a line is given at the piece that differs."""

import pytest

from promptreg.extensions.diagnosis.places import Stretch, place_of_addition, place_of_change
from promptreg.prompts.templates.template import RenderOptions
from tests.support import python_code, typescript

CHANGES = [("'5-7'", "'9'"), ("'5-7'", "'5'"), ("'5'", "'5-7'"), ("5", "50")]


def place(old, new):
    templates = [each.template("none", RenderOptions()) for each in (old, new)]
    return str(place_of_change(*(Stretch(each, 0, each.text) for each in templates)))


def python(code, days):
    return python_code.read(f"from app.b import D\nX = {code}", "X", {"app/b.py": f"D = {days}"})


@pytest.mark.parametrize(("old", "new"), CHANGES)
@pytest.mark.parametrize(
    "code",
    [
        "f'In {D} days.'",
        "f' In {D} days. '.strip()",
        "'In {} days.'.format(D)",
        "'In %s days.' % D",
        "'In ' + str(D) + ' days.'",
    ],
)
def test_an_imported_constant_in_python(code, old, new):
    assert place(python(code, old), python(code, new)) == "app/b.py:1"


@pytest.mark.parametrize(("old", "new"), CHANGES)
@pytest.mark.parametrize("code", ["`In ${D} days.`", "'In ' + D + ' days. '.trim()"])
def test_an_imported_constant_in_typescript(code, old, new):
    main = f"import {{ D }} from './b'\nconst P = {code}"
    texts = (typescript.read({"a.ts": main, "b.ts": f"export const D = {x}"}) for x in (old, new))
    assert place(*texts) == "b.ts:1"


def test_the_wording_after_a_constant():
    assert place(python("f'{D} days.'", "'5'"), python("f'{D} weeks.'", "'5'")) == "app/main.py:2"


def test_a_constant_that_is_emptied():
    assert place(python("f'In {D} days.'", "'5'"), python("f'In {D} days.'", "''")) == "app/b.py:1"


def test_an_added_item_is_given_in_its_list():
    code = "''.join(f'- {each}' for each in D)"
    old, new = (
        python(code, each).template("none", RenderOptions()) for each in (["a"], ["a", "b"])
    )
    assert str(place_of_addition(Stretch(new, 3, "- b"), old)) == "app/b.py:1"
