#include "sim/debugger/view.hpp"

#include "sim/debugger/console.hpp"
#include "sim/debugger/source.hpp"
#include "sim/debugger/words.hpp"

namespace sim::debug {
namespace {

constexpr u64 kLargestRememberedBytes = 1 << 16;
constexpr int kMostConstants = 50;

[[noreturn]] void reject_unknown_name(const std::string& name, const StackFrame& frame) {
  std::set<std::string> known;
  for (const SourceScope* scope : frame.scopes) {
    for (const SourceVariable& variable : scope->variables) known.insert(variable.name);
  }
  reject(
      "There is no variable \"", name, "\" here. In ", frame.function,
      " there are: ", listing(known),
      ".\nnvcc keeps no record of template parameters, or of a bool that only names a comparison.");
}

}  // namespace

void View::focus_on(Thread thread) {
  focus_ = thread;
  stack_ = thread ? inspector.stack_of(thread) : std::vector<StackFrame>();
  selected_ = 0;
  if (has_frame()) select_frame(users_frame(stack_));
}

void View::select_frame(std::size_t number) {
  if (number >= stack().size())
    reject("The frames are numbered from 0 to ", stack().size() - 1, ".");
  selected_ = number;
  if (frame().is_users) listed_file = frame().line.file;
  next_listed_line = 0;
}

Thread View::focus() const {
  if (focus_) return focus_;
  reject(inspector.memory.device
             ? "No thread is in focus, because this stop is not in a kernel."
             : "The program is not running. Type \"start\", or set a breakpoint and type \"run\".");
}

const std::vector<StackFrame>& View::stack() const {
  if (stack_.empty()) reject("The thread in focus, ", name_of_thread(focus()), ", has exited.");
  return stack_;
}

Value View::look_up(const std::string& name, Thread thread, const StackFrame* frame) {
  if (name[0] == '$' && name.find_first_not_of("0123456789", 1) == std::string::npos) {
    const std::size_t number =
        name == "$" ? remembered_.size() : Words::whole_number(name.substr(1), "a number");
    if (number - 1 >= remembered_.size()) reject("No value of this run is called ", name, ".");
    return remembered_[number - 1];
  }
  if (!frame) frame = &this->frame();
  if (auto value = inspector.look_up(thread, *frame, name)) return *value;
  if (const auto constant = find_constant(name)) return value_of_constant(*constant, thread, frame);
  reject_unknown_name(name, *frame);
}

Value View::value_of_constant(const Constant& constant, Thread thread, const StackFrame* frame) {
  // Macros may name each other in a circle.
  if (++constants_used_ > kMostConstants)
    reject("That takes more than ", kMostConstants, " macros and constants.");
  // A constant cannot mean a local variable, but a macro can.
  const StackFrame outside{frame->call, frame->level, frame->function};
  const Value value = debug::evaluate(
      parse_expression(constant.expression), inspector.memory, [&](const std::string& name) {
        return look_up(name, thread, constant.type ? &outside : frame);
      });
  return constant.type ? converted(operand_from(value, inspector.memory), *constant.type) : value;
}

Value View::evaluate(const Expression& expression) { return evaluate(expression, focus_, nullptr); }

Value View::evaluate(const Expression& expression, Thread thread, const StackFrame* frame) {
  constants_used_ = 0;
  return debug::evaluate(expression, inspector.memory,
                         [&](const std::string& name) { return look_up(name, thread, frame); });
}

bool View::passes(Thread thread, const ThreadFilter& filter) {
  const Coordinates at = coordinates_of(thread);
  const auto fits = [](const std::vector<u32>& wanted, Dim3 position) {
    return wanted.empty() || Dim3{wanted[0], wanted[1], wanted[2]} == position;
  };
  if (!fits(filter.block, at.block) || !fits(filter.thread, at.thread)) return false;
  if (filter.condition.empty()) return true;

  auto& [source, condition] = last_condition_;
  if (source != filter.condition || !condition)
    last_condition_ = {filter.condition, parse_expression(filter.condition)};
  const std::vector<StackFrame> calls = inspector.stack_of(thread);
  if (calls.empty()) return false;
  const Value holds =
      operand_from(evaluate(*condition, thread, &calls[users_frame(calls)]), inspector.memory);
  return quality_of(holds) == Quality::Defined && is_true(holds);
}

std::string View::remember(const Value& value) {
  const bool is_small = value.type->bytes <= kLargestRememberedBytes;
  remembered_.push_back(is_small ? loaded(value, inspector.memory) : value);
  return text("$", remembered_.size());
}

std::string View::describe(const StackFrame& frame) {
  if (frame.scopes.empty()) return frame.function;
  std::string arguments;
  for (const SourceVariable& variable : frame.scopes.front()->variables) {
    if (!variable.is_parameter || variable.name.empty()) continue;
    arguments += text(arguments.empty() ? "" : ", ", variable.name, "=",
                      show(inspector.value_of(focus_, frame, variable), {.brief = true}));
  }
  return text(frame.function, " (", arguments, ") at ", place_of(frame.line));
}

void View::show_source_line() const {
  if (has_frame() && frame().line.file) say(listed(frame().line));
}

std::string name_of_thread(Thread thread) {
  const Coordinates at = coordinates_of(thread);
  return text("block ", at.block, ", thread ", at.thread);
}

std::string heading_of(Thread thread) {
  const Coordinates at = coordinates_of(thread);
  return text("[", at.kernel, ", ", name_of_thread(thread), ", warp ", at.warp, ", lane ",
              thread.lane, "]");
}

std::vector<u32> numbers_of(Dim3 position) { return {position.x, position.y, position.z}; }

}  // namespace sim::debug
