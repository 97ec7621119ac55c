"""What a call of `promptreg.load` is seen to load."""

import pytest

from promptreg.parsing.findings import Source
from promptreg.suite.load_calls import calls_in


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        ('promptreg.load("./prompt/triage/")', ["prompt/triage"]),
        ('promptreg.load(path=Path(__file__).parent / "prompt" / "v1")', ["{}/prompt/v1"]),
        ('promptreg.load(os.path.join(here(), "prompt", "triage"))', ["{}/prompt/triage"]),
        ('TOP: Path = Path("prompt").resolve()\npromptreg.load(TOP.joinpath("a"))', ["prompt/a"]),
        ('V = "v2"\npromptreg.load(f"prompt/{V}")', ["prompt/v2"]),
        ('V = "v2"\nV = choose()\npromptreg.load("prompt/" + V)', ["prompt/{}"]),
        ('v = "v2"\ndef get(v): return promptreg.load(f"prompt/{v}")', ["prompt/{}"]),
        ('from promptreg import load as get\nget("prompt")', ["prompt"]),
        ('import promptreg as pr\npr.load("prompt")', ["prompt"]),
        ('json.load("prompt")\nload("prompt")\n# promptreg.load("prompt")', []),
        ("a = a\npromptreg.load(a)", []),
        ('promptreg.load("prompt"', []),
    ],
)
def test_the_argument_is_read_as_far_as_it_is_written(code, paths):
    assert [each.path for each in calls_in(Source("a.py", f"import promptreg\n{code}"))] == paths
