#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

// Sorts what a test process prints by the call of the answer during which it was printed.
class Printout {
 public:
  static constexpr std::size_t kBytesOfACall = 64 << 10;

  // Takes the output as it arrives, with a kCallMark before each call.
  void add(std::string_view text);

  // Counts from 0. What follows a call's return belongs to it too.
  std::string of_call(std::size_t call) const;

 private:
  std::vector<std::string> parts_{1};  // the first is from before any call
  std::string undecided_;              // may be the start of a mark
};

}  // namespace kernelcraft
