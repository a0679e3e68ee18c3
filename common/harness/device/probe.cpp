// Proves that code built here runs on this GPU. With no GPU to use, it prints why and exits
// with 77.

#include <cstdio>
#include <string_view>

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/allocation.hpp"
#include "harness/buffers/kernels.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"

using namespace kernelcraft;

// The argument, if any, is the compute capability that is needed, such as 8.0 or 9.0a.
// With --uuid instead, it only names the GPU, and puts nothing on it.
int main(int argc, char** argv) try {
  const bool only_names_it = argc > 1 && std::string_view(argv[1]) == "--uuid";
  if (argc > 1 && !only_names_it) {
    const std::optional<Capability> needed = parse_capability(argv[1]);
    session().plan.capability = needed ? *needed : Capability{std::stoi(argv[1])};
  }
  if (why_no_gpu()) {
    fmt::print("{}\n", *why_no_gpu());
    return 77;
  }
  if (only_names_it) {
    cudaDeviceProp device{};
    require_cuda(cudaGetDeviceProperties(&device, 0), "describe itself");
    for (const char byte : device.uuid.bytes) fmt::print("{:02x}", static_cast<std::uint8_t>(byte));
    fmt::print("\n");
    return 0;
  }
  constexpr std::size_t kCount = 1000;
  const Recipe recipe{Element::word, any_bits()};
  const Allocation words(Memory::device, 4 * kCount);
  kernels::generate(words.data(), kCount, recipe);
  std::uint32_t last = 0;
  words.read(4 * (kCount - 1), std::as_writable_bytes(std::span(&last, 1)));
  if (last != recipe.values.at<std::uint32_t>(recipe.key, kCount - 1)) {
    throw CourseError("A test kernel ran, but computed a wrong value.");
  }
  fmt::print("A test kernel ran on the {} ({} SMs, {} MiB free).\n", gpu().name,
             gpu().multiprocessors, gpu().free_bytes >> 20);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
