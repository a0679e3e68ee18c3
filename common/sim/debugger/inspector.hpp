// A thread's calls and variables, in the terms of the source.
#pragma once

#include "sim/debugger/debug_info.hpp"
#include "sim/debugger/value.hpp"

namespace sim::debug {

/// How deep a call lies: among real calls, and then among those that were inlined into it.
struct Level {
  u32 calls = 0, inlined_calls = 0;

  auto operator<=>(const Level&) const = default;
};

/// A call as the source has it, be it real or inlined.
struct StackFrame {
  Activation call;
  Level level;
  std::string function;
  SourceLine line = {};
  bool is_users = false;
  const DebugInfo* info = nullptr;
  const Point* point = nullptr;
  std::vector<const SourceScope*> scopes = {};  ///< From the function's own inwards.
};

class Inspector {
 public:
  /// Must see every step, to know where variables are. Null unless a statement of -G code begins.
  const Point* follow(const Step& step);

  /// Innermost first.
  std::vector<StackFrame> stack_of(Thread thread);
  Value value_of(Thread thread, const StackFrame& frame, const SourceVariable& variable);
  /// What a name means in that frame.
  std::optional<Value> look_up(Thread thread, const StackFrame& frame, const std::string& name);
  /// The variables in shared, global and constant memory that the thread's kernel has.
  std::vector<std::pair<const SourceVariable*, Value>> statics(Thread thread,
                                                               const StackFrame& frame);

  Memory memory;

 private:
  struct Code {
    std::shared_ptr<const Origin> origin;  ///< Keeps its address from being used again.
    const DebugInfo* info = nullptr;
    const FunctionInfo* function = nullptr;
    std::vector<u32> statement_of;  ///< Each instruction.
  };

  const Code& code_of(const Activation& call);
  const Storage* storage_of(int lane, const StackFrame& frame, const SourceVariable& variable);

  std::unordered_map<const Origin*, Code> codes_;
  /// For each storage of the frame's function, the lanes whose variable is there.
  std::unordered_map<const Frame*, std::vector<LaneMask>> holders_;
};

/// The innermost frame of the user's own code, or else the first.
std::size_t users_frame(const std::vector<StackFrame>& stack);

}  // namespace sim::debug
