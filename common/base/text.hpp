#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

std::vector<std::string_view> split_lines(std::string_view text);
std::string_view trim(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// "1,048,576".
std::string grouped(std::uint64_t count);

// For regular nouns: "sectors", "passes".
std::string plural(std::string_view noun);

// "1 sector", "4 sectors".
std::string counted(std::uint64_t count, std::string_view noun);

// Quotes a word only where a shell would otherwise split or expand it.
std::string shell_quote(std::string_view word);

// Replaces control characters, so that a program's output cannot drive the terminal.
std::string printable(std::string_view text);

// A library's message without a leading code such as "[json.exception.parse_error.101] ".
std::string_view without_error_code(std::string_view message);

struct DecodedText {
  std::string text;  // as UTF-8
  bool is_whole;     // or else it ends before the first bytes that the encoding does not have
};
DecodedText decode_text(std::string_view bytes, const std::string& encoding);

// Text as editors save it (a BOM, UTF-16, CRLF or CR) becomes UTF-8 with LF.
std::string normalize_text(std::string_view bytes);

// The candidate that `word` most resembles. `candidates` must not be empty.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace kernelcraft
