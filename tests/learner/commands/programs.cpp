// `run` on programs that consist of several files, or need more than the runtime.

#include "learner.hpp"

namespace kernelcraft {
namespace {

TEST_CASE_METHOD(Learner,
                 "run builds a program of several files, with what they turn out to need") {
  // The two files called "part" use each other's device code, and only a header mentions OpenMP.
  write_file(home / "my headers/parts.h", R"(
    #pragma omp declare simd
    int host_part();
    extern "C" int c_part();
  )");
  write_file(home / "a, b/beside.h", "constexpr int kFactor = 6;\n");
  write_file(home / "a, b/part.cu", R"(
    #include "beside.h"
    __device__ int offset = 100;
    __device__ int scaled(int x) { return kFactor * x; }
  )");
  write_file(home / "part.cpp", R"(
    #include <parts.h>
    #if defined(_OPENMP) && !defined(__CUDACC__)
    int host_part() { return 8; }
    #endif
  )");
  write_file(home / "old.c", "int c_part(void) { int class = 9; return class; }\n");
  write_file(home / "main.cu", R"(
    #include <cstdio>
    #include "parts.h"
    extern __device__ int offset;
    __device__ int scaled(int x);
    template <class F> __global__ void call(F f) { f(); }
    int main(int, char** argv) {
      call<<<1, 1>>>([] __device__ { printf("%d ", scaled(7) + offset); });
      cudaDeviceSynchronize();
      printf("%d %d %s\n", host_part(), c_part(), argv[1]);
    }
  )");
  const Reply reply = type({"run", "main.cu", "-I", "my headers", "a, b/part.cu", "part.cpp",
                            "old.c", "--backend", "sim", "--", "-I"});
  CAPTURE(reply.err);
  CHECK(reply.out == "142 8 9 -I\n");
  CHECK(reply.status == 0);
}

TEST_CASE_METHOD(Learner, "run takes a program that C++20 would refuse") {
  write_file(home / "main.cpp", "int concept = 6;\nint main() { return concept; }\n");
  write_file(home / "empty.cpp", "");
  CHECK(type({"run", "main.cpp", "empty.cpp", "--backend", "sim"}).status == 6);
}

TEST_CASE_METHOD(Learner, "run says which file or folder is wrong or missing") {
  std::string warnings;
  for (int line = 0; line < 20; ++line) warnings += "{ int unused; }\n";
  write_file(home / "main.cpp", "int other();\nint main() {\n" + warnings + "return other(); }\n");
  write_file(home / "sub/main.cpp", "\n#include \"absent.h\"\n");
  write_file(home / "empty.cpp", "");
  const auto refusal = [&](const std::vector<std::string>& words, int status) {
    const Reply reply = type(words);
    CHECK(reply.status == status);
    return reply.err;
  };
  CHECK_THAT(refusal({"run", "main.cpp", "100"}, 2), says("100 is not a .cu") && says("follow --"));
  CHECK_THAT(refusal({"run", "main.cpp", "./main.cpp"}, 2), says("twice"));
  CHECK_THAT(refusal({"run", "main.cpp", "-Iabsent"}, 2), says("absent is none"));
  CHECK_THAT(refusal({"run", "main.cpp", "sub/main.cpp"}, 1),
             says("sub/main.cpp:2:") && says("with -I"));
  CHECK_THAT(refusal({"run", "main.cpp", "empty.cpp"}, 1), says("name that file too"));
}

TEST_CASE_METHOD(Learner, "run stops at a closed library, before a wrong result is printed") {
  write_file(home / "transform.h", "#include <cufft.h>\n");
  write_file(home / "empty.cpp", "");
  write_file(home / "main.cpp", R"(
    #include <nvToolsExt.h>
    #include <cstdio>
    #include "transform.h"
    int main() {
      nvtxRangePushA("plan");
      std::puts("before");
      cufftHandle plan = 0;
      cufftPlan1d(&plan, 8, CUFFT_C2C, 1);
      std::puts("after");
    }
  )");
  const Reply reply = type({"run", "main.cpp", "empty.cpp", "--backend", "sim"});
  if (contains(reply.err, "could not be fetched")) SKIP(reply.err);
  CHECK(reply.out == "before\n");
  CHECK_THAT(reply.err, says("unsupported: cufftPlan1d"));
  CHECK(reply.status == 77);
}

}  // namespace
}  // namespace kernelcraft
