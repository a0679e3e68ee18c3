// nvcc keeps no record of macros, or of constants outside functions, so they are read from the
// source.
#pragma once

#include <optional>

#include "sim/debugger/data_type.hpp"

namespace sim::debug {

struct Constant {
  const DataType* type;  ///< Null for a macro, and for auto.
  std::string expression;

  bool operator==(const Constant&) const = default;
};

/// One that the user's files define on one unindented line, and in one way only.
std::optional<Constant> find_constant(const std::string& name);

}  // namespace sim::debug
