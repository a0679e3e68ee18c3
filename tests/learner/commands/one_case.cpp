// Running one case of a test, and seeing what the answer printed in the call that failed.

#include <nlohmann/json.hpp>

#include "learner.hpp"

namespace kernelcraft {
namespace {

const std::string kShortVectors = "adds short vectors of awkward lengths";

// It prints more than a verdict keeps, and goes wrong at one size in the way that FAULT says.
const std::string kTalkativeAnswer = R"(#include <cstdio>
#include <cstdlib>
__device__ int contended;
__global__ void add(const float* a, const float* b, float* out, std::size_t n, char fault) {
  const std::size_t i = blockIdx.x * 256ul + threadIdx.x;
  if (i == 0) printf("kernel %d\n", int(n));
  if (i < n) out[i] = fault == 'w' ? 0 : a[i] + b[i];
  if (fault == 'r') contended = i;
}
void vector_add(const float* a, const float* b, float* out, std::size_t n, cudaStream_t stream) {
  std::printf("host %zu\n", n);
  if (n == 1000) std::printf("%2000000s\n", "");
  const char fault = n == 33 ? *std::getenv("FAULT") : ' ';
  if (fault == 'c') std::abort();
  if (n > 0) add<<<(n + 255) / 256, 256, 0, stream>>>(a, b, out, n, fault);
}
)";

TEST_CASE_METHOD(Learner, "a failure shows its own call's output, and the command for that call") {
  write_file(answer, kTalkativeAnswer);
  const auto verdict = [&](const char* fault, std::vector<std::string> words) {
    environment["FAULT"] = fault;
    words.insert(words.begin(),
                 {"check", "vector-add", "--backend=sim", "--json", "--file", answer});
    return nlohmann::json::parse(type(words).out);
  };
  const std::string options = "--case '" + kShortVectors + "' --size 'n = 33'";

  const auto whole = verdict("wrong", {"--seed", "5"});
  CHECK(whole.at("output") == "host 33\nkernel 33\n");
  CHECK(whole.at("repeat_case") == whole.at("repeat").get<std::string>() + " " + options);
  const auto alone = verdict("wrong", {"--seed", "5", "--case", "short", "--size", "n = 33"});
  CHECK(alone.at("case") == kShortVectors);
  CHECK(alone.at("checks").at(3).at("status") == "failed");
  CHECK(alone.at("checks").at(3) == whole.at("checks").at(4));  // so the inputs were the same

  const auto crashed = verdict("crash", {"--case", "short"});
  CHECK(crashed.at("output") == "host 33\n");
  CHECK_THAT(crashed.at("repeat_case").get<std::string>(), says(options));
  // The results are right, so the calls go on, and only the check that sums them up fails.
  const auto raced = verdict("race", {"--case", "short"});
  CHECK(raced.at("output") == "host 33\nkernel 33\n");
  CHECK_THAT(raced.at("repeat_case").get<std::string>(), says(options));
}

TEST_CASE_METHOD(Learner, "one case is no pass of the exercise, and a wrong name lists the cases") {
  const fs::path own = fs::path(environment.at("KERNELCRAFT_WORKSPACE")) / "vector-add.cu";
  write_file(own, kTalkativeAnswer);
  environment["FAULT"] = "wrong";
  const auto check_case = [&](const std::string& name, const std::string& size) {
    return type({"check", "vector-add", "--backend=sim", "--case", name, "--size", size});
  };
  const Reply passed = check_case(kShortVectors, "n = 5");
  CHECK(passed.status == 0);
  CHECK_THAT(passed.out, says("This size passes") && says("kernel 5") && !says("host 1000"));
  CHECK(nlohmann::json::parse(type({"list", "--json"}).out)["exercises"][0]["state"] == "todo");

  const Reply no_case = check_case("sums", "n = 5");
  CHECK(no_case.status == 2);
  CHECK_THAT(no_case.err, says("no case \"sums\"") && says(kShortVectors) && says("adds long"));
  CHECK_THAT(check_case("short", "n = 6").err, says("no size \"n = 6\"") && says("n = 1025"));
}

}  // namespace
}  // namespace kernelcraft
