#include <algorithm>
#include <mutex>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"
#include "harness/pretended_gpu.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(count_keys)> kCountKeys{"count_keys"};

constexpr int kKib = 1024;
constexpr int kWithoutOptIn = 48 * kKib;

int real_limit() { return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }

// Nearly as many as fit, so that a few KiB remain for whatever else an answer keeps there.
int bins_that_fit() { return (real_limit() / 4 / 1000 - 1) * 1000; }

struct Histogram : Problem {
  std::size_t n;
  std::size_t bin_count;
  int shared_limit;
  int granted_bytes = 0;
  Input<int> keys;
  Output<unsigned> bins{*this, "bins", bin_count};

  // The keys are drawn from the last `used_bins` bins, or from all.
  Histogram(std::size_t length, int bins_in_all, int limit = real_limit(), int used_bins = 0)
      : Problem(fmt::format("n = {}, bin_count = {}, on a GPU that gives a block up to {} KiB",
                            length, bins_in_all, limit / kKib)),
        n(length),
        bin_count(bins_in_all),
        shared_limit(limit),
        keys(*this, "keys", n,
             whole_numbers(used_bins == 0 ? 0 : bins_in_all - used_bins, bins_in_all - 1)),
        presented{{cudaDevAttrMaxSharedMemoryPerBlockOptin, limit},
                  {cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                   limit + device_attribute(cudaDevAttrReservedSharedMemoryPerBlock)}} {
    keys.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    const PretendedGpu pretended(presented);
    kCountKeys.in(answer)(keys.data(), bins.data(), int(n), int(bin_count), stream);
    granted_bytes = pretended.granted_shared_bytes();
  }
  Fault verify() const override {
    std::vector<unsigned> totals(bin_count);
    std::mutex mutex;
    parallel_ranges(n, 1 << 21, [&](std::size_t begin, std::size_t end) {
      std::vector<unsigned> counts(bin_count);
      for (std::size_t i = begin; i < end; ++i) ++counts[keys[i]];
      const std::scoped_lock lock(mutex);
      for (std::size_t bin = 0; bin < bin_count; ++bin) totals[bin] += counts[bin];
    });
    return bins.compare([&](std::size_t bin) { return totals[bin]; });
  }
  Work work() const override { return Work::bytes((n + bin_count) * sizeof(int)); }

  DeviceAttributes presented;
};

// The simulator cannot finish so long a count, and looks only at how it starts.
struct Longest : Histogram {
  Longest() : Histogram(1 << 30, bins_that_fit()) {}

  std::uint64_t simulated_steps() const override { return 2'000'000; }
};

struct OptingIn : Histogram {
  using Histogram::Histogram;

  Fault verify() const override {
    if (granted_bytes > kWithoutOptIn) return Histogram::verify();
    return "no kernel opted in to more than 48 KiB of shared memory, though the bins would fit.";
  }
};

}  // namespace

TEST_CASE("keeps within the shared memory of smaller GPUs", "[correctness]") {
  INFO(
      "Ask for the limit in every call. If you opt in to more, that is refused, and so is the "
      "launch.");
  // The most comes first, for an answer that asks only once. No GPU has as little as the second, so
  // that no fixed size beyond 48 KiB can pass.
  for (const int limit : {real_limit(), 49 * kKib, std::min(99 * kKib, real_limit())}) {
    REQUIRE_THAT(answer_to(Histogram{20011, limit / 4 + 1000, limit}), is_right());
  }
}

TEST_CASE("counts short inputs of awkward lengths", "[correctness]") {
  for (const std::size_t n : {10000, 1, 2, 3, 1023, 1025, 4099, 0}) {
    REQUIRE_THAT(answer_to(Histogram{n, 1001}), is_right());
  }
  REQUIRE_THAT(answer_to(Histogram{5003, 1}), is_right());
}

TEST_CASE("counts when the bins just fit, and when they just do not", "[correctness]") {
  for (const int bin_count : {real_limit() / 4, real_limit() / 4 + 1}) {
    REQUIRE_THAT(answer_to(Histogram{5003, bin_count, real_limit(), 100}), is_right());
  }
}

TEST_CASE("counts more equal keys than a narrow counter holds", "[correctness][large]") {
  INFO(
      "All keys are equal here. A counter of 16 bits wraps after 65,535, and a float stops at "
      "2^24.");
  // Even with four blocks on each SM, this gives each of them more than 65,535 equal keys.
  const std::size_t equal_keys = std::size_t{4} * gpu().multiprocessors * 65536 + 1;
  REQUIRE_THAT(answer_to(Histogram{equal_keys, bins_that_fit(), real_limit(), 1}), is_right());
  // Narrow counters are most tempting where the bins would not fit otherwise.
  REQUIRE_THAT(answer_to(Histogram{equal_keys, real_limit() / 4 + 1000, real_limit(), 1}),
               is_right());
  REQUIRE_THAT(answer_to(Histogram{kBeyondFloat, 1001, real_limit(), 1}), is_right());
}

TEST_CASE("counts long inputs, and into many bins", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Histogram{is_simulated() ? 100003U : 3000017U, 1 << 18}), is_right());
  REQUIRE_THAT(answer_to(Longest{}), is_right());
}

TEST_CASE("opts in to more than 48 KiB", "[build]") {
  REQUIRE_THAT(answer_to(OptingIn{20011, bins_that_fit()}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Histogram{10000, 1001}), is_right());
}

TEST_CASE("counts in shared memory, in one pass over the keys", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 20;
  const SimReport counts = counts_on(Histogram{kLength, bins_that_fit()});
  Outcome counted_nearby;
  if (counts.total().shared_atomics < kLength * 9 / 10) {
    counted_nearby.fault = fmt::format(
        "Only {} of {} keys are counted in shared memory, though all bins would fit there.",
        counts.total().shared_atomics, kLength);
  }
  REQUIRE_THAT(counted_nearby, is_met());
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_loads.cost; },
                   kLength / 8 * 39 / 20, "loads of a sector",
                   "All bins fit in one slice here, so each key need be read only once."),
               is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 256), is_met());
}

TEST_CASE("gives its blocks more than 48 KiB (required)", "[efficiency]") {
  const SimReport counts = counts_on(Histogram{20011, bins_that_fit()});
  if (std::ranges::none_of(counts.launches, [](const SimReport::Launch& launch) {
        return launch.shared_bytes > kWithoutOptIn;
      })) {
    FAIL(
        "No launch gives its blocks more than 48 KiB of shared memory, though the bins would fit.\n"
        "Opting in only allows it. The third parameter of the launch asks for it.");
  }
  SUCCEED();
}

TEST_CASE("beats atomics on global memory", "[speed]") {
  // Half the usual size is still several times the L2 cache, and the oracle visits every key.
  REQUIRE_THAT(speed_on(Histogram{streaming_items(2 * sizeof(int)), bins_that_fit()}),
               meets_gate());
}
