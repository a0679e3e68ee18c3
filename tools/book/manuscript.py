"""Turns the outline into the files that mdBook reads, with every link leading to its new place."""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import quote, unquote

from outline import Page, outline, whole_page
from prose import Link, Section, change_links, change_prose

PICTURES = {".svg", ".png", ".gif", ".jpg"}
LANGUAGES = {".cu": "cpp", ".cuh": "cpp", ".hpp": "cpp", ".cpp": "cpp", ".py": "python"}

# A link reaches only these. It cannot bring a learner's or an instructor's own files into the book.
PUBLIC = {"chapters", "solutions", "docs", "tests", "common", "tools", "CHANGELOG.md", "LICENSE"}

HERE = Path(__file__).parent


def address(target: Path, seen_from: Path) -> str:
    return quote(os.path.relpath(target, seen_from.parent))


def warn(page: Page, link: Link) -> str:
    print(f"warning: {page.source}: the link to {link.target} leads nowhere.", file=sys.stderr)
    return link.text


class Manuscript:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[Path, bytes] = {}
        self.places: dict[tuple[Path, str], Page] = {}  # by source file and anchor
        self.appendix: list[Page] = []  # the files that pages link to

        parts = outline(root)
        self.pages = [p for part in parts.values() for top in part for p in top.with_descendants()]
        for page in self.pages:
            self.register(page)
        for page in self.pages:
            self.write(page)
        for page in self.appendix:  # which may grow meanwhile
            self.write(page)
        self.write_contents(parts)
        self.write_settings()

    def register(self, page: Page) -> None:
        self.places.setdefault((page.source, ""), page)
        for section in page.sections:
            for anchor in (section.anchor, *section.anchors):
                self.places.setdefault((page.source, anchor), page)

    def append(self, source: Path) -> None:
        if source.suffix == ".md":
            page = whole_page(self.root, source)
        else:
            code = source.read_text(encoding="utf-8", errors="replace").rstrip()
            listing = f"\n\n``````{LANGUAGES.get(source.suffix, 'text')}\n{code}\n``````\n"
            name = source.relative_to(self.root)
            page = Page(source, Path(f"{name}.md"), [Section(f"`{name}`", "source", listing)])
        page.path = "files" / page.path
        self.appendix.append(page)
        self.register(page)

    def is_public(self, file: Path) -> bool:
        is_inside = file.is_relative_to(self.root) and file.is_file()
        is_hidden_test = file.name == "hidden.cpp"
        return is_inside and file.relative_to(self.root).parts[0] in PUBLIC and not is_hidden_test

    def follow(self, page: Page, link: Link) -> str:
        if re.match(r"[a-z]+:", link.target):
            return link.to(link.target)
        name, _, anchor = unquote(link.target).partition("#")
        file = (page.source.parent / name).resolve() if name else page.source
        if not file.exists():
            return warn(page, link)
        if file.is_dir():
            file /= "README.md"
        if (file, "") not in self.places:
            if not self.is_public(file):
                return link.text
            if file.suffix in PICTURES or file.suffix == ".html":
                self.files["src" / file.relative_to(self.root)] = file.read_bytes()
                return link.to(address(file.relative_to(self.root), page.path))
            self.append(file)

        anchor = anchor if file.suffix == ".md" else ""
        target = self.places.get((file, anchor))
        if target is None:
            return warn(page, link)
        is_top = anchor in ("", target.sections[0].anchor)
        return link.to(address(target.path, page.path) + ("" if is_top else f"#{anchor}"))

    def task_footer(self, task: Page) -> str:
        links = [
            self.follow(task, Link(f"`{name}`", name, False))
            for name in ("starter.cu", "api.hpp")
            if (task.source.parent / name).is_file()
        ]
        links += [
            f"[the solution]({address(page.path, task.path)})"
            for page in self.pages
            if page.is_solution and page.exercise == task.exercise
        ]
        return f"\n\n---\n\nSee also: {', '.join(links)}.\n"

    def write(self, page: Page) -> None:
        first, *rest = page.sections
        body = first.body + "".join(f"## {s.title} {{#{s.anchor}}}{s.body}" for s in rest)
        if self.places[page.source, ""] is not page:  # a section that has become a page
            body = change_prose(body, lambda prose: re.sub(r"(?m)^#(##+ )", r"\1", prose))
        if page.source.suffix == ".md":
            body = change_links(body, lambda link: self.follow(page, link))
            body = re.sub(r"(?m)^( *```)cuda$", r"\1cpp", body)
        if page.is_solution:
            body = f"\n\n<details><summary>Show the solution</summary>\n{body}\n\n</details>\n"
        elif page.exercise:
            body += self.task_footer(page)
        title = f"# {first.title} {{#{first.anchor or 'top'}}}\n"
        self.files["src" / page.path] = (title + body).encode()

    def write_contents(self, parts: dict[str, list[Page]]) -> None:
        def entry(page: Page, depth: int) -> str:
            label = re.sub(r"([\[\]<])", r"\\\1", page.label or page.sections[0].title)
            line = f"{'  ' * depth}- [{label}](<{page.path}>)\n"
            return line + "".join(entry(child, depth + 1) for child in page.children)

        self.appendix.sort(key=lambda page: page.path)
        index = Page(self.root, Path("files/index.md"), [], "Source files", self.appendix)
        self.files["src" / index.path] = (
            "# Source files\n\nThese are the files that the other pages link to.\n\n"
            + "".join(
                f"- [`{page.source.relative_to(self.root)}`]({address(page.path, index.path)})\n"
                for page in self.appendix
            )
        ).encode()
        contents = "# Summary\n\n"
        for title, pages in {**parts, "Appendix": [index]}.items():
            contents += f"\n# {title}\n\n" if title and pages else ""
            contents += "".join(entry(page, 0) for page in pages)
        self.files[Path("src/SUMMARY.md")] = contents.encode()

    def lesson_of(self, task: Page) -> Page:
        chapter = task.source.parent.parent
        lessons = [page for page in self.pages if page.source.parent == chapter]
        setting = (p for p in lessons if task.exercise and task.exercise.is_set_in(p.sections[0]))
        return next(setting, lessons[0])

    def write_settings(self) -> None:
        settings = (HERE / "book.toml").read_text(encoding="utf-8")
        # A search must not give a solution away.
        settings += "\n[output.html.search.chapter]\n"
        for folder in {page.path.parts[0] for page in self.pages} & {"solutions"}:
            settings += f"{folder} = {{ enable = false }}\n"
        settings += "files = { enable = false }\n"
        # lesson/ID.html is an address that stays when a section is renamed.
        settings += "\n[output.html.redirect]\n"
        for page in self.pages:
            if page.exercise and not page.is_solution:
                old = Path(f"lesson/{page.exercise.id}.html")
                new = address(self.lesson_of(page).path.with_suffix(".html"), old)
                settings += f"{json.dumps(f'/{old}')} = {json.dumps(new)}\n"
        self.files[Path("book.toml")] = settings.encode()
        self.files[Path("book.css")] = (HERE / "book.css").read_bytes()
