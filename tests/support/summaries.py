"""A Markdown summary as a pull request shows it."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

OUR_TAGS = {"h2", "h3", "p", "ul", "li", "em", "strong", "code", "pre", "details", "summary"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
# What GitHub or GitLab makes a link, a mention or an emoji of, outside code.
ALIVE = re.compile(r'[@#!~%$&][\w"]|://|GH-\d|:\w+:')


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open, self.prose, self.text = set(), [], "", ""
        # GitLab obeys such a line as a quick action, and a CI runner the others.
        self.has_command = bool(re.search(r"(?m)^/|^\s*::|##\[", markdown))
        self.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")
        self.prose += " " if {"code", "pre"} & {*self.open} else data

    @property
    def is_inert(self):
        return self.tags <= OUR_TAGS and not (
            self.open or self.has_command or ALIVE.search(self.prose)
        )


def sections(markdown):
    """By the title of each, without its count."""
    parts = re.split(r"(?m)^### (.*?)(?: \(\d+\))?$", markdown)
    return dict(zip(parts[1::2], parts[2::2], strict=True))
