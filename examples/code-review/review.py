"""Reviews one Python file: python review.py FILE."""

import sys
from pathlib import Path

from openai import OpenAI

import promptreg

# This line keeps the older version active, and blocks a commit that removes it.
PROMPT = promptreg.load(Path(__file__).parent / "prompt" / "v1")


def review(path):
    body = PROMPT.request(language="Python", code=Path(path).read_text())
    reply = OpenAI().chat.completions.create(**body)
    issues = PROMPT.parse(reply.choices[0].message.content)["issues"]
    return [issue for issue in issues if issue["confidence"] >= 0.5]


if __name__ == "__main__":
    try:
        found = review(sys.argv[1])
    except promptreg.ReplyError as error:
        sys.exit(f"The review failed: {error}")
    for issue in found:
        print(f"{sys.argv[1]}:{issue['line']}: {issue['severity']}: {issue['description']}")
