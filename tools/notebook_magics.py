"""The course's commands for a notebook: %course, %lesson, %answer and %%answer."""

import difflib
import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]

# It takes the place of the line %%answer, so that the file's line numbers are the cell's.
FIRST_LINE = "// Written from a notebook's cell.\n"

last_written: dict[Path, str] = {}


def course(line: str) -> None:
    """%course ARGUMENTS runs ./course, and shows its output as it comes."""
    command = [str(ROOT / "course"), *shlex.split(line)]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for output in process.stdout or []:
                print(output, end="", flush=True)
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)


def folder_of(line: str) -> Path:
    folders = {file.parent.name: file.parent for file in ROOT.glob("chapters/*/*/exercise.toml")}
    wanted = line.strip()
    if wanted not in folders:
        nearest = difflib.get_close_matches(wanted, folders, n=1, cutoff=0)[0]
        raise ValueError(f'There is no exercise "{wanted}". Did you mean "{nearest}"?')
    return folders[wanted]


def lesson(line: str) -> None:
    """%lesson ID prints the exercise's section of the lesson, and then its task."""
    folder = folder_of(line)
    course(f"lesson {folder.name}")
    print("\n" + (folder / "README.md").read_text(encoding="utf-8"))


def save(file: Path, text: str) -> None:
    """An old cell, run again, must not cost the work of an earlier day."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists():
        old = file.read_bytes()
        if old.decode(errors="replace") not in (text, last_written.get(file)):
            backups = file.parent / "backups"
            backups.mkdir(exist_ok=True)
            handle, name = tempfile.mkstemp(".cu", f"{file.stem}.", backups)
            with os.fdopen(handle, "wb") as backup:
                backup.write(old)
            print(f"What {file.name} held before is kept in {name}.")
    unfinished = file.with_name(f".{file.name}.part")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(file)
    last_written[file] = text


def load_ipython_extension(shell: Any) -> None:
    def answer(line: str, cell: str | None = None) -> None:
        """%answer ID makes a cell of your answer. %%answer ID saves its cell, and checks it."""
        folder = folder_of(line)
        workspace = Path(os.environ.get("KERNELCRAFT_WORKSPACE") or ROOT / "workspace")
        file = workspace / f"{folder.name}.cu"
        if cell is None:
            text = (file if file.exists() else folder / "starter.cu").read_text(encoding="utf-8")
            shell.set_next_input(f"%%answer {folder.name}\n{text.removeprefix(FIRST_LINE)}")
        else:
            save(file, FIRST_LINE + cell)
            course(f"check {folder.name}")

    shell.register_magic_function(course, "line")
    shell.register_magic_function(lesson, "line")
    shell.register_magic_function(answer, "line_cell")
