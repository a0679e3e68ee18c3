#include "learner.hpp"

namespace kernelcraft {
namespace {

TEST_CASE_METHOD(Learner, "the report draws what the learner's own answer did") {
  const fs::path page = answer.parent_path() / "report.html";
  REQUIRE(type({"check", "vector-add", "--solution"}).status == 0);
  REQUIRE(type({"report"}).status == 0);
  CHECK_THAT(read_file(page), says("Check an answer with ./course"));

  // Every second element is left out, so a warp's 32 words are spread over 8 sectors.
  write_file(answer, R"(#include <cstddef>
__global__ void add(const float* a, const float* b, float* out, std::size_t n) {
  const std::size_t i = 2 * (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x);
  if (i < n) out[i] = a[i] + b[i];
}
void vector_add(const float* a, const float* b, float* out, std::size_t n, cudaStream_t stream) {
  add<<<n / 256 + 1, 256, 0, stream>>>(a, b, out, n);
}
)");
  REQUIRE(type({"check", "vector-add"}).status == 1);
  write_file(answer, "// Begun again.\n");
  REQUIRE(type({"report"}).status == 0);
  CHECK_THAT(read_file(page), says("failed, simulated") && says("Wrong outputs") &&
                                  says("vector-add.cu:4 stores to global memory") &&
                                  says("Your file has changed since"));
  CHECK_THAT(read_file(page), says(">Kernels, blocks and grids</a>"));
}

TEST_CASE_METHOD(Learner, "the report has the picture that the learner's kernels make") {
  write_file(answer.parent_path() / "mini-encoder.cu",
             read_file(kSourceDir / "chapters/06-video-codec/mini-encoder/starter.cu"));
  type({"check", "mini-encoder"});
  REQUIRE(type({"report", "--out", "my page.html"}).status == 0);
  CHECK_THAT(read_file(home / "my page.html"), says("data:image/gif;base64,R0lGODlh"));  // GIF89a
}

TEST_CASE_METHOD(Learner, "the report never takes the place of an answer") {
  write_file(answer, "mine");
  const Reply reply = type({"report", "--out", answer});
  CHECK(reply.status == 2);
  CHECK_THAT(reply.err, says("ends in .html"));
  CHECK(read_file(answer) == "mine");
}

}  // namespace
}  // namespace kernelcraft
