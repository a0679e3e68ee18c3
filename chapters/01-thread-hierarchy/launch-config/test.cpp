#include "api.hpp"
#include "fixtures.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(pick_block_size)> kPickBlockSize{"pick_block_size"};
const Entry<decltype(saxpy)> kSaxpy{"saxpy"};

constexpr std::size_t kLongest = (std::size_t{1} << 31) - 1;

struct PickBlockSize : Problem {
  const void* kernel;
  int picked = 0;

  explicit PickBlockSize(const SampleKernel& sample)
      : Problem(sample.description), kernel(sample.address) {}

  int resident_threads(int block_size) const {
    int blocks = 0;
    require_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, block_size, 0),
                 "work out a kernel's occupancy");
    return blocks * block_size;
  }

  void call(const Implementation& answer, cudaStream_t) override {
    picked = witnessed([&] { return kPickBlockSize.in(answer)(kernel); });
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override {
    cudaFuncAttributes needs{};
    require_cuda(cudaFuncGetAttributes(&needs, kernel), "describe a kernel");
    const std::string demands = fmt::format(
        "The kernel needs {} registers per thread and {} bytes of shared memory per block.",
        needs.numRegs, needs.sharedSizeBytes);
    if (picked < 1 || picked > needs.maxThreadsPerBlock) {
      return fmt::format(
          "pick_block_size returned {}, which cannot be launched: a block of this kernel has from "
          "1 to {} threads.\n{}",
          picked, needs.maxThreadsPerBlock, demands);
    }
    int best = picked;
    for (int size = 32; size <= needs.maxThreadsPerBlock; size += 32) {
      if (resident_threads(size) > resident_threads(best)) best = size;
    }
    if (best == picked) return std::nullopt;
    return fmt::format(
        "pick_block_size returned {}, at which an SM holds {} threads ({} blocks). With blocks of "
        "{} it holds {}.\n{}",
        picked, resident_threads(picked), resident_threads(picked) / picked, best,
        resident_threads(best), demands);
  }
};

struct Saxpy : Problem {
  std::size_t n;
  Input<float> x{*this, "x", n, signed_reals()};
  Input<float> y{*this, "y", n, signed_reals()};
  Output<float> out{*this, "out", n};

  explicit Saxpy(std::size_t length) : Problem(fmt::format("n = {}", length)), n(length) {
    x.must_be_read_whole();
    y.must_be_read_whole();
  }

  virtual float a() const { return 1.25F + static_cast<float>(random_number() % 1024) / 512; }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kSaxpy.in(answer)(a(), x.data(), y.data(), out.data(), n, stream);
  }
  Fault verify() const override {
    const double factor = a();
    return out.compare(
        [&](std::size_t i) { return FloatSum().add(factor * x[i]).add(y[i]).within_rounding(); });
  }
  Work work() const override { return Work::bytes(3 * n * sizeof(float), 2 * n); }
};

struct SaxpyWith : Saxpy {
  float given;

  explicit SaxpyWith(float factor) : Saxpy(300), given(factor) {}

  float a() const override { return given; }
};

}  // namespace

TEST_CASE("picks a block size that fills an SM as far as each kernel can", "[correctness]") {
  for (const SampleKernel& sample : sample_kernels()) {
    REQUIRE_THAT(answer_to(PickBlockSize{sample}), is_right());
  }
}

TEST_CASE("computes saxpy at awkward lengths", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Saxpy{n}), is_right());
}

TEST_CASE("computes saxpy with any factor", "[correctness]") {
  for (const float a : {0.0F, 1.0F, -0.3F}) {
    INFO("a = " << a);
    REQUIRE_THAT(answer_to(SaxpyWith{a}), is_right());
  }
}

TEST_CASE("computes saxpy on long vectors", "[correctness][large]") {
  for (const std::size_t n : {std::size_t{1100009}, std::size_t{kBeyondFloat}, kLongest}) {
    REQUIRE_THAT(answer_to(Saxpy{n}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Saxpy{10000}), is_right());
}

TEST_CASE("launches blocks of more than one warp", "[efficiency]") {
  REQUIRE_THAT(fills_the_gpu(counts_on(Saxpy{1 << 18}), 64), is_met());
}

TEST_CASE("beats blocks of one warp", "[speed]") {
  REQUIRE_THAT(speed_on(Saxpy{streaming_items(3 * sizeof(float))}), meets_gate());
}
