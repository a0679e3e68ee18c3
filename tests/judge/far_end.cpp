// A large problem whose end the simulator cannot get to is not called passed.

#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/answer.hpp"
#include "judge/run/backends.hpp"

namespace kernelcraft {
namespace {

// `kernel` defines add(), and the launch has so many blocks of 256 threads.
std::string why_undecided(const std::string& kernel, const std::string& blocks) {
  const Course course = Course::in(kBuildDir);
  const Exercise exercise = find_exercise(kSourceDir, "vector-add");
  const TempDir folder;
  write_file(folder.path() / "answer.cu", "__device__ unsigned next_tile;" + kernel + R"(
    __global__ void begin() { next_tile = 0; }
    void vector_add(const float* a, const float* b, float* out, size_t n, cudaStream_t stream) {
      begin<<<1, 1, 0, stream>>>();
      add<<<)" + blocks + R"(, 256, 0, stream>>>(a, b, out, n);
    })");
  const Answer answer = compile_answer(course, exercise, folder.path() / "answer.cu");
  const Result result = judge_fully(course, exercise, answer, Backend::sim,
                                    {.only_case = "adds the longest vectors"});
  CHECK(result.status() == Status::skipped);
  const auto check = std::ranges::find_if(result.checks, &Check::needs_review);
  REQUIRE(check != result.checks.end());
  return check->message;
}

}  // namespace

TEST_CASE("a right answer that leaves gigabytes to one block gets no verdict") {
  const std::string kernel = R"(
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      for (size_t i = threadIdx.x; i < n; i += blockDim.x) out[i] = a[i] + b[i];
    })";
  CHECK_THAT(why_undecided(kernel, "1"), says("Launch more blocks"));
}

TEST_CASE("nor does one whose blocks share out their work in a way that a sample cannot follow") {
  // Each block claims the next tile by a compare-and-swap, so all of a sample work at the start.
  const std::string kernel = R"(
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      __shared__ size_t first;
      if (threadIdx.x == 0) {
        unsigned tile = 0;
        for (unsigned seen; (seen = atomicCAS(&next_tile, tile, tile + 1)) != tile;) tile = seen;
        first = tile * size_t{16384};
      }
      __syncthreads();
      for (size_t i = first + threadIdx.x; i < min(first + 16384, n); i += blockDim.x)
        out[i] = a[i] + b[i];
    })";
  CHECK_THAT(why_undecided(kernel, "n / 16384 + 1"),
             says("none of them got near the end of the input"));
}

}  // namespace kernelcraft
