#pragma once

// The two halves of the bridge between PyTorch and an answer, which meet in a C function.

#include <string>

#include "learner/pytorch/operator_table.hpp"

namespace kernelcraft {

// A header that is compiled ahead of the answer. It does not compile if the table and api.hpp
// disagree about a type.
std::string entry_header(const OperatorTable& table);

// A Python module that defines the operator, and loads the library of its own name beside it.
std::string operator_module(const OperatorTable& table);

}  // namespace kernelcraft
