#include "judge/run/printout.hpp"

#include "model/messages.hpp"

namespace kernelcraft {

void Printout::add(std::string_view text) {
  for (const char letter : text) {
    undecided_ += letter;
    if (undecided_ == kCallMark) {
      undecided_.clear();
      parts_.emplace_back();
    }
    while (!kCallMark.starts_with(undecided_)) {
      if (parts_.back().size() < kBytesOfACall) parts_.back() += undecided_.front();
      undecided_.erase(0, 1);
    }
  }
}

std::string Printout::of_call(std::size_t call) const {
  return call + 1 < parts_.size() ? parts_[call + 1] : "";
}

}  // namespace kernelcraft
