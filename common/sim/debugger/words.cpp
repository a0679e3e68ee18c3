#include "sim/debugger/words.hpp"

#include <charconv>
#include <utility>

namespace sim::debug {

void Words::skip_blanks() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
}

std::string_view Words::take() {
  const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t"));
  rest_.remove_prefix(word.size());
  skip_blanks();
  return word;
}

bool Words::accept(std::string_view word) {
  if (peek() != word) return false;
  rest_.remove_prefix(word.size());
  skip_blanks();
  return true;
}

std::string Words::take_rest() { return std::string(std::exchange(rest_, {})); }

Dim3 Words::position() {
  std::string numbers;
  if (rest_.starts_with('(')) {
    const std::size_t end = rest_.find(')');
    if (end == std::string_view::npos) reject("The position lacks its \")\".");
    numbers = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    skip_blanks();
  } else {
    numbers = take();
    while (numbers.ends_with(',') && !empty()) numbers += take();
  }
  std::erase(numbers, ' ');
  Dim3 position{0, 0, 0};
  std::string_view left = numbers;
  for (u32* part : {&position.x, &position.y, &position.z}) {
    const std::size_t comma = left.find(',');
    *part = whole_number(left.substr(0, comma), "a position such as 5 or (5,1,0)");
    if (comma == std::string_view::npos) return position;
    left.remove_prefix(comma + 1);
  }
  reject("A position has at most three numbers.");
}

void Words::expect_end() const {
  if (!empty()) reject("The command does not take \"", rest_, "\". \"help\" shows what it takes.");
}

u32 Words::whole_number(std::string_view word, std::string_view meaning) {
  if (word.empty()) reject("The command needs ", meaning, ".");
  u32 number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size())
    reject("\"", word, "\" is not ", meaning, ".");
  return number;
}

std::string padded(std::string word, std::size_t width) {
  return word.insert(0, width - std::min(width, word.size()), ' ');
}

std::string listing(const std::set<std::string>& names) {
  constexpr int kMostNames = 20;
  std::string result;
  int count = 0;
  for (const std::string& name : names) {
    if (++count > kMostNames) return result + ", ...";
    result += result.empty() ? name : ", " + name;
  }
  return result.empty() ? "none" : result;
}

std::string ranges_of(const std::vector<u32>& numbers,
                      const std::function<std::string(u32)>& name) {
  constexpr int kMostRanges = 16;
  std::string result;
  int count = 0;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (++count > kMostRanges) return text(result, " and ", numbers.size() - first, " more");
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    result += text(first == 0 ? "" : ", ", name(numbers[first]),
                   last == first ? "" : "-" + name(numbers[last]));
  }
  return result;
}

}  // namespace sim::debug
