"""Finds the chapters, their exercises, and the section of a lesson that teaches each exercise."""

import difflib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from prose import Section, link_targets, read_sections


class BookError(Exception):
    """Something that the user can put right."""


@dataclass(frozen=True)
class Exercise:
    folder: Path
    order: int

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def task(self) -> Path:
        return self.folder / "README.md"

    def is_set_in(self, section: Section) -> bool:
        """A section ends by setting its exercise: **Now do [`ID`](ID/README.md).**"""
        sentences = re.findall(r"(?m)^\*\*Now do .*?(?:\*\*|$)", section.body)
        return any(f"{self.id}/README.md" in link_targets(each) for each in sentences)


def pages_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.md"), key=lambda page: (page.name != "README.md", page.name))


def exercises_in(chapter: Path) -> list[Exercise]:
    exercises = []
    for manifest in chapter.glob("*/exercise.toml"):
        text = manifest.read_text(encoding="utf-8-sig", errors="replace")
        order = re.search(r"^\s*order\s*=\s*(\d+)", text, re.MULTILINE)
        exercises.append(Exercise(manifest.parent, int(order[1]) if order else 0))
    return sorted(exercises, key=lambda exercise: (exercise.order, exercise.id))


def section_of(exercise: Exercise) -> tuple[Path, list[Section]]:
    """Where no section sets the exercise, its lesson is the chapter's whole first page."""
    pages = pages_in(exercise.folder.parent)
    if not pages:
        raise BookError(f"The chapter of {exercise.id} has no lesson.")
    for page in pages:
        for section in read_sections(page):
            if exercise.is_set_in(section):
                return page, [section]
    return pages[0], read_sections(pages[0])


def passed_ids(root: Path) -> set[str]:
    progress = Path(os.environ.get("KERNELCRAFT_WORKSPACE") or root / "workspace") / "progress.json"
    try:
        standings = json.loads(progress.read_bytes())["exercises"]
        return {name for name, standing in standings.items() if standing["state"] == "passed"}
    except FileNotFoundError:
        return set()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BookError(f"{progress} is damaged. ./course list sets it aside.") from error


def choose_exercise(root: Path, wanted: str | None) -> Exercise:
    """The one that is named, or else the first that is not yet passed."""
    chapters = [*root.glob("chapters/*"), *root.glob("private/chapters/*")]
    exercises = [exercise for chapter in chapters for exercise in exercises_in(chapter)]
    exercises.sort(key=lambda exercise: (exercise.folder.parent.name, exercise.order))
    if wanted is None:
        passed = passed_ids(root)
        return next((each for each in exercises if each.id not in passed), exercises[-1])
    by_id = {exercise.id: exercise for exercise in exercises}
    if wanted not in by_id:
        nearest = difflib.get_close_matches(wanted, by_id, n=1, cutoff=0)[0]
        raise BookError(f'There is no exercise {json.dumps(wanted)}. Did you mean "{nearest}"?')
    return by_id[wanted]
