#!/usr/bin/env python3
"""Writes every table of GPU times, and the speedups that the course ships, from docs/benchmarks/.

usage: tools/figures.py [--check]

With --check it changes nothing, and fails if a file does not agree with the measurements.
"""

import json
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Entry = dict[str, Any]
Rows = Iterator[list[str]]

TABLE = r"(?:^\|.*\n)+"
LADDER_GPU = "h200"
# In these the library does the same work as the solution. The page says how the others differ.
SAME_WORK = {"vector-add", "reduce", "transpose", "histogram", "sgemm", "scan", "ragged-rows"}
SAME_WORK |= {"hopper-gemm", "compact", "radix-sort"}


def measured(name: str) -> Entry:
    document: Entry = json.loads((ROOT / f"docs/benchmarks/{name}.json").read_text())
    return document


def first_entries(gpu: str) -> dict[str, Entry]:
    """Of several timed problems, the first stands for the exercise."""
    return {entry["id"]: entry for entry in reversed(measured(gpu)["exercises"])}


def on_both_gpus() -> Iterator[tuple[Entry, Entry]]:
    for h100, h200 in zip(*(measured(gpu)["exercises"] for gpu in ("h100", "h200")), strict=True):
        if h100["id"] != h200["id"]:
            sys.exit(f"The GPUs' files list different exercises: {h100['id']} and {h200['id']}.")
        yield h100, h200


def figure(value: float, digits: int = 3) -> str:
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{float(mantissa) * 10 ** int(exponent):,.{max(digits - 1 - int(exponent), 0)}f}"


def as_table(rows: Rows) -> str:
    head, *body = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body, ""])


def times() -> Rows:
    def cells(entry: Entry) -> list[str]:
        return [
            " / ".join(figure(entry[key]) for key in ("baseline_ms", "plain_ms", "reference_ms")),
            f"{entry['required']:.3g}x" if entry["required"] else "none",
            f"{entry['spread']:.0%}",
            f"{entry['rate'] / entry['ceiling']:.0%}" if entry.get("ceiling") else "",
        ]

    marks = ["Gate", "Spread", "Of the ceiling"]
    yield ["Exercise", "Problem on the H100", "H100", *marks, "H200", *marks]
    for h100, h200 in on_both_gpus():
        yield [f"`{h100['id']}`", h100["problem"], *cells(h100), *cells(h200)]


def libraries() -> Rows:
    yield ["Exercise", "Library", "Its time on the H100", "Solution's speed, H100", "H200"]
    fair_ratios = []
    for pair in on_both_gpus():
        h100 = pair[0]
        if "peer" not in h100:
            continue
        ratios = [entry["peer_ms"] / entry["reference_ms"] for entry in pair]
        if h100["id"] in SAME_WORK:
            fair_ratios.append(ratios)
        name = f"`{h100['id']}`" + ("" if h100["id"] in SAME_WORK else " †")
        yield [name, h100["peer"], figure(h100["peer_ms"]), *(f"{each:.2f}" for each in ratios)]
    means = (statistics.geometric_mean(ratios) for ratios in zip(*fair_ratios, strict=True))
    yield ["Geometric mean of the rows without †", "", "", *(f"{mean:.2f}" for mean in means)]


def pytorch() -> Rows:
    yield ["Exercise", "Solution", "Beside", "Its time", "Solution's speed"]
    decoder = measured("h100-decoder")["ms"]
    decoder["tiny-llm"]["solution"] = first_entries("h100")["tiny-llm"]["reference_ms"]
    for problem, rivals in (measured("h100-operators")["ms"] | decoder).items():
        own = rivals.pop("solution")
        name = re.sub(r"^[^,]+", r"`\g<0>`", problem)
        for rival, ms in rivals.items():
            yield [name, figure(own), rival, figure(ms), f"{ms / own:.2f}"]


def nvidia_warp() -> Rows:
    yield ["Exercise", "GPU", "Warp, plain", "Warp, best", "Starter", "Plain", "Fastest", "Speed"]
    for exercise in measured("h100-warp")["ms"]:
        for gpu in ("h100", "h200"):
            ms = measured(f"{gpu}-warp")["ms"][exercise]
            fastest = min(time for name, time in ms.items() if "solution" in name)
            best = min(time for name, time in ms.items() if not re.search("solution|starter", name))
            shown = ms["plain"], best, ms["starter"], ms["plain solution"], fastest
            yield [f"`{exercise}`", gpu.upper(), *map(figure, shown), f"{best / fastest:.2f}"]


TABLES: dict[str, Callable[[], Rows]] = {
    "times": times,
    "libraries": libraries,
    "pytorch": pytorch,
    "nvidia-warp": nvidia_warp,
}


def speedup_of(version: str, page: Path, entry: Entry) -> str:
    """`version` is the first cell of a ladder's row. Only a library's row has no link."""
    link = re.match(r"\[.*?\]\((.*?\.cu)\)", version)
    if not link:
        if not version or version.split()[0] != entry.get("peer", "-").split()[0]:
            sys.exit(f"{page}: the rung '{version}' of {entry['id']} has no link to its source.")
        return figure(entry["baseline_ms"] / entry["peer_ms"], 2)
    source = (page.parent / link[1]).resolve().relative_to(ROOT)
    for rung in entry.get("rungs", []):
        if rung["source"] == str(source):
            return figure(rung["baseline_ms"] / rung["ms"], 2) if "ms" in rung else "none: wrong"
    if source.stem in ("starter", "baseline"):
        return "1"
    keys = {entry["id"]: "plain_ms", f"{entry['id']}.tuned": "last_solution_ms"}
    if source.stem not in keys:
        sys.exit(f"{page}: {source} has not been measured. Run ./course bench --json again.")
    return figure(entry["baseline_ms"] / entry[keys[source.stem]], 2)


def with_ladders(page: Path) -> str:
    entries = first_entries(LADDER_GPU)

    def ladder(table: str, entry: Entry) -> Rows:
        head, _, *body = ([*map(str.strip, line.split("|")[1:-1])] for line in table.splitlines())
        if not head[-1].startswith("Speedup"):
            sys.exit(f"{page}: the ladder of {entry['id']} needs a last column 'Speedup'.")
        yield head
        yield from ([*row[:-1], speedup_of(row[0], page, entry)] for row in body)

    def section(text: str) -> str:
        entry = entries.get(text.partition("\n")[0].removeprefix("## "))
        found = re.search(r"(?=^\| Version \|)" + TABLE, text, re.MULTILINE)
        return (
            text.replace(found[0], as_table(ladder(found[0], entry))) if entry and found else text
        )

    return "".join(map(section, re.split(r"(?m)^(?=## )", page.read_text())))


def with_tables(page: Path) -> str:
    def table(found: re.Match[str]) -> str:
        return found[1] + as_table(TABLES[found[2]]())

    marked = rf"(<!-- tools/figures.py writes this table: (\S+) -->\n\n){TABLE}"
    return re.sub(marked, table, page.read_text(), flags=re.MULTILINE)


def shipped_speedups() -> str:
    """The marks for an estimate, in the format of calibration.json."""
    devices = {
        measured(gpu)["device"]: {
            exercise: {
                "plain": round(entry["baseline_ms"] / entry["plain_ms"], 3),
                "fastest": round(entry["baseline_ms"] / entry["reference_ms"], 3),
            }
            for exercise, entry in sorted(first_entries(gpu).items())
        }
        for gpu in ("h100", "h200")
    }
    return json.dumps({"schema": 1, "devices": devices}, indent=2) + "\n"


def main(only_checks: bool) -> None:
    wanted = {page: with_ladders(page) for page in ROOT.glob("solutions/*/*.md")}
    wanted[ROOT / "docs/benchmarks.md"] = with_tables(ROOT / "docs/benchmarks.md")
    wanted[ROOT / "common/model/gpus/speedups/calibration.json"] = shipped_speedups()
    stale = [file for file, text in wanted.items() if file.read_text() != text]
    if only_checks and stale:
        sys.exit("\n".join(["Run tools/figures.py. These files disagree:", *map(str, stale)]))
    for file in stale:
        file.write_text(wanted[file])


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    main(only_checks=len(sys.argv) > 1)
