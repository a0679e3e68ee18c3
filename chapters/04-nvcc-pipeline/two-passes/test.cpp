#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <bit>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(ones_in)> kOnesIn{"ones_in"};
const Entry<decltype(count_ones)> kCountOnes{"count_ones"};

struct Count : Problem {
  std::size_t n;
  Input<unsigned> words;
  Output<unsigned> total{*this, "total", 1};

  explicit Count(std::size_t count, const std::string& remark = "", Values values = any_bits())
      : Problem(fmt::format("n = {}{}", count, remark)),
        n(count),
        words(*this, "words", n, values) {
    words.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kCountOnes.in(answer)(words.data(), n, total.data(), stream);
  }
  Fault verify() const override {
    return total.compare([&](std::size_t) {
      std::atomic<unsigned> ones = 0;
      parallel_ranges(n, 1 << 20, [&](std::size_t begin, std::size_t end) {
        unsigned part = 0;
        for (std::size_t i = begin; i < end; ++i) part += std::popcount(words[i]);
        ones += part;
      });
      return ones.load();
    });
  }
};

struct CountOnHost : Problem {
  std::array<unsigned, 5> words{0, 1, 0x80000000, 0xFFFFFFFF};
  std::array<unsigned, 5> found{};

  CountOnHost() : Problem("ones_in on the host") {}

  void prepare() override { words.back() = random_number(); }
  void call(const Implementation& answer, cudaStream_t /*stream*/) override {
    for (std::size_t i = 0; i < words.size(); ++i) {
      found.at(i) = witnessed([&] { return kOnesIn.in(answer)(words.at(i)); });
    }
  }
  bool is_witnessed() const override { return true; }
  Fault verify() const override {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const unsigned ones = std::popcount(words.at(i));
      if (found.at(i) == ones) continue;
      return fmt::format("ones_in({:#x}) should be {}, and is {}.", words.at(i), ones, found.at(i));
    }
    return std::nullopt;
  }
};

// Tests are not linked with the driver, so that they also start where there is none.
#define DRIVER(function) \
  reinterpret_cast<decltype(&(function))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function))

// The driver would only ever choose one pass's kernel, so this loads a chosen pass's PTX itself.
struct CountWithPass : Count {
  Image ptx;
  unsigned blocks;
  CUfunction kernel = nullptr;
  CUresult status = CUDA_SUCCESS;

  CountWithPass(const Image& image, std::size_t count, unsigned grid)
      : Count(count,
              fmt::format(", a grid of {} x 256 threads, and the kernel of the pass for compute_{}",
                          grid, image.architecture)),
        ptx(image),
        blocks(grid) {}

  void call(const Implementation& /*answer*/, cudaStream_t stream) override {
    if (kernel == nullptr) {
      CUmodule module = nullptr;
      status = DRIVER(cuModuleLoadData)(&module, std::string(ptx.contents).c_str());
      if (status == CUDA_SUCCESS)
        status = DRIVER(cuModuleGetFunction)(&kernel, module, "count_ones_kernel");
      if (status != CUDA_SUCCESS) return;
    }
    const unsigned* in = words.data();
    unsigned* out = total.data();
    std::array<void*, 3> arguments{static_cast<void*>(&in), &n, static_cast<void*>(&out)};
    cudaMemsetAsync(out, 0, sizeof *out, stream);
    status = DRIVER(cuLaunchKernel)(kernel, blocks, 1, 1, 256, 1, 1, 0, stream, arguments.data(),
                                    nullptr);
  }
  Fault verify() const override {
    if (status == CUDA_SUCCESS) return Count::verify();
    return fmt::format(
        "count_ones_kernel cannot be launched (driver error {}). Keep its name, its parameters and "
        "its extern \"C\".",
        static_cast<int>(status));
  }
};

Outcome has(const Image& ptx, std::string_view opcode, std::string_view function) {
  if (has_instruction(ptx.contents, opcode)) return {};
  return {fmt::format(
      "The PTX for compute_{0} has no {1}, so that pass did not see {2}.\nIn it, __CUDA_ARCH__ is "
      "{0}0.",
      ptx.architecture, opcode, function)};
}

}  // namespace

TEST_CASE("counts on the GPU", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Count{n}), is_right());
  REQUIRE_THAT(answer_to(Count{20'011}), is_right());
  REQUIRE_THAT(answer_to(Count{300, ", with no bit set or all", whole_numbers(-1, 0)}), is_right());
}

TEST_CASE("counts on the host", "[correctness]") {
  REQUIRE_THAT(answer_to(CountOnHost{}), is_right());
}

TEST_CASE("counts with each pass's kernel that this GPU can run", "[correctness]") {
  if (!driver_reads_our_ptx()) SKIP("The driver is older than the toolkit that wrote the PTX.");
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    if (ptx.architecture > gpu().capability) continue;
    for (const unsigned blocks : {2, 1, 3, 7}) {
      REQUIRE_THAT(answer_to(CountWithPass{ptx, 1000, blocks}), is_right());
    }
  }
}

TEST_CASE("counts the bits of many words", "[correctness][large]") {
  for (const std::size_t n : {2'000'003, kBeyondFloat, 1 << 26})
    REQUIRE_THAT(answer_to(Count{n}), is_right());
}

TEST_CASE("counts with grids of up to the most threads", "[correctness][large]") {
  if (!driver_reads_our_ptx()) SKIP("The driver is older than the toolkit that wrote the PTX.");
  INFO(
      "The test chooses this grid. A table with an entry for each block may be too short for it, "
      "and a block's number times n may not fit in 32 bits.");
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    if (ptx.architecture > gpu().capability) continue;
    REQUIRE_THAT(answer_to(CountWithPass{ptx, 1'100'009, 4099}), is_right());
    REQUIRE_THAT(answer_to(CountWithPass{ptx, 1 << 26, 1 << 18}), is_right());
  }
}

TEST_CASE("gives each device pass its best instructions", "[build]") {
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    REQUIRE_THAT(has(ptx, "popc", "__popc"), is_met());
    if (ptx.architecture >= 80) REQUIRE_THAT(has(ptx, "redux.sync", "__reduce_add_sync"), is_met());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Count{5000}), is_right());
}
