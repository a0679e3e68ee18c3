#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(checksum)> kChecksum{"checksum"};

constexpr std::size_t kPeriod = 256;
constexpr std::size_t kWrap = std::size_t{1} << 32;
constexpr std::size_t kHighestEnd = 2 * kWrap - 1;

struct Grid {
  int blocks = 0;
  int threads = 0;

  constexpr std::size_t size() const { return static_cast<std::size_t>(blocks) * threads; }
};

struct Checksum : Problem {
  std::size_t begin;
  std::size_t n;
  Grid grid;
  Input<std::uint32_t> pattern{*this, "pattern", kPeriod, any_bits()};
  Output<std::uint64_t> partial{*this, "partial", grid.size()};

  Checksum(std::size_t first, std::size_t length, Grid launch, std::string_view remark = "")
      : Problem(fmt::format("begin = {}, end = {}{}, blocks = {}, threads = {}", first,
                            first + length, remark, launch.blocks, launch.threads)),
        begin(first),
        n(length),
        grid(launch) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kChecksum.in(answer)(pattern.data(), partial.data(), begin, begin + n, grid.blocks,
                         grid.threads, stream);
  }

  // Every 256th step of a thread meets the same word of the pattern, and the weights of those
  // steps form an arithmetic series. So the oracle's cost does not grow with n.
  Fault verify() const override {
    const std::vector<std::uint32_t> words = pattern.values();
    const std::uint64_t leap = kPeriod * grid.size();
    const std::uint64_t whole_leaps = n / leap;
    const std::uint64_t rest = n % leap;
    return partial.compare([&](std::size_t thread) {
      std::uint64_t sum = 0;
      for (std::uint64_t offset = thread; offset < std::min(leap, n); offset += grid.size()) {
        const std::uint64_t terms = whole_leaps + (offset < rest ? 1 : 0);
        const std::uint64_t weight = terms * (begin + offset + 1) + terms * (terms - 1) / 2 * leap;
        sum += weight * words[(begin + offset) % kPeriod];
      }
      return sum;
    });
  }

  // That is more than 350 instructions for each element.
  Fault fault_of_endless_block() const override {
    return fmt::format(
        "a thread has {} elements, but its loop was still running after millions of "
        "instructions.\nA counter of 32 bits wraps around before it reaches end - begin, so such a "
        "loop never ends.",
        (n + grid.size() - 1) / grid.size());
  }
};

}  // namespace

TEST_CASE("covers any length with any grid", "[correctness]") {
  for (const Grid grid : {Grid{3, 64}, Grid{1, 1}, Grid{7, 100}, Grid{2, 1024}}) {
    for (const std::size_t n : edge_sizes()) {
      REQUIRE_THAT(answer_to(Checksum{grid.blocks == 3 ? 0U : 77U, n, grid}), is_right());
    }
  }
}

TEST_CASE("reaches indices that 32 bits cannot hold", "[correctness]") {
  REQUIRE_THAT(answer_to(Checksum{kWrap / 2 + 7, 1000, {3, 64}, " (too large for an int)"}),
               is_right());
  REQUIRE_THAT(answer_to(Checksum{kWrap - 500, 1000, {3, 64}, " (too large for an unsigned)"}),
               is_right());
  REQUIRE_THAT(answer_to(Checksum{kHighestEnd - 3000, 3000, {1024, 1}}), is_right());
}

TEST_CASE("covers more elements than 32 bits can count", "[correctness][large]") {
  REQUIRE_THAT(
      answer_to(Checksum{5, kHighestEnd - 5, {1024, 1024}, " (too many for a 32-bit count)"}),
      is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Checksum{0, 10000, {3, 64}}), is_right());
}
