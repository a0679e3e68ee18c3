// The table of commands, their abbreviations, and the help.
#include "sim/debugger/commands.hpp"

#include <algorithm>
#include <span>

namespace sim::debug {
namespace {

struct Command {
  std::string_view name;
  std::string_view synonyms;  ///< Between spaces. Any start of a name that no other has works too.
  CommandHandler* handler;
  std::string_view arguments, summary;
  std::string_view details = {};
};

CommandHandler show_info, show_help;

template <char kWhat>
void focus_on_a(Debugger& debugger, Words& words) {
  const char* what = kWhat == 'b'   ? "block "
                     : kWhat == 't' ? "thread "
                     : kWhat == 'w' ? "warp "
                                    : "lane ";
  const std::string line = what + words.take_rest();
  Words whole(line);
  change_focus(debugger, whole);
}

constexpr std::string_view kAboutPlaces =
    "PLACE is a line, FILE:LINE or a function. The program stops once for each warp that comes\n"
    "there, with the first thread that fits in focus. Examples:\n"
    "  break 12\n  break sum_kernel block 3\n  break 12 block (1,2) thread 5\n  break 12 if i == n "
    "- 1";
constexpr std::string_view kAboutExpressions =
    "EXPR is an expression of C without calls or assignments. It may use threadIdx, blockIdx,\n"
    "blockDim, gridDim, warpSize, $warp, $lane, and earlier results such as $1. data[4]@8 is the\n"
    "eight elements from data[4] on. /x prints in hexadecimal, /t in binary, /d with a sign, /u\n"
    "without one, and /c as a character.";
constexpr std::string_view kAboutSteps =
    "All lanes of the warp that are at the same place move together. Other warps run when it is\n"
    "their turn, as at a barrier, but do not stop at breakpoints meanwhile.";
constexpr std::string_view kAboutWatching =
    "Memory is watched for all threads, and EXPR may be an array or data[0]@n. A variable that is\n"
    "not in memory is watched for the thread in focus. block, thread and if may follow as for "
    "break.";

constexpr Command kCommands[] = {
    {"run", " r ", run_program, "", "Run the program from its start"},
    {"start", "", start_program, "", "The same, and stop at the first line of the first kernel"},
    {"continue", " c fg ", continue_program, "[N]", "Go on, to the Nth time at this breakpoint"},
    {"next", " n ", step_over, "[N]", "Run to the thread's next line", kAboutSteps},
    {"step", " s ", step_into, "[N]", "The same, but into the functions that it calls",
     kAboutSteps},
    {"finish", " fin ", finish_call, "",
     "Run until the function returns, or the whole kernel ends"},
    {"until", " u advance ", run_until, "[PLACE]",
     "Run until the thread is there, or has left the loop"},
    {"other", "", go_to_other_side, "", "Go to the other access of the race",
     "A race is found at its second access. To reach the first, the program runs again, twice."},
    {"break", " b br ", set_breakpoint, "PLACE [block B] [thread T] [if EXPR]", "Stop there",
     kAboutPlaces},
    {"tbreak", "", set_temporary_breakpoint, "PLACE ...", "Stop there once", kAboutPlaces},
    {"watch", "", watch_writes, "EXPR", "Stop when it changes", kAboutWatching},
    {"rwatch", "", watch_reads, "EXPR", "Stop when it is read", kAboutWatching},
    {"awatch", "", watch_accesses, "EXPR", "Stop when it is read or written", kAboutWatching},
    {"condition", "", set_condition, "N [EXPR]", "Change the condition of breakpoint N"},
    {"ignore", "", ignore_hits, "N COUNT", "Pass breakpoint N so many times"},
    {"delete", " d ", delete_breakpoints, "[N...]", "Delete these breakpoints, or all"},
    {"disable", " dis ", disable_breakpoints, "[N...]", "Turn them off"},
    {"enable", "", enable_breakpoints, "[N...]", "Turn them on again"},
    {"print", " p inspect ", print_value, "[/x] EXPR", "Show its value in the thread in focus",
     kAboutExpressions},
    {"lanes", "", print_lanes, "[/x] EXPR", "Show its value in each lane of the warp",
     kAboutExpressions},
    {"display", "", add_display, "[/x] EXPR", "Show it at every stop", kAboutExpressions},
    {"undisplay", "", delete_displays, "[N...]", "Stop showing these, or all"},
    {"ptype", " whatis ", print_type, "EXPR", "Show its type"},
    {"info", " i ", show_info, "TOPIC", "Show one of the topics below"},
    {"list", " l ", list_source, "[PLACE | FIRST,LAST]", "Show the source"},
    {"backtrace", " bt where ", show_backtrace, "[N]", "Show the calls that led here"},
    {"frame", " f ", choose_frame, "[N]", "Look at one of those calls"},
    {"up", "", go_up, "[N]", "Look at the caller"},
    {"down", "", go_down, "[N]", "Look at the function that was called"},
    {"thread", " t ", focus_on_a<'t'>, "[T]",
     "Put a thread of this block in focus, as 5 or (5,1,0)"},
    {"block", "", focus_on_a<'b'>, "[B] [thread T]", "The same for another block that is running"},
    {"warp", "", focus_on_a<'w'>, "[N] [lane N]", "The same by the number of its warp"},
    {"lane", "", focus_on_a<'l'>, "[N]", "The same for a lane of this warp"},
    {"cuda", "", change_focus, "block B thread T", "The same in cuda-gdb's words"},
    {"kill", " k ", kill_program, "", "End the program"},
    {"help", " h ? ", show_help, "[COMMAND]", "Explain a command"},
    {"quit", " q exit ", quit_session, "", "Leave the debugger"},
};

constexpr Command kTopics[] = {
    {"locals", " lo ", show_locals, "", "The variables of this function"},
    {"args", "", show_arguments, "", "Its parameters"},
    {"shared", "", show_shared, "", "The block's shared memory"},
    {"globals", " variables ", show_globals, "",
     "The arrays that the kernel was given, and global variables"},
    {"barriers", "", show_barriers, "", "Who waits at which barrier, and for whom"},
    {"threads", "", show_threads, "", "Where each thread of the block is"},
    {"warps", "", show_warps, "", "The same, warp by warp"},
    {"lanes", "", show_lanes, "", "The same for this warp"},
    {"blocks", " kernels ", show_blocks, "", "The kernels and blocks that are running"},
    {"breakpoints", " b br watchpoints ", show_breakpoints, "", "The breakpoints and watchpoints"},
};

/// What gdb can do and this debugger cannot, with what to do in its place.
constexpr std::pair<std::string_view, std::string_view> kMissing[] = {
    {" set call jump return ", "The debugger does not change values or call functions."},
    {" x ", "Show memory with print, as in \"print data[0]@8\" or \"print *(int*)0x7f00@4\"."},
    {" stepi si nexti ni disassemble ",
     "The debugger goes by lines. \"./course inspect\" shows the PTX."},
};

bool lists(std::string_view words, std::string_view word) {
  return words.find(text(" ", word, " ")) != std::string_view::npos;
}

const Command& find_command(std::span<const Command> table, std::string_view word,
                            const char* kind) {
  const Command* found = nullptr;
  std::set<std::string> fitting;
  for (const Command& command : table) {
    if (command.name == word || lists(command.synonyms, word)) return command;
    if (!command.name.starts_with(word)) continue;
    found = &command;
    fitting.emplace(command.name);
  }
  for (const auto& [words, advice] : kMissing) {
    if (lists(words, word) && table.data() == kCommands) reject(advice);
  }
  if (fitting.size() == 1) return *found;
  if (fitting.empty()) reject("There is no ", kind, " \"", word, "\". \"help\" lists them.");
  reject("Which ", kind, " do you mean: ", listing(fitting), "?");
}

void show_info(Debugger& debugger, Words& words) {
  words.accept("cuda");
  if (words.empty()) reject("Name a topic, as in \"info locals\". \"help info\" lists them.");
  const Command& topic = find_command(kTopics, words.take(), "topic");
  words.expect_end();
  topic.handler(debugger, words);
}

std::string usage_of(const Command& command, std::string_view prefix = "") {
  constexpr std::size_t kColumn = 28;
  std::string usage = text("  ", prefix, command.name, " ", command.arguments);
  if (usage.size() >= kColumn) usage += "\n" + std::string(kColumn, ' ');
  usage.resize(std::max(usage.size(), kColumn), ' ');
  return text(usage, command.summary);
}

void show_help(Debugger&, Words& words) {
  const Command* wanted =
      words.empty() ? nullptr : &find_command(kCommands, words.take(), "command");
  for (const Command& command : kCommands) {
    if (!wanted || wanted == &command) say(usage_of(command));
  }
  if (!wanted || wanted->name == "info") {
    for (const Command& topic : kTopics) say(usage_of(topic, "info "));
  }
  if (wanted && !wanted->details.empty()) say(text(wanted->details));
  if (wanted) return;
  say("Commands can be shortened as in gdb: b, r, n, s, c, p, bt. An empty line repeats a step.\n"
      "Ctrl-C interrupts a kernel. \"help break\" and \"help print\" have examples.");
}

const Command& command_in(std::string_view line, std::size_t& length) {
  length = std::ranges::find_if_not(line, [](u8 letter) { return std::isalpha(letter) != 0; }) -
           line.begin();
  if (length == 0) length = std::min(line.find(' '), line.size());
  return find_command(kCommands, line.substr(0, length), "command");
}

}  // namespace

void run_command(Debugger& debugger, const std::string& line) {
  const std::vector<std::string>& typed = debugger.session.typed;
  if (line.starts_with('#') || (line.empty() && (!is_interactive() || typed.empty()))) return;
  const std::string meant = line.empty() ? typed.back() : line;
  if (meant.starts_with('#')) return;
  std::size_t length = 0;
  const Command& command = command_in(meant, length);
  if (line.empty() && !lists(" next step continue until finish list up down ", command.name))
    return;
  const bool goes_on_listing = line.empty() && command.name == "list";
  Words words(goes_on_listing ? "" : std::string_view(meant).substr(length));
  command.handler(debugger, words);
}

}  // namespace sim::debug
