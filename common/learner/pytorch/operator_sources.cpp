#include "learner/pytorch/operator_sources.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

using ParameterRole = OperatorParameter::Role;

constexpr const char* kEntryHeader = R"(#include <cstdint>

extern "C" const char* kernelcraft_launch(int kernelcraft_device, cudaStream_t stream, {declared}) {{
  void (*const kernelcraft_function)({declared}, cudaStream_t) = {function};
  if (cudaSetDevice(kernelcraft_device) == cudaSuccess) kernelcraft_function({names}, stream);
  const cudaError_t kernelcraft_error = cudaGetLastError();
  return kernelcraft_error == cudaSuccess ? nullptr : cudaGetErrorString(kernelcraft_error);
}}
)";

constexpr const char* kOperatorModule = R"py("""Written by ./course export."""

import ctypes

import torch

from . import bridge

kernel = bridge.Kernel(__file__)


@torch.library.custom_op("kernelcraft::{function}", mutates_args=[{mutated}], device_types="cuda")
def {function}({signature}) -> {result_type}:
{sizes}{conditions}{inputs}{outputs}{scratch}    kernel.launch({arguments})
    return {results}


# What torch.compile calls to learn the shapes of the results, with tensors that have no data.
@{function}.register_fake
def _({signature}) -> {result_type}:
{sizes}{outputs}    return {results}
)py";

std::string python_tuple(const std::vector<std::string>& items) {
  return fmt::format("({}{})", join(items, ", "), items.size() == 1 ? "," : "");
}

// For each number that is the size of a given tensor, the Python that reads it off the first such.
std::map<std::string, std::string> sizes_from_shapes(const OperatorTable& table) {
  std::map<std::string, std::string> sizes;
  for (const OperatorParameter& tensor : table.parameters) {
    for (std::size_t axis = 0; tensor.is_given_tensor() && axis < tensor.shape.size(); ++axis) {
      if (std::ranges::count(table.parameters, tensor.shape[axis], &OperatorParameter::name) == 0)
        continue;
      sizes.try_emplace(tensor.shape[axis],
                        fmt::format(R"(bridge.size("{0}", {0}, axis={1}, axes={2}))", tensor.name,
                                    axis, tensor.shape.size()));
    }
  }
  return sizes;
}

}  // namespace

std::string entry_header(const OperatorTable& table) {
  std::vector<std::string> declared;
  std::vector<std::string> names;
  for (const auto& [name, role, type, shape] : table.parameters) {
    declared.push_back(fmt::format("{}{}{} {}", role == ParameterRole::reads ? "const " : "",
                                   type.in_cuda, role == ParameterRole::number ? "" : "*", name));
    names.push_back(name);
  }
  return fmt::format(fmt::runtime(kEntryHeader), fmt::arg("function", table.function),
                     fmt::arg("declared", join(declared, ", ")),
                     fmt::arg("names", join(names, ", ")));
}

std::string operator_module(const OperatorTable& table) {
  const std::map<std::string, std::string> known_sizes = sizes_from_shapes(table);
  const std::string& first_tensor =
      std::ranges::find_if(table.parameters, &OperatorParameter::is_given_tensor)->name;
  std::vector<std::string> signature, arguments, mutated, results, numbers;
  std::string sizes, conditions, inputs, outputs, scratch;

  for (const OperatorParameter& parameter : table.parameters) {
    const auto& [name, role, type, shape] = parameter;
    if (role == ParameterRole::number) {
      arguments.push_back(fmt::format("ctypes.c_{}({})", type.name, name));
      numbers.push_back(fmt::format("{0}={0}", name));
      if (known_sizes.contains(name)) {
        sizes += fmt::format("    {} = {}\n", name, known_sizes.at(name));
      } else {
        signature.push_back(fmt::format("{}: {}", name, type.name));
      }
      continue;
    }

    arguments.push_back(name);
    if (parameter.is_given_tensor()) {
      signature.push_back(name + ": torch.Tensor");
      inputs += fmt::format("    {0} = bridge.{1}(\"{0}\", {0}, {2}, {3})\n", name,
                            role == ParameterRole::reads ? "readable" : "writable", type.in_torch,
                            python_tuple(shape));
    } else {
      (role == ParameterRole::returns ? outputs : scratch) +=
          fmt::format("    {} = {}.new_empty({}, dtype={})\n", name, first_tensor,
                      python_tuple(shape), type.in_torch);
    }
    if (role == ParameterRole::updates) mutated.push_back('"' + name + '"');
    if (role == ParameterRole::returns) results.push_back(name);
  }

  conditions = fmt::format("    contract = bridge.Contract({})\n", join(numbers, ", "));
  for (const std::string& condition : table.conditions)
    conditions += fmt::format("    contract.require({0}, \"{0}\")\n", condition);

  const std::string tensors = join(std::vector<std::string>(results.size(), "torch.Tensor"), ", ");
  const std::string result_type = results.size() > 1 ? "tuple[" + tensors + "]" : tensors;
  return fmt::format(
      fmt::runtime(kOperatorModule), fmt::arg("function", table.function),
      fmt::arg("mutated", join(mutated, ", ")), fmt::arg("signature", join(signature, ", ")),
      fmt::arg("result_type", results.empty() ? "None" : result_type), fmt::arg("sizes", sizes),
      fmt::arg("conditions", conditions), fmt::arg("inputs", inputs), fmt::arg("outputs", outputs),
      fmt::arg("scratch", scratch), fmt::arg("arguments", join(arguments, ", ")),
      fmt::arg("results", results.empty() ? "None" : join(results, ", ")));
}

}  // namespace kernelcraft
