// Names the element at an offset, as in "tile[44][36]".
//
// PTX knows an array only as so many bytes. Its dimensions are in the device code that nvcc keeps
// with --keep, in files that end in .gpu.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "sim/memory/local_variables.hpp"
#include "sim/memory/region.hpp"

namespace sim {

class Declarations {
 public:
  /// Both are empty if the array's shape is not known. The offset may lie outside the array.
  std::string element_of(const Region::Part& variable, i64 offset);
  std::string element_of(const Region& region, i64 offset);

  LocalVariables& locals() { return locals_ ? *locals_ : locals_.emplace(folder); }

  /// The device variable that host code means by an address. Empty if there is none.
  std::function<std::string(u64)> variable_on_host = [](u64) { return ""; };
  std::filesystem::path folder;  ///< With nvcc's files. They are read when they are first needed.

 private:
  std::vector<u64> dimensions_of(const std::string& symbol);
  std::string variable_element(const std::string& symbol, u64 bytes, i64 offset);

  std::optional<std::string> text_;
  std::optional<LocalVariables> locals_;
};

}  // namespace sim
