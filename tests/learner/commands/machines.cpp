// Verdicts where the machine falls short: an old GPU, an old driver, or too little memory.

#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "learner.hpp"

namespace kernelcraft {
namespace {

// A right answer, with something more to do in its kernel and on the host.
std::string adding_with(const std::string& in_kernel, const std::string& on_host = "") {
  return R"(
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      )" +
         in_kernel + R"(
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      if (i < n) out[i] = a[i] + b[i];
    }
    void vector_add(const float* a, const float* b, float* out, size_t n, cudaStream_t stream) {
      )" +
         on_host + R"(
      if (n > 0) add<<<(n + 255) / 256, 256, 0, stream>>>(a, b, out, n);
    })";
}

// Enough of a driver for the real CUDA runtime to load it, and to find fault with it.
void install_driver(Learner& learner, int version, int status_of_init) {
  const fs::path folder = learner.home / "driver";
  write_file(
      folder / "driver.cpp",
      "extern \"C\" int cuInit(unsigned) { return STATUS; }\n"
      "extern \"C\" int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }\n");
  const auto description = nlohmann::json::parse(read_file(kBuildDir / "course.json"));
  const std::string flags = description.at("nvcc_flags");
  const std::string host_compiler(split_lines(flags).at(1));  // after -ccbin
  REQUIRE(run({.arguments = {host_compiler, "-shared", "-fPIC", "driver.cpp", "-o", "libcuda.so.1",
                             "-DVERSION=" + std::to_string(version),
                             "-DSTATUS=" + std::to_string(status_of_init)},
               .directory = folder})
              .succeeded());
  learner.environment["LD_LIBRARY_PATH"] = folder;
}

TEST_CASE_METHOD(Learner, "a driver that cannot be used leads to the simulator, with the reason") {
  install_driver(*this, 11040, 0);
  write_file(answer, adding_with("return;"));
  CHECK_THAT(
      type({"check", "vector-add"}).out,
      says("Simulated on the CPU, because the NVIDIA driver is too old: it runs CUDA 11.4") &&
          says("FAIL  correctness"));

  // `bench` asks the probe, as `run`, `doctor` and `grade` do.
  for (const auto& [status, reason] :
       {std::pair{803, "does not match its kernel module"}, {804, "compatibility package"}}) {
    install_driver(*this, 99000, status);
    const Reply reply = type({"bench", "vector-add"});
    CHECK(reply.status == 77);
    CHECK_THAT(reply.out, says(reason));
  }
}

TEST_CASE_METHOD(Learner, "an answer that is too new for the GPU is told why, and is simulated") {
  REQUIRE(type({"check", "vector-add", "--starter", "--backend", "sim"}).status == 1);  // builds
  use_private_copy();
  const fs::path file = program.parent_path() / "course.json";
  nlohmann::json description = nlohmann::json::parse(read_file(file));
  description["architectures"] = "75";
  write_file(file, description.dump());

  const std::string newer = "n = __reduce_min_sync(~0u, 1u) * n;";
  write_file(answer, adding_with(newer));
  const Reply reply = type({"check", "vector-add"});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.out, says("It uses __reduce_min_sync, which needs compute capability 8.0") &&
                            says("Kernelcraft simulator"));

  CHECK_THAT(check_source(adding_with(newer + " misspelt();")).out,
             says("FAIL  build") && says("\"misspelt\" is undefined") &&
                 !says("\"__reduce_min_sync\" is undefined"));
}

TEST_CASE_METHOD(Learner,
                 "an answer that leaks fails, and one that outgrows the simulator does not") {
  const auto check_allocating = [&](const std::string& bytes) {
    write_file(answer, adding_with("",
                                   "size_t free, total; cudaMemGetInfo(&free, &total);"
                                   "void* lost; cudaMalloc(&lost, " +
                                       bytes + ");"));
    return type({"check", "vector-add", "--backend", "sim"});
  };
  const Reply leaking = check_allocating("total / 5");
  CHECK(leaking.status == 1);
  CHECK_THAT(leaking.out,
             says("FAIL  safety       not met: frees the memory") && says("never freed"));
  CHECK(check_allocating("total + 1").status == 77);
}

TEST_CASE_METHOD(Learner, "a case whose one block the simulator cannot finish is no pass") {
  const Reply reply =
      type({"check", "vector-add", "--backend", "sim", "--case", "adds the longest vectors",
            "--file", kSourceDir / "chapters/01-thread-hierarchy/vector-add/baseline.cu"});
  CHECK(reply.status == 77);
  CHECK_THAT(reply.out, says("more work than the simulator") && says("n = 2147483647"));
}

}  // namespace
}  // namespace kernelcraft
