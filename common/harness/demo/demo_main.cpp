// The start of every demo. Its arguments are the answer's module, the exercise's folder, and then
// the user's.

#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "harness/calls.hpp"
#include "harness/demo.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"

using namespace kernelcraft;

void kernelcraft::wait_for_answer() {
  const Fault fault = settle();
  if (!fault) return;
  fmt::print(stderr, "The answer failed: {}\n", *fault);
  std::exit(EXIT_FAILURE);
}

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::fputs("This demo is run by the course: ./course demo EXERCISE\n", stderr);
    return 2;
  }
  session().plan.exercise_folder = argv[2];
  if (why_no_gpu()) {
    fmt::print(stderr, "No kernel can run: {}.\n", *why_no_gpu());
    return 77;
  }
  const Implementation answer(argv[1]);
  if (answer.fault()) {
    fmt::print(stderr, "{}\n", *answer.fault());
    return EXIT_FAILURE;
  }
  return run_demo(answer, {argv + 3, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
