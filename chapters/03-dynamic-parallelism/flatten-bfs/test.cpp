#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(breadth_first)> kSearch{"breadth_first"};

enum class Links {
  sparse,  // 0 to 4 edges from each vertex, so that some vertices are out of reach
  ring,    // one edge, to the next vertex
  hubs,    // 4 edges, but kHubEdges from the first four vertices, to which all first edges lead
  dense,   // kDense edges, which all lead to the last of every kDense vertices
  skewed,  // at least 4 edges, and more than d with a chance of (4 / d)^1.2
};

constexpr int kMostSkewed = 2048;
constexpr int kDense = 32;
constexpr int kHubs = 4;
constexpr int kHubEdges = 8192;

std::vector<int> draw_edge_starts(Links links, int vertices, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto degree = [&](int vertex) {
    if (links == Links::sparse) return static_cast<int>(random() % 5);
    if (links == Links::ring) return 1;
    if (links == Links::dense) return kDense;
    if (links == Links::hubs) return vertex < kHubs ? kHubEdges : 4;
    const double chance = 1 - std::uniform_real_distribution<>()(random);
    return static_cast<int>(std::min<double>(4 * std::pow(chance, -1 / 1.2), kMostSkewed));
  };
  std::vector<int> starts(vertices + 1);
  for (int vertex = 0; vertex < vertices; ++vertex)
    starts[vertex + 1] = starts[vertex] + degree(vertex);
  return starts;
}

std::vector<int> draw_targets(Links links, const std::vector<int>& starts, std::uint64_t seed) {
  const std::size_t vertices = starts.size() - 1;
  std::vector<int> targets(starts.back());
  parallel_ranges(targets.size(), 1 << 16, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      targets[i] =
          static_cast<int>((links == Links::ring ? i + 1 : random_bits(seed, i)) % vertices);
      if (links == Links::dense) targets[i] |= kDense - 1;
    }
  });
  if (links == Links::hubs) {
    for (std::size_t v = 0; v < vertices; ++v)
      targets[starts[v]] = static_cast<int>((v + 1) % kHubs);
  }
  return targets;
}

struct Search : Problem {
  std::size_t vertices;
  std::vector<int> starts;
  std::vector<int> ends;
  int source = 0;
  PendingLimit limit{PendingLimit::kRaised};
  Given<int> edge_starts{*this, "edge_starts", starts.size()};
  Given<int> targets{*this, "targets", ends.size()};
  Output<int> levels{*this, "levels", vertices};
  Output<int> scratch{*this, "scratch", 4 * vertices + 1024};

  Search(int count, Links links)
      : Problem(fmt::format("{} vertices{}", count, links == Links::ring ? " in a ring" : "")),
        vertices(count),
        starts(draw_edge_starts(links, count, random_number())),
        ends(draw_targets(links, starts, random_number())) {
    edge_starts.assign(starts);
    targets.assign(ends);
  }

  void prepare() override { source = static_cast<int>(random_number() % vertices); }
  void call(const Implementation& answer, cudaStream_t stream) override {
    const Graph graph{static_cast<int>(vertices), starts.back(), edge_starts.data(),
                      targets.data()};
    kSearch.in(answer)(graph, source, levels.data(), scratch.data(), stream);
  }
  Fault verify() const override {
    std::vector<int> expected(vertices, -1);
    std::vector<int> queue{source};
    expected[source] = 0;
    for (std::size_t head = 0; head < queue.size(); ++head) {
      const int vertex = queue[head];
      for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge) {
        if (expected[ends[edge]] != -1) continue;
        expected[ends[edge]] = expected[vertex] + 1;
        queue.push_back(ends[edge]);
      }
    }
    return levels.compare([&](std::size_t vertex) { return expected[vertex]; });
  }
};

}  // namespace

TEST_CASE("searches small graphs", "[correctness]") {
  REQUIRE_THAT(answer_to(Search{1000, Links::skewed}), is_right());
  for (const int vertices : {1, 2, 33, 257, 700}) {
    REQUIRE_THAT(answer_to(Search{vertices, Links::sparse}), is_right());
  }
}

TEST_CASE("follows a long path to its end", "[correctness]") {
  REQUIRE_THAT(answer_to(Search{270, Links::ring}), is_right());
}

TEST_CASE("follows every edge of a hub", "[correctness]") {
  REQUIRE_THAT(answer_to(Search{5003, Links::hubs}), is_right());
}

TEST_CASE("searches large graphs", "[correctness][large]") {
  constexpr int kMostVertices = 1 << 19;
  REQUIRE_THAT(answer_to(Search{kMostVertices, Links::dense}), is_right());
  REQUIRE_THAT(answer_to(Search{1000, Links::ring}), is_right());
  // Here most vertices are reached, and the simulator could not finish so long a search.
  const int vertices = is_simulated() ? 10007 : kMostVertices - 1;
  REQUIRE_THAT(answer_to(Search{vertices, Links::skewed}), is_right());
  REQUIRE_THAT(answer_to(Search{vertices, Links::sparse}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Search{1000, Links::skewed}), is_right());
}

TEST_CASE("shares the edges of a hub among lanes", "[efficiency]") {
  Outcome busy = lanes_at_least(counts_on(Search{500, Links::hubs}), 0.25);
  if (busy.fault) *busy.fault += " Let the lanes of a warp share the edges of a vertex.";
  REQUIRE_THAT(busy, is_met());
}

TEST_CASE("beats a child grid for each busy vertex", "[speed]") {
  REQUIRE_THAT(speed_on(Search{1 << 19, Links::skewed}), meets_gate());
}
