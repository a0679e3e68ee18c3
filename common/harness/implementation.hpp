#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "harness/fault.hpp"

namespace kernelcraft {

// One compiled answer, loaded privately: its symbols cannot replace the harness's or another's.
class Implementation {
 public:
  explicit Implementation(const std::string& module_path);
  // One whose functions are all null, for the referee.
  Implementation();

  // Why it could not be loaded, or which of the exercise's functions it lacks.
  const Fault& fault() const { return fault_; }

  void* function(std::size_t entry_number) const { return functions_.at(entry_number); }

 private:
  Fault fault_;
  std::vector<void*> functions_;
};

// Adds a function to those that every implementation must define, and returns its number.
std::size_t declare_entry(const char* name, const std::type_info& type);

// An answer that is given a stream must keep its work in order with it.
void note_stream_argument();

template <class Function>
constexpr bool kTakesStream = false;
template <class Result, class... Parameters>
constexpr bool kTakesStream<Result(Parameters...)> =
    (std::is_same_v<Parameters, cudaStream_t> || ...);

// A function of the exercise's api.hpp. Declare it at namespace scope:
//   const Entry<decltype(vector_add)> kVectorAdd{"vector_add"};
template <class Function>
class Entry {
 public:
  explicit Entry(const char* name) : number_(declare_entry(name, typeid(Function))) {}

  Function* in(const Implementation& implementation) const {
    if constexpr (kTakesStream<Function>) note_stream_argument();
    return reinterpret_cast<Function*>(implementation.function(number_));
  }

 private:
  std::size_t number_;
};

}  // namespace kernelcraft
