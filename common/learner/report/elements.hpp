#pragma once

// Small pieces of HTML that several parts use.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/html.hpp"
#include "base/text.hpp"

namespace kernelcraft::page {

Html styled(const char* tag, std::string_view classes, const Html& content);
Html remark(const Html& content);

// A box that scrolls sideways on a narrow screen, also by keyboard.
Html scrolling(std::string_view label, const Html& content);

Html folded(const Html& summary, const Html& content, bool is_open);

// A bar that is filled to `share` of its length. It only repeats a number that stands beside it.
Html bar(double share);

// "2026-03-01 14:05", in the local time zone.
std::string local_time(std::int64_t seconds_since_1970);

}  // namespace kernelcraft::page
