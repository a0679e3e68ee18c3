// Turns an executable graph into tasks.
#pragma once

#include "sim/runtime/streams.hpp"

namespace sim {

class Runtime;

/// What decides a conditional node. It is a word of device memory, and its handle is the address.
struct Condition {
  /// Numbered as cudaGraphConditionalNodeType, which older toolkits lack.
  enum class Form : u8 { If, While, Switch };

  Condition(GlobalMemory& memory, std::optional<u32> default_value);
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;
  ~Condition();

  /// As each launch finds it: with its default value, or else with none.
  void reset() const;

  GlobalMemory& memory;
  const std::optional<u32> default_value;
  u64 address = 0;
  std::optional<Form> form = {};  ///< Once a node has taken it.
  std::vector<cudaGraph_t> shown_bodies = {};
};

/// Throws ApiError.
void launch_graph(Runtime& runtime, Stream& stream, Graph& executable);

}  // namespace sim
