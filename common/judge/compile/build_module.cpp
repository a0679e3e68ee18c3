// Meson builds the course's own modules through this, so they are compiled exactly as answers are.

#include <cstdio>

#include <fmt/format.h>

#include "judge/catalog/manifest.hpp"
#include "judge/compile/nvcc.hpp"

using namespace kernelcraft;

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::fputs("Usage: build-module SOURCE MANIFEST OUTPUT\n", stderr);
    return 2;
  }
  const Course course = Course::of_this_program();
  const Exercise exercise = read_manifest(fs::canonical(argv[2]).parent_path());
  const Compilation compilation =
      compile_module(course, exercise, argv[1],
                     {.extra_flags = course.werror_flags, .link_vendor_libraries = true});
  if (!compilation.diagnostics.empty()) fmt::print(stderr, "{}\n", compilation.diagnostics);
  if (!compilation.succeeded) return 1;
  write_file(argv[3], read_file(compilation.output()));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
