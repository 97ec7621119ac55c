"""What was sent: the messages of a run that the model did not write."""

import json
from collections.abc import Iterator

from promptreg.checks.outcome import Mismatch
from promptreg.checks.transcript import Transcript
from promptreg.replies.messages import Message, text_of

# A shorter reply, such as a label, may stand in a passage by chance.
_SHORTEST_COPY = 20


def sent_messages(transcript: Transcript) -> list[Message]:
    """Returns the instructions, the user's messages and the results of tools, up to the reply."""
    messages = _relayed(transcript) if transcript.is_relayed else transcript.messages
    return [each for each in messages if each["role"] != "assistant"]


def sent_text(transcript: Transcript) -> str:
    """Joins them with blank lines, across which no literal text is found."""
    return "\n\n".join(filter(str.strip, map(text_of, sent_messages(transcript))))


def require_sent(transcript: Transcript) -> str:
    """Returns their text. With none, a check that forbids something would pass unchecked."""
    if not (text := sent_text(transcript)):
        raise Mismatch("nothing was sent to a model")
    return text


def as_asked(transcript: Transcript) -> tuple[Message, ...]:
    """Returns an application's conversation with the user messages that it really sent.

    The case's own words come first if none of those has them.
    """
    asked = [each for each in _relayed(transcript) if each["role"] != "tool"]
    # Examples of answers go with their questions, which would else seem to be the user's.
    asked = [{"role": e["role"], "content": e["content"]} for e in asked if e.get("content")]
    asked = [each for each in asked if each["role"] in ("user", "assistant")]
    texts = [text_of(each) for each in asked if each["role"] == "user"]
    stated = (e for e in transcript.messages if not any(text_of(e).strip() in t for t in texts))
    return transcript._replace(messages=(*stated, *asked)).conversation


def _relayed(transcript: Transcript) -> Iterator[Message]:
    """Yields each message of an application's steps once, less the replies that it passed on."""
    seen: set[tuple[str, str]] = set()
    replies: list[str] = []
    for number, (request, reply) in enumerate(e for e in transcript.calls if e[0].is_step):
        for message in request.messages:
            role, text = message["role"], text_of(message)
            if (role, text) not in seen and not (number and role == "assistant"):
                seen.add((role, text))
                own = _without(replies, text)
                yield message if own == text else message | {"content": own}
        replies += (reply.text.strip(), reply.answer.strip())


def _without(replies: list[str], text: str) -> str:
    for reply in sorted(replies, key=len, reverse=True):
        if len(reply) >= _SHORTEST_COPY:
            for copy in (reply, *(json.dumps(reply, ensure_ascii=e)[1:-1] for e in (True, False))):
                text = text.replace(copy, "")
    return "" if text.strip() in replies else text
