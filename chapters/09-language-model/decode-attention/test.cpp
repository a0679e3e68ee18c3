#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "../support/attention.hpp"
#include "../support/tensor_work.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(decode_attention)> kDecodeAttention{"decode_attention"};

struct Dimensions {
  std::vector<int> lengths;
  std::size_t heads = 1, kv_heads = 1, head_dim = 64, capacity = 0;
};

struct Decode : Attention {
  Given<int> lengths{*this, "lengths", size.batch()};
  Output<float> scratch{*this, "scratch", size.query_rows() * kMostSplits * (size.head_dim + 2)};

  explicit Decode(const Dimensions& d, const Scene& scene = kUsualScores)
      : Attention(
            fmt::format("lengths = {}, heads = {}, kv_heads = {}, head_dim = {}, capacity = {}",
                        d.lengths, d.heads, d.kv_heads, d.head_dim, d.capacity),
            {d.heads, d.kv_heads, d.head_dim, d.capacity, d.lengths}, scene) {
    lengths.assign(size.lengths);
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kDecodeAttention.in(answer)(q.elements(), keys.elements(), values.elements(), lengths.data(),
                                out.elements(), scratch.data(), int(size.batch()), int(size.heads),
                                int(size.kv_heads), int(size.head_dim), int(size.capacity), stream);
  }
  Work work() const override {
    const std::size_t elements = size.products() / (size.heads / size.kv_heads);
    return Work::bytes(elements * sizeof(Bf16));
  }
  // No sample of the blocks gives a result that could be compared.
  std::uint64_t simulated_steps() const override { return 40'000'000; }
};

// A model captures the call once, and replays it while the cache grows.
struct CapturedDecode : Decode {
  cudaError_t captured = cudaSuccess;

  using Decode::Decode;

  void call(const Implementation& answer, cudaStream_t stream) override {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    Decode::call(answer, stream);
    captured = cudaStreamEndCapture(stream, &graph);
    if (captured != cudaSuccess) {
      cudaGetLastError();
      return;
    }
    cudaGraphExec_t replay = nullptr;
    cudaGraphInstantiate(&replay, graph);
    cudaGraphLaunch(replay, stream);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
  Fault verify() const override {
    if (captured == cudaSuccess) return Decode::verify();
    return "the call cannot be captured into a graph. Do not wait for the GPU, or call cudaMalloc: "
           "read the lengths in your kernels.";
  }
};

}  // namespace

TEST_CASE("attends to caches of awkward lengths, and ignores what lies behind", "[correctness]") {
  const std::vector<Dimensions> sizes{{.lengths = {5}, .capacity = 5},
                                      {.lengths = {1}, .head_dim = 128, .capacity = 1},
                                      {.lengths = {257}, .head_dim = 128, .capacity = 300},
                                      {.lengths = {2, 64, 131}, .capacity = 4000}};
  for (const Dimensions& size : sizes) REQUIRE_THAT(answer_to(Decode{size}), is_right());
}

TEST_CASE("gives each sequence and each group of heads its own keys", "[correctness]") {
  const std::vector<Dimensions> sizes{
      {.lengths = {70, 33}, .heads = 9, .kv_heads = 3, .capacity = 70},
      {.lengths = {41}, .heads = 16, .kv_heads = 2, .head_dim = 128, .capacity = 50}};
  for (const Dimensions& size : sizes) REQUIRE_THAT(answer_to(Decode{size}), is_right());
}

// With so many key heads there are few splits, and so each has many tiles.
TEST_CASE("takes more tiles in a split than a ring has stages", "[correctness]") {
  const Dimensions size{
      .lengths = {421, 1, 1, 1, 1, 1, 1, 1}, .heads = 8, .kv_heads = 4, .capacity = 421};
  REQUIRE_THAT(answer_to(Decode{size}), is_right());
}

TEST_CASE("stays exact for equal scores, and finite for extreme ones", "[correctness]") {
  for (const Scene& scene : {kEqualScores, kHighScores, kLowScores, kSteepScores}) {
    REQUIRE_THAT(answer_to(Decode{{.lengths = {333}, .heads = 2, .capacity = 400}, scene}),
                 is_right());
  }
  REQUIRE_THAT(answer_to(Decode{{.lengths = {7}, .head_dim = 128, .capacity = 7}, kLowestScores}),
               is_right());
}

TEST_CASE("can be captured into a graph", "[correctness]") {
  REQUIRE_THAT(answer_to(CapturedDecode{{.lengths = {90}, .capacity = 100}}), is_right());
}

TEST_CASE("counts every key of the longest cache", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Decode{{.lengths = {65536}, .capacity = 65536}, kEqualScores}),
               is_right());
  // So many caches fill the GPU without being split.
  Dimensions many{.lengths = std::vector<int>(32, 1), .heads = 8, .kv_heads = 8, .capacity = 65536};
  many.lengths.back() = 65536;
  REQUIRE_THAT(answer_to(Decode{many, kEqualScores}), is_right());
}

TEST_CASE("finds the highest score among many splits", "[correctness][large]") {
  const Dimensions size{.lengths = {8191}, .heads = 8, .capacity = 8191};
  REQUIRE_THAT(answer_to(Decode{size, kSteepScores}), is_right());
}

TEST_CASE("takes the most sequences, heads and elements", "[correctness][large]") {
  const std::vector<Dimensions> sizes{
      {.lengths = std::vector<int>(32, 2), .heads = 64, .kv_heads = 8, .capacity = 3},
      {.lengths = {3, 20}, .heads = 64, .kv_heads = 64, .head_dim = 128, .capacity = 65536}};
  for (const Dimensions& size : sizes) REQUIRE_THAT(answer_to(Decode{size}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Decode{{.lengths = {100}, .capacity = 100}}), is_right());
}

TEST_CASE("splits the cache among the SMs, and reads it once for a group", "[efficiency]") {
  constexpr int kLength = 6000;
  constexpr std::size_t kCacheBytes = kLength * sizeof(Bf16[2][64]);
  const SimReport counts = counts_on(Decode{{.lengths = {kLength}, .heads = 3, .capacity = 16384}});
  const auto widest = std::ranges::max_element(counts.launches, {}, &SimReport::Launch::blocks);
  SimReport of_widest;
  if (widest != counts.launches.end()) of_widest.launches = {*widest};
  REQUIRE_THAT(fills_the_gpu(of_widest, 32), is_met());
  REQUIRE_THAT(
      at_most(counts, bytes_loaded, kCacheBytes * 7 / 4, "bytes of loads from global memory",
              "Let one block serve all queries of a group, and stop at the length."),
      is_met());
}

TEST_CASE("beats a block for each query", "[speed]") {
  const int length = gpu().multiprocessors >= 64 ? 65536 : 16384;
  const Dimensions size{.lengths = {length, length},
                        .heads = 32,
                        .kv_heads = 8,
                        .head_dim = 128,
                        .capacity = std::size_t(length)};
  REQUIRE_THAT(speed_on(Decode{size}), meets_gate());
}
