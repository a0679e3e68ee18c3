// Reading the arguments of commands, and laying out their answers.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "sim/debugger/refusal.hpp"

namespace sim::debug {

/// Takes words from the front of a command. All members throw Refusal.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) { skip_blanks(); }

  bool empty() const { return rest_.empty(); }
  std::string_view peek() const { return rest_.substr(0, rest_.find_first_of(" \t(")); }
  bool is_at_letter() const { return !empty() && std::isalpha(static_cast<u8>(rest_[0])) != 0; }
  std::string_view take();
  bool accept(std::string_view word);
  std::string take_rest();
  u32 number(std::string_view meaning) { return whole_number(take(), meaning); }
  /// "3", "3,1" or "(3, 1, 0)". What is left out is 0.
  Dim3 position();
  void expect_end() const;

  static u32 whole_number(std::string_view word, std::string_view meaning);

 private:
  void skip_blanks();

  std::string_view rest_;
};

/// With spaces in front.
std::string padded(std::string word, std::size_t width);
/// "a, b, c", or the first twenty and "...".
std::string listing(const std::set<std::string>& names);
/// "0-3, 8" for rising numbers.
std::string ranges_of(const std::vector<u32>& numbers,
                      const std::function<std::string(u32)>& name = text<u32>);

}  // namespace sim::debug
