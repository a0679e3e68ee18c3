// What beginners get wrong in kernels, and right programs that look much the same. The comment
// "@name" marks the line that the scenario's finding must cite.
#include <mma.h>

#include "scenarios.cuh"

namespace wmma = nvcuda::wmma;

// Variables that were never set.

__global__ void sum_in_loop(const float* in, float* out, int n) {
  float sum;  // @sum_never_set
  for (int i = 0; i < n; ++i) sum += in[i];
  *out = sum;
}
SCENARIO(sum_never_set) { sum_in_loop<<<1, 1>>>(zeros<float>(9), zeros<float>(1), 9); }

template <int kLength>
__device__ int unrolled_sum(const int* in) {
  int total;  // @sum_folded_away
  for (int i = 0; i < kLength; ++i) total = total + in[i];
  return total;
}
__global__ void sum_of_four(const int* in, int* out) { *out = unrolled_sum<4>(in); }
SCENARIO(sum_folded_away) { sum_of_four<<<1, 1>>>(zeros(4), zeros(1)); }

/// Each counter starts from a member that has its own name.
__global__ void walk_around(const int2* cells, int* out) {
  const int2 home = cells[0];
  for (int y = home.y - 1; y <= home.y + 1; ++y) {
    for (int x = cells->x - 1; x <= home.x + 1; ++x) *out += x * y;
  }
}
SCENARIO(counters_named_like_members) { walk_around<<<1, 1>>>(zeros<int2>(1), zeros(1)); }

__global__ void find_largest(const float* in, float* out, int n) {
  float largest;  // @maximum_never_set
  for (int i = 0; i < n; ++i) {
    if (in[i] > largest) largest = in[i];
  }
  *out = largest;
}
SCENARIO(maximum_never_set) { find_largest<<<1, 1>>>(zeros<float>(9), zeros<float>(1), 9); }

__global__ void pad_and_sum(const int* in, int* out, int n) {
  int value;  // @set_in_some_threads
  if (threadIdx.x < n) value = in[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  *out = value;
}
SCENARIO(set_in_some_threads) { pad_and_sum<<<1, 32>>>(zeros(32), zeros(1), 20); }
SCENARIO(set_in_all_threads) { pad_and_sum<<<1, 32>>>(zeros(32), zeros(1), 32); }

__global__ void count_digits(const int* in, int* out, int n) {
  int counts[10];  // @array_partly_cleared
  for (int digit = 0; digit < n; ++digit) counts[digit] = 0;
  for (int i = 0; i < 10; ++i) ++counts[in[i] % 10];
  *out = counts[in[8]] + 1;
}
SCENARIO(array_partly_cleared) { count_digits<<<1, 1>>>(counting(10), zeros(1), 5); }
SCENARIO(array_wholly_cleared) { count_digits<<<1, 1>>>(counting(10), zeros(1), 10); }

__global__ void multiply(const half* in, float* out) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> product;  // @fragment_not_filled
  wmma::load_matrix_sync(a, in, 16);
  wmma::load_matrix_sync(b, in, 16);
  wmma::mma_sync(product, a, b, product);
  wmma::store_matrix_sync(out, product, 16, wmma::mem_row_major);
}
SCENARIO(fragment_not_filled) { multiply<<<1, 32>>>(zeros<half>(256), zeros<float>(256)); }

__device__ void start_at_zero(int& value) { value = 0; }
__global__ void set_in_other_ways(const int* in, int* out, int n) {
  int first, previous, by_reference, by_asm, from_lane_0, rows[2][2];
  start_at_zero(by_reference);
  start_at_zero(*rows[1]);
  asm("mov.u32 %0, 0;" : "=r"(by_asm));
  for (int i = 0; i < n; ++i) {
    if (i > 0) first += in[i] - previous;
    if (i == 0) first = in[i];
    previous = in[i];
    by_reference += in[i];
    by_asm += in[i];
    rows[1][0] += in[i];
  }
  if (threadIdx.x == 0) from_lane_0 = in[0];
  out[threadIdx.x] = first + by_reference + by_asm + rows[1][0] + __shfl_sync(~0U, from_lane_0, 0);
}
SCENARIO(set_before_each_use) {
  int* out = zeros(32);
  set_in_other_ways<<<1, 32>>>(counting(5), out, 5);
  EXPECT(value_at(out) == 5 + 3 * triangle(5) + 1);
}

struct Hit {
  int is_found;
  float distance;
};
__global__ void trace(const float* in, Hit* hits, int n) {
  Hit hit;
  hit.is_found = 0;
  for (int i = 0; i < n; ++i) {
    if (in[i] > 0) hit = {1, in[i]};
  }
  *hits = hit;
}
SCENARIO(unused_member_copied) { trace<<<1, 1>>>(zeros<float>(5), zeros<Hit>(1), 5); }

__global__ void spell(char* out, int number) {
  char digits[16];
  int length = 0;
  for (; number != 0; number /= 10) digits[length++] = static_cast<char>('0' + number % 10);
  memcpy(out, digits, sizeof digits);
}
SCENARIO(unused_elements_copied) { spell<<<1, 1>>>(zeros<char>(16), 1234); }

// Sizes that are not in bytes.

__global__ void tally(int* bins) {
  atomicAdd(&bins[threadIdx.x], 1);  // @short_memset @short_upload @no_memset
}
SCENARIO(short_memset) {
  int* bins = uninitialized(32);
  cudaMemset(bins, 0, 32);
  tally<<<1, 32>>>(bins);
}
SCENARIO(short_upload) {
  const std::vector<int> values(32);
  int* bins = uninitialized(32);
  cudaMemcpy(bins, values.data(), sizeof(int*), cudaMemcpyHostToDevice);
  tally<<<1, 32>>>(bins);
}
SCENARIO(no_memset) { tally<<<1, 32>>>(uninitialized(32)); }

__global__ void stage(int* values) {
  __shared__ int first;
  extern __shared__ int staged[];
  if (threadIdx.x == 0) first = values[0];
  staged[threadIdx.x + 1] = values[threadIdx.x];  // @no_size @size_in_elements
  __syncthreads();
  values[threadIdx.x] = staged[32 - threadIdx.x] + first;
}
SCENARIO(no_size) { stage<<<1, 32>>>(zeros(32)); }
SCENARIO(size_in_elements) { stage<<<1, 32, 32>>>(zeros(32)); }

// Indices.

__global__ void tile_by_grid(int* values) {
  __shared__ int tile[32];
  tile[global_index()] = values[global_index()];  // @shared_by_global_index
  __syncthreads();
  values[global_index()] = tile[31 - threadIdx.x];
}
SCENARIO(shared_by_global_index) { tile_by_grid<<<2, 32>>>(zeros(64)); }

__global__ void differences(const int* in, int* out) {
  out[global_index()] = in[global_index() - 1];  // @left_of_the_first
}
SCENARIO(left_of_the_first) { differences<<<1, 32>>>(zeros(32), zeros(32)); }

// Pointers to the host.

struct Shape {
  __host__ __device__ virtual int sides() const { return 0; }
};
__global__ void count_sides(const Shape* shape, int* out) {
  *out = shape->sides();  // @virtual_from_host
}
SCENARIO(virtual_from_host) { count_sides<<<1, 1>>>(upload(std::vector<Shape>(1)), zeros(1)); }

struct Vector {
  int* values;
};
__global__ void clear_first(const Vector* vector) {
  vector->values[0] = 0;  // @shallow_copy @struct_left_on_host
}
SCENARIO(shallow_copy) {
  static int value;
  clear_first<<<1, 1>>>(upload(std::vector<Vector>{{&value}}));
}
SCENARIO(struct_left_on_host) {
  static const Vector vector{zeros(1)};
  clear_first<<<1, 1>>>(&vector);
}

__device__ int counters[32];
__global__ void clear(int* values) {
  values[threadIdx.x] = 0;  // @device_variable_as_argument
}
SCENARIO(device_variable_as_argument) { clear<<<1, 32>>>(counters); }

// printf.

__global__ void print_nothing() {
  printf("block %d\n");  // @no_argument
}
SCENARIO(no_argument) { print_nothing<<<1, 1>>>(); }
__global__ void print_half(double value) {
  printf("%f and %5d\n", value);  // @too_few_arguments
}
SCENARIO(too_few_arguments) { print_half<<<1, 1>>>(1); }

__global__ void print_int_as_float(int value) {
  printf("%f\n", value);  // @argument_too_narrow
}
SCENARIO(argument_too_narrow) { print_int_as_float<<<1, 1>>>(1); }

// The stack.

__device__ __noinline__ float bounce(const float* weights, int depth) {
  if (depth == 0) return 1;
  const float weight = weights[depth % 4];
  const float rest = bounce(weights, depth - 1);  // @deep_recursion
  return rest * rest * weight + rest + depth;
}
__global__ void shade(const float* weights, float* out, int depth) {
  *out = bounce(weights, depth);
}
SCENARIO(deep_recursion) { shade<<<1, 1>>>(zeros<float>(4), zeros<float>(1), 42); }
// A GPU of capability 9.0 runs this depth, and faults at the next.
SCENARIO(deepest_recursion_that_fits) { shade<<<1, 1>>>(zeros<float>(4), zeros<float>(1), 41); }
__global__ void shade_from_table(float* out, int depth) {
  float table[1024];
  for (int i = 0; i < 1024; ++i) table[i] = out[i % 4];
  *out = bounce(table, depth);  // @large_frame_and_recursion
}
SCENARIO(large_frame_and_recursion) { shade_from_table<<<1, 1>>>(zeros<float>(4), 0); }
SCENARIO(deep_recursion_with_larger_stack) {
  EXPECT(cudaDeviceSetLimit(cudaLimitStackSize, 16 << 10) == cudaSuccess);
  shade<<<1, 1>>>(zeros<float>(4), zeros<float>(1), 200);
}

// Locks and waits.

__device__ int lock;
__global__ void add_under_split_lock(int* total) {
  while (atomicAdd(&lock, 0) != 0) continue;
  atomicExch(&lock, 1);
  __threadfence();
  *total += blockIdx.x + 1;  // @test_then_set
  __threadfence();
  atomicExch(&lock, 0);
}
SCENARIO(test_then_set) { add_under_split_lock<<<8, 1>>>(zeros(1)); }

__global__ void keep_the_lock() {
  while (atomicCAS(&lock, 0, 1) != 0) continue;  // @lock_never_released
}
SCENARIO(lock_never_released) { keep_the_lock<<<1000, 1>>>(); }

__global__ void wait_with_the_lock(const volatile int* flag) {
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  while (*flag == 0) continue;  // @holder_waits
  atomicExch(&lock, 0);
}
SCENARIO(holder_waits) { wait_with_the_lock<<<16, 1>>>(zeros(1)); }

__global__ void halve_with_inner_barrier(int* out) {
  __shared__ int sums[64];
  sums[threadIdx.x] = 1;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
      __syncthreads();  // @barrier_inside_if
    }
  }
  if (threadIdx.x == 0) *out = sums[0];
}
SCENARIO(barrier_inside_if) { halve_with_inner_barrier<<<1, 64>>>(zeros(1)); }

__global__ void count_threads(int* total) { atomicAdd(total, 1); }  // @managed_counter_not_set
SCENARIO(managed_counter_not_set) {
  int* total = nullptr;
  EXPECT(cudaMallocManaged(&total, sizeof(int)) == cudaSuccess);
  count_threads<<<2, 32>>>(total);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
