#pragma once

// Text from outside must stay text, wherever it is put.

#include <string>
#include <string_view>

namespace kernelcraft {

// Valid UTF-8 with no control characters but newlines and tabs.
std::string clean(std::string_view text);

// For HTML and XML, between tags or in a quoted attribute.
std::string markup(std::string_view text);

}  // namespace kernelcraft
