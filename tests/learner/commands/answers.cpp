// What a learner is told about files that go wrong before any kernel runs.

#include "learner.hpp"

namespace kernelcraft {
namespace {

const std::string kKernel = "__global__ void kernel() {}\n";
const std::string kEntry =
    "void vector_add(const float*, const float*, float*, std::size_t, cudaStream_t)";
const std::string kLoadable = kKernel + kEntry + " {}\n";

void require_failure(const Reply& reply, const Catch::Matchers::MatcherBase<std::string>& message) {
  CAPTURE(reply.out, reply.err);
  CHECK(reply.status == 1);
  CHECK_THAT(reply.out, message);
}

void require_loads(const Reply& reply) {
  CAPTURE(reply.out, reply.err);
  CHECK(reply.status == 77);
  CHECK_THAT(reply.out, says("pass  build        defines the API") && !says("warning"));
}

TEST_CASE_METHOD(Learner, "a compile error shows the learner's own lines, in their own files") {
  write_file(home / "my work/helper.cuh", "\nint other = in_helper;\n");
  require_failure(check_source(source_with_undefined("mine") + "#include \"helper.cuh\"\n"),
                  says("my work/vector-add.cu:3: error") && says("int value = mine;") &&
                      says("my work/helper.cuh:2: error") && says("check vector-add") &&
                      !says("ninja") && !says("kernelcraft-"));
  require_failure(check_source("\n#include <absent.h>\n"),
                  says("my work/vector-add.cu:2:") && says("absent.h"));
}

TEST_CASE_METHOD(Learner, "a wrong signature or return type is named") {
  require_failure(check_source(replace_all(kLoadable, "std::size_t", "int")),
                  says("does not define vector_add(float const*, float const*, float*, "
                       "std::size_t, cudaStream_t)") &&
                      says("It defines vector_add(float const*, float const*, float*, int, "));
  require_failure(check_source(kKernel + replace_all(kEntry, "void", "int") + " { return 0; }\n"),
                  says("vector-add.cu:2: error") && says("return type"));
}

TEST_CASE_METHOD(Learner, "a function that is never defined is named") {
  require_failure(check_source(kKernel + "void helper(int);\n" + kEntry + " { helper(1); }\n"),
                  says("calls helper(int), which is declared but never defined"));
}

TEST_CASE_METHOD(Learner, "start-up code that crashes, hangs or exits with 0 fails") {
  const auto check_start_up = [&](const std::string& body) {
    return check_source("#include <cstdio>\n#include <cstdlib>\n#include <unistd.h>\n" + kLoadable +
                        "struct Early { Early() { " + body + " } } early;\n");
  };
  require_failure(check_start_up("std::puts(\"last words\"); *(volatile int*)8 = 1;"),
                  says("start-up code: crashed (Segmentation fault)") && says("last words"));
  require_failure(check_start_up("std::exit(0);"), says("ended the whole program (exit status 0)"));
  require_failure(check_start_up("for (;;) pause();"), says("did not finish within"));
}

TEST_CASE_METHOD(Learner, "a library that does the exercise's work is refused") {
  require_failure(check_source("#include <cub/version.cuh>\n" + kLoadable), says("includes CUB"));
  require_failure(check_source("#include <thrust/version.h>\n" + kLoadable),
                  says("includes Thrust"));
  // Declared by hand, because not every toolkit has the header.
  require_failure(check_source("extern \"C\" int cublasCreate_v2(void*);\n" + kKernel + kEntry +
                               " { cublasCreate_v2(nullptr); }\n"),
                  says("calls cuBLAS"));
}

TEST_CASE_METHOD(Learner, "an answer needs a kernel of its own") {
  require_failure(check_source("// __global__ .entry\n" + kEntry + " {}\n"), says("has no kernel"));
  const fs::path solution = kSourceDir / "solutions/01-thread-hierarchy/vector-add.cu";
  require_failure(
      check_source("#include \"" + fs::relative(solution, answer.parent_path()).string() + "\"\n"),
      says("includes a reference solution"));
}

TEST_CASE_METHOD(Learner, "comments and names break no rule") {
  write_file(home / "my work/cublas_notes.h", "");
  require_loads(check_source(
      "// #include <cub/cub.cuh>, thrust::reduce, cublasSaxpy, dlopen, cudaDeviceReset\n"
      "#include \"cublas_notes.h\"\n"
      "namespace thrust { __global__ void cub() {} }\n"
      "extern \"C\" const char* cublas_free() { return \"cudaDeviceReset\"; }\n" +
      kLoadable));
}

TEST_CASE_METHOD(Learner, "a source is read however an editor saved it, and is left as it was") {
  const std::string windows = replace_all("#define ONE \\\n  1\n" + kLoadable, "\n", "\r\n");
  std::string utf16 = "\xFF\xFE";
  for (const char letter : "// Gr\xF6\xDF\r\n" + windows) utf16 += {letter, '\0'};
  for (const std::string& saved : {"\xEF\xBB\xBF// Größe, 日本語, 🚀\r\n" + windows, utf16,
                                   "// Latin-1: Gr\xF6\xDF\r\n" + windows}) {
    require_loads(check_source(saved));
    CHECK(read_file(answer) == saved);
  }
}

TEST_CASE_METHOD(Learner, "a file may have any name, in any folder") {
  const std::string name = "Zoë's, $(touch ran)/a \"b\", $(touch ran) (1).cu";
  environment["TMPDIR"] = home / "temporary, too";
  fs::create_directory(environment["TMPDIR"]);
  write_file(home / name, kLoadable);
  require_loads(check({"--file", name}));
  write_file(home / name, source_with_undefined("mine"));
  require_failure(check({"--file", name}),
                  says(name + ":3: error") && says("--file " + shell_quote(name)));
  CHECK_FALSE(fs::exists(home / "ran"));
  CHECK(fs::is_empty(environment["TMPDIR"]));
}

TEST_CASE_METHOD(Learner, "huge and binary files fail with the reason") {
  require_failure(check_source(std::string(2 << 20, '\n')), says("larger than the limit"));
  require_failure(check_source(std::string("PK\3\4\0\0", 6)), says("is not a text file"));
}

}  // namespace
}  // namespace kernelcraft
