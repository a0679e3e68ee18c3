#include <algorithm>

#include "sim/debugger/commands.hpp"

namespace sim::debug {
namespace {

constexpr u32 kListedLines = 10;
constexpr u32 kUsualFrames = 50;

void show_selected_frame(View& view) {
  say(text("#", view.frame_number(), "  ", view.describe(view.frame())));
  view.show_source_line();
}

void move_among_frames(View& view, Words& words, bool upwards) {
  const std::size_t count = words.empty() ? 1 : words.number("a count");
  words.expect_end();
  const std::size_t room =
      upwards ? view.stack().size() - 1 - view.frame_number() : view.frame_number();
  if (!view.stack().empty() && room == 0)
    reject(upwards ? "This is the kernel, the outermost frame." : "This is the innermost frame.");
  view.select_frame(upwards ? view.frame_number() + std::min(count, room)
                            : view.frame_number() - std::min(count, room));
  show_selected_frame(view);
}

SourceLine start_around(SourceLine line) {
  return {line.file, std::max(line.number, kListedLines / 2 + 1) - kListedLines / 2};
}

}  // namespace

void show_backtrace(Debugger& debugger, Words& words) {
  View& view = debugger.view;
  const std::size_t most = words.empty() ? kUsualFrames : words.number("a count");
  words.expect_end();
  const std::vector<StackFrame>& stack = view.stack();
  for (std::size_t number = 0; number < std::min(most, stack.size()); ++number)
    say(text("#", number, "  ", view.describe(stack[number])));
  if (most < stack.size()) say(text("\"backtrace ", stack.size(), "\" shows all frames."));
}

void choose_frame(Debugger& debugger, Words& words) {
  const std::size_t number =
      words.empty() ? debugger.view.frame_number() : words.number("a frame's number");
  words.expect_end();
  debugger.view.select_frame(number);
  show_selected_frame(debugger.view);
}

void go_up(Debugger& debugger, Words& words) { move_among_frames(debugger.view, words, true); }
void go_down(Debugger& debugger, Words& words) { move_among_frames(debugger.view, words, false); }

void list_source(Debugger& debugger, Words& words) {
  View& view = debugger.view;
  std::string wanted = words.take_rest();
  std::erase(wanted, ' ');
  const SourceLine current = view.has_frame() ? view.frame().line : SourceLine{};
  const std::size_t comma = wanted.find(',', wanted.rfind('>') + 1);
  SourceLine first{view.listed_file, view.next_listed_line};
  if (!wanted.empty()) {
    first = spot_named(wanted.substr(0, comma), view.current_file()).line;
    if (comma == std::string::npos) first = start_around(first);
  } else if (first.number == 0) {
    first = start_around(current.file ? current : first_kernel());
  }
  const u32 last = comma == std::string::npos
                       ? first.number + kListedLines - 1
                       : Words::whole_number(wanted.substr(comma + 1), "a last line");
  const auto length = static_cast<u32>(lines_of(*first.file).size());
  if (first.number > length) reject(file_name(*first.file), " ends at line ", length, ".");
  if (last < first.number) reject("The last line comes before the first.");
  SourceLine line = first;
  for (; line.number <= std::min(last, length); ++line.number)
    say(text(line == current ? "=>" : "  ", listed(line)));
  view.listed_file = line.file;
  view.next_listed_line = line.number;
}

}  // namespace sim::debug
