#include "sim/runtime/runtime.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <thread>

namespace sim {
namespace {

using namespace std::chrono_literals;

// Both count yields of waiting threads with no change to memory.
constexpr u64 kPatience = 4000;
constexpr u64 kYieldsInDeadlock = 400'000;
constexpr auto kPatienceWithHost = 5s;
constexpr std::chrono::microseconds kPause = 200us;
constexpr std::chrono::microseconds kSilenceBeforeStart = 250ms;
constexpr u64 kMaxQueued = 4096;

const pid_t loading_process = getpid();

[[gnu::destructor]] void publish_at_exit() {
  if (getpid() != loading_process) return;
  Runtime& runtime = Runtime::instance();
  const std::unique_lock lock(runtime.mutex, 1s);
  if (!lock) return;
  runtime.page_watch.suspend();
  runtime.missing_waits.conclude();
  runtime.failed_calls.conclude();
  if (runtime.settings.report_path.empty() && runtime.device.report.was_timed()) {
    std::fputs("note: the simulator measures no time; cudaEventElapsedTime gave a placeholder.\n",
               stderr);
  }
  runtime.publish();
}

}  // namespace

cudaError_t refuse(const std::string& what) {
  return api_despite_fault([&](Runtime&) { throw Unsupported(what); });
}

cudaError_t fail(const ApiError& error) {
  return api_despite_fault([&](Runtime&) { reject(error.code, error.reason); });
}

Runtime::Runtime()
    : settings(Settings::from_environment()),
      device(settings.capability.value_or(75), settings.seed),
      registry(device, settings.capability),
      streams(device, page_watch) {
  device.checks_only_bounds = device.memory.starts_defined = settings.is_fast;
  if (!settings.is_fast) {
    for (Observer* observer : std::initializer_list<Observer*>{&register_checker, &work_counter,
                                                               &race_checker, &host_race_checker}) {
      device.observers.attach(*observer);
    }
  }
  if (settings.shows_progress) device.observers.attach(progress);
  host_race_checker.site_of = [this](const void* next_instruction) {
    return device.report.site_id(HostStack::of_call(next_instruction).line());
  };
  device.schedule = settings.schedule;
  device.declarations.variable_on_host = [this](u64 address) { return registry.name_at(address); };
  device.declarations.folder = settings.nvcc_files;
  keep_working_after_fork();
  if (settings.multiprocessors)
    device.model.multiprocessors = static_cast<int>(*settings.multiprocessors);
  device.max_block_steps = settings.max_block_steps;
  device.cores = static_cast<u32>(settings.cores);
}

/// A copy of the process has none of its other threads, so none may hold the lock at that moment.
void Runtime::keep_working_after_fork() {
  pthread_atfork([] { instance().mutex.lock(); }, [] { instance().mutex.unlock(); },
                 [] {
                   std::construct_at(&instance().mutex);
                   instance().runs_in_background_ = false;
                 });
}

Runtime& Runtime::instance() {
  // Never destroyed: programs call the runtime from their own static destructors.
  static Runtime& runtime = *new Runtime;
  return runtime;
}

cudaError_t Runtime::call(const std::function<void(Runtime&)>& body, bool despite_fault) {
  const std::lock_guard lock(mutex);
  page_watch.suspend();
  cudaError_t error = cudaSuccess;
  try {
    require(despite_fault || !fault_is_known_, device.sticky_error);
    if (!despite_fault) use_some_context();
    body(*this);
  } catch (const ApiError& failure) {
    error = failure.code;
    // A kernel's fault has a finding of its own, and a query only answers that work is left.
    const bool is_answer = error == cudaErrorNotReady && failure.reason.empty();
    if (error != device.sticky_error && !is_answer) failed_calls.add(failure);
  } catch (const Unsupported& limit) {
    device.report.add_unsupported(limit.what());
    error = cudaErrorNotSupported;
  } catch (const std::bad_alloc&) {
    device.report.add_unsupported("a program that needs more memory than the host has");
    error = cudaErrorMemoryAllocation;
  }
  ++calls_;
  FailedCalls::note_return();
  if (device.scheduler.unfinished() > kMaxQueued) device.scheduler.run(kPatience, nullptr, true);
  progress.pause();
  if (!device.scheduler.idle() && !runs_in_background_ &&
      (has_callbacks || device.memory.is_shared_with_host())) {
    runs_in_background_ = true;
    std::thread(&Runtime::run_in_background, this).detach();
  }
  // Running a kernel tells more about such a variable, if anything is left of it.
  if (device.scheduler.idle()) {
    for (const std::string& kernel : std::exchange(unreviewed_kernels, {}))
      report_variables_never_set(device, kernel);
  }
  if (failed_calls.take_news() || device.report.has_unread()) publish();
  page_watch.resume();
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

cudaError_t Runtime::tell_last_error() {
  const cudaError_t error = last_error();
  if (error != cudaSuccess) call([&](Runtime&) { failed_calls.note_asked(error); }, true);
  return error;
}

/// The host may wait for a flag in memory or for a callback, without calling the runtime again.
void Runtime::run_in_background() {
  std::unique_lock lock(mutex);
  for (bool started = false; !device.scheduler.idle();) {
    const u64 calls = calls_;
    lock.unlock();
    std::this_thread::sleep_for(started ? kPause : kSilenceBeforeStart);
    lock.lock();
    if (!started && calls_ != calls) continue;
    page_watch.suspend();
    device.scheduler.run(kPatience / 16);
    page_watch.resume();
    progress.pause();
    started = true;
    if (device.report.has_unread()) publish();
  }
  runs_in_background_ = false;
}

void Runtime::finish(const TaskPtr& task, bool is_observed) {
  auto last_change = std::chrono::steady_clock::now();
  for (u64 waited = 0;;) {
    const u64 changes = device.changes;
    device.scheduler.run(kPatience, task, is_observed);
    if (device.scheduler.idle() || (task && task->complete)) return;
    const auto now = std::chrono::steady_clock::now();
    if (device.changes != changes) {
      waited = 0;
      last_change = now;
    }
    waited += kPatience;
    const bool host_may_answer = device.idle.polls_host && now - last_change < kPatienceWithHost;
    if (waited >= kYieldsInDeadlock && !host_may_answer) return device.scheduler.give_up();

    mutex.unlock();  // Another thread of the host may be about to queue what is awaited.
    std::this_thread::sleep_for(kPause);
    mutex.lock();
  }
}

void Runtime::wait(const TaskPtr& task) {
  if (task) finish(task, true);
  progress.pause();
  // From here on the host could read what the blocks that were left out should have written.
  if (device.ration && device.ration->sampled_grids > 0 && device.memory.is_shared_with_host()) {
    device.ration->give_up();
  }
  device.flush_printed();
  missing_waits.forget_upload();
  if (task) missing_waits.waited_for(*task);
  if (device.scheduler.idle()) missing_waits.forget_unfinished();
  fault_is_known_ = device.sticky_error != cudaSuccess;
  require(!fault_is_known_, device.sticky_error);
  if (task) streams.note_observed(*task);
}

void Runtime::advance(const TaskPtr& task) { device.scheduler.run(kPatience, task); }

void Runtime::poll(const TaskPtr& task) {
  if (task) advance(task);
  require(!task || task->complete, cudaErrorNotReady);
  wait(task);
}

void Runtime::reset() {
  device.flush_printed();
  device.scheduler.abandon(cudaSuccess);
  fault_is_known_ = false;
  was_reset = true;
  last_error() = cudaSuccess;
  streams.reset();
  pools = {};
  arrays.objects.clear();
  device.textures.clear();
  executable_graphs.objects.clear();
  device.memory.for_each([&](Region& region) {
    if (region.name.empty()) device.memory.release(region);
  });
  device.limits = {};
  device.heap_bytes_in_use = 0;
  device.prepared_launches.clear();
  device.strings.clear();
  registry.reset_variables();
}

void Runtime::publish() {
  const std::string news = device.report.unread_text();
  if (settings.report_path.empty()) {
    std::fputs(news.c_str(), stderr);
    return;
  }
  const std::string json = device.report.json();
  std::FILE* file = std::fopen(settings.report_path.c_str(), "w");
  const bool written = file && std::fputs(json.c_str(), file) >= 0;
  if ((file && std::fclose(file) != 0) || !written) {
    std::fprintf(stderr, "%sThe simulator cannot write its report to %s: %s.\n", news.c_str(),
                 settings.report_path.c_str(), std::strerror(errno));
  }
}

}  // namespace sim
