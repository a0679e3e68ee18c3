#pragma once

#include <stdexcept>

namespace kernelcraft {

// Wrong usage, a broken set-up or a fault of the machine. It is never a verdict on an answer.
// The message is shown as it is, so it names the cause and, where there is one, the cure.
class CourseError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kernelcraft
