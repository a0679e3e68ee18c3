#pragma once

// What all of the project's Catch2 programs share.

#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace kernelcraft {

// Meson defines both, so that the tests run from any folder.
inline const fs::path kBuildDir = KERNELCRAFT_BUILD_DIR;
inline const fs::path kSourceDir = KERNELCRAFT_SOURCE_DIR;

inline auto says(const std::string& part) { return Catch::Matchers::ContainsSubstring(part); }

// The message of the CourseError that `action` must throw.
template <class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const CourseError& error) {
    return error.what();
  }
  FAIL("There was no error.");
  return "";
}

}  // namespace kernelcraft
