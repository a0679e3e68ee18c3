#pragma once

#include "ptx/text.hpp"

namespace sim::debug {

/// Why a command cannot be carried out. The session goes on.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Pieces>
[[noreturn]] void reject(const Pieces&... pieces) {
  throw Refusal(text(pieces...));
}

}  // namespace sim::debug
