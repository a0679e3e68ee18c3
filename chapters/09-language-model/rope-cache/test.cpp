#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "../support/bf16.hpp"
#include "../support/row_checks.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(rope_cache)> kRopeCache{"rope_cache"};

struct Size {
  std::size_t batch, tokens, q_heads, kv_heads, head_dim, capacity;

  constexpr std::size_t heads() const { return q_heads + 2 * kv_heads; }
  Shape cache() const { return {batch * kv_heads * capacity, head_dim}; }
};

// The lengths are drawn from `shortest` to `longest`.
struct Lengths {
  std::size_t shortest, longest;
};

// A cache with the keys or values of earlier tokens.
struct UsedCache : Bf16ComputedInOut {
  UsedCache(Problem& problem, std::string name, Shape shape)
      : Bf16ComputedInOut(problem, std::move(name), shape, [](std::uint64_t key, std::size_t i) {
          return signed_reals().at<Bf16>(key, i);
        }) {}

  Approximately untouched(std::size_t index) const { return {(*this)[index], 0}; }
};

// One that the GPU fills with garbage, which suits the largest problems.
struct NewCache : Bf16Output {
  using Bf16Output::Bf16Output;

  static Approximately untouched(std::size_t) { return kAnything; }
};

template <class Cache>
struct Rope : Problem {
  Size size;
  Bf16Input qkv{
      *this, "qkv", {size.batch * size.tokens * size.heads(), size.head_dim}, reals_up_to(4)};
  Input<int> lengths;
  Given<float> frequencies{*this, "frequencies", size.head_dim / 2};
  Bf16Output q{*this, "q", {size.batch * size.tokens * size.q_heads, size.head_dim}};
  Cache k_cache{*this, "k_cache", size.cache()};
  Cache v_cache{*this, "v_cache", size.cache()};
  std::vector<float> frequency_of;

  Rope(Size s, Lengths range)
      : Problem(fmt::format("batch = {}, tokens = {}, q_heads = {}, kv_heads = {}, head_dim = {}, "
                            "capacity = {}",
                            s.batch, s.tokens, s.q_heads, s.kv_heads, s.head_dim, s.capacity)),
        size(s),
        lengths(*this, "lengths", s.batch,
                whole_numbers(std::int64_t(range.shortest), std::int64_t(range.longest))) {}

  // They fall from 1 as a Llama's do, from a base that changes with each call. The last is 0.
  void prepare() override {
    const double base = 1000 + double(random_number() % 500'000);
    frequency_of.assign(size.head_dim / 2, 0);
    for (std::size_t i = 0; i + 1 < frequency_of.size(); ++i) {
      frequency_of[i] = float(std::pow(base, -2.0 * double(i) / double(size.head_dim)));
    }
    frequencies.assign(frequency_of);
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kRopeCache.in(answer)(qkv.elements(), lengths.data(), frequencies.data(), q.elements(),
                          k_cache.elements(), v_cache.elements(), int(size.batch), int(size.tokens),
                          int(size.q_heads), int(size.kv_heads), int(size.head_dim),
                          int(size.capacity), stream);
  }

  struct Head {
    std::size_t sequence, token, number;  // its number among the token's heads in qkv
  };

  double element(Head head, std::size_t col) const {
    return qkv((head.sequence * size.tokens + head.token) * size.heads() + head.number, col);
  }

  Approximately expected(Head head, std::size_t col) const {
    const double own = element(head, col);
    if (head.number >= size.q_heads + size.kv_heads) return {own, 0};
    const std::size_t half = size.head_dim / 2;
    const double partner = col < half ? -element(head, col + half) : element(head, col - half);
    const double angle = float(lengths[head.sequence] + head.token) * frequency_of[col % half];
    // The contract's error of a sine or a cosine, and the roundings of a product and a sum.
    constexpr double kError = 0x1p-20 + 2 * kFloatRounding;
    return {own * std::cos(angle) + partner * std::sin(angle),
            (std::abs(own) + std::abs(partner)) * kError};
  }

  Fault verify_cache(const Cache& cache, std::size_t first_head) const {
    const Fault fault = cache.compare_rounded([&](std::size_t row, std::size_t col) {
      const std::size_t sequence = row / size.capacity / size.kv_heads;
      const std::size_t position = row % size.capacity;
      const auto length = std::size_t(lengths[sequence]);
      if (position < length || position >= length + size.tokens) {
        return cache.untouched(row * size.head_dim + col);
      }
      const std::size_t number = first_head + row / size.capacity % size.kv_heads;
      return expected({sequence, position - length, number}, col);
    });
    if (!fault) return std::nullopt;
    return fmt::format(
        "{}\nHere a row is (b * kv_heads + head) * capacity + position, and lengths[0] is {}.",
        *fault, lengths[0]);
  }

  Fault verify() const override {
    Fault fault = q.compare_rounded([&](std::size_t row, std::size_t col) {
      const std::size_t token = row / size.q_heads;
      return expected({token / size.tokens, token % size.tokens, row % size.q_heads}, col);
    });
    if (fault)
      return *fault +
             "\nHere a row is (b * tokens + t) * q_heads + head. The position of token t is "
             "lengths[b] + t.";
    fault = verify_cache(k_cache, size.q_heads);
    return fault ? fault : verify_cache(v_cache, size.q_heads + size.kv_heads);
  }

  Work work() const override { return Work::bytes(2 * qkv.bytes()); }
};

using Continued = Rope<UsedCache>;
using Fresh = Rope<NewCache>;

constexpr std::size_t kMost = 1 << 17;

}  // namespace

TEST_CASE("turns a prompt, and starts the cache with it", "[correctness]") {
  INFO("Element i of a head is paired with element i + head_dim / 2.");
  const std::vector<Size> sizes{{1, 3, 1, 1, 16, 5},  {1, 7, 9, 3, 64, 7}, {2, 5, 3, 2, 80, 9},
                                {1, 2, 5, 7, 256, 3}, {0, 3, 2, 1, 16, 4}, {2, 0, 2, 1, 16, 4}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(Continued{size, {0, 0}}), is_right());
}

TEST_CASE("appends to sequences of different lengths", "[correctness]") {
  const std::vector<Size> sizes{
      {7, 1, 9, 3, 64, 20}, {3, 4, 32, 8, 128, 9}, {2, 2, 128, 128, 48, 5}};
  for (const Size size : sizes) {
    REQUIRE_THAT(answer_to(Continued{size, {1, size.capacity - size.tokens}}), is_right());
  }
}

TEST_CASE("leaves out what a full cache has no room for", "[correctness]") {
  REQUIRE_THAT(answer_to(Continued{{4, 5, 4, 2, 32, 12}, {8, 11}}), is_right());
  REQUIRE_THAT(answer_to(Continued{{2, 1, 4, 2, 32, 6}, {6, 6}}), is_right());
  REQUIRE_THAT(answer_to(Continued{{2, 3, 1, 2, 16, 1}, {0, 0}}), is_right());
}

TEST_CASE("is accurate at the latest positions", "[correctness][large]") {
  INFO("The angles reach 131,072, where __sincosf is off by 0.01. Use sincosf.");
  REQUIRE_THAT(answer_to(Continued{{1, 24, 4, 1, 16, kMost}, {kMost - 20, kMost - 20}}),
               is_right());
}

TEST_CASE("handles the most tokens, and the largest arrays", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Fresh{{8, kMost, 30, 1, 128, kMost}, {0, 0}}), is_right());
  REQUIRE_THAT(answer_to(Fresh{{kMost, 1, 2, 1, 128, 1}, {0, 0}}), is_right());
  REQUIRE_THAT(answer_to(Fresh{{2, 1, 128, 128, 128, kMost}, {kMost - 1, kMost - 1}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Continued{{2, 3, 9, 3, 64, 8}, {0, 5}}), is_right());
}

TEST_CASE("is one kernel, with wide accesses", "[efficiency]") {
  constexpr Size kSize{2, 8, 32, 8, 128, 8};
  const SimReport counts = counts_on(Fresh{kSize, {0, 0}});
  REQUIRE_THAT(is_one_kernel(counts), is_met());
  constexpr std::size_t kElements = kSize.batch * kSize.tokens * kSize.heads() * kSize.head_dim;
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_stores.requests; },
                   kElements / 64 * 5 / 4, "requests to store to global memory",
                   "Let each thread take 8 neighbouring pairs, and move 16 bytes at once."),
               is_met());
  // That leaves room for threads that each read their own eight frequencies.
  REQUIRE_THAT(sectors_within(counts, 3), is_met());
}

TEST_CASE("beats three launches", "[speed]") {
  constexpr std::size_t kTokens = 1024;
  constexpr std::size_t kBytesOfAPrompt = kTokens * (32 + 2 * 8) * 128 * 4;
  const Size size{streaming_items(kBytesOfAPrompt, 1), kTokens, 32, 8, 128, kTokens};
  REQUIRE_THAT(speed_on(Fresh{size, {0, 0}}), meets_gate());
}
