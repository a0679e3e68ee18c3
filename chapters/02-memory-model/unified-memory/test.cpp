#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(count_above)> kCountAbove{"count_above"};

// The values are 201 multiples of a step: few enough that some equal the threshold.
constexpr float kQuarter = 0.25F;

struct Count : Problem {
  std::size_t n;
  float step;
  Input<float> values{*this, "values", n, {-100, 201, step}, Memory::managed};
  Output<unsigned> counter{*this, "counter", 1, Memory::managed};
  float threshold = 0;
  std::atomic<unsigned> added_by_host = 0;

  explicit Count(std::size_t length, const char* circumstance = "", float spacing = kQuarter)
      : Problem(fmt::format("n = {}{}", length, circumstance)), n(length), step(spacing) {}

  void prepare() override {
    threshold = Values{-50, 101, step}.at<float>(random_number(), 0);
    added_by_host = 1000000 * (1 + random_number() % 9);
    *counter.data() = added_by_host;
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kCountAbove.in(answer)(values.data(), n, threshold, counter.data(), stream);
  }
  Fault verify() const override {
    unsigned above = 0;
    for (std::size_t i = 0; i < n; ++i) above += values[i] > threshold ? 1 : 0;
    const Fault fault = counter.compare([&](std::size_t) { return added_by_host + above; });
    if (!fault) return std::nullopt;
    return fmt::format("{}\nThe host put {} into the counter, and {} values are above {}.", *fault,
                       added_by_host.load(), above, threshold);
  }
  Work work() const override { return Work::link_bytes(n * sizeof(float)); }
  // A sample of the blocks leaves no count to compare, so all of them must run.
  std::uint64_t simulated_steps() const override { return 30'000'000; }
};

// Tells the simulator that host threads may add to the counter, and so it needs no real ones.
struct SharedCount : Count {
  using Count::Count;

  void call(const Implementation& answer, cudaStream_t stream) override {
    mark_contended(counter.data(), sizeof(unsigned));
    Count::call(answer, stream);
  }
};

// Two host threads add to the counter while the answer runs.
struct ContendedCount : Count {
  explicit ContendedCount(std::size_t length) : Count(length, ", while host threads add too") {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    // The counter's page goes back and forth, and the deadline keeps that from starving the GPU.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    const auto has_time = [&] { return std::chrono::steady_clock::now() < deadline; };
    std::atomic<bool> host_is_adding = false;
    std::atomic<bool> gpu_is_done = false;

    const auto run_answer = [&] {
      while (!host_is_adding && has_time()) std::this_thread::yield();
      Count::call(answer, stream);
      cudaStreamSynchronize(stream);
      gpu_is_done = true;
    };
    const auto keep_adding = [&] {
      host_is_adding = true;
      unsigned added = 0;
      for (; !gpu_is_done && has_time(); ++added) std::atomic_ref(*counter.data()).fetch_add(1);
      added_by_host += added;
    };
    parallel_for(3, [&](std::size_t job) { job == 0 ? run_answer() : keep_adding(); });
  }
};

}  // namespace

TEST_CASE("counts in short arrays of awkward lengths", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(SharedCount{n}), is_right());
  REQUIRE_THAT(answer_to(SharedCount{1000, ", very small values", 0x1p-100F}), is_right());
  // Enough for the threads of a grid that fills the GPU to come round their loop again.
  REQUIRE_THAT(answer_to(SharedCount{300007}), is_right());
}

TEST_CASE("counts in the longest array", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Count{1 << 24}), is_right());
}

TEST_CASE("shares the counter with host threads", "[correctness][large]") {
  if (!gpu().migrates_pages) {
    SKIP("On this system the host may not touch managed memory while a kernel runs.");
  }
  REQUIRE_THAT(answer_to(ContendedCount{300007}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Count{10000}), is_right());
}

TEST_CASE("moves its input ahead of the kernel", "[efficiency]") {
  const SimReport counts = counts_on(Count{1 << 18});
  const Counts baseline = baseline_counts_on(Count{1 << 18}).total();
  REQUIRE_THAT(
      at_most(
          counts, [](const Counts& c) { return c.page_faults; }, baseline.page_faults / 2,
          "page faults", "Prefetch the whole input before the launch, in the same stream."),
      is_met());
}

TEST_CASE("beats paging on demand", "[speed]") {
  if (!gpu().migrates_pages) {
    SKIP("On this system pages do not move on demand, so a prefetch has nothing to gain.");
  }
  // At most 64 MiB and a sixteenth of the free memory, so that no page is ever evicted.
  const std::size_t n = std::min<std::size_t>(1 << 24, streaming_items(4 * sizeof(float)));
  REQUIRE_THAT(speed_on(Count{n}), meets_gate());
}
