#include <algorithm>
#include <utility>

#include "sim/debugger/commands.hpp"

namespace sim::debug {
namespace {

bool lies_in(Dim3 position, Dim3 size) {
  return position.x < size.x && position.y < size.y && position.z < size.z;
}

Block& running_block(Debugger& debugger, const Coordinates& here, Dim3 wanted) {
  if (!lies_in(wanted, here.grid_size))
    reject("There is no block ", wanted, " in a grid of size ", here.grid_size, ".");
  for (Block* block : debugger.view.inspector.memory.blocks) {
    const Coordinates at = coordinates_of(thread_of(*block, 0));
    if (at.launch == here.launch && at.block == wanted) return *block;
  }
  const bool has_ended = debugger.has_ended(here.launch, here.grid_size.index_of(wanted));
  reject("Block ", wanted, has_ended ? " has ended" : " has not started",
         ". To stop in it, type \"break LINE block ", wanted, "\" and then \"",
         has_ended ? "run" : "continue", "\".");
}

/// Threads of one block that do the same at the same line.
struct Company {
  Activity activity;
  SourceLine line;
  u32 barrier;
  std::vector<u32> threads = {};
};

std::vector<Company> companies_in(View& view, Block& block, u32 first = 0, u32 count = ~u32{0}) {
  std::vector<Company> companies;
  for (u32 index = first; index < thread_count(block) && index - first < count; ++index) {
    const Thread thread = thread_of(block, index);
    const std::vector<StackFrame> stack = view.inspector.stack_of(thread);
    Company own{activity_of(thread), stack.empty() ? SourceLine{} : stack[users_frame(stack)].line,
                0};
    if (own.activity == Activity::AtBarrier) own.barrier = barrier_of(thread);
    auto found = std::ranges::find_if(companies, [&](const Company& each) {
      return each.activity == own.activity && each.line == own.line && each.barrier == own.barrier;
    });
    if (found == companies.end()) found = companies.insert(found, own);
    found->threads.push_back(index);
  }
  return companies;
}

bool is_waiting(const Company& company) {
  return company.activity > Activity::Ready && company.activity != Activity::Exited;
}

std::string doing_of(const Company& company) {
  const std::string place = place_of(company.line);
  switch (company.activity) {
    case Activity::Running:
      return "running at " + place;
    case Activity::Ready:
      return "ready to run at " + place;
    case Activity::AtBarrier:
      return text("waiting at the barrier ",
                  company.barrier == 0 ? "" : text("number ", company.barrier, " "), "at ", place);
    case Activity::AtWarpCall:
      return "waiting for other lanes at " + place;
    case Activity::AtClusterBarrier:
      return "waiting for the cluster at " + place;
    case Activity::Exited:
      break;
  }
  return "exited";
}

void show_companies(Block& block, const std::vector<Company>& companies) {
  const Dim3 size = coordinates_of(thread_of(block, 0)).block_size;
  const auto name = [&](u32 index) {
    return size.volume() == size.x ? text(index) : text(size.position_of(index));
  };
  for (const Company& company : companies) {
    say(text(company.threads.size() == 1 ? "  thread " : "  threads ",
             ranges_of(company.threads, name), ": ", doing_of(company)));
  }
}

std::string title_of(Block& block) {
  const Coordinates at = coordinates_of(thread_of(block, 0));
  return text("Block ", at.block, " of ", at.kernel);
}

void show_warp(View& view, u32 warp) {
  Block& block = block_of(view.focus());
  say(text("Warp ", warp, warp == coordinates_of(view.focus()).warp ? ", in focus:" : ":"));
  show_companies(block, companies_in(view, block, warp * kWarpSize, kWarpSize));
}

}  // namespace

void change_focus(Debugger& debugger, Words& words) {
  View& view = debugger.view;
  const Coordinates here = coordinates_of(view.focus());
  Block* block = &block_of(view.focus());
  u64 index = here.block_size.index_of(here.thread);
  bool is_question = true;
  while (!words.empty()) {
    const std::string what(words.peek());
    if (what != "kernel" && what != "block" && what != "thread" && what != "warp" &&
        what != "lane") {
      if (what == "apply") reject("\"lanes EXPR\" shows a value for all threads of the warp.");
      reject("Name a block, a thread, a warp or a lane, as in \"block 1 thread 5\", not \"",
             words.take(), "\".");
    }
    words.accept(what);
    if (words.empty() || words.is_at_letter()) continue;
    is_question = false;
    if (what == "block") {
      block = &running_block(debugger, here, words.position());
    } else if (what == "thread") {
      const Dim3 position = words.position();
      if (!lies_in(position, here.block_size))
        reject("There is no thread ", position, " in a block of size ", here.block_size, ".");
      index = here.block_size.index_of(position);
    } else if (what == "warp") {
      index = u64{words.number("the number of a warp")} * kWarpSize;
    } else if (what == "lane") {
      const u32 lane = words.number("the number of a lane");
      if (lane >= kWarpSize) reject("The lanes of a warp are numbered from 0 to 31.");
      index = index / kWarpSize * kWarpSize + lane;
    } else {
      reject("The focus stays in this kernel. To stop in another, set a breakpoint there.");
    }
  }
  if (index >= thread_count(*block))
    reject("The block has only ", thread_count(*block), " threads, in warps of 32.");
  const Thread thread = thread_of(*block, index);
  if (is_question) return say(heading_of(thread));
  view.focus_on(thread);
  debugger.show_focus();
}

void show_threads(Debugger& debugger, Words&) {
  Block& block = block_of(debugger.view.focus());
  say(title_of(block) + ":");
  show_companies(block, companies_in(debugger.view, block));
}

void show_warps(Debugger& debugger, Words&) {
  for (u32 warp = 0; warp * kWarpSize < thread_count(block_of(debugger.view.focus())); ++warp)
    show_warp(debugger.view, warp);
}

void show_lanes(Debugger& debugger, Words&) {
  show_warp(debugger.view, coordinates_of(debugger.view.focus()).warp);
}

void show_barriers(Debugger& debugger, Words&) {
  View& view = debugger.view;
  view.focus();
  bool has_any = false;
  for (Block* block : view.inspector.memory.blocks) {
    std::vector<Company> companies = companies_in(view, *block);
    std::size_t waiting = 0;
    for (const Company& each : companies) waiting += is_waiting(each) ? each.threads.size() : 0;
    if (waiting == 0) continue;
    has_any = true;
    std::ranges::stable_partition(companies, is_waiting);
    say(text(title_of(*block), ", where ", waiting, " of ", thread_count(*block),
             " threads wait:"));
    show_companies(*block, companies);
  }
  if (!has_any) say("No thread waits at a barrier.");
}

void show_blocks(Debugger& debugger, Words&) {
  const Block* focused = &block_of(debugger.view.focus());
  std::optional<u32> launch;
  for (Block* block : debugger.view.inspector.memory.blocks) {
    const Coordinates at = coordinates_of(thread_of(*block, 0));
    if (std::exchange(launch, at.launch) != at.launch)
      say(text(at.kernel, ", a grid of ", at.grid_size, " blocks of ", at.block_size, " threads:"));
    say(text("  block ", at.block, " is running", block == focused ? ", in focus" : ""));
  }
}

}  // namespace sim::debug
