"""Hands every page of the manual to the tests that ask for `page`."""

from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).parents[3]


@dataclass(frozen=True)
class Page:
    path: Path

    @property
    def tokens(self):
        """Those of blocks, each followed by those inside it."""
        blocks = MarkdownIt("commonmark").enable("table").parse(self.path.read_text("utf-8"))
        return [token for block in blocks for token in (block, *(block.children or ()))]

    def blocks(self, *languages):
        return [t for t in self.tokens if t.type == "fence" and t.info in languages]

    def beside(self, name):
        return Page(self.path.parent / name) if name else self


PAGES = [Page(path) for path in sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])]


def pytest_generate_tests(metafunc):
    if "page" in metafunc.fixturenames:
        metafunc.parametrize("page", PAGES, ids=[page.path.name for page in PAGES])
    if "pages" in metafunc.fixturenames:
        metafunc.parametrize("pages", [PAGES], ids=["all"])
    if "python" in metafunc.fixturenames:
        blocks = {
            f"{page.path.name}:{block.map[0] + 1}": block.content
            for page in PAGES
            for block in page.blocks("python")
        }
        metafunc.parametrize("python", blocks.values(), ids=blocks)
