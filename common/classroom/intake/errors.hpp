#pragma once

#include "base/error.hpp"

namespace kernelcraft {

// Something that was handed in cannot be accepted. Any other CourseError is the machine's fault or
// the instructor's, and must cost no student anything.
class Refusal : public CourseError {
 public:
  using CourseError::CourseError;
};

}  // namespace kernelcraft
