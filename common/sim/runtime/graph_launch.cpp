#include "sim/runtime/graph_launch.hpp"

#include <algorithm>

#include "sim/runtime/runtime.hpp"

namespace sim {
namespace {

constexpr u64 kMostRounds = 250'000;

/// One launch of a graph. A conditional node keeps a copy, to queue a body when its turn has come.
class GraphLaunch {
 public:
  GraphLaunch(Runtime& runtime, u64 stream) : runtime_(runtime), stream_(stream) {}

  /// Gives the task that completes last.
  TaskPtr submit(const Graph& graph, const TaskPtr& start) const {
    std::vector<TaskPtr> tasks(graph.nodes.size());
    for (const u32 index : graph.order()) {
      const Graph::Node& node = graph.nodes[index];
      // The start comes last, because a kernel that starts early overlaps the first.
      std::vector<TaskPtr> after(node.after.size() + 1, start);
      std::ranges::transform(node.after, after.begin(),
                             [&](u32 earlier) { return tasks[earlier]; });
      tasks[index] = node.is_enabled ? submit(node.step, after) : submit(Work{}, after);
    }
    tasks.push_back(start);
    return submit(Work{}, tasks);
  }

 private:
  struct Choice {
    std::shared_ptr<Condition> condition;
    std::vector<Graph> bodies = {};
    std::weak_ptr<Task> end = {};  ///< What follows the node waits for this.
    u64 rounds = 0;
  };

  TaskPtr submit(Work work, const std::vector<TaskPtr>& after) const {
    const TaskPtr task = runtime_.streams.submit(std::move(work), after, stream_, true);
    // For the checkers, the host queued a body when it launched the graph.
    if (root_serial_) task->root_serial = *root_serial_;
    return task;
  }

  TaskPtr submit(const Graph::Step& step, std::vector<TaskPtr> after) const {
    GraphMemory& memory = runtime_.pools.graph_memory;
    if (step.condition) return submit_choice(step, after);
    switch (step.type()) {
      case cudaGraphNodeTypeGraph:
        return submit(*step.bodies.front(), submit(Work{}, after));
      case cudaGraphNodeTypeMemAlloc:
        return submit(memory.allocate(*step.allocation), after);
      case cudaGraphNodeTypeMemFree:
        return submit(memory.free(*step.allocation), after);
      case cudaGraphNodeTypeWaitEvent:
        after.push_back(runtime_.streams.events.at(step.event).last);
        return submit(Work{}, after);
      case cudaGraphNodeTypeEventRecord: {
        Event& event = runtime_.streams.events.at(step.event);
        event.capture.reset();
        return event.last = submit(Work{}, after);
      }
      default:
        return submit(step.work, after);
    }
  }

  TaskPtr submit_choice(const Graph::Step& step, const std::vector<TaskPtr>& after) const {
    const auto choice = std::make_shared<Choice>(Choice{step.condition});
    // The executable graph may be changed before the choice is made.
    for (const auto& body : step.bodies) choice->bodies.push_back(body->snapshot());
    TaskPtr end = submit(Work{}, {submit(deciding(choice), after)});
    choice->end = end;
    return end;
  }

  Work deciding(const std::shared_ptr<Choice>& choice) const {
    return {.action = [launch = *this, choice]() mutable { launch.decide(choice); }};
  }

  void decide(const std::shared_ptr<Choice>& choice) {
    Scheduler& scheduler = runtime_.device.scheduler;
    const Condition& condition = *choice->condition;
    const u32 value = value_of(condition);
    const std::size_t branch = condition.form == Condition::Form::Switch ? value : value == 0;
    if (branch >= choice->bodies.size()) return;
    if (++choice->rounds > kMostRounds) {
      unsupported("a while node that runs more than ", kMostRounds,
                  " times; it ends only when a kernel calls cudaGraphSetConditional with 0");
    }
    root_serial_ = scheduler.running().root_serial;
    TaskPtr last = submit(choice->bodies[branch], scheduler.running_task());
    if (condition.form == Condition::Form::While) last = submit(deciding(choice), {last});
    scheduler.postpone(choice->end.lock(), last);
  }

  u32 value_of(const Condition& condition) const {
    const Region& word = *condition.memory.find(condition.address);
    if (word.state[0] != 0) return read_as<u32>(word.data);
    runtime_.device.report.add(
        {FindingKind::UninitializedRead,
         "A conditional node of a graph reads its condition, which nothing has set in this launch.",
         {},
         {},
         "Call cudaGraphSetConditional in a kernel that the node depends on, or create the handle "
         "with cudaGraphCondAssignDefault."});
    return 0;
  }

  Runtime& runtime_;
  const u64 stream_;
  std::optional<u64> root_serial_;
};

}  // namespace

Condition::Condition(GlobalMemory& memory, std::optional<u32> default_value)
    : memory(memory), default_value(default_value) {
  const Region* word = memory.allocate(Region::Kind::Device, sizeof(u32));
  require(word != nullptr, cudaErrorMemoryAllocation);
  address = word->base;
}

Condition::~Condition() {
  if (Region* word = memory.find(address)) memory.release(*word);
}

void Condition::reset() const {
  Region& word = *memory.find(address);
  write_as(word.data, default_value.value_or(0));
  word.set_defined(0, sizeof(u32), default_value.has_value());
}

void launch_graph(Runtime& runtime, Stream& stream, Graph& executable) {
  Streams::forbid_capture(stream);
  runtime.pools.graph_memory.require_launchable(executable);
  std::vector<std::shared_ptr<Condition>> conditions;
  executable.for_each_node([&](const Graph::Node& node) {
    if (node.step.condition) conditions.push_back(node.step.condition);
    if (node.step.event) runtime.streams.events.at(node.step.event);
  });
  Work first;
  if (!conditions.empty()) {
    first.action = [conditions] { std::ranges::for_each(conditions, &Condition::reset); };
  }
  runtime.device.report.note_graph_launch();
  // The launches of one executable graph never overlap, whatever their streams.
  const TaskPtr start = runtime.streams.submit(
      std::move(first), {runtime.streams.end_of(stream), executable.last_launch}, stream.id);
  stream.last = executable.last_launch = GraphLaunch(runtime, stream.id).submit(executable, start);
}

}  // namespace sim
