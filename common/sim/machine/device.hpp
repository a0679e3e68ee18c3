#pragma once

#include "sim/machine/observer.hpp"
#include "sim/machine/ration.hpp"
#include "sim/machine/scheduler.hpp"
#include "sim/machine/speculation.hpp"
#include "sim/machine/timeline.hpp"
#include "sim/machine/turns.hpp"
#include "sim/memory/declarations.hpp"
#include "sim/memory/global_memory.hpp"
#include "sim/memory/texture.hpp"

namespace sim {

/// The whole simulated GPU.
struct Device {
  /// What cudaDeviceSetLimit changes.
  struct Limits {
    u64 stack_bytes = 1024;
    u64 printf_bytes = 1 << 20;
    u64 heap_bytes = 8 << 20;
    u64 pending_launches = 2048;
    u64 l2_fetch_bytes = 64;
    u64 persisting_l2_bytes = 0;
    cudaFuncCache cache_preference = cudaFuncCachePreferNone;

    /// Null if `which` is not a cudaLimit that exists here.
    u64* find(int which);
  };

  /// How long threads have waited with nothing happening, and the last one that did.
  struct Idleness {
    u64 yields = 0;
    u64 changes_seen = 0;
    bool polls_host = false;
    ThreadId thread = 0;
    SiteId site = 0;
    /// What was still missing at the mbarrier that a thread last asked in vain.
    struct {
      /// Such a barrier is the cause of a deadlock, and those that lack arrivals follow from it.
      bool lacks_only_bytes() const { return arrivals == 0 && bytes != 0; }

      std::optional<ThreadId> thread;
      SiteId site = 0;
      u64 arrivals = 0;
      i64 bytes = 0;
    } barrier;

    void note(u64 changes, u64 weight, ThreadId waiting, SiteId at) {
      yields = changes == changes_seen ? yields + weight : 0;
      changes_seen = changes;
      thread = waiting;
      site = at;
    }
  };

  /// What the devices of workers share with the real one.
  struct Common {
    Report report;
    GlobalMemory memory;
    std::unordered_map<u64, Texture> textures;
  };

  Device(int capability, u64 seed)
      : model(capability), random(seed), common(std::make_shared<Common>()) {}
  Device(const Device& real, Worker& worker);

  /// For what has an effect outside memory, or depends on the order of blocks.
  void require_exact_run() const {
    if (worker) throw Misspeculation{};
  }

  void record(const Launch& launch, u64 stream, bool from_device, bool from_graph);
  void flush_printed();
  /// For a queued copy or fill that finds its memory gone.
  [[noreturn]] void fail_freed_transfer();

  Model model;
  Random random;
  Limits limits;
  std::optional<u64> max_block_steps;
  u32 cores = 1;  ///< Of the host, that a launch may use.
  bool checks_only_bounds = false;
  /// Empty to try them all on each kernel that communicates, and take one that shows a fault.
  std::optional<Schedule> schedule;
  std::optional<Ration> ration;
  /// Every global address is valid, stores are dropped, and what nobody has written reads as zero.
  bool rehearses = false;
  u64 rehearsed_guess = 0;  ///< Unless it is 0, all memory but a test's inputs reads as this.
  Sampler* sampler = nullptr;
  /// Matrix instructions only make their accesses, and leave their results as they were.
  bool skips_matrix_values = false;
  Observers observers;
  Declarations declarations;
  const std::shared_ptr<Common> common;
  Report& report = common->report;
  GlobalMemory& memory = common->memory;
  /// By handle. Surfaces are among them.
  std::unordered_map<u64, Texture>& textures = common->textures;
  Timeline timeline;
  Worker* const worker = nullptr;  ///< Null for the real device.

  cudaError_t sticky_error = cudaSuccess;
  u64 changes = 0;  ///< Goes up whenever a kernel changes memory or a thread exits.
  Idleness idle;
  u64 clock = 0;
  u64 steps = 0;        ///< Warp instructions so far, and the like amount for other work.
  u32 block_slots = 0;  ///< See Block::slot.
  std::vector<u32> free_block_slots;
  std::unordered_map<const Kernel*, u32> explorations;  ///< How many launches were tried out.
  std::unordered_map<const Kernel*, Lessons> lessons;
  SparePages spare_pages;
  u64 heap_bytes_in_use = 0;
  std::string printed;  ///< From printf in kernels, until the host next waits.
  /// Device-side launches that have a parameter buffer but are not yet submitted, by its address.
  std::unordered_map<u64, Launch> prepared_launches;
  std::unordered_map<std::string_view, u64> strings;  ///< Error texts that kernels have asked for.

  Scheduler scheduler{*this};
};

}  // namespace sim
