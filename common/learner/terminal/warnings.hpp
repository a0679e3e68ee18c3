#pragma once

#include <string>

namespace kernelcraft {

// Like notify(), for something that the learner must not miss.
void warn_learner(const std::string& message);

// While this lives, those warnings are kept for it to show.
class KeptWarnings {
 public:
  KeptWarnings();
  KeptWarnings(const KeptWarnings&) = delete;
  KeptWarnings& operator=(const KeptWarnings&) = delete;
  ~KeptWarnings();  // shows those that were not taken

  std::string take();

 private:
  friend void warn_learner(const std::string& message);

  std::string text_;
};

}  // namespace kernelcraft
