#include "judge/run/printout.hpp"

#include <algorithm>

#include "model/messages.hpp"

namespace kernelcraft {

void Printout::add(std::string_view text) {
  undecided_ += text;
  std::string_view rest = undecided_;
  const auto keep = [&](std::size_t bytes) {
    parts_.back() += rest.substr(0, std::min(bytes, kBytesOfACall - parts_.back().size()));
    rest.remove_prefix(bytes);
  };
  for (std::size_t mark = 0; (mark = rest.find(kCallMark)) != std::string_view::npos;) {
    keep(mark);
    rest.remove_prefix(kCallMark.size());
    parts_.emplace_back();
  }
  // The end may be the beginning of a mark, whose first byte occurs nowhere else in it.
  const std::size_t last = rest.rfind(kCallMark.front());
  keep(last != std::string_view::npos && kCallMark.starts_with(rest.substr(last)) ? last
                                                                                  : rest.size());
  undecided_ = std::string(rest);
}

std::string Printout::of_call(std::size_t call) const {
  return call + 1 < parts_.size() ? parts_[call + 1] : "";
}

}  // namespace kernelcraft
