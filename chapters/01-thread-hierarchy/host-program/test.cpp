#include <algorithm>

#include "api.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(add_on_gpu)> kAddOnGpu{"add_on_gpu"};

struct AddOnGpu : Problem {
  std::size_t n;
  Input<float> a{*this, "a", n, signed_reals(), Memory::pageable};
  Input<float> b{*this, "b", n, signed_reals(), Memory::pageable};
  Output<float> out{*this, "out", n, Memory::pageable};
  cudaError_t returned = cudaSuccess;

  explicit AddOnGpu(std::size_t length, const std::string& circumstance = "")
      : Problem(fmt::format("n = {}{}", length, circumstance)), n(length) {}

  void call(const Implementation& answer, cudaStream_t) override {
    returned = kAddOnGpu.in(answer)(a.data(), b.data(), out.data(), n);
  }
  Fault verify() const override {
    if (returned != cudaSuccess) return "returned an error. " + explain_answer_error(returned);
    return out.compare([&](std::size_t i) { return a[i] + b[i]; });
  }
  // The host gets no result from a sample of the blocks, so all of them must run.
  std::uint64_t simulated_steps() const override { return 50'000'000; }
};

Fault misused_memory(const RuntimeLog& log) {
  if (log.bad_frees > 0) {
    return "freed a pointer that it had already freed, or had never allocated.\nStart each "
           "pointer as nullptr, which is safe to free, and free it in one place only.";
  }
  if (log.unfreed.empty() && !log.undestroyed.empty()) {
    return fmt::format(
        "did not destroy {} of the streams and events that it created.\nThey hold memory too, so "
        "every way out of the function must destroy them.",
        log.undestroyed.size());
  }
  if (log.unfreed.empty()) return std::nullopt;
  std::size_t bytes = 0;
  for (const auto& [address, size] : log.unfreed) bytes += size;
  return fmt::format(
      "did not free {} of its allocations ({} bytes).\nEvery way out of the function must free "
      "what was allocated so far. A destructor does that for you.",
      log.unfreed.size(), bytes);
}

// A call in which nothing fails. It leaves a record of the answer's steps in `log`.
struct Watched : AddOnGpu {
  RuntimeLog& log;

  Watched(std::size_t length, RuntimeLog& record) : AddOnGpu(length), log(record) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const RuntimeWatch watch;
    AddOnGpu::call(answer, stream);
    log = watch.log();
    if (log.bad_frees > 0) cudaGetLastError();  // misused_memory() says it better
  }
};

// A call in which one allocation, copy or launch is made to fail.
struct Sabotaged : AddOnGpu {
  std::size_t index;
  RuntimeLog::Step step;
  bool& kernel_crashed;
  RuntimeLog log;

  Sabotaged(std::size_t length, const RuntimeLog& clean, std::size_t failing, bool& crashed)
      : AddOnGpu(length, fmt::format(", and {} (step {} of {}) made to fail",
                                     clean.steps[failing].what, failing + 1, clean.steps.size())),
        index(failing),
        step(clean.steps[failing]),
        kernel_crashed(crashed) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const RuntimeWatch watch({.failing_step = index});
    AddOnGpu::call(answer, stream);
    log = watch.log();
    kernel_crashed = cudaDeviceSynchronize() == cudaErrorIllegalAddress;
    cudaGetLastError();  // here an error may be left behind: verify() judges the returned one
  }
  Fault verify() const override {
    const auto injected = static_cast<cudaError_t>(step.error);
    const bool recovered = returned == cudaSuccess && !AddOnGpu::verify();
    if (returned == injected || recovered) return misused_memory(log);
    return fmt::format("returned {} instead of {}.\n{}", cudaGetErrorName(returned),
                       cudaGetErrorName(injected),
                       injected == cudaErrorLaunchOutOfResources
                           ? "A launch returns nothing, and waiting for the device does not report "
                             "a kernel that never started. Call cudaGetLastError() right after it."
                           : "Check what each call returns, and return the first error.");
  }
};

Outcome memory_use_on(std::size_t n) {
  RuntimeLog log;
  if (Outcome outcome = answer_to(Watched{n, log}); outcome.fault) return outcome;
  const Fault fault = misused_memory(log);
  return {fault ? Fault(fmt::format("With n = {}: {}", n, *fault)) : fault};
}

// On a few systems a kernel can follow a host pointer, so a right result does not prove this.
Outcome allocations_in(const RuntimeLog& log) {
  const auto allocates = [](const auto& step) { return step.error == cudaErrorMemoryAllocation; };
  if (std::ranges::any_of(log.steps, allocates)) return {};
  return {"The answer allocates no memory for the GPU. The kernel must work on copies of a and b."};
}

Outcome answer_if_step_fails(std::size_t n, const RuntimeLog& clean, std::size_t step) {
  bool kernel_crashed = false;
  Outcome outcome = answer_to(Sabotaged{n, clean, step, kernel_crashed});
  if (!kernel_crashed) return outcome;
  return {fmt::format(
      "With n = {}, and {} (step {} of {}) made to fail: the answer carried on, and its kernel "
      "crashed on a pointer to nowhere.\nCheck what each call returns, and return the first error.",
      n, clean.steps[step].what, step + 1, clean.steps.size())};
}

}  // namespace

TEST_CASE("adds short vectors of awkward lengths", "[correctness]") {
  RuntimeLog log;
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Watched{n, log}), is_right());
  // 1,025 blocks of 256, the first length at which <<<threads, blocks>>> fails.
  REQUIRE_THAT(answer_to(Watched{1024 * 256 + 1, log}), is_right());
}

TEST_CASE("adds the longest vectors", "[correctness][large]") {
  RuntimeLog log;
  REQUIRE_THAT(answer_to(Watched{(1 << 24) - 1, log}), is_right());
}

TEST_CASE("frees what it allocates", "[safety]") {
  for (const std::size_t n : {1000, 1, 0}) REQUIRE_THAT(memory_use_on(n), is_right());
}

TEST_CASE("returns the error and cleans up, whichever step fails", "[safety]") {
  constexpr std::size_t kLength = 1000;
  RuntimeLog clean;
  REQUIRE_THAT(answer_to(Watched{kLength, clean}), is_right());
  REQUIRE_THAT(allocations_in(clean), is_right());
  for (std::size_t step = 0; step < clean.steps.size(); ++step) {
    REQUIRE_THAT(answer_if_step_fails(kLength, clean, step), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(AddOnGpu{10000}), is_right());
}
