// Option lines, rules on the PTX, and the command that keeps nvcc's files.

#include "learner.hpp"

namespace kernelcraft {
namespace {

const std::string kSignature =
    "void vector_add(const float*, const float*, float*, std::size_t, cudaStream_t) {}\n";
const std::string kDivides = "__global__ void kernel(float* x) { x[0] /= x[1]; }\n" + kSignature;

// A learner with a copy of vector-add whose manifest has a [build] table.
struct Builder : Learner {
  fs::path exercise = use_private_copy();

  void set_build(const std::string& keys) const {
    const fs::path manifest = exercise / "exercise.toml";
    write_file(manifest, read_file(manifest) + "\n[build]\n" + keys);
  }
};

TEST_CASE_METHOD(Builder, "an option line changes the PTX only where the manifest allows it") {
  const std::string rule = "must_not_use = [{pattern = '^div.rn', message = 'Too exact.'}]\n";
  set_build(rule);
  const Reply ignored = check_source("// nvcc: --prec-div=false\n" + kDivides);
  CHECK(ignored.status == 1);
  CHECK_THAT(ignored.out, says("Too exact.") &&
                              says("vector-add.cu:1: warning: This exercise takes no options"));

  const fs::path manifest = exercise / "exercise.toml";
  write_file(manifest, read_file(manifest) + "options = ['-prec-div']\n");
  CHECK(check().status == 77);

  const Reply refused = check_source("\n// nvcc: -G\n" + kDivides);
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, says("my work/vector-add.cu:2: error: \"-G\" is not an option"));
}

TEST_CASE_METHOD(Builder, "a rule can be about a function that kernels call") {
  set_build("must_not_use = [{function = '^vprintf$', message = 'No printing.'}]\n");
  CHECK_THAT(
      check_source("#include <cstdio>\n__global__ void kernel() { printf(\"a\"); }\n" + kSignature)
          .out,
      says("No printing."));
  CHECK(check_source(kDivides).status == 77);
}

TEST_CASE_METHOD(Builder, "a supplied source is linked in, also with a file of the same name") {
  write_file(exercise / "library.cu", "__device__ float half_of(float x) { return x / 2; }\n");
  set_build("options = ['-rdc', '-dlto']\nsources = ['library.cu']\n");
  const std::string source =
      "__device__ float half_of(float);\n__global__ void kernel(float* x) { *x = half_of(*x); }\n" +
      kSignature;
  const Reply unlinked = check_source(source);
  CHECK(unlinked.status == 1);
  CHECK_THAT(unlinked.out, says("FAIL  build        not met: links") && says("half_of"));

  write_file(home / "library.cu", "// nvcc: -rdc=true -dlto\n" + source);
  CHECK(check({"--file", "library.cu"}).status == 77);

  INFO("Many systems put a script on PATH that starts the real nvcc.");
  wrap_nvcc();
  CHECK(check({"--file", "library.cu"}).status == 77);
}

TEST_CASE_METHOD(Learner, "inspect keeps the files of the latest compilation, and no others") {
  const fs::path kept = answer.parent_path() / "inspect/vector-add";
  write_file(kept / "stale.ptx", "");
  write_file(answer, kDivides);
  const Reply reply = type({"inspect", "vector-add"});
  CHECK(reply.status == 0);
  CHECK_THAT(reply.out, says("  nvcc -ccbin") && says(" registers") && says(".cubin") &&
                            says("Files in my work/inspect/vector-add"));
  CHECK_THAT(read_file(kept / "steps.txt"), says("cicc") && says("ptxas") && says("fatbinary"));
  std::string ptx;
  for (const fs::path& file : fs::directory_iterator(kept)) {
    if (file.extension() == ".ptx") ptx += read_file(file);
  }
  CHECK_THAT(ptx, says("div.rn.f32"));
  CHECK_FALSE(fs::exists(kept / "stale.ptx"));
  CHECK(read_file(answer) == kDivides);

  write_file(answer, source_with_undefined("mine"));
  const Reply broken = type({"inspect", "vector-add"});
  CHECK(broken.status == 1);
  CHECK_THAT(broken.out, says("vector-add.cu:3: error") && says(".cpp4.ii"));
}

TEST_CASE_METHOD(Learner, "run honours option lines") {
  write_file(home / "a.cu",
             "// nvcc: -arch=sm_80\nstatic_assert(__CUDA_ARCH_LIST__ == 800);\nint main() { return "
             "5; }\n");
  CHECK(type({"run", "a.cu", "--backend", "sim"}).status == 5);
  write_file(home / "a.cu", "// nvcc: -run\nint main() {}\n");
  const Reply refused = type({"run", "a.cu", "--backend", "gpu"});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, says("a.cu:1: error: \"-run\" is not an option"));
}

}  // namespace
}  // namespace kernelcraft
