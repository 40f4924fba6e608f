"""The README and the manual, as a Markdown parser reads them."""

import re
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.environments import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@cache
def tokens(page):
    """Each block and each inline part, in order, with the line on which its block starts."""
    parser = MarkdownIt().enable("table")
    found, line = [], 1
    for block in parser.parse(page.read_text(encoding="utf-8")):
        line = block.map[0] + 1 if block.map else line
        found += [(line, token) for token in (block, *(block.children or ()))]
    return found


def fenced(page, *languages):
    return [
        (line, token.content)
        for line, token in tokens(page)
        if token.type == "fence" and token.info.strip().lower() in languages
    ]


def anchors(page):
    """GitHub's names for the headings."""
    names, parts = [], [token for _, token in tokens(page)]
    for opening, inline in pairwise(parts):
        if opening.type == "heading_open":
            text = "".join(child.content for child in inline.children)
            names.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {
        f"{name}-{earlier}" if (earlier := names[:index].count(name)) else name
        for index, name in enumerate(names)
    }
