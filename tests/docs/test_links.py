from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, anchors, tokens


def broken(page):
    for line, token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if not link or (parts := urlsplit(link)).scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        heading = target.suffix == ".md" and unquote(parts.fragment)
        if not target.exists() or (heading and heading not in anchors(target)):
            yield f"{page.name}:{line}: {link}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    assert list(broken(page)) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# `One`, two\n[a](#one-two) [b](a.md#three) ![c](c.png) [d](https://a.example)"
    )
    assert list(broken(page)) == ["a.md:2: a.md#three", "a.md:2: c.png"]
