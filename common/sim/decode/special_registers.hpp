#pragma once

#include "sim/program/kernel.hpp"

namespace sim {

struct SpecialRegister {
  Handler read;
  u32 variant;
  bool is_uniform;  ///< Fixed for a block.
};
std::optional<SpecialRegister> special_register(std::string_view name, std::string_view component);

}  // namespace sim
