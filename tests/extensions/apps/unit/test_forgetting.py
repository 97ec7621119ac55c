"""Whether a later turn was told of an earlier one."""

import pytest

from promptreg.checks.case import Case, Turn
from promptreg.checks.transcript import Transcript
from promptreg.extensions.apps.warnings import forgets
from promptreg.replies.messages import user_message
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request

SYSTEM = {"role": "system", "content": "Say héllo, and help."}


def turn(said, *sent, answer="Fine."):
    request = Request("openai", "chat", {}, messages=[SYSTEM, *map(user_message, sent)])
    return Transcript(
        (user_message(said),), ((request, Reply(answer)),) * bool(sent), Reply(answer)
    )


@pytest.mark.parametrize(
    ("second", "is_forgotten"),
    [
        (turn("And?", "And?"), True),
        (turn("Héllo again", "Héllo again"), True),
        (turn("Héllo", "Héllo"), True),
        (turn("Héllo", "Héllo", "Héllo"), False),
        (turn("And?", "Héllo", "And?"), False),
        (turn("And?", r'["H\u00e9llo"]\nAnd?'), False),
        (turn("And?", "So far: The user greeted us. And?"), False),
        (turn("And?"), False),
    ],
)
def test_an_earlier_input_or_reply_must_reach_the_model(second, is_forgotten):
    first = turn("Héllo", "Héllo", answer="The user greeted us.")
    case = Case("a", None, {"input": "Héllo"}, then=(Turn(None, second.messages[0]["content"]),))
    assert forgets(case, second._replace(turns=(first, second))) == is_forgotten
