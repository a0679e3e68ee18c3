"""Decides which pages the book has, and in which order. Nothing is listed by hand."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lessons import Exercise, exercises_in, pages_in
from prose import Section, link_targets, read_sections


@dataclass
class Page:
    source: Path
    path: Path  # in the book, with the suffix .md
    sections: list[Section]  # the first gives the page its title
    label: str = ""  # in the table of contents, if that is not the title
    children: list["Page"] = field(default_factory=list)
    exercise: Exercise | None = None  # whose task or solution this is
    is_solution: bool = False

    def with_descendants(self) -> Iterator["Page"]:
        yield self
        for child in self.children:
            yield from child.with_descendants()


def whole_page(root: Path, source: Path) -> Page:
    path = source.relative_to(root)
    if path.name == "README.md":
        path = path.with_name("index.md")
    return Page(source, path, read_sections(source))


def page_for_each_section(root: Path, source: Path) -> list[Page]:
    opening = whole_page(root, source)
    opening.sections, rest = opening.sections[:1], opening.sections[1:]
    # The prefix keeps a section called "Index", or one named after another file, off that page.
    prefix = "section" if source.name == "README.md" else source.stem
    return [opening] + [
        Page(source, opening.path.with_name(f"{prefix}-{section.anchor}.md"), [section])
        for section in rest
    ]


def task_page(root: Path, exercise: Exercise) -> Page:
    page = whole_page(root, exercise.task)
    page.label, page.exercise = f"Exercise: {exercise.id}", exercise
    return page


def chapter_page(root: Path, chapter: Path) -> Page:
    """A lesson may take turns between several files. The book follows the exercises' order."""
    unplaced = [each for each in exercises_in(chapter) if each.task.is_file()]
    stretches: list[tuple[float, list[Page]]] = []
    for source in pages_in(chapter):
        stretch: list[Page] = []
        for page in page_for_each_section(root, source):
            tasks = [each for each in unplaced if each.is_set_in(page.sections[0])]
            unplaced = [each for each in unplaced if each not in tasks]
            stretch += [page, *(task_page(root, each) for each in tasks)]
            if tasks:
                stretches.append((tasks[0].order, stretch))
                stretch = []
        stretches.append((math.inf, stretch))

    opening = stretches[0][1].pop(0)
    stretches += [(each.order, [task_page(root, each)]) for each in unplaced]
    stretches.sort(key=lambda stretch: stretch[0])
    opening.children = [page for _, stretch in stretches for page in stretch]
    return opening


def solutions_page(root: Path, folder: Path) -> Page:
    exercises = {each.id: each for each in exercises_in(root / "chapters" / folder.name)}
    pages = [page for source in pages_in(folder) for page in page_for_each_section(root, source)]
    for page in pages:
        page.exercise = exercises.get(page.sections[0].anchor)
        page.is_solution = page.exercise is not None
    pages[0].children = pages[1:]
    return pages[0]


def manual_pages(root: Path) -> list[Page]:
    """Those that the front page lists, in its order. Another goes under one that links to it."""

    def linked_from(source: Path) -> list[Path]:
        targets = link_targets(source.read_text(encoding="utf-8-sig", errors="replace"))
        return [(source.parent / target.partition("#")[0]).resolve() for target in targets]

    rest = {source: whole_page(root, source) for source in sorted(root.glob("docs/**/*.md"))}
    # The list is at the end of the front page, so a page's last mention counts.
    listed = reversed(dict.fromkeys(reversed(linked_from(root / "README.md"))))
    pages = [rest.pop(source) for source in listed if source in rest]
    links = [(page, linked_from(page.source)) for page in pages]
    for source, page in rest.items():
        parents = [(each.count(source), parent) for parent, each in links if source in each]
        (max(parents, key=lambda each: each[0])[1].children if parents else pages).append(page)
    return pages


def outline(root: Path) -> dict[str, list[Page]]:
    """The parts of the book by their titles. A student's copy has no solutions."""

    def folders(name: str) -> list[Path]:
        return [page.parent for page in sorted(root.glob(f"{name}/*/README.md"))]

    return {
        "": [whole_page(root, root / "README.md")],
        "Lessons": [chapter_page(root, folder) for folder in folders("chapters")],
        "Manual": manual_pages(root),
        "Solutions": [solutions_page(root, folder) for folder in folders("solutions")],
    }
