#pragma once

// An answer shares its process with the test, so it could forge the test's reports. In grading,
// that process therefore leaves the answer's outputs in files, and a referee judges them again: the
// same test with the same seed, in a process that never loads the answer.

#include <string>

#include "harness/fault.hpp"
#include "harness/problem.hpp"

namespace kernelcraft {

// Both processes number the problems of a test case in the same way. A case that the referee does
// not run has no exhibits.
void begin_exhibits(const std::string& case_name, bool is_refereed);

// One problem's outputs. It has none if they are neither in buffers nor witnessed, or are too
// large.
class Exhibit {
 public:
  explicit Exhibit(Problem& problem);
  Exhibit(const Exhibit&) = delete;
  Exhibit& operator=(const Exhibit&) = delete;
  ~Exhibit();

  // Call it after the answer's first call.
  void save() const;

  // For the referee: puts the saved outputs in the answer's place, and verifies them.
  Fault judge() const;

 private:
  Fault restore_and_verify() const;

  Problem& problem_;
  std::uint64_t keys_drawn_;
  std::filesystem::path file_;
};

// The first fault that judge() has found since the case began.
const Fault& refutation();

}  // namespace kernelcraft
