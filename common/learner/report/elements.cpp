#include "learner/report/elements.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/format.h>

namespace kernelcraft::page {

Html styled(const char* tag, std::string_view classes, const Html& content) {
  return Html::element(tag, content, {{"class", classes}});
}

Html remark(const Html& content) { return styled("p", "remark", content); }

Html scrolling(std::string_view label, const Html& content) {
  return Html::element(
      "div", content,
      {{"class", "scrolling"}, {"tabindex", "0"}, {"role", "group"}, {"aria-label", label}});
}

Html folded(const Html& summary, const Html& content, bool is_open) {
  Attributes attributes;
  if (is_open) attributes.emplace_back("open", "");
  return Html::element("details", Html::element("summary", summary) + content, attributes);
}

Html bar(double share) {
  const std::string width = fmt::format("width:{:.1f}%", 100 * std::clamp(share, 0.0, 1.0));
  return styled("span", "bar", Html::element("span", "", {{"style", width}}));
}

std::string local_time(std::int64_t seconds_since_1970) {
  const std::time_t time = seconds_since_1970;
  std::tm parts{};
  if (localtime_r(&time, &parts) == nullptr) return "an unknown time";
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &parts)};
}

}  // namespace kernelcraft::page
