// The state behind the exported functions.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>

#include "sim/observers/far_end.hpp"
#include "sim/observers/grid_survey.hpp"
#include "sim/observers/guesser.hpp"
#include "sim/observers/idle_pass.hpp"
#include "sim/observers/input_sweeps.hpp"
#include "sim/observers/last_arrival.hpp"
#include "sim/observers/open_barrier.hpp"
#include "sim/observers/partial_results.hpp"
#include "sim/observers/progress.hpp"
#include "sim/observers/race_checker.hpp"
#include "sim/observers/register_checker.hpp"
#include "sim/observers/sample_log.hpp"
#include "sim/observers/short_pass.hpp"
#include "sim/observers/slot_leaper.hpp"
#include "sim/observers/stream_checker.hpp"
#include "sim/observers/ticket_leaper.hpp"
#include "sim/observers/wiped_results.hpp"
#include "sim/observers/work_counter.hpp"
#include "sim/runtime/array.hpp"
#include "sim/runtime/context.hpp"
#include "sim/runtime/failed_calls.hpp"
#include "sim/runtime/memory_pools.hpp"
#include "sim/runtime/missing_waits.hpp"
#include "sim/runtime/registry.hpp"
#include "sim/runtime/settings.hpp"
#include "sim/runtime/streams.hpp"

namespace sim {

/// Queued work runs when the host waits for it, and no sooner. So a program that forgets to wait
/// reads stale results, as it would with a GPU.
class Runtime {
 public:
  static Runtime& instance();

  /// Runs the body of an API function under the lock, and turns what it throws into an error code.
  /// Once a kernel's fault is known, only bodies marked `despite_fault` run.
  cudaError_t call(const std::function<void(Runtime&)>& body, bool despite_fault);

  void enqueue(cudaStream_t stream, Work work) {
    streams.enqueue(streams.at(stream), std::move(work));
  }
  /// Blocks until the task is complete or, given null, until all are.
  void finish(const TaskPtr& task, bool is_observed = false);
  /// The same for one task, as the program sees it. Throws ApiError if a kernel has faulted.
  void wait(const TaskPtr& task);
  /// Runs what the task needs, as far as that goes without waiting for the host.
  void advance(const TaskPtr& task);
  /// Throws cudaErrorNotReady in place of blocking.
  void poll(const TaskPtr& task);
  void reset();

  /// For cudaGetLastError and cudaPeekAtLastError.
  cudaError_t tell_last_error();

  /// Writes the report where the settings say.
  void publish();

  const Settings settings;
  Device device;
  RegisterChecker register_checker;
  WorkCounter work_counter;
  RaceChecker race_checker{device};
  HostRaceChecker host_race_checker{device};
  StreamChecker stream_checker{device};
  SampleLog sample_log{device};
  TicketLeaper ticket_leaper{device};
  FarEnd far_end{device};
  GridSurvey grid_survey{device};
  Guesser guesser{device};
  InputSweeps input_sweeps;
  IdlePass idle_pass{device};
  ShortPass short_pass{device};
  WipedResults wiped_results;
  LastArrival last_arrival;
  OpenBarrier open_barrier;
  SlotLeaper slot_leaper;
  PartialResults partial_results{device};
  Progress progress{device};
  PageWatch page_watch{device, host_race_checker};
  FailedCalls failed_calls{device.report};
  MissingWaits missing_waits{device};
  Registry registry;
  Streams streams;
  MemoryPools pools;
  Handles<Array, cudaArray_t> arrays;
  Handles<Graph, cudaGraphExec_t, cudaErrorInvalidValue> executable_graphs;
  std::set<std::string> unreviewed_kernels;  ///< Launched since the device was last idle.
  bool has_callbacks = false;
  bool was_reset = false;
  unsigned device_flags = cudaDeviceMapHost;
  std::recursive_timed_mutex mutex;

 private:
  Runtime();

  void run_in_background();
  static void keep_working_after_fork();

  u64 calls_ = 0;

  bool fault_is_known_ = false;  ///< As on a GPU, a fault shows when the host next waits.
  bool runs_in_background_ = false;
};

template <class Body>
cudaError_t api(Body body) {
  return Runtime::instance().call(std::ref(body), false);
}

/// For calls that do not need a working device.
template <class Body>
cudaError_t api_despite_fault(Body body) {
  return Runtime::instance().call(std::ref(body), true);
}

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

/// Reports a finding when the host touches device memory. Others may replace the signal handler at
/// any time, so call this often.
void watch_for_host_access();

/// The shape that the attributes of a launch ask for, if any.
std::optional<Dim3> cluster_in(const cudaLaunchConfig_t& config);

Work make_launch(Runtime& runtime, const void* function, dim3 grid, dim3 block, void** arguments,
                 std::size_t shared_bytes, bool cooperative = false,
                 std::optional<Dim3> cluster = {});

}  // namespace sim
