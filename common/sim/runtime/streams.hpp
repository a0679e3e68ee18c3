// The host's streams, events and graphs, as dependencies between the scheduler's tasks.
#pragma once

#include <thread>

#include "sim/machine/device.hpp"
#include "sim/runtime/copy_order.hpp"
#include "sim/runtime/graph.hpp"
#include "sim/runtime/handles.hpp"
#include "sim/runtime/page_watch.hpp"

namespace sim {

/// A graph while streams are captured into it.
struct Capture {
  std::shared_ptr<Graph> graph;
  cudaGraph_t handle = nullptr;
  u64 id = 0;
  u64 origin = 0;  ///< The stream that began it.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread = std::this_thread::get_id();
  bool owns_graph = true;  ///< Otherwise the program gave it one to add to.
  bool invalidated = false;
  bool ended = false;
};

/// A point in a stream. An event is one of these.
struct Position {
  TaskPtr last;
  std::shared_ptr<Capture> capture;
  std::vector<u32> last_nodes;

  bool is_capturing() const { return capture && !capture->ended; }
};

struct Stream : Position {
  u64 id = 0;
  unsigned flags = 0;
  int priority = 0;
  std::vector<cudaGraphNode_t> shown_nodes = {};  ///< `last_nodes`, as the program last saw them.
  std::vector<u64> shown_edges = {};
  LaunchAttributes attributes = {};
};

struct Event : Position {
  unsigned flags = 0;
};

/// Turns the order that streams and events promise into dependencies between tasks.
class Streams {
 public:
  Streams(Device& device, PageWatch& page_watch) : device_(device), page_watch_(page_watch) {}

  cudaStream_t create(unsigned flags, int priority);
  void destroy(cudaStream_t handle);
  Stream& at(cudaStream_t handle);

  void enqueue(Stream& stream, Work work);
  /// Adds a node to the graph of a stream that is being captured.
  static void capture(Stream& stream, Graph::Step step);
  /// For work that follows other tasks than the end of its stream.
  TaskPtr submit(Work work, const std::vector<TaskPtr>& after, u64 stream, bool from_graph = false);
  void record(Event& event, Stream& stream);
  void wait_for(Stream& stream, const Event& event);

  void begin_capture(Stream& stream, cudaStreamCaptureMode mode, cudaGraph_t into = nullptr);
  cudaGraph_t end_capture(Stream& stream);
  /// Waiting makes no sense during a capture, and spoils it.
  static void forbid_capture(const Position& position);
  /// Likewise for a call that a graph could not repeat, as far as the modes of capture forbid it.
  void forbid_unsafe_call() const;
  static cudaStreamCaptureMode& capture_mode_of_thread();

  /// A task that completes after everything queued so far, in one stream or in all.
  TaskPtr end_of(Stream& stream);
  TaskPtr end_of_all();
  /// For freeing memory, which a relaxed capture allows.
  TaskPtr end_of_uncaptured();
  /// The host has seen this task complete, so whatever it queues from now on comes after it.
  void note_observed(const Task& task);

  void reset();

  Handles<Event, cudaEvent_t> events;
  Handles<std::shared_ptr<Graph>, cudaGraph_t, cudaErrorInvalidValue> graphs;

 private:
  std::vector<TaskPtr> predecessors(const Stream& stream);

  Device& device_;
  PageWatch& page_watch_;
  Stream default_;
  Handles<Stream, cudaStream_t> created_;
  std::map<std::thread::id, cudaStream_t> per_thread_;
  TaskPtr destroyed_blocking_, destroyed_other_;  ///< The work left in destroyed streams.
  Clock host_knows_;
  CopyOrder copy_order_;
  u64 captures_ = 0;
};

}  // namespace sim
