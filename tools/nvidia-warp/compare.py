"""Times NVIDIA Warp beside three exercises of chapter 7 on a GPU, and prints the times as JSON.

usage: python tools/nvidia-warp/compare.py

It needs the package warp-lang, and the modules that this command builds:
./course bench shuffle-reduce hash-grid granular-sim
"""

import ctypes
import json
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import forms
import numpy as np
import warp as wp

MODULES = Path(__file__).resolve().parents[2] / ".build/chapters"
ROUNDS = 31
# The solution whose results the others must match is the last.
VERSIONS = {"starter": "starter", "plain solution": "{}", "tuned solution": "{}.tuned"}


class HashGrid(ctypes.Structure):
    """That of hash_grid.hpp."""

    _fields_ = (
        ("size", ctypes.c_int * 3),
        *((name, ctypes.c_void_p) for name in ("starts", "ids", "workspace")),
        ("cells_per_metre", ctypes.c_float),
    )


def versions_of(exercise: str, symbol: str, *arguments: Any) -> forms.Forms:
    """The course's own, with Warp's stream as their last argument."""
    passed = [ctypes.c_void_p(each.ptr) if wp.types.is_array(each) else each for each in arguments]
    stream = ctypes.c_void_p(wp.get_stream().cuda_stream)
    files = {
        name: MODULES / f"{exercise}--{stem.format(exercise)}.so" for name, stem in VERSIONS.items()
    }
    return {
        name: partial(ctypes.CDLL(str(file))[symbol], *passed, stream)
        for name, file in files.items()
        if name != "tuned solution" or file.exists()
    }


def require_agreement(results: dict[str, Any], tolerance: float) -> None:
    """The contact law jumps, so rounding may decide a contact for a few grains."""
    *_, expected = results.values()
    for name, result in results.items():
        share = np.mean(np.abs(result - expected) <= tolerance)
        if share < 0.999:
            sys.exit(f"Only {share:.2%} of the results of '{name}' agree with the solution's.")


def median_times(
    rivals: forms.Forms, reset: Callable[[], object], result: Any, tolerance: float
) -> dict[str, float]:
    """In milliseconds. The rivals take turns as CUDA graphs, each with nothing in the L2 cache."""
    graphs, results = {}, {}
    for name, work in rivals.items():
        reset()
        work()  # this compiles and allocates
        with wp.ScopedCapture() as capture:
            work()
        graphs[name] = capture.graph

    filler = wp.zeros(1 << 26, dtype=float)
    total = wp.zeros(1, dtype=float)
    times: dict[str, list[float]] = {name: [] for name in rivals}
    start, end = (wp.Event(enable_timing=True) for _ in range(2))
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            reset()
            wp.utils.array_sum(filler, out=total)
            wp.record_event(start)
            wp.capture_launch(graph)
            wp.record_event(end)
            times[name].append(wp.get_event_elapsed_time(start, end))
            if name not in results:
                results[name] = result.numpy()
    require_agreement(results, tolerance)
    return {name: statistics.median(each) for name, each in times.items()}


def shuffle_reduce(random: Any) -> dict[str, float]:
    particles, worlds = 20971520, 20480
    cuts = np.sort(random.integers(0, particles, worlds - 1))
    world = wp.array(np.searchsorted(cuts, np.arange(particles), side="right"), dtype=int)
    # With whole numbers, every order of adding is exact.
    velocity = wp.array(random.integers(-5, 6, (particles, 3)).astype("f4"), dtype=wp.vec3)
    mass = wp.array(random.integers(1, 5, particles).astype("f4"))
    totals = wp.zeros(worlds, dtype=wp.vec4)
    symbol = "_Z14measure_worldsPK6float3PKfPKiiP6TotalsiP11CUstream_st"
    rivals = forms.shuffle_reduce(velocity, mass, world, totals)
    ours = versions_of("shuffle-reduce", symbol, velocity, mass, world, particles, totals, worlds)
    return median_times(rivals | ours, totals.zero_, totals, 0)


def draw_grains(random: Any, is_bed: bool, copies: int = 16) -> tuple[Any, Any]:
    """Positions and velocities, drawn as in grain_scenes.cpp: cubes of 4,096 stacked grains."""
    cube = np.indices((22, 22, 22)).reshape(3, -1).T
    sites = random.permutation(cube[cube.sum(axis=1) % 2 == 0])[:4096] - (10.5, 0, 10.5)
    sites *= forms.DIAMETER / np.sqrt(2)
    noise = random.uniform(-1, 1, (2, *sites.shape))
    if is_bed:
        wave = np.sin(3 * sites + np.roll(sites, -1, axis=1))
        x, v = sites + 2e-4 * noise[0], 0.6 * wave + 0.1 * noise[1]
    else:
        x, v = sites + 0.03 * noise[0], 2 * noise[1]
    along = 3.3125 * (np.arange(copies) - (copies - 1) / 2)
    x = np.concatenate([x + (across, 0, back) for across in along for back in along])
    order = random.permutation(len(x))
    v = np.tile(v, (copies**2, 1))
    return wp.array(x[order], dtype=wp.vec3), wp.array(v[order], dtype=wp.vec3)


def grid_and_scratch(memory: Any, n: int) -> tuple[HashGrid, Any]:
    """The grid gets the first 64 bytes for each grain, which is ample."""
    parts = (memory.ptr + part * 16 * n for part in range(3))
    return HashGrid((ctypes.c_int * 3)(*forms.GRID), *parts, 0), memory[64 * n :]


def hash_grid(random: Any) -> dict[str, float]:
    x, v = draw_grains(random, is_bed=False)
    forces = wp.zeros_like(x)
    memory = wp.empty(384 * len(x), dtype=wp.uint8)
    symbol = "_Z12grain_forcesPK6float3S1_PS_i8HashGridPvP11CUstream_st"
    ours = versions_of("hash-grid", symbol, x, v, forces, len(x), *grid_and_scratch(memory, len(x)))
    return median_times(forms.hash_grid(x, v, forces) | ours, forces.zero_, forces, 0.1)


def granular_sim(random: Any) -> dict[str, float]:
    first_x, first_v = draw_grains(random, is_bed=True)
    x, v = wp.clone(first_x), wp.clone(first_v)
    memory = wp.empty(384 * len(x), dtype=wp.uint8)
    symbol = "_Z15simulate_grainsP6float3S0_ii8HashGridPvP11CUstream_st"
    sizes = len(x), forms.SUBSTEPS
    ours = versions_of("granular-sim", symbol, x, v, *sizes, *grid_and_scratch(memory, len(x)))

    def reset() -> None:
        wp.copy(x, first_x)
        wp.copy(v, first_v)

    return median_times(forms.granular_sim(x, v) | ours, reset, v, 0.02)


def main() -> None:
    wp.config.log_level = wp.LOG_WARNING
    if not wp.is_cuda_available():
        sys.exit("This needs a GPU.")
    random = np.random.default_rng(1)
    problems = {
        "shuffle-reduce": shuffle_reduce,
        "hash-grid": hash_grid,
        "granular-sim": granular_sim,
    }
    times = {name: problem(random) for name, problem in problems.items()}
    print(
        json.dumps({"device": wp.get_device().name, "warp": wp.__version__, "ms": times}, indent=2)
    )


if __name__ == "__main__":
    main()
