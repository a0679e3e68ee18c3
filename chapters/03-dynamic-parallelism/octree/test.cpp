#include <algorithm>
#include <bit>
#include <climits>
#include <utility>
#include <vector>

#include "../support/children.hpp"
#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "base/text.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"
#include "inspection.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(build_octree)> kBuild{"build_octree"};

// So many points, spread evenly over a cube.
struct Cluster {
  int points;
  int side = 1 << 16;
  int x = 0, y = 0, z = 0;
};

std::size_t points_in(const std::vector<Cluster>& clusters) {
  std::size_t total = 0;
  for (const Cluster& cluster : clusters) total += cluster.points;
  return total;
}

std::vector<Point> draw_points(const std::vector<Cluster>& clusters, std::uint64_t seed) {
  std::vector<Point> points;
  for (const Cluster& cluster : clusters) {
    for (int i = 0; i < cluster.points; ++i) {
      const std::uint64_t bits = random_bits(seed, points.size());
      const auto along = [&](int start, int shift) {
        return static_cast<std::uint16_t>(start + ((bits >> shift & 0xFFFF) * cluster.side >> 16));
      };
      points.push_back({along(cluster.x, 0), along(cluster.y, 16), along(cluster.z, 32),
                        static_cast<std::uint16_t>(bits >> 48)});
      std::swap(points.back(), points[random_bits(bits, 0) % points.size()]);
    }
  }
  return points;
}

struct Build : Problem {
  std::vector<Point> cloud;
  int leaf_size;
  PendingLimit limit{PendingLimit::kRaised};
  InOut<Point> points{*this, "points", cloud.size()};
  Output<Point> spare{*this, "spare", cloud.size()};
  // On each of 16 levels, the nodes that are split have more than leaf_size points each.
  Output<Node> nodes{*this, "nodes", 1 + cloud.size() / (leaf_size + std::size_t{1}) * 8 * 16};
  Output<int> node_count{*this, "node_count", 1};

  Build(const std::vector<Cluster>& clusters, int most_in_a_leaf)
      : Problem(fmt::format("{} points in {}, leaf_size = {}", points_in(clusters),
                            counted(clusters.size(), "cluster"), most_in_a_leaf)),
        cloud(draw_points(clusters, random_number())),
        leaf_size(most_in_a_leaf) {}

  // Flipping a bit of a coordinate swaps octants on one level: a new tree, but the same work.
  void prepare() override {
    const std::uint64_t flips = random_number();
    for (Point& p : cloud) p = std::bit_cast<Point>(std::bit_cast<std::uint64_t>(p) ^ flips);
    points.assign(cloud);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kBuild.in(answer)({points.data(), spare.data(), static_cast<int>(cloud.size()), leaf_size,
                       nodes.data(), node_count.data()},
                      stream);
  }
  Fault verify() const override {
    if (Fault fault = limit.changed()) return fault;
    const std::vector<Node> room = nodes.values();
    const int count = node_count.values()[0];
    if (Output<int>::is_poison(count)) return "*node_count was never written.";
    if (count < 1 || std::cmp_greater(count, room.size())) {
      return fmt::format("*node_count is {}, but this tree has from 1 to {} nodes.", count,
                         room.size());
    }
    return inspect_octree(cloud, points.values(), std::span(room).first(count), leaf_size);
  }
};

// Half of the points lie in a cube 1/100 as wide as the space, and an eighth are spread over all of
// it.
std::vector<Cluster> galaxies(int n) {
  return {{n / 2, 650, 41100, 9300, 22600},
          {n / 4, 3000, 5000, 50000, 12000},
          {n / 8, 200, 30000, 30500, 60000},
          {n - n / 2 - n / 4 - n / 8}};
}

// Pairs of coincident points, each in a cube of side 8,192 of its own. With one point in a leaf,
// 13 nodes are split for each pair and 29 above them: 1,992 in all.
std::vector<Cluster> far_pairs() {
  constexpr int kSide = 8192;
  std::vector<Cluster> pairs(151);
  for (int i = 0; std::cmp_less(i, pairs.size()); ++i) {
    pairs[i] = {2, 1, i % 8 * kSide, i / 8 % 8 * kSide, i / 64 * kSide};
  }
  return pairs;
}

}  // namespace

TEST_CASE("builds trees over few points", "[correctness]") {
  for (const int n : {100, 1, 16, 17, 513, 0}) {
    REQUIRE_THAT(answer_to(Build{{{n}}, 16}), is_right());
  }
  REQUIRE_THAT(answer_to(Build{{{9}}, 1}), is_right());
  REQUIRE_THAT(answer_to(Build{{{9}}, INT_MAX}), is_right());
  REQUIRE_THAT(answer_to(Build{galaxies(1500), 150}), is_right());
}

TEST_CASE("stops at points that coincide", "[correctness]") {
  REQUIRE_THAT(answer_to(Build{{{40, 1, 12345, 6, 65535}, {10}}, 16}), is_right());
}

TEST_CASE("splits two large nodes at once", "[correctness]") {
  REQUIRE_THAT(answer_to(Build{{{33001, 1 << 15}, {34567, 1 << 15, 1 << 15}}, 10000}), is_right());
}

TEST_CASE("treats nodes of every size alike", "[correctness][large]") {
  INFO("Small and large nodes may take different paths, but every node must take one of them.");
  for (int n = 32; n <= 1 << 16; n *= 2) REQUIRE_THAT(answer_to(Build{{{n}}, n - 1}), is_right());
  REQUIRE_THAT(answer_to(Build{{{100000}}, 100000}), is_right());
}

TEST_CASE("builds trees over many points, and with many nodes", "[correctness][large]") {
  // Only a finished tree can be judged, so the simulator's are shallower or smaller.
  const bool is_short = is_simulated();
  REQUIRE_THAT(answer_to(Build{{{1 << 20}}, is_short ? 1 << 18 : 500}), is_right());
  REQUIRE_THAT(answer_to(Build{galaxies(is_short ? 5003 : 300007), 300}), is_right());
  REQUIRE_THAT(answer_to(Build{{{is_short ? 17001 : 100003, 1, 7, 40000, 513}}, 1000}), is_right());
  REQUIRE_THAT(answer_to(Build{far_pairs(), 1}), is_right());
}

TEST_CASE("splits nodes in child grids", "[build]") {
  const auto children = children_on(Build{galaxies(1500), 150});
  REQUIRE_THAT(at_least(children, 1,
                        "The kernel that splits a node should launch the work on its children."),
               is_met());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Build{{{1000}}, 200}), is_right());
}

TEST_CASE("gives a large node a grid (required)", "[efficiency]") {
  // All points lie in one child of the root, so the host cannot know where the work is.
  const auto children = children_in(counts_on(Build{{{80000, 1 << 15}}, 20000}));
  if (std::ranges::none_of(children, [](const auto& child) { return child.blocks > 8; })) {
    FAIL(
        "A node below the root has 80000 points, but no child grid has more than 8 blocks.\n"
        "One block runs on one SM. Size the grid by the node's points.");
  }
  SUCCEED();
}

TEST_CASE("beats a block for each node", "[speed]") {
  REQUIRE_THAT(speed_on(Build{galaxies(1 << 20), 2048}), meets_gate());
}
