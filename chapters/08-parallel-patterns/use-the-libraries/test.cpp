#include <algorithm>
#include <numeric>
#include <vector>

#include "api.hpp"
#include "base/text.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(rank_items)> kRankItems{"rank_items"};

// Quarters, so that every score is exact in any order of summation, and many are equal.
constexpr Values kQuarters{-16, 33, 0.25F};

struct Ranking : Problem {
  std::size_t n;
  std::size_t dims;
  Values coordinates;
  Input<float> items{*this, "items", {n, dims}, coordinates};
  Input<float> query{*this, "query", dims, coordinates};
  Output<int> ids{*this, "ids", n};
  Output<float> scores{*this, "scores", n};

  Ranking(std::size_t count, std::size_t width, Values values = kQuarters)
      : Problem(fmt::format("n = {}, dims = {}", count, width)),
        n(count),
        dims(width),
        coordinates(values) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kRankItems.in(answer)(items.data(), query.data(), static_cast<int>(n), static_cast<int>(dims),
                          ids.data(), scores.data(), stream);
  }
  Fault verify() const override {
    const std::vector<float> wanted = query.values();
    std::vector<float> score_of(n);
    parallel_ranges(n, 1 << 12, [&](std::size_t begin, std::size_t end) {
      for (std::size_t item = begin; item < end; ++item) {
        for (std::size_t i = 0; i < dims; ++i) score_of[item] += items(item, i) * wanted[i];
      }
    });
    std::vector<int> ranked(n);
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, std::greater{}, [&](int item) { return score_of[item]; });

    if (Fault fault = scores.compare([&](std::size_t i) { return score_of[ranked[i]]; }))
      return fault;
    const Fault fault = ids.compare([&](std::size_t i) { return ranked[i]; });
    return fault ? *fault + "\nOf items with equal scores, the lower number comes first." : fault;
  }
  Work work() const override { return Work::bytes(items.bytes() + ids.bytes() + scores.bytes()); }
};

Fault misused_memory(const RuntimeLog& log) {
  for (const RuntimeLog::Step& step : log.steps) {
    if (step.error != cudaErrorMemoryAllocation || step.what.ends_with("Async")) continue;
    return fmt::format(
        "calls {}, which is not ordered in the stream.\nUse cudaMallocAsync. A "
        "thrust::device_vector, and a Thrust algorithm that needs temporary memory, call "
        "cudaMalloc for you.",
        step.what);
  }
  if (log.unfreed.empty()) return std::nullopt;
  return fmt::format("did not free {} of its allocations. Give them back with cudaFreeAsync.",
                     log.unfreed.size());
}

// The first call may set up what it keeps, so the second is watched.
struct WatchedRanking : Ranking {
  using Ranking::Ranking;
  RuntimeLog log;

  void call(const Implementation& answer, cudaStream_t stream) override {
    Ranking::call(answer, stream);
    const RuntimeWatch watch;
    Ranking::call(answer, stream);
    log = watch.log();
  }
  Fault verify() const override { return misused_memory(log); }
};

// A stream that is being captured into a graph refuses every attempt to wait for it.
struct CapturedRanking : Ranking {
  using Ranking::Ranking;
  bool has_waited = false;

  void call(const Implementation& answer, cudaStream_t stream) override {
    Ranking::call(answer, stream);
    require_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "begin a capture");
    try {
      Ranking::call(answer, stream);
    } catch (const std::exception&) {
      has_waited = true;  // that is how Thrust passes the refusal on
    }
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(stream, &graph) != cudaSuccess) has_waited = true;
    if (graph != nullptr) cudaGraphDestroy(graph);
    cudaGetLastError();
  }
  Fault verify() const override {
    if (!has_waited) return std::nullopt;
    return "cannot be captured into a graph, so it waits for the GPU or leaves its stream.\n"
           "thrust::cuda::par waits at the end of every algorithm, and thrust::cuda::par_nosync "
           "does not. cudaMalloc, cudaFree and cudaMemcpy cannot be captured either.";
  }
};

// cuBLAS is no kernel to the simulator, so what it reads is not in the counts.
Outcome leaves_the_work_to_libraries(const SimReport& counts, std::size_t item_bytes) {
  for (const SimReport::Launch& launch : counts.launches) {
    if (contains(launch.kernel, "cub::") || contains(launch.kernel, "thrust::")) continue;
    return {
        fmt::format("The answer launches a kernel of its own, {}.\nEach step here is one call "
                    "of cuBLAS, Thrust or CUB.",
                    launch.kernel)};
  }
  if (counts.launches.empty()) return {"No kernel runs. Let CUB or Thrust sort on the GPU."};
  if (counts.total().global_loads.ideal_cost * 32 < item_bytes) return {};
  return {"Kernels of CUB or Thrust read the items. Let cuBLAS multiply the matrix by the vector."};
}

}  // namespace

TEST_CASE("ranks a few items", "[correctness]") {
  // With as many items as columns, a matrix that is read the wrong way round still fits.
  const std::vector<Extent> sizes{{10, 3}, {16, 16}, {1, 1}, {3, 1024}, {1000, 33}, {0, 5}};
  for (const auto [n, dims] : sizes) REQUIRE_THAT(answer_to(Ranking(n, dims)), is_right());
}

TEST_CASE("keeps items with equal scores in order", "[correctness]") {
  REQUIRE_THAT(answer_to(Ranking{500, 1}), is_right());
  // Too many for a sort in one block.
  REQUIRE_THAT(answer_to(Ranking{6007, 2}), is_right());
}

TEST_CASE("tells apart high scores that nearly agree", "[correctness]") {
  INFO("Scores near 16,384 can differ by 1/16, so the sort must look at their low bits too.");
  constexpr Values kTwoHighest{15, 2, 0.25F};
  REQUIRE_THAT(answer_to(Ranking{200, 1024, kTwoHighest}), is_right());
}

TEST_CASE("ranks the most items", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Ranking{1 << 22, 2}), is_right());
}

TEST_CASE("takes its memory in stream order, and gives it back", "[safety]") {
  REQUIRE_THAT(answer_to(WatchedRanking{300, 4}), is_right());
}

TEST_CASE("never waits for the GPU", "[build]") {
  if (!is_simulated()) SKIP("The simulator checks this.");
  REQUIRE_THAT(answer_to(CapturedRanking{300, 4}), is_right());
}

TEST_CASE("leaves the work to the libraries", "[build]") {
  if (!is_simulated()) SKIP("Only the simulator sees whose kernels run.");
  constexpr std::size_t kItems = 100;
  constexpr std::size_t kDims = 1024;
  const SimReport counts = counts_on(Ranking{kItems, kDims});
  REQUIRE_THAT(leaves_the_work_to_libraries(counts, kItems * kDims * sizeof(float)), is_met());
}

TEST_CASE("beats the kernels that were written by hand", "[speed]") {
  constexpr std::size_t kDims = 128;
  const std::size_t items = std::min<std::size_t>(streaming_items(kDims * sizeof(float)), 1 << 21);
  REQUIRE_THAT(speed_on(Ranking{items, kDims}), meets_gate());
}
