import re
from pathlib import Path

PASSAGES = Path(__file__).with_name("passages.txt").read_text().splitlines()


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def retrieve(question: str) -> str:
    """Returns the passage that shares the most words with the question."""
    return max(PASSAGES, key=lambda passage: len(words(passage) & words(question)))
