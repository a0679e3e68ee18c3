#pragma once

// Builds a program as it comes from a book or another course, with no makefile to say what it
// needs.

#include <string>
#include <vector>

#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

struct ProgramSources {
  std::vector<fs::path> files;  // one of them has a main()
  std::vector<fs::path> include_folders{};
  bool is_for_debugging = false;
};

// Links the toolkit's libraries whose headers the files read, and fetches those that are missing.
// Turns on relocatable device code and OpenMP if the files need them, and falls back on C++17.
Compilation compile_program(const Course& course, const ProgramSources& sources);

// Builds what the simulator puts in the place of the closed libraries that a program calls.
void build_stand_ins(const Course& course, const Compilation& program);

}  // namespace kernelcraft
