#include "learner/terminal/warnings.hpp"

#include <utility>

#include "base/terminal.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

KeptWarnings* keeper_of_warnings = nullptr;

}  // namespace

void warn_learner(const std::string& message) {
  if (keeper_of_warnings == nullptr) {
    notify(message);
  } else if (const std::string line = printable(message) + "\n";
             !contains(keeper_of_warnings->text_, line)) {
    keeper_of_warnings->text_ += line;
  }
}

KeptWarnings::KeptWarnings() { keeper_of_warnings = this; }

KeptWarnings::~KeptWarnings() {
  keeper_of_warnings = nullptr;
  if (!text_.empty()) notify(text_);
}

std::string KeptWarnings::take() { return std::exchange(text_, ""); }

}  // namespace kernelcraft
