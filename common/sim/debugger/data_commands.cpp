#include <algorithm>
#include <ranges>

#include "sim/debugger/commands.hpp"

namespace sim::debug {
namespace {

constexpr std::size_t kMostDisplays = 50;
constexpr i64 kElementsInSummary = 16;
constexpr std::size_t kLineWidth = 100;

struct Question {
  Format format;
  std::string source;
  Expression expression;
};

Question read_question(Words words) {
  Format format;
  if (words.peek().starts_with('/')) {
    const std::string_view letter = words.take().substr(1);
    if (letter.size() != 1 || Format::kLetters.find(letter) == std::string_view::npos)
      reject("There is no format /", letter, ". There are /x, /t, /d, /u, /c and /f.");
    format.letter = letter[0];
  }
  if (words.empty()) reject("The command needs an expression, such as i or data[i].");
  const std::string source = words.take_rest();
  return {format, source, parse_expression(source)};
}

void show_display(View& view, const Display& display) {
  const Question question = read_question(Words(display.expression));
  say(text(display.number, ": ", question.source, " = ",
           view.show(view.evaluate(question.expression), question.format)));
}

/// The call of another thread that stands for the selected one. Null if it is in no such call.
const StackFrame* same_call(const std::vector<StackFrame>& stack, const StackFrame& selected) {
  const auto found = std::ranges::find_if(stack, [&](const StackFrame& each) {
    return each.level == selected.level && each.function == selected.function;
  });
  return found == stack.end() ? nullptr : &*found;
}

void show_lane_table(const std::vector<std::string>& cells) {
  const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
  std::size_t columns = 8;
  while (columns > 1 && columns * (width + 2) + 12 > kLineWidth) columns /= 2;
  for (std::size_t first = 0; first < cells.size(); first += columns) {
    const std::size_t end = std::min(first + columns, cells.size());
    std::string row = text("lane ", padded(text(first), 2), ":");
    for (std::size_t lane = first; lane < end; ++lane)
      row += "  " + (columns > 1 ? padded(cells[lane], width) : cells[lane]);
    say(row);
  }
}

void show_variables(View& view, bool wants_parameters) {
  bool has_any = false;
  for (const SourceScope* scope : std::views::reverse(view.frame().scopes)) {
    std::vector<const SourceVariable*> variables;
    for (const SourceVariable& each : scope->variables) {
      if (each.is_parameter == wants_parameters && !each.is_static && !each.name.empty())
        variables.push_back(&each);
    }
    std::ranges::stable_sort(variables, {}, &SourceVariable::line);
    for (const SourceVariable* each : variables)
      say(text(each->name, " = ",
               view.show(view.inspector.value_of(view.focus(), view.frame(), *each))));
    has_any |= !variables.empty();
  }
  if (!has_any)
    say(wants_parameters ? "There are no parameters." : "There are no local variables.");
}

/// False if there are none.
bool show_statics(View& view, bool wants_shared) {
  std::set<std::pair<std::string, u64>> shown;
  for (const auto& [variable, value] : view.inspector.statics(view.focus(), view.frame())) {
    const bool is_empty = value.type->kind == DataType::Kind::Struct && value.type->members.empty();
    // The toolkit's headers define objects that only stand for functions.
    if (!value.address || is_empty || variable->name.starts_with("__")) continue;
    if ((space_of(*value.address) == Space::Shared) != wants_shared) continue;
    if (shown.emplace(variable->name, *value.address).second)
      say(text(spelling_of(*value.type, variable->name), " = ", view.show(value)));
  }
  return !shown.empty();
}

/// All from the pointer to the end of its allocation, for each pointer in the value.
bool show_arrays_behind(View& view, const std::string& name, const Value& value) {
  const Memory& memory = view.inspector.memory;
  bool has_any = false;
  for (const DataType::Member& member : value.type->members) {
    if (member.type->kind == DataType::Kind::Reference) continue;
    has_any |= show_arrays_behind(view, member.name.empty() ? name : text(name, ".", member.name),
                                  member_of(value, member, memory));
  }
  if (value.absence || value.type->kind != DataType::Kind::Pointer) return has_any;
  const u64 address = bits_of(loaded(value, memory));
  const std::optional<Allocation> whole = memory.allocation_at(address);
  if (!whole || address - whole->start >= whole->bytes) return false;
  const DataType& element =
      value.type->element->bytes > 0 ? *value.type->element : *find_type("uint8_t");
  const DataType& type = array_of(element, (whole->start + whole->bytes - address) / element.bytes);
  say(text(spelling_of(type, name), " = ",
           view.show({&type, address}, {.most_elements = kElementsInSummary})));
  return true;
}

}  // namespace

void print_value(Debugger& debugger, Words& words) {
  View& view = debugger.view;
  const Question question = read_question(words);
  const Value value = view.evaluate(question.expression);
  const std::string shown = view.show(value, question.format);
  say(text(view.remember(value), " = ", shown));
}

void print_lanes(Debugger& debugger, Words& words) {
  View& view = debugger.view;
  Question question = read_question(words);
  const StackFrame& selected = view.frame();
  const Thread focus = view.focus();
  const u32 first = coordinates_of(focus).warp * kWarpSize;
  const u32 count = std::min<u32>(kWarpSize, thread_count(block_of(focus)) - first);
  std::vector<std::string> cells(count, "-");
  std::map<std::string, LaneMask> remarks;
  std::optional<std::string> objection;
  bool has_value = false;
  for (int lane = 0; lane < std::ssize(cells); ++lane) {
    const Thread thread{focus.warp, lane};
    const std::vector<StackFrame> stack = view.inspector.stack_of(thread);
    const StackFrame* frame = same_call(stack, selected);
    if (!frame) {
      remarks[stack.empty() ? "exited" : "not in this call"] |= lane_bit(lane);
      continue;
    }
    if (frame->line != selected.line) remarks["at " + place_of(frame->line)] |= lane_bit(lane);
    try {
      const Value value = view.evaluate(question.expression, thread, frame);
      question.format.brief = !value.type->is_aggregate();
      cells[lane] = view.show(value, question.format);
      has_value = true;
    } catch (const Refusal& refusal) {
      if (lane == focus.lane || !objection) objection = refusal.what();
      remarks["the expression has no value"] |= lane_bit(lane);
    }
  }
  if (!has_value && objection) reject(*objection);
  show_lane_table(cells);
  for (const auto& [remark, lanes] : remarks) {
    std::vector<u32> numbers;
    for (const int lane : Lanes{lanes}) numbers.push_back(lane);
    say(text(numbers.size() == 1 ? "Lane " : "Lanes ", ranges_of(numbers), ": ", remark, "."));
  }
}

void print_type(Debugger& debugger, Words& words) {
  const std::string source = words.take_rest();
  const DataType* type = find_type(source);
  if (!type) type = debugger.view.evaluate(read_question(Words(source)).expression).type;
  std::string members;
  for (const DataType::Member& member : type->members)
    members += text("  ", spelling_of(*member.type, member.name), ";\n");
  say(text("type = ", spelling_of(*type), members.empty() ? "" : " {\n" + members + "}"));
}

void add_display(Debugger& debugger, Words& words) {
  Session& session = debugger.session;
  if (words.empty()) return show_displays(debugger);
  if (session.displays.size() == kMostDisplays)
    reject("There can be at most ", kMostDisplays, " displays.");
  read_question(words);
  const Display display{session.displays_made + 1, words.take_rest()};
  ++session.displays_made;
  session.displays.push_back(display);
  try {
    show_display(debugger.view, display);
  } catch (const Refusal&) {
    say(text("Display ", display.number,
             " has no value here, and will be shown where it has one."));
  }
}

void show_displays(Debugger& debugger) {
  for (const Display& display : debugger.session.displays) {
    try {
      show_display(debugger.view, display);
    } catch (const Refusal&) {
      continue;  // It means nothing at this place.
    }
  }
}

void delete_displays(Debugger& debugger, Words& words) {
  std::vector<Display>& displays = debugger.session.displays;
  if (words.empty()) displays.clear();
  while (!words.empty()) {
    const u32 number = words.number("the number of a display");
    if (std::erase_if(displays, [&](const Display& each) { return each.number == number; }) == 0)
      reject("There is no display ", number, ".");
  }
}

void show_locals(Debugger& debugger, Words&) { show_variables(debugger.view, false); }
void show_arguments(Debugger& debugger, Words&) { show_variables(debugger.view, true); }

void show_shared(Debugger& debugger, Words&) {
  if (!show_statics(debugger.view, true)) say("The kernel has no variables in shared memory.");
}

void show_globals(Debugger& debugger, Words&) {
  View& view = debugger.view;
  const StackFrame& kernel = view.stack().back();
  bool has_any = false;
  for (const SourceScope* scope : kernel.scopes) {
    for (const SourceVariable& each : scope->variables) {
      if (each.is_parameter)
        has_any |= show_arrays_behind(view, each.name,
                                      view.inspector.value_of(view.focus(), kernel, each));
    }
  }
  if (!show_statics(view, false) && !has_any) say("The kernel has no arrays in global memory.");
}

}  // namespace sim::debug
