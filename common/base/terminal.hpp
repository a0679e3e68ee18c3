#pragma once

#include <string>
#include <string_view>

namespace kernelcraft {

// Whether the descriptor is a terminal that understands escape sequences.
bool is_smart_terminal(int fd);

// Whether it does, and NO_COLOR is not set.
bool shows_colour(int fd);

// Indents every line, and ends each with a newline.
std::string indented(std::string_view text, int spaces);

// Three significant digits, never with an exponent: 0.142, 78.1, 2900.
std::string figure(double value);

// Writes to standard output at once.
void show(std::string_view text);

// Writes a line to standard error.
void notify(const std::string& message);

}  // namespace kernelcraft
