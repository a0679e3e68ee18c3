// Reads binary files that may be damaged.
#pragma once

#include <string_view>

#include "ptx/text.hpp"

namespace sim::ptx {

inline std::string_view slice(std::string_view bytes, u64 offset, u64 size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    unsupported("damaged device code: ", size, " bytes at offset ", offset, " do not fit in ",
                bytes.size());
  }
  return bytes.substr(offset, size);
}

template <class T>
T field(std::string_view bytes, u64 offset) {
  return read_as<T>(slice(bytes, offset, sizeof(T)).data());
}

inline std::string_view until_nul(std::string_view bytes) {
  return bytes.substr(0, bytes.find('\0'));
}

inline std::string_view string_at(std::string_view table, u64 offset) {
  return offset < table.size() ? until_nul(table.substr(offset)) : std::string_view();
}

}  // namespace sim::ptx
