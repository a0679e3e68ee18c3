// Buffers whose content the test chooses, on host memory.

#include <array>

#include "harness/harness.hpp"
#include "helpers.hpp"

namespace kernelcraft {
namespace {

struct Edge {
  int from;
  int to;
};

struct Relax : Problem {
  Given<Edge> edges{*this, "edges", 2, Memory::pageable};
  InOut<int> levels{*this, "levels", 3, Memory::pageable};

  Relax() : Problem("a graph") {
    edges.assign(std::array{Edge{0, 1}, Edge{1, 2}});
    levels.assign(std::array{0, 9, 9});
  }
  void call(const Implementation&, cudaStream_t) override {}
  Fault verify() const override {
    return levels.compare([](std::size_t i) { return static_cast<int>(i); });
  }
};

TEST_CASE("a given input shows a change, and keeps what was chosen") {
  Relax problem;
  CHECK_FALSE(problem.edges.changed_input());
  const_cast<Edge*>(problem.edges.data())[1].to = 7;
  CHECK_THAT(problem.edges.changed_input().value_or(""), says("first at edges[1]"));
  CHECK(problem.edges.values()[1].to == 2);
  problem.refresh(1);
  CHECK(problem.edges.data()[1].to == 2);
}

TEST_CASE("a buffer that is updated in place is restored before every call") {
  Relax problem;
  CHECK_THAT(problem.verify().value_or(""), says("levels[1]"));
  problem.levels.data()[1] = 1;
  problem.levels.data()[2] = 2;
  CHECK_FALSE(problem.verify());
  CHECK_FALSE(problem.levels.changed_input());
  CHECK(problem.levels.before() == std::vector{0, 9, 9});
  problem.refresh(1);
  CHECK(problem.levels.values() == std::vector{0, 9, 9});
}

TEST_CASE("content of the wrong length is the test's fault") {
  Relax problem;
  CHECK_THAT(error_of([&] { problem.levels.assign(std::array{1, 2}); }),
             says("2 elements to levels, which has 3"));
}

}  // namespace
}  // namespace kernelcraft
