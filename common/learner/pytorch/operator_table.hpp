#pragma once

// An exercise's operator.toml, which says how PyTorch calls its function. See docs/pytorch.md.

#include <filesystem>
#include <string>
#include <vector>

namespace kernelcraft {

// A type of the table, as each language spells it.
struct OperatorType {
  const char* name;
  const char* in_cuda;
  const char* in_torch;
};

struct OperatorParameter {
  enum class Role { number, reads, updates, returns, scratch };

  std::string name;
  Role role = Role::number;
  OperatorType type{};
  std::vector<std::string> shape{};  // Python expressions of the numbers

  bool is_given_tensor() const { return role == Role::reads || role == Role::updates; }
};

struct OperatorTable {
  std::string function;
  std::vector<OperatorParameter> parameters;  // the function's, without its stream
  std::vector<std::string> conditions;        // Python expressions of the numbers
};

OperatorTable read_operator_table(const std::filesystem::path& file);

}  // namespace kernelcraft
