// The memory model: fences, scopes, locks and atomics. Most kernels have a right form and several
// wrong ones. A comment "@scenario" marks each line that must be cited.
#include <cassert>

#include "scenarios.cuh"

enum Writer { kFences, kNoFence, kBlockFence, kClusterFence, kOtherLane, kOtherLaneAndSyncwarp };
enum Reader { kNothing, kAcquires, kAcquiresForBlock, kLaneZeroAcquires };

/// Thread 1 of block 0 writes, and thread 1 of block 1 reads.
template <Writer kWriter, Reader kReader, class Data>
__global__ void hand_over(Data* data, int* flag, int* out) {
  constexpr bool kLaneZeroSignals = kWriter == kOtherLane || kWriter == kOtherLaneAndSyncwarp;
  if (blockIdx.x == 0) {
    // clang-format off
    if (threadIdx.x == 1) *data = 42;  // @writer_has_no_fence @other_lane_fences @fence_of_block @fence_of_cluster @plain_read_without_fence @acquire_of_block @other_lane_acquires
    // clang-format on
    if (kWriter == kOtherLaneAndSyncwarp) __syncwarp();
    if (kWriter == kFences || kLaneZeroSignals) __threadfence();
    if (kWriter == kBlockFence) __threadfence_block();
    if (kWriter == kClusterFence) asm volatile("fence.acq_rel.cluster;" ::: "memory");
    if (threadIdx.x == (kLaneZeroSignals ? 0 : 1)) atomicExch(flag, 1);
    return;
  }
  while (atomicAdd(flag, 0) == 0) continue;
  if (kReader == kAcquires || (kReader == kLaneZeroAcquires && threadIdx.x == 0)) __threadfence();
  if (kReader == kAcquiresForBlock) __threadfence_block();
  // clang-format off
  if (threadIdx.x == 1) *out = *data;  // @writer_has_no_fence @other_lane_fences @fence_of_block @fence_of_cluster @plain_read_without_fence @acquire_of_block @other_lane_acquires
  // clang-format on
}

template <Writer kWriter, Reader kReader, class Data = int>
int handed_over() {
  int* out = zeros(1);
  hand_over<kWriter, kReader, Data><<<2, 2>>>(zeros(1), zeros(1), out);
  return value_at(out);
}
SCENARIO(both_fence) { EXPECT(handed_over<kFences, kAcquires>() == 42); }
SCENARIO(volatile_read_after_flag) { EXPECT(handed_over<kFences, kNothing, volatile int>() == 42); }
SCENARIO(syncwarp_before_fence) { EXPECT(handed_over<kOtherLaneAndSyncwarp, kAcquires>() == 42); }
SCENARIO(writer_has_no_fence) { handed_over<kNoFence, kAcquires, volatile int>(); }
SCENARIO(other_lane_fences) { handed_over<kOtherLane, kAcquires>(); }
SCENARIO(fence_of_block) { handed_over<kBlockFence, kAcquires, volatile int>(); }
SCENARIO(fence_of_cluster) { handed_over<kClusterFence, kAcquires>(); }
SCENARIO(plain_read_without_fence) { handed_over<kFences, kNothing>(); }
SCENARIO(acquire_of_block) { handed_over<kFences, kAcquiresForBlock>(); }
SCENARIO(other_lane_acquires) { handed_over<kFences, kLaneZeroAcquires>(); }

__global__ void leave_before_fence(int* data, int* flag, int* out) {
  if (blockIdx.x == 0 && threadIdx.x == 1) *data = 42;  // @other_lane_has_exited
  if (threadIdx.x != 0) return;
  while (blockIdx.x == 1 && atomicAdd(flag, 0) == 0) continue;
  __threadfence();
  atomicExch(flag, 1);
  if (blockIdx.x == 1) *out = *data;  // @other_lane_has_exited
}
SCENARIO(other_lane_has_exited) { leave_before_fence<<<2, 2>>>(zeros(1), zeros(1), zeros(1)); }

/// Only block 0 makes the mistake, so it shows in just one order of the blocks.
__global__ void locked(int* lock, volatile int* data, bool acquires, bool releases) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  if (acquires || blockIdx.x != 0) __threadfence();
  *data = blockIdx.x + 1;  // @lock_never_acquired @lock_never_released
  if (releases || blockIdx.x != 0) __threadfence();
  atomicExch(lock, 0);
}
SCENARIO(whole_lock) { locked<<<8, 1>>>(zeros(1), zeros(1), true, true); }
SCENARIO(lock_never_acquired) { locked<<<2, 1>>>(zeros(1), zeros(1), false, true); }
SCENARIO(lock_never_released) { locked<<<2, 1>>>(zeros(1), zeros(1), true, false); }

__global__ void unlock_early(int* lock, volatile int* data, int* out) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  out[blockIdx.x] = *data;  // @write_after_unlock
  __threadfence();
  atomicExch(lock, 0);
  if (blockIdx.x == 0) *data = 1;  // @write_after_unlock
}
SCENARIO(write_after_unlock) { unlock_early<<<2, 1>>>(zeros(1), zeros(1), zeros(2)); }

/// The ticket orders the lanes of one warp as it does any threads.
__global__ void last_thread_sums(int* data, int* tickets, int* out) {
  const int threads = gridDim.x * blockDim.x;
  data[global_index()] = 1;
  __threadfence();
  if (atomicAdd(tickets, 1) != threads - 1) return;
  __threadfence();
  for (int index = 0; index < threads; ++index) *out += data[index];
}
SCENARIO(tickets_within_a_warp) {
  int* out = zeros(1);
  last_thread_sums<<<2, 4>>>(zeros(8), zeros(1), out);
  EXPECT(value_at(out) == 8);
}

__global__ void fence_only_once(volatile int* data, volatile int* flag, int* out) {
  if (blockIdx.x == 0) {
    __threadfence();
    *flag = 1;
    *data = 42;  // @second_fence_missing
    *flag = 2;
    return;
  }
  while (*flag != 2) continue;
  __threadfence();
  *out = *data;  // @second_fence_missing
}
SCENARIO(second_fence_missing) { fence_only_once<<<2, 1>>>(zeros(1), zeros(1), zeros(1)); }

__global__ void count_in_block_scope(int* tickets, int* out) {
  __threadfence();
  out[blockIdx.x] = atomicAdd_block(tickets, 1);  // @ticket_of_block
}
SCENARIO(ticket_of_block) { count_in_block_scope<<<2, 1>>>(zeros(1), zeros(2)); }

__global__ void store_or_swap(int* word) {
  if (blockIdx.x == 0) atomicExch(word, 1);                    // @volatile_beside_atomic
  if (blockIdx.x == 1) *static_cast<volatile int*>(word) = 2;  // @volatile_beside_atomic
}
SCENARIO(volatile_beside_atomic) { store_or_swap<<<2, 1>>>(zeros(1)); }

__global__ void take_slot(int* count, int* slots) {
  slots[blockIdx.x] = *count;  // @slot_read_before_add
  atomicAdd(count, 1);         // @slot_read_before_add
}
SCENARIO(slot_read_before_add) { take_slot<<<2, 1>>>(zeros(1), zeros(2)); }

__global__ void swap_once(int* total) {
  const int old = *total;          // @swap_not_retried
  atomicCAS(total, old, old + 1);  // @swap_not_retried
}
SCENARIO(swap_not_retried) { swap_once<<<2, 1>>>(zeros(1)); }

__global__ void raise_to_index(int* highest) {
  if (global_index() > *highest) atomicMax(highest, global_index());  // @note
}
SCENARIO(filter_before_maximum) {
  int* highest = zeros(1);
  raise_to_index<<<4, 64>>>(highest);
  EXPECT(value_at(highest) == 255);
}

__global__ void count_firsts(int* seen, int* count) {
  if (*seen == 0) {     // @filter_that_counts
    atomicOr(seen, 1);  // @filter_that_counts
    atomicAdd(count, 1);
  }
}
SCENARIO(filter_that_counts) { count_firsts<<<2, 1>>>(zeros(1), zeros(1)); }

__global__ void write_corner(int row, int col) {
  __shared__ volatile float tile[48][37];
  tile[row][col] = threadIdx.x;  // @corner_of_tile
}
SCENARIO(corner_of_tile) { write_corner<<<1, 2>>>(44, 36); }

/// Every access is atomic, so nothing races. Only a schedule shows what is wrong.
__global__ void count_blocks(unsigned* total, unsigned* done, bool adds, bool fences) {
  adds ? atomicAdd(total, 1) : atomicExch(total, atomicOr(total, 0) + 1);
  if (fences) __threadfence();
  if (atomicInc(done, gridDim.x) != gridDim.x - 1) return;
  __threadfence();
  assert(atomicOr(total, 0) == gridDim.x);  // @atomic_load_and_store @no_fence_between_atomics
}
void count_eight_blocks(bool adds, bool fences) {
  count_blocks<<<8, 1>>>(zeros<unsigned>(1), zeros<unsigned>(1), adds, fences);
}
SCENARIO(fence_between_atomics) { count_eight_blocks(true, true); }
SCENARIO(atomic_load_and_store) { count_eight_blocks(false, true); }
SCENARIO(no_fence_between_atomics) { count_eight_blocks(true, false); }

/// What a kernel does about programmatic dependent launch, before it touches memory.
enum Early {
  kWaits,
  kWaitsInOneThread,
  kOneThreadWaitsForAll,
  kNeverWaits,
  kTriggersThenWaits,
  kWaitsThenTriggers
};

/// Reads `ahead` before any wait, and `from` after it.
__global__ void add_early(Early early, const int* ahead, const int* from, int* to) {
  const int first = ahead[threadIdx.x];  // @read_before_wait @read_of_kernel_before_last
  if (early == kTriggersThenWaits) cudaTriggerProgrammaticLaunchCompletion();
  const bool only_one = early == kWaitsInOneThread || early == kOneThreadWaitsForAll;
  if (early != kNeverWaits && (!only_one || threadIdx.x == 0)) cudaGridDependencySynchronize();
  if (early == kOneThreadWaitsForAll) __syncthreads();
  if (early == kWaitsThenTriggers) cudaTriggerProgrammaticLaunchCompletion();
  // clang-format off
  const int second = from[threadIdx.x];  // @early_without_wait @wait_in_other_thread @captured_without_wait @early_overwrite
  to[threadIdx.x] = first + second;  // @read_before_wait @read_of_kernel_before_last @early_without_wait @wait_in_other_thread @captured_without_wait @early_overwrite
  // clang-format on
}

/// Arrays of ones, and a stream whose kernels may start early.
struct EarlyChain {
  static constexpr int kThreads = 64;

  EarlyChain() { OK(cudaStreamCreate(&stream)); }
  static int* array_of_ones() { return upload(std::vector(kThreads, 1)); }
  void add(Early early, const int* ahead, const int* from, int* to) const {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{1, kThreads, 0, stream, &attribute, 1};
    OK(cudaLaunchKernelEx(&config, add_early, early, ahead, from, to));
  }
  void add_twice(Early second) const {
    add(kWaits, ones, ones, a);
    add(second, ones, a, b);
  }

  cudaStream_t stream = nullptr;
  int *ones = array_of_ones(), *a = array_of_ones(), *b = array_of_ones(), *c = array_of_ones();
};

SCENARIO(early_with_waits) {
  const EarlyChain chain;
  for (const Early early : {kWaits, kOneThreadWaitsForAll, kTriggersThenWaits})
    chain.add_twice(early);
  EXPECT(value_at(chain.b) == 3);
}
SCENARIO(early_without_wait) { EarlyChain().add_twice(kNeverWaits); }
SCENARIO(wait_in_other_thread) { EarlyChain().add_twice(kWaitsInOneThread); }
SCENARIO(read_before_wait) {
  const EarlyChain chain;
  chain.add(kWaits, chain.ones, chain.ones, chain.a);
  chain.add(kWaits, chain.a, chain.ones, chain.b);
}
SCENARIO(early_overwrite) {
  const EarlyChain chain;
  chain.add(kTriggersThenWaits, chain.ones, chain.a, chain.b);
  chain.add(kNeverWaits, chain.ones, chain.ones, chain.a);
}
SCENARIO(early_after_host_wait) {
  const EarlyChain chain;
  chain.add(kWaits, chain.ones, chain.ones, chain.a);
  OK(cudaStreamSynchronize(chain.stream));
  chain.add(kNeverWaits, chain.a, chain.a, chain.b);
  EXPECT(value_at(chain.b) == 4);
}

int read_kernel_before_last(Early between) {
  const EarlyChain chain;
  chain.add_twice(between);
  chain.add(kWaits, chain.a, chain.b, chain.c);
  return value_at(chain.c);
}
SCENARIO(trigger_after_wait) { EXPECT(read_kernel_before_last(kWaitsThenTriggers) == 5); }
SCENARIO(trigger_by_ending) { EXPECT(read_kernel_before_last(kWaits) == 5); }
SCENARIO(read_of_kernel_before_last) { read_kernel_before_last(kTriggersThenWaits); }

SCENARIO(captured_without_wait) {
  const EarlyChain chain;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(chain.stream, cudaStreamCaptureModeGlobal));
  chain.add_twice(kNeverWaits);
  OK(cudaStreamEndCapture(chain.stream, &graph));
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphLaunch(executable, chain.stream));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
