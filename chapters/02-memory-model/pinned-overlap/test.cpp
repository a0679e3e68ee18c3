#include <algorithm>
#include <set>

#include "api.hpp"
#include "base/text.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(allocate_host)> kAllocateHost{"allocate_host"};
const Entry<decltype(free_host)> kFreeHost{"free_host"};
const Entry<decltype(scale_and_shift)> kScaleAndShift{"scale_and_shift"};

constexpr std::size_t kLongest = 1 << 24;

bool is_pinned(const void* address) {
  cudaPointerAttributes attributes{};
  return cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
         attributes.type == cudaMemoryTypeHost;
}

struct HostAllocation : Problem {
  std::size_t n;
  Fault fault;

  explicit HostAllocation(std::size_t length)
      : Problem(fmt::format("allocate_host({})", length)), n(length) {}

  void call(const Implementation& answer, cudaStream_t) override {
    const RuntimeWatch watch;
    float* memory = kAllocateHost.in(answer)(n);
    fault = judge(memory, watch.log());
    if (fault) return;
    kFreeHost.in(answer)(memory);
    if (is_pinned(memory)) {
      fault = "the memory is still pinned after free_host. cudaFreeHost gives it back.";
    }
  }
  Fault verify() const override { return fault; }

  Fault judge(const float* memory, const RuntimeLog& log) const {
    if (memory == nullptr) return "the result is a null pointer.";
    if (!is_pinned(memory)) {
      return "the memory is not pinned host memory. Allocate it with cudaMallocHost.";
    }
    // The log has the exact size, unless the answer has pinned memory from elsewhere.
    const auto logged = log.unfreed.find(memory);
    const bool is_short = logged != log.unfreed.end() && logged->second < n * sizeof(float);
    if (is_short || !is_pinned(memory + n - 1)) {
      return "the pinned memory is too small for that many floats. CUDA counts sizes in bytes.";
    }
    return std::nullopt;
  }
};

struct RoundTrip : Problem {
  std::size_t n;
  Input<float> in{*this, "in", n, signed_reals(), Memory::pinned};
  Output<float> out{*this, "out", n, Memory::pinned};
  Output<float> scratch{*this, "scratch", n};

  explicit RoundTrip(std::size_t length) : Problem(fmt::format("n = {}", length)), n(length) {}

  void call(const Implementation& answer, cudaStream_t) override {
    kScaleAndShift.in(answer)(in.data(), out.data(), scratch.data(), n);
  }
  // Doubling is exact, so there is one rounding and one right result.
  Fault verify() const override {
    return out.compare([&](std::size_t i) { return 2 * in[i] + 1; });
  }
  Work work() const override { return Work::link_bytes(n * sizeof(float)); }
  // The host gets no result from a sample of the blocks, so all of them must run.
  std::uint64_t simulated_steps() const override { return 50'000'000; }
};

// Looks at the output as a caller would: at once, before anything else waits for the GPU.
struct ImpatientRoundTrip : RoundTrip {
  using RoundTrip::RoundTrip;

  std::size_t missing_end = 0;  // one past the last element that was still unwritten

  void call(const Implementation& answer, cudaStream_t stream) override {
    RoundTrip::call(answer, stream);
    // Backwards, because the end arrives last.
    missing_end = n;
    while (missing_end > 0 && !Output<float>::is_poison(out.data()[missing_end - 1])) --missing_end;
  }
  Fault verify() const override {
    if (Fault wrong = RoundTrip::verify()) return wrong;
    if (missing_end == 0) return std::nullopt;
    return fmt::format(
        "out[{}] had not arrived when the function returned.\nAsynchronous calls only queue work. "
        "Wait for every stream before you return: destroying one does not wait for it.",
        missing_end - 1);
  }
};

// Only the copies are of interest, and running the kernels would take the simulator long.
// It still sees a race between the test's reading of out and a copy that was not waited for.
struct DryRoundTrip : ImpatientRoundTrip {
  using ImpatientRoundTrip::ImpatientRoundTrip;

  void call(const Implementation& answer, cudaStream_t stream) override {
    const RuntimeWatch watch({.drop_launches = true});
    ImpatientRoundTrip::call(answer, stream);
  }
  Fault verify() const override { return std::nullopt; }
};

Outcome overlap_in(const SimReport& counts) {
  std::set<std::string> directions;
  std::set<std::uint64_t> streams;
  std::size_t asynchronous = 0;
  for (const SimReport::Copy& copy : counts.copies) {
    directions.insert(copy.direction);
    if (!copy.can_overlap) continue;
    streams.insert(copy.stream);
    ++asynchronous;
  }
  // With one direction or none, a kernel uses the pinned memory itself, which overlaps as well.
  if (directions.size() < 2) return {};
  if (asynchronous >= 4 && streams.size() >= 2) {
    if (std::ranges::any_of(counts.copies, &SimReport::Copy::is_duplex)) return {};
    return {
        "No download can run beside an upload: each waits for the copies before it.\nQueue all the "
        "chunks first, and wait only after the loop. A synchronisation, a plain cudaMemcpy or work "
        "in the default stream holds back what follows it."};
  }
  return {fmt::format(
      "The call makes {} asynchronous copies in {}.\nA stream does one thing at a time. "
      "Split the work into chunks, and deal them out to several streams.",
      asynchronous, counted(streams.size(), "stream"))};
}

// 64 MiB each way, or less on a GPU that is short of memory.
std::size_t long_trip() { return std::min(kLongest, streaming_items(sizeof(float))); }

}  // namespace

TEST_CASE("allocates and frees pinned memory", "[correctness]") {
  // Megabytes, so that the runtime does not carve them out of a pinned block that it keeps.
  for (const std::size_t n : {std::size_t{3000001}, kLongest}) {
    REQUIRE_THAT(answer_to(HostAllocation{n}), is_right());
  }
}

TEST_CASE("transforms short arrays of awkward lengths", "[correctness]") {
  for (const std::size_t n : edge_sizes()) {
    REQUIRE_THAT(answer_to(ImpatientRoundTrip{n}), is_right());
  }
}

// The short arrays fit into one chunk, and the longest is not checked for races.
TEST_CASE("transforms an array of several chunks", "[correctness]") {
  constexpr std::size_t kFourMiB = (4 << 20) / sizeof(float);
  REQUIRE_THAT(answer_to(ImpatientRoundTrip{kFourMiB + 1001}), is_right());
}

// Chunks of any sensible size are many here, so every stream has some that must be waited for.
TEST_CASE("has all of the longest array ready when it returns", "[correctness][large]") {
  REQUIRE_THAT(answer_to(ImpatientRoundTrip{kLongest}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(RoundTrip{10000}), is_right());
}

TEST_CASE("queues copies that can overlap", "[efficiency]") {
  REQUIRE_THAT(overlap_in(counts_on(DryRoundTrip{kLongest})), is_met());
}

TEST_CASE("is timed against one step after another", "[speed]") {
  REQUIRE_THAT(speed_on(RoundTrip{long_trip()}), meets_gate());
}
