#!/usr/bin/env python3
"""Times the simulator on five kinds of kernel, beside scalar C++ and, if given, another build."""

import argparse
import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

KINDS = ("streaming", "stencil", "product", "atomics", "divergent")
SOURCE = Path(__file__).resolve().parents[1] / "tests/sim/programs/speed.cu"
RUNS = 3


@dataclass(frozen=True)
class Setup:
    name: str
    simulator: Path
    cores: int | None = None
    is_fast: bool = False
    scale: int = 1


@dataclass(frozen=True)
class Timing:
    seconds: float
    native_seconds: float
    mebibytes: float


def build(nvcc: str, program: Path) -> None:
    options = "-std=c++20 -O2 -Xcompiler=-fno-tree-vectorize -lineinfo --no-compress -arch=sm_75"
    linking = "-cudart=shared -Xlinker=--enable-new-dtags"
    subprocess.run([nvcc, *options.split(), *linking.split(), SOURCE, "-o", program], check=True)


def run_once(program: Path, kind: str, setup: Setup) -> list[float]:
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(setup.simulator.resolve()),
        "KERNELCRAFT_SIM_FAST": str(int(setup.is_fast)),
        "KERNELCRAFT_SIM_CORES": str(setup.cores or ""),
    }
    output = subprocess.check_output([program, kind, str(setup.scale)], env=environment, text=True)
    return [float(word) for word in output.split()]


def measure(program: Path, kind: str, setups: list[Setup]) -> list[Timing]:
    """The setups take turns, so that a busy moment falls on all of them."""
    rounds = [[run_once(program, kind, setup) for setup in setups] for _ in range(RUNS)]
    timings = []
    for runs in zip(*rounds, strict=True):
        seconds, native, kibibytes = map(statistics.median, zip(*runs, strict=True))
        timings.append(Timing(seconds, native, kibibytes / 1024))
    return timings


def print_row(label: str, values: list[float], has_mean: bool = True) -> None:
    cells = [f"{value:.3g}" for value in values]
    cells.append(f"{statistics.geometric_mean(values):.3g}" if has_mean else "")
    print(f"| {label} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvcc")
    parser.add_argument("simulator", type=Path, help="the folder of its libcudart.so")
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="another build's")
    parser.add_argument("--cores", type=int, nargs="+", help="show the scaling to these instead")
    arguments = parser.parse_args()

    ours = arguments.simulator
    # Without one, the program would find the real runtime, and time a GPU.
    for folder in filter(None, (ours, arguments.against)):
        if not any(library.is_file() for library in folder.glob("libcudart.so.*")):
            parser.error(f"{folder} has no libcudart.so. Build the target 'simulator' first.")
    if arguments.cores:
        setups = [Setup(f"{cores} cores", ours, cores, scale=10) for cores in arguments.cores]
    else:
        setups = [
            Setup("All checks", ours),
            Setup("`--fast`", ours, is_fast=True),
            Setup("Ten times the work", ours, scale=10),
        ]
    if arguments.against:
        setups.append(Setup("The other build", arguments.against, scale=setups[0].scale))

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "speed"
        build(arguments.nvcc, program)
        by_kind = [measure(program, kind, setups) for kind in KINDS]

    print(f"| | {' | '.join(KINDS)} | Geometric mean |\n|{'---|' * (len(KINDS) + 2)}")
    for index, setup in enumerate(setups):
        timings = [of_kind[index] for of_kind in by_kind]
        print_row(f"{setup.name}: ms", [1000 * each.seconds for each in timings], has_mean=False)
        print_row("over scalar C++", [each.seconds / each.native_seconds for each in timings])
        if index > 0:
            ratios = [of_kind[index].seconds / of_kind[0].seconds for of_kind in by_kind]
            print_row("over the first row", ratios)
        print_row("peak MiB", [each.mebibytes for each in timings], has_mean=False)


if __name__ == "__main__":
    main()
