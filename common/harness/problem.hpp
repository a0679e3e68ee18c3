#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "harness/fault.hpp"

namespace kernelcraft {

class Buffer;
class Implementation;

// Where a test finds its data files.
std::filesystem::path exercise_folder();

// The least that any answer must do, to set its time beside what the hardware can do.
struct Work {
  enum class Kind {
    unstated,
    bytes,       // read from device memory plus written to it
    flops,       // FP32 operations, a multiply-add counting as two
    link_bytes,  // sent from the host to the device
  };
  Kind kind = Kind::unstated;
  double amount = 0;
  double other_amount = 0;  // the FLOPs beside bytes, or the bytes beside FLOPs

  // The first count is the one that bounds the time. With both, the problem is on the roofline.
  static Work bytes(std::size_t count, std::size_t with_flops = 0) {
    return {Kind::bytes, static_cast<double>(count), static_cast<double>(with_flops)};
  }
  static Work flops(std::size_t count, std::size_t with_bytes = 0) {
    return {Kind::flops, static_cast<double>(count), static_cast<double>(with_bytes)};
  }
  static Work link_bytes(std::size_t count) {
    return {Kind::link_bytes, static_cast<double>(count)};
  }
};

// One size of an exercise: its buffers, how to call an implementation, and what is right.
// A test derives from it and declares Input and Output members.
class Problem {
 public:
  // `shape` is how messages name this case, such as "n = 1000".
  // `steps_for_all_blocks` is for a [large] problem whose later kernels a sample could not follow.
  // The simulator first tries to run it whole within so many warp instructions.
  explicit Problem(std::string shape, std::uint64_t steps_for_all_blocks = 0);
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  virtual ~Problem() = default;

  // Runs before every call, outside the timed region, once the buffers are refreshed.
  virtual void prepare() {}
  virtual void call(const Implementation& implementation, cudaStream_t stream) = 0;
  // Runs once the device is idle.
  virtual Fault verify() const = 0;
  // Whether call() gets its results through witnessed().
  virtual bool is_witnessed() const { return false; }
  // Whether outputs have an order that slots from an atomic would break. Kernels that use what an
  // atomic returns then get every schedule, even if they never wait.
  virtual bool keeps_an_order() const { return false; }
  virtual Work work() const { return {}; }
  // In a [large] case: the warp instructions beyond which the simulator runs a sample of the
  // blocks.
  virtual std::uint64_t simulated_steps() const { return 8'000'000; }
  virtual bool is_only_surveyed() const { return false; }  // see Surveyed
  // For a problem with small buffers and long loops: what is wrong with an answer whose block takes
  // more than 100 million warp instructions. Empty if a right answer might.
  virtual Fault fault_of_endless_block() const { return std::nullopt; }
  // Whether every stretch of the input adds the same to a running total, as when all elements are
  // kept. The simulator can then tell what left-out blocks would hand on to later ones.
  virtual bool grows_evenly() const { return false; }
  // Runs in place of verify() where no output of such a sample is final, as after atomics. It may
  // demand only what holds whichever blocks have run.
  virtual Fault verify_sample() const { return std::nullopt; }

  const std::string& shape() const { return shape_; }
  std::uint64_t steps_for_all_blocks() const { return steps_for_all_blocks_; }
  const std::vector<Buffer*>& buffers() const { return buffers_; }
  void adopt(Buffer& buffer) { buffers_.push_back(&buffer); }

  // New inputs, poisoned outputs, then prepare().
  void refresh(std::uint64_t key);

  // Random bits that change with every refresh, for a scalar argument or to seed a generator.
  std::uint64_t random_number() const;

 private:
  std::string shape_;
  std::uint64_t steps_for_all_blocks_;
  std::vector<Buffer*> buffers_;
  std::uint64_t key_;
};

// For a [large] problem of which a sample of blocks could show nothing. The simulator only checks
// that its allocations and launches succeed, and that its grids are large enough.
template <class Large>
struct Surveyed : Large {
  explicit Surveyed(auto&&... arguments) : Large(std::forward<decltype(arguments)>(arguments)...) {}

  bool is_only_surveyed() const override { return true; }
};

}  // namespace kernelcraft
