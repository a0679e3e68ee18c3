#include "sim/runtime/streams.hpp"

#include <algorithm>

namespace sim {
namespace {

constexpr const char* kSpoiltCapture = "An earlier call failed during this capture, and spoilt it.";

bool is_blocking(const Stream& stream) { return (stream.flags & cudaStreamNonBlocking) == 0; }

/// For each host thread, since one thread's waiting does not hold back the copies of another.
Clock& copies_awaited_by_thread() {
  thread_local Clock copies;
  return copies;
}

}  // namespace

cudaStream_t Streams::create(unsigned flags, int priority) {
  cudaStream_t handle = created_.add({{}, 0, flags, priority});
  created_.at(handle).id = created_.number_of(handle);
  return handle;
}

void Streams::destroy(cudaStream_t handle) {
  const Stream& stream = created_.at(handle);
  TaskPtr& left_over = is_blocking(stream) ? destroyed_blocking_ : destroyed_other_;
  left_over = submit(Work{}, {left_over, stream.last}, stream.id);
  created_.remove(handle);
}

Stream& Streams::at(cudaStream_t handle) {
  if (handle == cudaStreamPerThread) {
    cudaStream_t& own = per_thread_[std::this_thread::get_id()];
    handle = own = own ? own : create(cudaStreamDefault, 0);
  }
  return !handle || handle == cudaStreamLegacy ? default_ : created_.at(handle);
}

/// The default stream and the blocking streams wait for each other.
std::vector<TaskPtr> Streams::predecessors(const Stream& stream) {
  std::vector<TaskPtr> after{stream.last};
  if (&stream != &default_) {
    if (is_blocking(stream)) after.push_back(default_.last);
    return after;
  }
  after.push_back(destroyed_blocking_);
  for (const auto& [id, other] : created_.objects) {
    if (!is_blocking(other)) continue;
    if (other.is_capturing()) {
      other.capture->invalidated = true;
      reject(cudaErrorStreamCaptureImplicit,
             "It uses the default stream, which would have to wait for a stream that is being "
             "captured. Give it that stream.");
    }
    after.push_back(other.last);
  }
  return after;
}

TaskPtr Streams::submit(Work work, const std::vector<TaskPtr>& after, u64 stream, bool from_graph) {
  const auto task = std::make_shared<Task>();
  if (device_.sticky_error != cudaSuccess) {
    task->complete = true;
    return task;
  }
  if (work.launch.kernel) device_.record(work.launch, stream, false, from_graph);
  task->copies = copies_awaited_by_thread();
  for (const TaskPtr& earlier : after) {
    if (earlier) task->copies.join(earlier->copies);
  }
  if (work.copy) {
    work.copy->stream = stream;
    work.copy->duplex = copy_order_.add(*work.copy, task->copies);
    device_.report.add(*work.copy);
    if (work.copy->direction != std::string_view("device-to-device"))
      task->host_bytes = work.copy->bytes;
  }
  task->from_graph = from_graph;
  task->is_library_call = work.library_call.has_value();
  page_watch_.add(task, work);
  device_.observers.tell(&Observer::queued, *task, after);
  task->launch = std::move(work.launch);
  task->action = std::move(work.action);
  if (work.library_call) task->actor = *work.library_call;
  task->known = host_knows_;
  device_.scheduler.submit(task, after);
  return task;
}

void Streams::enqueue(Stream& stream, Work work) {
  if (stream.is_capturing()) return capture(stream, {std::move(work)});
  stream.last = submit(std::move(work), predecessors(stream), stream.id);
}

void Streams::capture(Stream& stream, Graph::Step step) {
  const Capture& capture = *stream.capture;
  require(!capture.invalidated, cudaErrorStreamCaptureInvalidated, kSpoiltCapture);
  stream.last_nodes = {capture.graph->add({std::move(step), stream.last_nodes, capture.id})};
}

void Streams::record(Event& event, Stream& stream) {
  if (!stream.is_capturing()) stream.last = end_of(stream);
  static_cast<Position&>(event) = stream;
  if (!stream.is_capturing()) event.capture.reset();
}

void Streams::wait_for(Stream& stream, const Event& event) {
  if (!event.is_capturing()) {
    if (stream.is_capturing()) return require(!event.last, cudaErrorStreamCaptureIsolation);
    stream.last = submit(Work{}, {end_of(stream), event.last}, stream.id);
    return;
  }
  if (!stream.is_capturing()) {
    require(&stream != &default_, cudaErrorStreamCaptureImplicit);
    stream.capture = event.capture;
    stream.last_nodes.clear();
  }
  require(stream.capture == event.capture, cudaErrorStreamCaptureMerge);
  stream.last_nodes.insert(stream.last_nodes.end(), event.last_nodes.begin(),
                           event.last_nodes.end());
}

void Streams::begin_capture(Stream& stream, cudaStreamCaptureMode mode, cudaGraph_t into) {
  require(&stream != &default_, cudaErrorStreamCaptureUnsupported,
          "The default stream cannot be captured. Create one.");
  require(!stream.is_capturing(), cudaErrorIllegalState);
  cudaGraph_t graph = into ? into : graphs.add(std::make_shared<Graph>());
  stream.capture =
      std::make_shared<Capture>(Capture{graphs.at(graph), graph, ++captures_, stream.id, mode});
  stream.capture->owns_graph = !into;
  ++stream.capture->graph->open_captures;
  stream.last_nodes.clear();
}

cudaGraph_t Streams::end_capture(Stream& stream) {
  require(stream.is_capturing(), cudaErrorIllegalState);
  Capture& capture = *stream.capture;
  require(capture.origin == stream.id, cudaErrorStreamCaptureUnmatched);
  capture.ended = true;
  --capture.graph->open_captures;
  // Every branch must lead back into the stream that began the capture.
  const bool is_joined = capture.graph->all_lead_to(stream.last_nodes, capture.id);
  // The program's handle alone decides how long the graph and its allocations last.
  capture.graph.reset();
  if (capture.owns_graph && (capture.invalidated || !is_joined)) graphs.remove(capture.handle);
  require(!capture.invalidated, cudaErrorStreamCaptureInvalidated, kSpoiltCapture);
  require(is_joined, cudaErrorStreamCaptureUnjoined,
          "Another stream has joined the capture, and this one has not waited for its end.");
  return capture.handle;
}

void Streams::forbid_capture(const Position& position) {
  if (!position.is_capturing()) return;
  position.capture->invalidated = true;
  reject(cudaErrorStreamCaptureUnsupported,
         "A stream is being captured, and a graph cannot hold a wait by the host or a plain "
         "allocation. Make this call before the capture or after it.");
}

cudaStreamCaptureMode& Streams::capture_mode_of_thread() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

void Streams::forbid_unsafe_call() const {
  const cudaStreamCaptureMode own = capture_mode_of_thread();
  if (own == cudaStreamCaptureModeRelaxed) return;
  for (const auto& [id, stream] : created_.objects) {
    if (!stream.is_capturing() || stream.capture->mode == cudaStreamCaptureModeRelaxed) continue;
    const bool both_global = own == cudaStreamCaptureModeGlobal && stream.capture->mode == own;
    if (both_global || stream.capture->thread == std::this_thread::get_id()) forbid_capture(stream);
  }
}

TaskPtr Streams::end_of(Stream& stream) {
  forbid_capture(stream);
  return submit(Work{}, predecessors(stream), stream.id);
}

TaskPtr Streams::end_of_all() {
  for (const auto& [id, stream] : created_.objects) forbid_capture(stream);
  return end_of_uncaptured();
}

TaskPtr Streams::end_of_uncaptured() {
  forbid_unsafe_call();
  std::vector<TaskPtr> after{default_.last, destroyed_blocking_, destroyed_other_};
  for (const auto& [id, stream] : created_.objects) after.push_back(stream.last);
  return submit(Work{}, after, 0);
}

void Streams::note_observed(const Task& task) {
  host_knows_.join(task.known);
  device_.observers.tell(&Observer::host_waited_for, task);
  copies_awaited_by_thread().join(task.copies);
}

void Streams::reset() {
  copy_order_.forget();
  default_ = {};
  created_.objects.clear();
  per_thread_.clear();
  events.objects.clear();
  graphs.objects.clear();
}

}  // namespace sim
