#include <random>
#include <vector>

#include "../support/as_vectors.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"
#include "tree.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(count_overlaps)> kCountOverlaps{"count_overlaps"};

// Every length is a multiple of the unit, so no comparison depends on rounding. With the coarse
// one, many boxes only touch.
constexpr float kCoarse = 0x1p-5F;
constexpr float kFine = 0x1p-20F;

struct Scene {
  std::size_t leaves;
  std::size_t queries;
  float reach;  // also the largest half width of a leaf
  float unit = kFine;
  Split split = Split::halves;
  float corner = 1;  // the points' coordinates are below this
  float shift = 0;   // of all boxes, along every axis
};

struct Overlaps : Problem {
  static constexpr std::size_t kFewLeaves = 1 << 10;
  static constexpr std::size_t kQueriesToVerify = 1 << 17;

  Scene scene;
  std::vector<Node> tree;
  Given<Node> nodes{*this, "nodes", 2 * scene.leaves - 1};
  Input<float> points{*this,
                      "points",
                      {scene.queries, 3},
                      {0, static_cast<std::uint64_t>(scene.corner / scene.unit), scene.unit}};
  Output<int> hits{*this, "hits", scene.queries};
  Output<int> scratch{*this, "scratch", scratch_bytes(scene.queries) / sizeof(int)};

  explicit Overlaps(const Scene& what, std::uint64_t steps_for_all_blocks = 0)
      : Problem(fmt::format("{} leaves in a {} tree, queries = {}, reach = {}", what.leaves,
                            what.split == Split::halves ? "balanced" : "lopsided", what.queries,
                            what.reach),
                steps_for_all_blocks),
        scene(what) {
    std::mt19937_64 random(random_number());
    tree = build_tree(random_leaves(scene.leaves, scene.reach, scene.unit, random), scene.split);
    for (Node& node : tree) {
      for (float3* p : {&node.lower, &node.upper})
        *p = {p->x + scene.shift, p->y + scene.shift, p->z + scene.shift};
    }
    if (scene.leaves <= kFewLeaves) tree = renumbered(tree, random);
    nodes.assign(tree);
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kCountOverlaps.in(answer)(nodes.data(), as_vectors(points.data()),
                              static_cast<int>(scene.queries), scene.reach, hits.data(),
                              scratch.data(), stream);
  }

  int expected_hits(std::size_t q) const {
    const float3 point{points(q, 0), points(q, 1), points(q, 2)};
    return scene.leaves <= kFewLeaves ? count_by_trying_all(tree, point, scene.reach)
                                      : count_by_descent(tree, point, scene.reach);
  }

  // Of very many queries, a random sample is worked out, and any whose count is impossible.
  Fault verify() const override {
    const std::vector<int> found = hits.values();
    const std::size_t one_in = scene.queries / kQueriesToVerify + 1;
    const std::uint64_t key = random_number();
    const Fault fault = hits.compare([&](std::size_t q) {
      const bool is_possible = found[q] >= 0 && static_cast<std::size_t>(found[q]) <= scene.leaves;
      return is_possible && random_bits(key, q) % one_in != 0 ? found[q] : expected_hits(q);
    });
    if (!fault) return std::nullopt;
    return *fault +
           "\nDoes the walk go into both children, with room for kMostLevels on its stack? If the "
           "queries are sorted, the count of query order[t] belongs in hits[order[t]].";
  }
};

// Every leaf is a hit, so a single thread walks the whole tree.
struct AllOverlap : Overlaps {
  AllOverlap() : Overlaps({.leaves = 66001, .queries = 2, .reach = 1}) {}

  std::uint64_t simulated_steps() const override { return 50'000'000; }
};

}  // namespace

TEST_CASE("counts the overlaps in small trees", "[correctness]") {
  for (const Scene& scene : std::vector<Scene>{{2, 33, 0.25F},
                                               {1, 100, 0.25F},
                                               {3, 1, 0.5F},
                                               {100, 257, 0.125F},
                                               {777, 1000, 0.0625F},
                                               {5, 0, 0.25F}}) {
    REQUIRE_THAT(answer_to(Overlaps{scene}), is_right());
  }
}

TEST_CASE("counts boxes that only touch", "[correctness]") {
  for (const float reach : {0.125F, 0.0F}) {
    REQUIRE_THAT(answer_to(Overlaps{{1000, 300, reach, kCoarse}}), is_right());
  }
}

TEST_CASE("counts boxes that lie outside the unit cube", "[correctness]") {
  for (const float shift : {-0.5F, 0.5F}) {
    REQUIRE_THAT(
        answer_to(Overlaps{{.leaves = 300, .queries = 200, .reach = 0.125F, .shift = shift}}),
        is_right());
  }
}

TEST_CASE("reaches the bottom of the deepest trees", "[correctness]") {
  for (const Split split : {Split::one_to_the_left, Split::one_to_the_right}) {
    REQUIRE_THAT(answer_to(Overlaps{{kMostLevels, 100, 0.5F, kFine, split}}), is_right());
  }
}

TEST_CASE("answers many queries that crowd into one corner", "[correctness][large]") {
  INFO(
      "All these points lie close together. One cell may get every query, so its size, a rank in "
      "it and a query's number each need a whole int. The grids must reach every query too.");
  REQUIRE_THAT(answer_to(Overlaps{{2, 270001, 0.5F, kFine, Split::halves, 0x1p-5F}}), is_right());
}

TEST_CASE("answers many queries in a large tree", "[correctness][large]") {
  const Scene scene =
      is_simulated() ? Scene{40009, 2003, 0x1p-6F} : Scene{1 << 20, 100003, 0x1p-7F};
  REQUIRE_THAT(answer_to(Overlaps{scene}), is_right());
  REQUIRE_THAT(answer_to(Overlaps{{7, 70001, 0.25F}}), is_right());
  REQUIRE_THAT(answer_to(Overlaps{{5003, 1 << 26, 0x1p-4F, kCoarse}}), is_right());
}

TEST_CASE("answers more queries than a float can count", "[correctness][large]") {
  constexpr std::size_t kMany = kBeyondFloat + 1000;
  INFO(
      "Look for a grid that is capped. The numbers of the last queries also take 25 bits here, and "
      "a float keeps only 24.");
  REQUIRE_THAT(answer_to(Overlaps{{1, kMany, 0.25F}, 10 * kMany}), is_right());
}

TEST_CASE("counts more hits than 16 bits can hold", "[correctness][large]") {
  REQUIRE_THAT(answer_to(AllOverlap{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Overlaps{{100, 1000, 0.125F}}), is_right());
}

TEST_CASE("lets the lanes of a warp walk together", "[efficiency]") {
  // Few queries, but in one corner, so that they lie nearly as densely as the timed ones.
  Overlaps problem{{1 << 16, 1 << 13, 0x1p-7F, kFine, Split::halves, 0.25F}};
  const SimReport counts = counts_on(lent(problem));
  const std::uint64_t unsorted = baseline_counts_on(lent(problem)).total().global_loads.cost;
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_loads.cost; }, unsorted * 4 / 5,
                   "requests for a sector",
                   "Lanes that load the same node share its sector. Give a warp queries that lie "
                   "close together along all three axes."),
               is_met());
}

TEST_CASE("beats answering the queries in the order given", "[speed]") {
  REQUIRE_THAT(speed_on(Overlaps{{1 << 15, 1 << 21, 0x1p-6F}}), meets_gate());
}
