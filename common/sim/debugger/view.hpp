// The thread and the frame that the user is looking at.
#pragma once

#include "sim/debugger/constants.hpp"
#include "sim/debugger/expression.hpp"
#include "sim/debugger/format.hpp"
#include "sim/debugger/inspector.hpp"
#include "sim/debugger/session.hpp"

namespace sim::debug {

/// Members throw Refusal where they need a thread or a frame, and there is none.
class View {
 public:
  /// Selects the thread's innermost frame of the user's code. The thread may be null.
  void focus_on(Thread thread);
  void select_frame(std::size_t number);
  bool has_focus() const { return static_cast<bool>(focus_); }
  bool has_frame() const { return !stack_.empty(); }
  Thread focus() const;
  const std::vector<StackFrame>& stack() const;
  const StackFrame& frame() const { return stack()[selected_]; }
  std::size_t frame_number() const { return selected_; }
  /// The file that a bare line number means. Null for the program's main one.
  const std::string* current_file() const { return listed_file; }

  Value evaluate(const Expression& expression);
  Value evaluate(const Expression& expression, Thread thread, const StackFrame* frame);
  /// Whether the thread is among those meant. Throws Refusal if the condition has no value for it.
  bool passes(Thread thread, const ThreadFilter& filter);
  std::string show(const Value& value, Format format = {}) const {
    return formatted(value, inspector.memory, format);
  }
  /// Keeps the value for later expressions, and returns its name, such as "$3".
  std::string remember(const Value& value);

  /// "sum (values=0x7f00, n=8) at sum.cu:12".
  std::string describe(const StackFrame& frame);
  void show_source_line() const;

  Inspector inspector;
  // Where `list` goes on. Zero for the lines around the current one.
  const std::string* listed_file = nullptr;
  u32 next_listed_line = 0;

 private:
  Value look_up(const std::string& name, Thread thread, const StackFrame* frame);
  Value value_of_constant(const Constant& constant, Thread thread, const StackFrame* frame);

  Thread focus_;
  int constants_used_ = 0;
  std::vector<StackFrame> stack_;
  std::size_t selected_ = 0;
  std::vector<Value> remembered_;
  std::pair<std::string, std::optional<Expression>> last_condition_;
};

/// "block (1,0,0), thread (5,0,0)".
std::string name_of_thread(Thread thread);
/// The same with the kernel, the warp and the lane, in brackets.
std::string heading_of(Thread thread);
std::vector<u32> numbers_of(Dim3 position);

}  // namespace sim::debug
