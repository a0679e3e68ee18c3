"""A lesson for a terminal: wrapped between words, with the answers to its questions at the end."""

import html
import os
import re
import textwrap
from pathlib import Path

from prose import Link, Section, change_links, change_prose

QUESTION = re.compile(r"<details>\s*<summary>(.*?)</summary>(.*?)</details>", re.DOTALL)
ITEM = r" *(?:[-*]|\d+\.) +"


def wrap_block(block: str, width: int) -> str:
    if block.lstrip().startswith(("|", "#")):
        return block
    lines = []
    for item in re.split(rf"\n(?={ITEM})", block):
        mark = re.match(rf"{ITEM}| *", item)
        lead = mark[0] if mark else ""
        lines += textwrap.wrap(
            " ".join(item[len(lead) :].split()),
            width,
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join(lines)


def as_plain_text(page: Path, sections: list[Section], width: int) -> str:
    answers: list[str] = []

    def ask(found: re.Match[str]) -> str:
        answers.append(f"Answer {len(answers) + 1}. {found[2].strip()}")
        question = html.unescape(re.sub(r"</?code>", "`", found[1]))
        return f"Question {len(answers)}. {question}"

    def describe(link: Link) -> str:
        if not link.is_image:
            return link.text
        return (
            f"[Figure: {link.text.rstrip('.')}. See {os.path.relpath(page.parent / link.target)}]"
        )

    def wrap(prose: str) -> str:
        blocks = re.split(r"\n{2,}", re.sub(r"(?m) \{#.*\}$", "", prose).strip("\n"))
        return "\n\n" + "\n\n".join(wrap_block(block, width) for block in blocks) + "\n\n"

    text = QUESTION.sub(ask, "".join(f"# {each.title}\n\n{each.body}" for each in sections))
    if answers:
        text += "\n\n# Answers\n\n" + "\n\n".join(answers)
    text = change_prose(change_links(text, describe), wrap).strip() + "\n"
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
