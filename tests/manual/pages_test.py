"""Checks that the manual's links and names exist."""

import re

from harness import ROOT, main, read

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
NOTES = [ROOT / "CHANGELOG.md", *(path for top in ["compiler", "runtime", "examples", "tests"]
                                  for path in sorted((ROOT / top).rglob("README.md")))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", read(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    linked = set()
    for page in PAGES + NOTES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", read(page))
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
            linked |= {target} if page == PAGES[0] else set()
    assert not set(PAGES[1:]) - linked, set(PAGES[1:]) - linked


def test_the_manual_is_short():
    assert sum(len(read(page).split()) for page in PAGES) <= 40000


def test_every_name_is_public():
    headers = "".join(map(read, ROOT.glob("runtime/include/entdef/*.h")))
    known = set(re.findall(r"\w+", headers))
    for page in PAGES:
        unknown = set(re.findall(r"\b(?:ent|ENT)_\w*[^\W_]\b", read(page))) - known
        assert not unknown, (page.name, unknown)


main(globals())
