"""The little that the book needs to know of Markdown: headings, links and fenced code."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

FENCED_CODE = re.compile(r"(^ *```.*?^ *``` *$)", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^(#{1,6}) +(.*?) *$", re.MULTILINE)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)

# Code comes first, so that `table[i](x)` is not taken for a link.
CODE_OR_LINK = re.compile(
    r"``.*?``|`[^`]*`|(?P<image>!?)\[(?P<text>(?:`[^`]*`|[^\[\]`])*)\]\((?P<target>[^)\s]+)\)"
)


@dataclass
class Link:
    text: str
    target: str
    is_image: bool

    def to(self, target: str) -> str:
        return f"{'!' if self.is_image else ''}[{self.text}]({target})"


@dataclass
class Section:
    """A heading of the first or second level, and everything up to the next one."""

    title: str
    anchor: str
    body: str = ""  # its own headings end in {#anchor}
    anchors: list[str] = field(default_factory=list)  # of those headings


def change_prose(text: str, change: Callable[[str], str]) -> str:
    """Applies `change` to everything but fenced code."""
    pieces = FENCED_CODE.split(text)
    return "".join(piece if i % 2 else change(piece) for i, piece in enumerate(pieces))


def change_links(text: str, change: Callable[[Link], str]) -> str:
    def replace(found: re.Match[str]) -> str:
        if found["target"] is None:
            return found[0]
        return change(Link(found["text"], found["target"], bool(found["image"])))

    return change_prose(text, lambda prose: CODE_OR_LINK.sub(replace, prose))


def link_targets(text: str) -> list[str]:
    prose = "".join(FENCED_CODE.split(text)[::2])
    return [found["target"] for found in CODE_OR_LINK.finditer(prose) if found["target"]]


def without_links(text: str) -> str:
    return change_links(text, lambda link: link.text)


def read_sections(file: Path) -> list[Section]:
    """The first section is the page's opening. Anchors are the ones that GitHub gives."""
    sections = [Section(file.stem, "")]
    taken: set[str] = set()

    def add_heading(marks: str, title: str) -> None:
        anchor = stem = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        repeats = 0
        while anchor in taken:
            repeats += 1
            anchor = f"{stem}-{repeats}"
        if marks == "#" and not taken:
            sections[0].title, sections[0].anchor = title, anchor
        elif len(marks) <= 2:
            sections.append(Section(title, anchor))
        else:
            sections[-1].body += f"{marks} {title} {{#{anchor}}}"
            sections[-1].anchors.append(anchor)
        taken.add(anchor)

    text = file.read_text(encoding="utf-8-sig", errors="replace")
    for i, piece in enumerate(FENCED_CODE.split(text)):
        before, *rest = [piece] if i % 2 else HEADING.split(COMMENT.sub("", piece))
        sections[-1].body += before
        for marks, title, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            add_heading(marks, without_links(title))
            sections[-1].body += after
    for section in sections:
        section.anchors += re.findall(r'<a id="([^"]+)"', section.body)
    return sections
