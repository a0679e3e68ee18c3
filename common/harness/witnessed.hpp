#pragma once

// For results that are in no buffer, such as the value that a function returns:
//   picked = witnessed([&] { return kPickBlockSize.in(answer)(kernel); });
// The referee of exhibits.hpp repeats the problem's call() if its is_witnessed() is true, and gets
// here what the answer returned or threw.

#include <functional>
#include <span>
#include <string>
#include <type_traits>

namespace kernelcraft {

std::string witnessed_bytes(const std::function<std::string()>& ask);

// `ask` returns a plain value, or a vector of such.
template <class Ask, class Value = std::invoke_result_t<Ask>>
Value witnessed(const Ask& ask) {
  const auto bytes_of = [](Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      return std::as_writable_bytes(std::span(&value, 1));
    } else {
      return std::as_writable_bytes(std::span(value));
    }
  };
  const std::string bytes = witnessed_bytes([&] {
    Value value = ask();
    return std::string(reinterpret_cast<const char*>(bytes_of(value).data()),
                       bytes_of(value).size());
  });
  Value value{};
  if constexpr (!std::is_trivially_copyable_v<Value>) value.resize(bytes.size() / sizeof value[0]);
  bytes.copy(reinterpret_cast<char*>(bytes_of(value).data()), bytes_of(value).size());
  return value;
}

}  // namespace kernelcraft
