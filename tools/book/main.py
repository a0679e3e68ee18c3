"""./course book and ./course lesson. They need neither CUDA nor the course's program."""

import argparse
import fcntl
import functools
import hashlib
import http.server
import os
import pydoc
import shutil
import signal
import subprocess
import sys
import tempfile
import webbrowser
from pathlib import Path

from lessons import BookError, choose_exercise, section_of
from manuscript import Manuscript
from plain_text import as_plain_text

ROOT = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ.get("KERNELCRAFT_BUILD_DIR") or ROOT / ".build").resolve() / "book"
LOOPBACK = "127.0.0.1"

# In a folder that --out has written: the names of the files that are the book's.
FILE_LIST = ".kernelcraft-book"


def build() -> Path:
    """Returns the folder of the site. mdBook runs only if a page has changed."""
    files = Manuscript(ROOT).files
    digest = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()
    site, stamp = FOLDER / "site", FOLDER / "digest"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock, tempfile.TemporaryDirectory() as manuscript:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if site.is_dir() and stamp.exists() and stamp.read_text() == digest:
            return site
        stamp.unlink(missing_ok=True)
        for path, content in files.items():
            (manuscript / path).parent.mkdir(parents=True, exist_ok=True)
            (manuscript / path).write_bytes(content)
        mdbook = [str(ROOT / "tools/book/mdbook"), "build", manuscript, "--dest-dir", str(site)]
        if subprocess.run(mdbook, check=False).returncode != 0:
            raise BookError("The book did not build.")
        stamp.write_text(digest)
    return site


def files_in(folder: Path) -> set[str]:
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def write_site(out: Path) -> None:
    """Replaces an earlier book, and removes nothing else."""
    record = out / FILE_LIST
    if out.exists() and not record.exists() and any(out.iterdir()):
        raise BookError(f"{out} is not empty and holds no earlier book. Name a new folder.")
    site = build()
    if record.exists():
        for name in files_in(out) & set(record.read_text(encoding="utf-8").splitlines()):
            (out / name).unlink()
    out.mkdir(parents=True, exist_ok=True)
    record.write_text("".join(f"{name}\n" for name in sorted(files_in(site))), encoding="utf-8")
    shutil.copytree(site, out, dirs_exist_ok=True)
    print(f"Wrote the book. Open {out / 'index.html'} in a browser.")


def has_desktop() -> bool:
    return sys.stdout.isatty() and any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def open_in_browser(address: str) -> bool:
    # With TERM set, Python would fall back on a text browser, which shows the folded answers.
    terminal = os.environ.pop("TERM", None)
    is_open = webbrowser.open(address)
    if terminal is not None:
        os.environ["TERM"] = terminal
    return is_open


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def serve(port: int) -> None:
    handler = functools.partial(QuietHandler, directory=str(build()))
    try:
        server = http.server.ThreadingHTTPServer((LOOPBACK, port), handler)
    except (OSError, OverflowError) as error:
        raise BookError(
            f"Cannot serve on port {port}: {error}\nName another with --port."
        ) from None
    address = f"http://{LOOPBACK}:{server.server_port}/"
    print(f"The book is at {address} until you press Ctrl-C.", flush=True)
    if has_desktop():
        open_in_browser(address)
    server.serve_forever()


def show_lesson(wanted: str | None, prints: bool) -> None:
    exercise = choose_exercise(ROOT, wanted)
    page, sections = section_of(exercise)
    if not prints and has_desktop():
        try:
            # A private exercise is not in the book.
            start = build() / "lesson" / f"{exercise.id}.html"
            if start.exists() and open_in_browser(start.as_uri()):
                print(f'Opened "{sections[0].title}" in your browser.')
                return
        except BookError as error:
            print(f"{error} Here is the lesson as text.", file=sys.stderr)
    text = as_plain_text(page, sections, min(shutil.get_terminal_size().columns, 100) - 1)
    pydoc.pager(f"{text}\nThe task is in {os.path.relpath(exercise.task)}\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./course")
    commands = parser.add_subparsers(dest="command", required=True)
    book = commands.add_parser("book", description="Build the book, and serve it on this machine.")
    where = book.add_mutually_exclusive_group()
    where.add_argument("--out", metavar="DIR", type=Path, help="write the site into this folder")
    where.add_argument("--port", type=int, default=8642, help="default: 8642; 0 takes a free one")
    lesson = commands.add_parser("lesson", description="Open the lesson for an exercise.")
    lesson.add_argument("ID", nargs="?", help="default: the first exercise not yet passed")
    lesson.add_argument("--print", action="store_true", help="print it, even if there is a browser")
    options = parser.parse_args()

    try:
        if options.command == "lesson":
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            show_lesson(options.ID, options.print)
        elif options.out:
            write_site(options.out)
        else:
            serve(options.port)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (BookError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
