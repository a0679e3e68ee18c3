// check --gpu-model and check --counts.

#include "base/json.hpp"
#include "learner.hpp"

namespace kernelcraft {
namespace {

const std::string kMadeUpGpu = kSourceDir / "tests/harness/estimates/made-up-gpu.json";

// Right, with coalesced accesses in many blocks, so that no count finds fault with it.
std::string vector_add_that_idles(int rounds) {
  return "__global__ void add(const float* a, const float* b, float* out, std::size_t n) {\n"
         "  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;\n"
         "  if (i >= n) return;\n"
         "  double idle = a[i];\n"
         "  for (int round = 0; round < " +
         std::to_string(rounds) +
         "; ++round) idle = rsqrt(idle * idle + 1);\n"
         "  out[i] = idle == 1e300 ? 0 : a[i] + b[i];\n"
         "}\n"
         "void vector_add(const float* a, const float* b, float* out, std::size_t n,\n"
         "                cudaStream_t stream) {\n"
         "  if (n > 0) add<<<(n + 255) / 256, 256, 0, stream>>>(a, b, out, n);\n"
         "}\n";
}

Json speed_check_in(const Json& verdict) {
  for (const Json& check : verdict["checks"]) {
    if (check["kind"] == "speed") return check;
  }
  FAIL("There is no speed check.");
  return {};
}

TEST_CASE_METHOD(Learner, "an estimate fails a slow answer and passes a fast one, without gold") {
  const auto check_for = [&](const std::string& model, const std::string& format) {
    return type({"check", "vector-add", "--backend", "sim", "--gpu-model", model, format});
  };
  write_file(answer, vector_add_that_idles(60));
  const Reply slow = check_for(kMadeUpGpu, "--seed=1");
  CHECK(slow.status == 1);
  CHECK_THAT(slow.out, says("Right, but too slow by the estimate") &&
                           says("Estimated for the Made-up GPU, and not measured") &&
                           says("bound by arithmetic, most of all at vector-add.cu:5") &&
                           says("--gpu-model"));

  write_file(answer, vector_add_that_idles(0));
  const Reply close = check_for(kMadeUpGpu, "--seed=1");
  CHECK(close.status == 0);
  CHECK_THAT(close.out, says("It is close") && says("Passed. By the estimate, its speed is close"));

  // The baseline's one block waits for memory, so there it falls further behind.
  write_file(home / "gpu.json", replace_all(read_file(kMadeUpGpu), ": 600", ": 1800"));
  const Reply fast = check_for("gpu.json", "--json");
  CHECK(fast.status == 0);
  const Json verdict = parse_json(fast.out);
  const Json speed = speed_check_in(verdict);
  CHECK(verdict["medal"].is_null());
  CHECK(speed["status"] == "passed");
  CHECK(speed["estimated_for"] == "Made-up GPU");
  CHECK(speed["bound"] == "memory");
  CHECK(speed["estimated_range"][0] < speed["estimated_speedup"]);
  CHECK(speed["estimated_range"][0] > speed["required"]);
  CHECK(!speed.contains("speedup"));

  REQUIRE(type({"report", "--out", "report.html"}).status == 0);
  CHECK_THAT(read_file(home / "report.html"), says("were estimated for the Made-up GPU") &&
                                                  says("class=\"range\"") &&
                                                  says("<th>Estimated") && !says("<th>Measured"));
}

TEST_CASE_METHOD(Learner, "a model that cannot be used is refused, with the reason") {
  const auto error_for = [&](const std::string& model) {
    const Reply reply = check({"--gpu-model", model});
    CHECK(reply.status == 2);
    return reply.err;
  };
  const auto error_with = [&](const std::string& old, const std::string& replacement) {
    write_file(home / "gpu.json", replace_all(read_file(kMadeUpGpu), old, replacement));
    return error_for("gpu.json");
  };
  CHECK_THAT(error_for("no-such-gpu"), says("neither a file nor the name of a GPU's model"));
  CHECK_THAT(error_with("\"schema\": 1", "\"schema\": 2"), says("from a later Kernelcraft"));
  CHECK_THAT(error_with("graph_gap_ns", "gap"), says("it lacks graph_gap_ns"));
  CHECK_THAT(error_with("\"multiprocessors\": 16", "\"multiprocessors\": 0"),
             says("multiprocessors must be a number from 1 to 1024"));
  CHECK_THAT(error_with("}", ""), says("gpu.json cannot be read as the model of a GPU"));

  const fs::path models =
      use_private_copy().parent_path().parent_path().parent_path() / "gpu-models";
  write_file(models / "x1-small.json", "");
  write_file(models / "x1-large.json", "");
  CHECK_THAT(error_for("X1"), says("fits several GPUs: x1-large, x1-small"));
  CHECK_THAT(error_for("X1 small"), says("x1-small.json cannot be read"));
  write_file(models / "default", "x2\r\n");
  CHECK_THAT(check().err, says("gpu-models/default: \"x2\" is neither"));
}

TEST_CASE_METHOD(Learner, "the counts stand beside the baseline's and the solutions'") {
  write_file(answer, vector_add_that_idles(0));
  const Reply reply = type({"check", "vector-add", "--backend", "sim", "--counts"});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.out, says("yours     baseline     solution        tuned") &&
                            says("\nglobal load sectors") && says("\nvector-add.cu:6") &&
                            !says("left out"));
}

}  // namespace
}  // namespace kernelcraft
