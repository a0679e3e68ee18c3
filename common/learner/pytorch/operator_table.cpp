#include "learner/pytorch/operator_table.hpp"

#include <algorithm>
#include <array>

#include "judge/catalog/toml_section.hpp"

namespace kernelcraft {
namespace {

// PyTorch can do little with unsigned tensors, so it is usual to keep packed bits in signed ones.
constexpr std::array kOperatorTypes{OperatorType{"bf16", "__nv_bfloat16", "torch.bfloat16"},
                                    OperatorType{"float", "float", "torch.float32"},
                                    OperatorType{"int", "int", "torch.int32"},
                                    OperatorType{"bits32", "std::uint32_t", "torch.int32"}};

OperatorParameter read_parameter(const Section& entry) {
  using Role = OperatorParameter::Role;
  constexpr std::array kRoles{std::pair("number", Role::number), std::pair("reads", Role::reads),
                              std::pair("updates", Role::updates),
                              std::pair("returns", Role::returns),
                              std::pair("scratch", Role::scratch)};
  const auto role = std::ranges::find_if(kRoles, [&](auto each) { return entry.has(each.first); });
  entry.require(role != kRoles.end(), "type",
                "beside one of number, reads, updates, returns and scratch");
  const auto type = std::ranges::find(kOperatorTypes, entry.text("type"), &OperatorType::name);
  entry.require(type != kOperatorTypes.end(), "type", "bf16, float, int or bits32");

  OperatorParameter parameter{entry.text(role->first), role->second, *type};
  if (parameter.role == Role::number) {
    entry.allow_only({"number", "type"});
    entry.require(entry.text("type") == "int" || entry.text("type") == "float", "type",
                  "int or float for a number");
  } else {
    entry.allow_only({role->first, "type", "shape"});
    parameter.shape = entry.texts("shape");
    entry.require(!parameter.shape.empty(), "shape", "a list of at least one size");
  }
  return parameter;
}

}  // namespace

OperatorTable read_operator_table(const fs::path& file) {
  const toml::table parsed = parse_toml(file);
  const Section top(parsed);
  top.require_schema(1);
  top.allow_only({"schema", "function", "parameters", "requires"});
  OperatorTable table{top.text("function"), {}, top.texts("requires")};
  for (const Section& entry : top.sections("parameters"))
    table.parameters.push_back(read_parameter(entry));
  top.require(std::ranges::any_of(table.parameters, &OperatorParameter::is_given_tensor),
              "parameters", "a list with a tensor that the function reads or updates");
  return table;
}

}  // namespace kernelcraft
