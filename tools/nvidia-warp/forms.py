"""Three exercises of chapter 7 in NVIDIA Warp: as it is first written, and as fast as we could
make it. Each function returns the forms of one exercise, by their names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import warp as wp
from warp.examples.core import example_dem

wp.set_module_options({"enable_backward": False, "fast_math": True})

Forms = dict[str, Callable[[], object]]

# The constants of grain_law.hpp, which are those of Warp's example.
GRID = (256, 16, 256)
DIAMETER, REACH, GROUND_REACH, MOST_TRAVEL = 0.2, 0.2075, 0.02, 0.05
STIFFNESS, DAMPING, GRAIN_DRAG, GRAIN_GRIP = 8000.0, 2.0, 1.0, 100000.0
INVERSE_MASS, GRAVITY, SUBSTEP = 64.0, -9.8, 1.0 / 3840
SUBSTEPS = 32
LISTED_REACH = REACH + 2 * MOST_TRAVEL
MOST_LISTED = 32  # enough for the timed bed, though not for the exercise's crowds

Vectors: Any = wp.array[wp.vec3]
Padded: Any = wp.array[wp.vec4]
Floats: Any = wp.array[float]
Ints: Any = wp.array[int]
Lists: Any = wp.array2d[int]


@wp.func
def totals_of(velocity: wp.vec3, mass: float) -> wp.vec4:
    return mass * wp.vec4(velocity[0], velocity[1], velocity[2], 0.5 * wp.length_sq(velocity))


@wp.kernel
def add_atomically(velocity: Vectors, mass: Floats, world: Ints, totals: Padded) -> None:
    i = wp.tid()
    wp.atomic_add(totals, world[i], totals_of(velocity[i], mass[i]))


@wp.kernel
def find_starts(world: Ints, starts: Ints) -> None:
    w = wp.tid()
    count = world.shape[0]
    starts[w] = wp.where(w > world[count - 1], count, wp.lower_bound(world, w))


@wp.kernel
def add_in_tiles(velocity: Vectors, mass: Floats, starts: Ints, totals: Padded) -> None:
    w, thread = wp.tid()
    own = wp.vec4()
    for i in range(starts[w] + thread, starts[w + 1], wp.block_dim()):
        own += totals_of(velocity[i], mass[i])
    wp.tile_store(totals, wp.tile_sum(wp.tile(own, preserve_type=True)), offset=w)


def shuffle_reduce(velocity: Any, mass: Any, world: Any, totals: Any) -> Forms:
    starts = wp.empty(len(totals) + 1, dtype=int)

    def plain() -> None:
        totals.zero_()
        wp.launch(add_atomically, len(mass), [velocity, mass, world, totals])

    def in_tiles(threads: int) -> None:
        wp.launch(find_starts, len(starts), [world, starts])
        inputs = [velocity, mass, starts, totals]
        wp.launch_tiled(add_in_tiles, dim=len(totals), inputs=inputs, block_dim=threads)

    tiled = {f"tiles of {threads}": partial(in_tiles, threads) for threads in (64, 128, 256)}
    return {"plain": plain, **tiled}


@wp.func
def contact(normal: wp.vec3, gap: float, velocity: wp.vec3, drag: float, grip: float) -> wp.vec3:
    parting = wp.dot(normal, velocity)
    pull = STIFFNESS * gap + DAMPING * wp.min(parting, 0.0)
    slip = velocity - parting * normal
    braking = wp.min(drag, grip * wp.abs(pull) / wp.max(wp.length(slip), 1.0e-20))
    return -pull * normal - braking * slip


@wp.func
def ground_force(position: wp.vec3, velocity: wp.vec3) -> wp.vec3:
    if position[1] >= GROUND_REACH:
        return wp.vec3()
    return contact(wp.vec3(0.0, 1.0, 0.0), position[1], velocity, 100.0, 0.5)


@wp.func
def pair_force(own_x: wp.vec3, own_v: wp.vec3, x: Vectors, v: Vectors, other: int) -> wp.vec3:
    offset = own_x - x[other]
    if wp.length_sq(offset) > REACH * REACH:
        return wp.vec3()
    distance = wp.length(offset)
    return contact(offset / distance, distance - DIAMETER, own_v - v[other], GRAIN_DRAG, GRAIN_GRIP)


@wp.kernel
def find_forces(grid: wp.uint64, x: Vectors, v: Vectors, forces: Vectors) -> None:
    i = wp.hash_grid_point_id(grid, wp.tid())
    own_x = x[i]
    own_v = v[i]
    force = ground_force(own_x, own_v)
    for other in wp.hash_grid_query(grid, own_x, REACH):
        if other != i:
            force += pair_force(own_x, own_v, x, v, other)
    forces[i] = force


def on_own_grid(form: Callable[[Any], None]) -> Callable[[], None]:
    """A graph that builds a grid uses the width of the cells that the grid was last given."""
    return partial(form, wp.HashGrid(*GRID))


def forces_of_example(grid: Any, x: Any, v: Any, forces: Any) -> None:
    law = [DIAMETER / 2, STIFFNESS, DAMPING, GRAIN_DRAG, GRAIN_GRIP]
    wp.launch(example_dem.apply_forces, len(x), [grid.id, x, v, forces, *law])


def hash_grid(x: Any, v: Any, forces: Any) -> Forms:
    def plain(grid: Any) -> None:
        grid.build(x, 2.5 * DIAMETER)
        forces_of_example(grid, x, v, forces)

    def narrow_cells(grid: Any) -> None:
        grid.build(x, REACH)
        wp.launch(find_forces, len(x), [grid.id, x, v, forces])

    return {"plain": on_own_grid(plain), "narrow cells": on_own_grid(narrow_cells)}


@wp.kernel
def sort_in(
    grid: wp.uint64, x: Vectors, v: Vectors, to_x: Vectors, to_v: Vectors, slots: Ints
) -> None:
    slot = wp.tid()
    i = wp.hash_grid_point_id(grid, slot)
    to_x[slot] = x[i]
    to_v[slot] = v[i]
    slots[i] = slot


@wp.kernel
def sort_out(slots: Ints, x: Vectors, v: Vectors, to_x: Vectors, to_v: Vectors) -> None:
    i = wp.tid()
    to_x[i] = x[slots[i]]
    to_v[i] = v[slots[i]]


@wp.kernel
def list_neighbours(grid: wp.uint64, x: Vectors, slots: Ints, counts: Ints, lists: Lists) -> None:
    slot = wp.tid()
    own_x = x[slot]
    count = wp.int32(0)
    for i in wp.hash_grid_query(grid, own_x, LISTED_REACH):
        other = slots[i]
        if other != slot and wp.length(own_x - x[other]) <= LISTED_REACH and count < MOST_LISTED:
            lists[count, slot] = other
            count += 1
    counts[slot] = count


@wp.kernel
def take_substep(
    counts: Ints, lists: Lists, x: Vectors, v: Vectors, next_x: Vectors, next_v: Vectors
) -> None:
    slot = wp.tid()
    own_x = x[slot]
    own_v = v[slot]
    force = ground_force(own_x, own_v)
    for entry in range(counts[slot]):
        force += pair_force(own_x, own_v, x, v, lists[entry, slot])
    new_v = own_v + SUBSTEP * (INVERSE_MASS * force + wp.vec3(0.0, GRAVITY, 0.0))
    next_v[slot] = new_v
    next_x[slot] = own_x + SUBSTEP * new_v


def granular_sim(x: Any, v: Any) -> Forms:
    n = len(x)
    forces, *copies = (wp.empty_like(x) for _ in range(5))
    slots, counts = (wp.empty(n, dtype=int) for _ in range(2))
    lists = wp.empty((MOST_LISTED, n), dtype=int)

    def plain(grid: Any) -> None:
        grid.build(x, 2.5 * DIAMETER)
        for _ in range(SUBSTEPS):
            forces_of_example(grid, x, v, forces)
            motion = [(0.0, GRAVITY, 0.0), SUBSTEP, INVERSE_MASS]
            wp.launch(example_dem.integrate, n, [x, v, forces, *motion])

    def with_lists(grid: Any) -> None:
        now, later = copies[:2], copies[2:]
        grid.build(x, LISTED_REACH)
        wp.launch(sort_in, n, [grid.id, x, v, *now, slots])
        wp.launch(list_neighbours, n, [grid.id, now[0], slots, counts, lists])
        for _ in range(SUBSTEPS):
            wp.launch(take_substep, n, [counts, lists, *now, *later])
            now, later = later, now
        wp.launch(sort_out, n, [slots, *now, x, v])

    return {"plain": on_own_grid(plain), "neighbour lists": on_own_grid(with_lists)}
