// The simulator's estimates for a GPU with round figures, beside times that are worked out by hand.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "base/process.hpp"
#include "harness/simulator.hpp"
#include "harness/timing/estimate_trial.hpp"
#include "helpers.hpp"
#include "model/json.hpp"
#include "workloads.hpp"

namespace kernelcraft {
namespace {

using Catch::Matchers::WithinRel;
using namespace workloads;

const fs::path kModelFile = kSourceDir / "tests/harness/estimates/made-up-gpu.json";
const GpuRates kGpu = parse_gpu_model(read_file(kModelFile)).rates;
constexpr int kMany = 1 << 24;

template <class T>
T* allocated(std::size_t count) {
  void* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return static_cast<T*>(memory);
}

fs::path reply_file;

[[noreturn]] void reply(const kernelcraft_sim_time* time) {
  write_file(reply_file, json_line(as_estimate("", *time)));
  std::_Exit(EXIT_SUCCESS);
}

// An estimate that cannot go on ends its process, so each has one of its own.
TimeEstimate estimated(const std::function<void()>& work) {
  REQUIRE(is_simulated());
  const TempDir folder;
  reply_file = folder.path() / "time.json";
  const pid_t child = fork();
  if (child == 0) {
    present_gpu(kGpu);
    begin_timing(400'000, reply);
    work();
    const kernelcraft_sim_time time = end_timing();
    reply(&time);
  }
  waitpid(child, nullptr, 0);
  return parse_json(read_file(reply_file)).get<TimeEstimate>();
}

double ms_of_cycles(double cycles) { return cycles / kGpu.cycles_per_ns / 1e6; }

void copy_many(cudaStream_t stream = nullptr) {
  copy(allocated<float4>(kMany), allocated<float4>(kMany), kMany, stream);
}
const double kCopyMs = 2.0 * sizeof(float4) * kMany / kGpu.memory_bytes / 1e6;

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

TEST_CASE("a warp sleeps for as long as it asks, up to a millisecond") {
  CHECK_THAT(estimated([] { sleep_in_one_block(500'000); }).ms, WithinRel(0.5, 0.05));
  CHECK_THAT(estimated([] { sleep_in_one_block(9'000'000); }).ms, WithinRel(1.0, 0.05));
}

TEST_CASE("a kernel takes as long as its busiest unit, which is named with its line") {
  const TimeEstimate copying = estimated([] { copy_many(); });
  CHECK_THAT(copying.ms, WithinRel(kCopyMs, 0.05));
  CHECK(copying.bound == "memory");
  CHECK(copying.why_partial.empty());

  constexpr int kBlocks = 4096;
  const double threads_of_sm = kBlocks * kThreads / kGpu.multiprocessors;
  const TimeEstimate computing =
      estimated([] { multiply_add(allocated<float>(kMany), kBlocks, 100, 100); });
  CHECK_THAT(computing.ms, WithinRel(ms_of_cycles(threads_of_sm * 6400 / kGpu.float_lanes), 0.1));
  CHECK(computing.bound == "arithmetic");

  for (const int stride : {1, 2, 32}) {
    const TimeEstimate reading =
        estimated([&] { read_shared(allocated<float>(kMany), kBlocks, 50, stride); });
    CHECK_THAT(reading.ms, WithinRel(ms_of_cycles(threads_of_sm / 32 * 800 * stride), 0.1));
    CHECK(reading.bound == "shared memory");
    const std::string source = read_file(kModelFile.parent_path() / "workloads.cu");
    const std::string number = reading.place.substr(reading.place.find(':') + 1);
    CHECK_THAT(std::string(split_lines(source).at(std::stoi(number) - 1)), says("// conflicts"));
  }

  const TimeEstimate adding = estimated([] { add_to_one_word(allocated<float>(1), kBlocks); });
  CHECK_THAT(adding.ms, WithinRel(kBlocks * kThreads / kGpu.atomics_on_one_word / 1e6, 0.05));
  CHECK(adding.bound == "atomics");
}

TEST_CASE("a first block with a job of its own is seen, and stands for no other") {
  const auto ms_with = [](int rounds_of_first_block) {
    return estimated([&] { multiply_add(allocated<float>(kMany), 128, 1, rounds_of_first_block); })
        .ms;
  };
  const double alone = ms_of_cycles(kThreads * 64 * 300 / kGpu.float_lanes);
  CHECK_THAT(ms_with(300) - ms_with(1), WithinRel(alone, 0.3));
}

TEST_CASE("a few warps stand for a long block, and a warp that is cut short gives a lower bound") {
  constexpr int kCount = 1 << 23;
  const auto with = [](int threads) {
    return estimated([&] { increment_with_one_block(allocated<float>(kCount), kCount, threads); });
  };
  const auto waiting_ms = [](double threads) {
    return ms_of_cycles(kCount / threads * kGpu.memory_latency);
  };
  const TimeEstimate block = with(1024);
  CHECK(block.why_partial.empty());
  CHECK_THAT(block.ms, WithinRel(waiting_ms(1024), 0.15));

  const TimeEstimate warp = with(32);
  CHECK_THAT(warp.why_partial, says("one block runs for too long"));
  CHECK(warp.bound == "occupancy");
  CHECK(warp.ms > block.ms);
  CHECK(warp.ms < waiting_ms(32));
}

TEST_CASE("launches, waits and allocations cost the host time, and a graph spares it") {
  constexpr int kLaunches = 200;
  const auto launch_all = [](cudaStream_t stream, const std::function<void()>& between) {
    auto* out = allocated<float>(kThreads);
    for (int i = 0; i < kLaunches; ++i) {
      multiply_add(out, 1, 0, 0, stream);
      between();
    }
  };
  const TimeEstimate plain = estimated([&] { launch_all(nullptr, [] {}); });
  CHECK_THAT(plain.ms, WithinRel(kLaunches * kGpu.host_launch / 1e6, 0.05));
  CHECK(plain.bound == "launches");
  CHECK_THAT(estimated([&] { launch_all(nullptr, cudaDeviceSynchronize); }).ms - plain.ms,
             WithinRel(kLaunches * kGpu.host_wait / 1e6, 0.05));

  const TimeEstimate allocating =
      estimated([&] { launch_all(nullptr, [] { cudaFree(allocated<float>(1)); }); });
  CHECK_THAT(allocating.ms - allocating.ms_without_allocations,
             WithinRel(kLaunches * kGpu.allocation / 1e6, 0.05));
  CHECK(allocating.bound == "allocations");

  const TimeEstimate replayed = estimated([&] {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    launch_all(stream, [] {});
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, stream);
  });
  CHECK_THAT(replayed.ms, WithinRel(kLaunches * kGpu.graph_gap / 1e6, 0.15));
}

TEST_CASE("kernels in two streams overlap, but share the memory's rate") {
  const auto small_pair = [](bool is_apart) {
    return estimated([&] {
             cudaStream_t stream = new_stream();
             multiply_add(allocated<float>(kThreads), 1, 0, 200, stream);
             multiply_add(allocated<float>(kThreads), 1, 0, 200, is_apart ? new_stream() : stream);
           })
        .ms;
  };
  CHECK(small_pair(true) < 0.75 * small_pair(false));
  const TimeEstimate copies = estimated([] {
    copy_many(new_stream());
    copy_many(new_stream());
  });
  CHECK_THAT(copies.ms, WithinRel(2 * kCopyMs, 0.05));
}

TEST_CASE("what the left-out blocks should have written may be data, but no address") {
  const TimeEstimate as_data = estimated([] {
    auto* middle = allocated<float4>(kMany);
    copy(allocated<float4>(kMany), middle, kMany);
    copy(middle, allocated<float4>(kMany), kMany);
  });
  CHECK(as_data.why_partial.empty());
  CHECK_THAT(as_data.ms, WithinRel(2 * kCopyMs, 0.05));

  const auto gathering = [](int count) {
    return estimated([&] {
      auto* indices = allocated<int>(count);
      write_indices(indices, count);
      gather(indices, allocated<float>(count), allocated<float>(count), count);
    });
  };
  CHECK_THAT(gathering(kMany).why_partial, says("depends on all the results of an earlier one"));
  CHECK(gathering(1 << 16).why_partial.empty());
}

TEST_CASE("where a sample would mislead, the estimate says why and claims no time") {
  const TimeEstimate queue = estimated([] {
    auto* next = allocated<int>(1);
    cudaMemset(next, 0, sizeof(int));
    work_off_queue(next, allocated<float>(kMany), kMany);
  });
  CHECK_THAT(queue.why_partial, says("share out the work"));
  CHECK(queue.ms < 0.02);

  CHECK_THAT(estimated([] {
               const std::vector<float> values(1 << 20);
               cudaMemcpy(allocated<float>(values.size()), values.data(), 4 << 20,
                          cudaMemcpyDefault);
             }).why_partial,
             says("between the host and the device"));
}

TEST_CASE("the microbenchmarks, timed by the estimate, give back the model that it used") {
  const Exit exit = run({.arguments = {kBuildDir / "common/harness/gpu-rates", kModelFile}});
  INFO(exit.output);
  REQUIRE(exit.succeeded());
  const GpuRates found = parse_gpu_model(exit.output).rates;
  for (const RateField& field : kRateFields) {
    CAPTURE(field.name);
    CHECK_THAT(found.*field.value, WithinRel(kGpu.*field.value, 0.2));
  }
}

}  // namespace
}  // namespace kernelcraft
