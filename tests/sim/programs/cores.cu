// Launches that are long enough to be spread over several cores. Each prints what it computed.
#include <algorithm>
#include <random>

#include "scenarios.cuh"

constexpr int kBlocks = 1024, kThreads = 128, kCount = kBlocks * kThreads;

template <class T>
void print_digest(const T* values, int count) {
  unsigned long long digest = 0;
  for (const unsigned char byte :
       download(reinterpret_cast<const unsigned char*>(values), count * sizeof(T))) {
    digest = digest * 1000003 + byte;
  }
  std::printf("%llx\n", digest);
}

/// Each element was its index plus 1, and has had 1 added exactly once.
void expect_incremented(const int* values) {
  const std::vector<int> result = download(values, kCount);
  for (int index = 0; index < kCount; ++index) EXPECT(result[index] == index + 2);
}

__global__ void increment(int* values) { ++values[global_index()]; }

SCENARIO(in_place) {
  int* values = counting(kCount);
  increment<<<kBlocks, kThreads>>>(values);
  expect_incremented(values);
}

SCENARIO(managed) {
  int* values = nullptr;
  EXPECT(cudaMallocManaged(&values, kCount * sizeof(int)) == cudaSuccess);
  for (int index = 0; index < kCount; ++index) values[index] = index + 1;
  increment<<<kBlocks, kThreads>>>(values);
  expect_incremented(values);
}

__global__ void add_reciprocals(const float* values, float* sums) {
  atomicAdd(&sums[threadIdx.x % 3], 1 / values[global_index()]);
}

SCENARIO(float_sums) {
  float* sums = zeros<float>(3);
  add_reciprocals<<<kBlocks, kThreads>>>(counting<float>(kCount), sums);
  print_digest(sums, 3);
}

__global__ void draw_tickets(int* next, int* tickets) {
  tickets[global_index()] = atomicAdd(next, 1);
}

SCENARIO(tickets) {
  int* tickets = uninitialized(kCount);
  draw_tickets<<<kBlocks, kThreads>>>(zeros(1), tickets);
  print_digest(tickets, kCount);
  std::vector<int> drawn = download(tickets, kCount);
  std::sort(drawn.begin(), drawn.end());
  for (int index = 0; index < kCount; ++index) EXPECT(drawn[index] == index);
}

__global__ void increment_in_two_widths(int* values) {
  if (blockIdx.x + 1 < gridDim.x) {
    ++values[global_index()];
    return;
  }
  auto* const bytes = reinterpret_cast<volatile unsigned char*>(&values[global_index()]);
  for (int index = 0; index < 4; ++index) {
    bytes[index] = bytes[index] + 1;
    if (bytes[index] != 0) break;
  }
}

SCENARIO(narrower_at_the_end) {
  int* values = counting(kCount);
  increment_in_two_widths<<<kBlocks, kThreads>>>(values);
  expect_incremented(values);
}

__global__ void increment_and_say_so(int* values, int* total) {
  ++values[global_index()];
  atomicAdd(total, 1);
  if (global_index() == kCount - 1) printf("done\n");
}

SCENARIO(printing_at_the_end) {
  int *values = counting(kCount), *total = zeros(1);
  increment_and_say_so<<<kBlocks, kThreads>>>(values, total);
  expect_incremented(values);
  EXPECT(value_at(total) == kCount);
}

__global__ void gather_at_strides(const int* in, int* out) {
  out[global_index()] = in[global_index() * (1 + blockIdx.x % 16) % kCount];
}

SCENARIO(equally_costly_requests) {
  int* out = uninitialized(kCount);
  gather_at_strides<<<kBlocks, kThreads>>>(counting(kCount), out);
  print_digest(out, kCount);
}

__global__ void look_at_first(int* values) {
  const bool is_last = global_index() == kCount - 1;
  values[global_index()] = is_last ? values[0] : -1;  // @first_and_last_block
}

SCENARIO(first_and_last_block) {
  int* values = counting(kCount);
  look_at_first<<<kBlocks, kThreads>>>(values);
  print_digest(values, kCount);
}

__global__ void add_plainly(int* total) { *total += threadIdx.x; }  // @lost_updates

SCENARIO(lost_updates) {
  int* total = zeros(1);
  add_plainly<<<kBlocks, kThreads>>>(total);
  print_digest(total, 1);
}

__global__ void read_before_writing(int* scratch, int* out) {
  const int old = scratch[global_index()];  // @undone_writes
  scratch[global_index()] = 1;
  if (global_index() == kCount - 1) *out = old;
}

SCENARIO(undone_writes) {
  read_before_writing<<<kBlocks, kThreads>>>(uninitialized(kCount), zeros(1));
}

SCENARIO(overrun) { increment<<<kBlocks + 1, kThreads>>>(counting(kCount)); }  // @overrun

__global__ void count_for_long(unsigned rounds, unsigned* out) {
  unsigned state = 1;
  for (unsigned round = 0; round < rounds; ++round) state = state * state + round;
  *out = state;
}

SCENARIO(for_minutes) { count_for_long<<<1, 1>>>(~0U, zeros<unsigned>(1)); }  // @for_minutes

// The threads follow a table, in which the seed changes a few accesses. The host knows if they
// race.
constexpr int kTableBlocks = 3, kTableThreads = 64, kSteps = 4;
constexpr int kTableCount = kTableBlocks * kTableThreads;

enum Kind { kRead, kWrite, kAdd, kDraw };

struct Access {
  int cell;
  int kind;
};

template <bool kShared>
__global__ void follow_table(const Access* table, int barriers, int* cells, int* sums) {
  __shared__ int tile[kTableCount];
  int* const memory = kShared ? tile : cells;
  for (int cell = threadIdx.x; kShared && cell < kTableCount; cell += kTableThreads) tile[cell] = 0;
  __syncthreads();
  int sum = 0;
  for (int step = 0; step < kSteps; ++step) {
    const int index = step * kTableCount + global_index();
    int* const cell = &memory[table[index].cell];
    const int kind = table[index].kind;
    // No store repeats a value, since that would be no race.
    if (kind == kWrite) *cell = (index + 1) << 12;  // @table
    if (kind == kRead) sum += *cell;
    if (kind == kAdd) atomicAdd(cell, 1);
    if (kind == kDraw) sum += atomicAdd(cell, 2);
    if (barriers >> step & 1) __syncthreads();
  }
  sums[global_index()] = sum;
}

bool has_race(const std::vector<Access>& table, int barriers, bool is_shared) {
  for (int one = 0; one < kSteps * kTableCount; ++one) {
    for (int other = 0; other < one; ++other) {
      const int lower = std::min(table[one].kind, table[other].kind);
      const bool go_together = lower >= kAdd || table[one].kind + table[other].kind == kRead;
      if (table[one].cell != table[other].cell || go_together ||
          one % kTableCount == other % kTableCount) {
        continue;
      }
      const bool is_one_block =
          one % kTableCount / kTableThreads == other % kTableCount / kTableThreads;
      const int steps_between = (1 << one / kTableCount) - (1 << other / kTableCount);
      if (is_one_block ? (barriers & steps_between) == 0 : !is_shared) return true;
    }
  }
  return false;
}

SCENARIO(table) {
  const char* seed = std::getenv("KERNELCRAFT_SIM_SEED");
  std::mt19937 random(seed ? std::strtoul(seed, nullptr, 10) : 0);
  std::vector<Access> table;
  for (int step = 0; step < kSteps; ++step) {
    const int kind = random() % 2 == 0 ? kRead : random() % 4;
    // Whole runs of lanes move, which keeps the compact records in use.
    const int shift = random() % 4 == 0 ? 8 * (random() % 3) : 0;
    for (int thread = 0; thread < kTableCount; ++thread) {
      const int block_start = thread / kTableThreads * kTableThreads;
      table.push_back({block_start + (thread + shift) % kTableThreads, kind});
    }
  }
  for (unsigned changes = random() % 2; changes > 0; --changes)
    table[random() % table.size()] = {int(random() % kTableCount), int(random() % 4)};
  const int barriers = random() % 16;
  const bool is_shared = random() % 2;
  const auto kernel = is_shared ? follow_table<true> : follow_table<false>;
  kernel<<<kTableBlocks, kTableThreads>>>(upload(table), barriers, zeros(kTableCount),
                                          uninitialized(kTableCount));
  std::puts(has_race(table, barriers, is_shared) ? "racy" : "clean");
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
