#include <vector>

#include "../support/attention.hpp"
#include "../support/tensor_work.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(flash_attention)> kFlashAttention{"flash_attention"};

struct Dimensions {
  std::size_t batch = 1, tokens = 1, past = 0, heads = 1, kv_heads = 1, head_dim = 64, capacity = 0;
};

struct Prefill : Attention {
  explicit Prefill(Dimensions d, const Scene& scene = kUsualScores)
      : Attention(
            fmt::format("batch = {}, tokens = {}, past = {}, heads = {}, kv_heads = {}, "
                        "head_dim = {}, capacity = {}",
                        d.batch, d.tokens, d.past, d.heads, d.kv_heads, d.head_dim, d.capacity),
            {d.heads, d.kv_heads, d.head_dim, d.capacity,
             std::vector<int>(d.batch, int(d.past + d.tokens)), d.tokens},
            scene) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kFlashAttention.in(answer)(q.elements(), keys.elements(), values.elements(), out.elements(),
                               int(size.batch()), int(size.tokens),
                               size.lengths[0] - int(size.tokens), int(size.heads),
                               int(size.kv_heads), int(size.head_dim), int(size.capacity), stream);
  }
  std::uint64_t simulated_steps() const override { return 1'500'000; }
};

}  // namespace

TEST_CASE("lets each token see itself and those before it", "[correctness]") {
  const std::vector<Dimensions> sizes{{.tokens = 16, .capacity = 16},
                                      {.tokens = 1, .capacity = 1},
                                      {.tokens = 139, .head_dim = 128, .capacity = 139}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Prefill{size}), is_right());
}

TEST_CASE("continues after earlier tokens, and ignores the rest of the cache", "[correctness]") {
  const std::vector<Dimensions> sizes{{.tokens = 5, .past = 3, .head_dim = 128, .capacity = 20},
                                      {.tokens = 2, .past = 126, .capacity = 130},
                                      {.tokens = 21, .past = 500, .capacity = 600}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Prefill{size}), is_right());
}

TEST_CASE("gives each sequence and each group of heads its own keys", "[correctness]") {
  const Dimensions size{
      .batch = 2, .tokens = 7, .past = 2, .heads = 6, .kv_heads = 2, .capacity = 11};
  REQUIRE_THAT(answer_to(Prefill{size}), is_right());
}

TEST_CASE("stays exact for equal scores, and finite for extreme ones", "[correctness]") {
  for (const Scene& scene : {kEqualScores, kHighScores, kLowScores, kSteepScores}) {
    REQUIRE_THAT(answer_to(Prefill{{.tokens = 20, .past = 120, .capacity = 140}, scene}),
                 is_right());
  }
  const Dimensions wide{.tokens = 5, .past = 2, .head_dim = 128, .capacity = 7};
  REQUIRE_THAT(answer_to(Prefill{wide, kLowestScores}), is_right());
}

TEST_CASE("reaches the end of the longest cache", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Prefill{{.tokens = 2, .past = 8190, .capacity = 8192}, kEqualScores}),
               is_right());
}

TEST_CASE("takes the most tokens, sequences and heads", "[correctness][large]") {
  const std::vector<Dimensions> sizes{
      {.tokens = 8192, .heads = 2, .capacity = 8192},
      {.batch = 16, .tokens = 3, .heads = 64, .kv_heads = 64, .head_dim = 128, .capacity = 8192},
      {.batch = 2, .tokens = 1000, .heads = 64, .capacity = 1000}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Prefill{size}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Prefill{{.tokens = 40, .capacity = 40}}), is_right());
}

TEST_CASE("stores no scores, shares its keys, and skips what is hidden (required)",
          "[efficiency]") {
  constexpr std::size_t kTokens = 512;
  constexpr std::size_t kRowBytes = 64 * sizeof(Bf16);
  constexpr std::size_t kUnmaskedProducts = 2 * kTokens * kTokens * 64;
  const SimReport counts = counts_on(Prefill{{.tokens = kTokens, .capacity = kTokens}});
  REQUIRE_THAT(on_tensor_cores(counts, kUnmaskedProducts / 2), is_met());
  REQUIRE_THAT(
      at_most(counts, bytes_stored, 2 * kTokens * kRowBytes, "bytes of stores to global memory",
              "Use a tile's scores at once, and keep only the running results."),
      is_met());
  REQUIRE_THAT(at_most(counts, bytes_loaded, kTokens * kTokens / 24 * kRowBytes,
                       "bytes of loads from global memory",
                       "Let at least 32 queries share each tile of keys and values."),
               is_met());
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.matrix_multiply_adds; },
                   kUnmaskedProducts * 15 / 16, "multiply-adds",
                   "Stop at the last tile of keys that one of the block's queries can see."),
               is_met());
}

TEST_CASE("beats a block for each query", "[speed]") {
  const std::size_t batch = gpu().multiprocessors >= 64 ? 4 : 1;
  const std::size_t tokens = gpu().multiprocessors >= 64 ? 4096 : 2048;
  const Dimensions size{.batch = batch,
                        .tokens = tokens,
                        .heads = 32,
                        .kv_heads = 8,
                        .head_dim = 128,
                        .capacity = tokens};
  REQUIRE_THAT(speed_on(Prefill{size}), meets_gate());
}
