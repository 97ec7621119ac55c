"""What may become of a model's draft."""

import random

import pytest
import yaml

from promptreg.extensions.diagnosis.suggesting.drafter import Drafter, Dropped
from promptreg.extensions.diagnosis.suggesting.vetting import Vetter
from promptreg.snapshot.files import Folder
from promptreg.suite.loading import load_suite

LINE = "Refunds take five days."
EXAMPLE = "Which parcel service brings large televisions upstairs?"


@pytest.fixture(scope="module")
def vet(tmp_path_factory):
    root = tmp_path_factory.mktemp("vetting")
    (root / "prompt/v1").mkdir(parents=True)
    (root / "prompt/model.yaml").write_text("model: bot\n")
    (root / "prompt/v1/system.md").write_text(f"{LINE}\nQ: {EXAMPLE}\n")
    suite = load_suite(Folder(root), "promptreg.yaml")
    (version,) = suite.prompt_versions
    vetter = Vetter(suite, version, Drafter(version, None, 3), "tests/fixtures/suggested.yaml")
    return lambda text, *checks: vetter.vet({"input": text, "checks": [*checks]}, LINE, {"id": "a"})


@pytest.mark.parametrize(
    ("text", "check", "why"),
    [
        ("When?", {"contains": {"file": "a.txt"}}, "kinds"),
        ("When?", {"equals": {"file": "a.txt"}}, "kinds"),
        ("When?", {"any_of": [{"python": "a.py:f"}]}, "kinds"),
        ("When?", {"contains": "five", "soft": True}, "kinds"),
        ("When?", {"contains": 5}, "kinds"),
        ("When?", {"tool_call": "refund"}, "kinds"),
        ([{"type": "image_url", "image_url": {"url": "a"}}], {"contains": "five"}, "kinds"),
        ("...", {"contains": "five"}, "says nothing"),
        ("When?", {"contains": " "}, "empty"),
        ("When? " * 2000, {"contains": "five"}, "too long"),
        ("When {{ secret }}?", {"contains": "five"}, "placeholder"),
        ("{% include 'a' %}", {"contains": "five"}, "placeholder"),
        ("When?", {"contains": "\\{{input}}"}, "placeholder"),
        ("When?\x1b[2J", {"contains": "five"}, "cannot be seen"),
        ("When\u202e?", {"contains": "five"}, "cannot be seen"),
        ("When\ud83d?", {"contains": "five"}, "cannot be seen"),
        ("When\r\nis it?", {"contains": "five"}, "cannot be seen"),
        ("When?", {"length": {"max": -1, "unit": "words"}}, "lint"),
        ("REFUNDS take five days", {"contains": "five"}, "copies"),
        ("Five days?", {"contains": "five"}, "copies"),
        (f"Hello. {LINE} Right?", {"contains": "five"}, "copies"),
        (EXAMPLE, {"contains": "five"}, "copies"),
    ],
    ids=range(22),
)
def test_dropped(vet, text, check, why):
    with pytest.raises(Dropped, match=why):
        vet(text, check)


@pytest.mark.parametrize(
    "text",
    [
        "no",
        "null",
        "1e3",
        "010",
        "12:30",
        "a: b",
        "a #b",
        "*a",
        "!!x",
        "Yes, we can",
        "1\n---\n2",
        "返金",
    ],
)
def test_what_yaml_could_misread_stays_text(vet, text):
    vetted = vet(text, {"contains": text})
    assert (vetted.case.vars, vetted.case.checks[0].value) == ({"input": text}, (text,))


def test_any_text_is_dropped_or_loads_as_it_was_drafted(vet):
    pieces = [*"\n\t :#-[]{}'\"\\&*!|>%,1.e~", "file", "true", "\xa0", "\x85", "é", "<<"]
    draw, kept = random.Random(1), 0
    for _ in range(150):
        text, sought = ("".join(draw.choices(pieces, k=draw.randint(1, 6))) for _ in range(2))
        try:
            vetted = vet(text, {"not_contains": sought})
        except Dropped:
            continue
        kept += 1
        assert yaml.safe_load(vetted.text)[0]["input"] == vetted.case.vars["input"] == text.strip()
        assert vetted.case.checks[0].value == (sought.strip(),)
    assert kept > 20
