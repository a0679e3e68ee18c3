#pragma once

#include <driver_types.h>

#include "ptx/text.hpp"

namespace sim {

/// Makes the current call of the runtime API return `code`.
struct ApiError {
  cudaError_t code;
  std::string reason = {};   ///< Whole sentences, for a reader who has only the call's line.
  std::string subject = {};  ///< What failed, if the function's name does not say it.
  const void* launched_from = nullptr;  ///< The return address of a launch with <<<...>>>.
};

/// The pieces make up the reason.
template <class... Pieces>
[[noreturn]] void reject(cudaError_t code, const Pieces&... reason) {
  throw ApiError{code, text(reason...)};
}

template <class... Pieces>
void require(bool condition, cudaError_t code = cudaErrorInvalidValue, const Pieces&... reason) {
  if (!condition) reject(code, reason...);
}

/// Sets an output parameter.
template <class T, class Value>
void give(T* output, const Value& value) {
  require(output != nullptr, cudaErrorInvalidValue,
          "It was given a null pointer for its result. Pass the address of a variable, with &.");
  *output = value;
}

}  // namespace sim
