// Correct kernels that look suspicious. All must give the right result and raise no alarm.
#include <algorithm>

#include "scenarios.cuh"

constexpr unsigned kAll = 0xffffffff;

__global__ void hand_over(int* data, volatile int* flag, int* out) {
  if (blockIdx.x == gridDim.x - 1) {
    data[threadIdx.x] = threadIdx.x + 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) *flag = 1;
    return;
  }
  if (threadIdx.x == 0) {
    while (*flag == 0) continue;
    __threadfence();
  }
  __syncthreads();
  atomicAdd(out, data[blockDim.x - 1 - threadIdx.x]);
}
SCENARIO(fence_and_flag) {
  int* out = zeros(1);
  hand_over<<<5, 96>>>(uninitialized(96), zeros(1), out);
  EXPECT(value_at(out) == 4 * triangle(96));
}

__global__ void hand_over_in_warp(int* out) {
  __shared__ volatile int flag;
  __shared__ int data;
  if (threadIdx.x == 0) flag = 0;
  __syncwarp();
  if (threadIdx.x == 7) {
    data = 42;
    __threadfence_block();
    flag = 1;
  } else {
    while (flag == 0) continue;
    __threadfence_block();
    atomicAdd(out, data);
  }
}
SCENARIO(flag_within_a_warp) {
  int* out = zeros(1);
  hand_over_in_warp<<<1, 32>>>(out);
  EXPECT(value_at(out) == 31 * 42);
}

__global__ void locked_increment(int* lock, int* total) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}
SCENARIO(spin_lock_for_every_thread) {
  int* total = zeros(1);
  locked_increment<<<40, 128>>>(zeros(1), total);
  EXPECT(value_at(total) == 40 * 128);
}

__device__ int block_sum(int value) {
  __shared__ int sums[32];
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(kAll, value, step);
  __syncthreads();
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
  __syncthreads();
  value = threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0;
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(kAll, value, step);
  return value;
}

__global__ void single_pass_sum(const int* in, volatile int* partial, unsigned* done, int* out) {
  __shared__ bool is_last;
  const int sum = block_sum(in[global_index()]);
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(done, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  int total = 0;
  for (int block = threadIdx.x; block < gridDim.x; block += blockDim.x) total += partial[block];
  total = block_sum(total);
  if (threadIdx.x == 0) {
    *out = total;
    *done = 0;
  }
}
SCENARIO(last_block_done) {
  int* out = uninitialized(1);
  unsigned* done = zeros<unsigned>(1);
  for (int call = 0; call < 2; ++call) {
    single_pass_sum<<<300, 64>>>(counting(300 * 64), uninitialized(300), done, out);
    EXPECT(value_at(out) == triangle(300 * 64));
  }
}

__global__ void look_back_scan(int* data, int* own_sums, int* prefixes, volatile int* status) {
  __shared__ int before;
  int value = data[global_index()];
  for (int step = 1; step < 32; step *= 2) {
    const int lower = __shfl_up_sync(kAll, value, step);
    if (threadIdx.x >= step) value += lower;
  }
  if (threadIdx.x == 31) {
    own_sums[blockIdx.x] = value;
    __threadfence();
    status[blockIdx.x] = 1;
    int sum = 0;
    for (int block = blockIdx.x - 1, state = 1; block >= 0 && state == 1; --block) {
      while ((state = status[block]) == 0) continue;
      __threadfence();
      sum += state == 1 ? own_sums[block] : prefixes[block];
    }
    prefixes[blockIdx.x] = sum + value;
    __threadfence();
    status[blockIdx.x] = 2;
    before = sum;
  }
  __syncthreads();
  data[global_index()] = before + value;
}
SCENARIO(decoupled_look_back) {
  int* data = counting(500 * 32);
  look_back_scan<<<500, 32>>>(data, uninitialized(500), uninitialized(500), zeros(500));
  const auto sums = download(data, 500 * 32);
  for (int index = 0; index < 500 * 32; ++index) EXPECT(sums[index] == triangle(index + 1));
}

__global__ void add_by_swap(unsigned long long* total, int* highest) {
  unsigned long long old = *total, assumed = 0;
  do {
    assumed = old;
    old = atomicCAS(total, assumed, assumed + 2);
  } while (old != assumed);
  if (global_index() > *highest) atomicMax(highest, global_index());
}
SCENARIO(read_before_atomic) {
  auto* total = zeros<unsigned long long>(1);
  int* highest = zeros(1);
  add_by_swap<<<4, 64>>>(total, highest);
  EXPECT(value_at(total) == 512 && value_at(highest) == 255);
}

__global__ void note_change(char* bytes, int* changed) {
  bytes[global_index()] = static_cast<char>(threadIdx.x);
  *changed = 1;
}
SCENARIO(same_value_and_neighbouring_bytes) {
  char* bytes = uninitialized<char>(3 * 33);
  int* changed = uninitialized(1);
  note_change<<<3, 33>>>(bytes, changed);
  EXPECT(value_at(changed) == 1 && value_at(bytes + 98) == 32);
}

__global__ void smooth(const float* in, float* out, int n) {
  __shared__ float tile[64];
  if (threadIdx.x < n) tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float right = static_cast<volatile float*>(tile)[(threadIdx.x + 1) % 64];
  const float sum = tile[threadIdx.x] + (threadIdx.x + 1 < n ? right : 0);
  const float passed_on = __shfl_sync(kAll, sum, threadIdx.x);
  if (threadIdx.x < n) out[threadIdx.x] = passed_on;
}
SCENARIO(undefined_but_discarded) {
  float* out = uninitialized<float>(40);
  smooth<<<1, 64>>>(counting<float>(40), out, 40);
  EXPECT(value_at(out + 38) == 79 && value_at(out + 39) == 40);
}

struct Padded {
  int key;
  double value;
  char tag;
};
__global__ void set_fields(Padded* items) {
  items[threadIdx.x].key = threadIdx.x;
  items[threadIdx.x].value = 0.5;
  items[threadIdx.x].tag = 'a';
}
__global__ void copy_items(const Padded* in, Padded* out) {
  out[threadIdx.x] = in[31 - threadIdx.x];
}
SCENARIO(struct_padding) {
  Padded *in = uninitialized<Padded>(32), *out = uninitialized<Padded>(32);
  set_fields<<<1, 32>>>(in);
  copy_items<<<1, 32>>>(in, out);
  EXPECT(value_at(out).key == 31 && value_at(out).tag == 'a');
}

__global__ void rotate_some(int* data, int n) {
  __shared__ int tile[128];
  if (threadIdx.x >= n) return;
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[(threadIdx.x + 1) % n];
}
SCENARIO(exit_before_barrier) {
  int* data = counting(70);
  rotate_some<<<1, 128>>>(data, 70);
  EXPECT(value_at(data + 68) == 70 && value_at(data + 69) == 1);
}

__global__ void warp_tree(int* data) {
  __shared__ int tile[32];
  tile[threadIdx.x] = data[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) {
    if (threadIdx.x >= 2 * step) break;
    __syncwarp(kAll >> (32 - 2 * step));
    if (threadIdx.x < step) tile[threadIdx.x] += tile[threadIdx.x + step];
  }
  if (threadIdx.x == 0) data[0] = tile[0];
}
SCENARIO(shrinking_syncwarp) {
  int* data = counting(32);
  warp_tree<<<1, 32>>>(data);
  EXPECT(value_at(data) == triangle(32));
}

__global__ void wait_on_the_clock(int* out) {
  const long long start = clock64();
  while (clock64() - start < 10'000'000) continue;
  *out = 1;
}
SCENARIO(busy_wait) {
  int* out = zeros(1);
  wait_on_the_clock<<<1, 1>>>(out);
  EXPECT(value_at(out) == 1);
}

__global__ void take_tickets(int* next, int* tickets) { tickets[blockIdx.x] = atomicAdd(next, 1); }
SCENARIO(order_of_blocks) {
  int* tickets = uninitialized(40);
  take_tickets<<<40, 1>>>(zeros(1), tickets);
  auto order = download(tickets, 40);
  for (const int ticket : order) std::printf("%d ", ticket);
  std::puts("");
  std::sort(order.begin(), order.end());
  for (int index = 0; index < 40; ++index) EXPECT(order[index] == index);
}

// Breadth-first searches that race, but harmlessly.
constexpr int kVertices = 200;
__device__ int target(int u, int edge) { return min(u + edge, kVertices - 1); }

template <class Level>
__global__ void push(Level* levels, int depth, int edges, int* changed) {
  const int u = global_index();
  if (u >= kVertices || levels[u] != depth - 1) return;
  for (int edge = 0; edge < edges; ++edge) {
    if (levels[target(u, edge)] < 0) {
      levels[target(u, edge)] = sizeof(Level) == 1 ? depth : levels[u] + 1;
      *changed = 1;
    }
  }
}

__global__ void push_atomically(int* levels, int depth, int edges, int* changed) {
  const int u = global_index();
  if (u >= kVertices || levels[u] != depth - 1) return;
  for (int edge = 0; edge < edges; ++edge) {
    int* level = &levels[target(u, edge)];
    if (*level < 0 && atomicExch(level, depth) < 0) atomicAdd(changed, 1);
  }
}

template <class Level>
int depth_reached(void (*step)(Level*, int, int, int*)) {
  std::vector<Level> start(kVertices, -1);
  start[0] = 0;
  Level* levels = upload(start);
  for (int depth = 1;; ++depth) {
    int* changed = zeros(1);
    step<<<kVertices / 8, 8>>>(levels, depth, 12, changed);
    if (value_at(changed) == 0) return depth;
  }
}
SCENARIO(claims_with_one_value) {
  const int depth = depth_reached(push_atomically);
  EXPECT(depth > 10 && depth_reached(push<int>) == depth &&
         depth_reached(push<signed char>) == depth);
}

/// Lanes leave the loop at different times and only exit. nvcc unrolls it.
__global__ void sums_of_pairs(const int* in, int* out, int count) {
  __shared__ int board[32];
  for (int at = threadIdx.x; at < count; at += 32) {
    board[threadIdx.x] = in[at];
    __syncwarp();
    const int sum = board[threadIdx.x] + board[threadIdx.x & ~1];
    __syncwarp();
    out[at] = sum;
  }
}
SCENARIO(lanes_leave_an_unrolled_loop) {
  for (int count = 4; count < 300; count += 32) {
    int* out = uninitialized(count);
    sums_of_pairs<<<1, 32>>>(counting(count), out, count);
    EXPECT(value_at(out + count - 1) == 2 * count - 1);
  }
}

__global__ void draw_places(int* next, int* places) { places[threadIdx.x] = atomicAdd(next, 1); }
SCENARIO(places_from_one_atomic) {
  int* next = zeros(1);
  int* places = uninitialized(32);
  draw_places<<<1, 32>>>(next, places);
  EXPECT(value_at(next) == 32);
  printf("lane 0 drew %d\n", value_at(places));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
