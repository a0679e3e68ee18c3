// What beginners get wrong in host code, and right programs that look much the same. The comment
// "@name" marks the line that the scenario's finding or note must cite.
#include <cub/util_debug.cuh>

#include "scenarios.cuh"

__constant__ int table[4];
__device__ int total;

__global__ void ramp(int* values) { values[global_index()] = global_index(); }
__global__ void __launch_bounds__(64) narrow_ramp(int* values) { values[threadIdx.x] = 0; }
__global__ void sum_up(const int* values) { atomicAdd(&total, values[threadIdx.x]); }
__global__ void greet() { printf("hello\n"); }

struct Padded {
  double mass;
  int id;
};
__global__ void make_padded(Padded* out) {
  out[threadIdx.x].mass = 1;
  out[threadIdx.x].id = 2;
}

int host[64];
volatile int largest_int = 0x7fffffff;

// Launches that are refused.

SCENARIO(square_block) {
  ramp<<<1, dim3(64, 64)>>>(zeros(4096));  // @square_block
}
SCENARIO(swapped_launch) {
  ramp<<<256, 4096>>>(nullptr);  // @swapped_launch
}
SCENARIO(no_blocks) {
  ramp<<<100 / 256, 256>>>(nullptr);  // @no_blocks
}
SCENARIO(overflowed_blocks) {
  const int blocks = static_cast<int>(largest_int + 255U) / 256;
  ramp<<<blocks, 256>>>(nullptr);  // @overflowed_blocks
}
SCENARIO(tall_grid) {
  ramp<<<dim3(1, 70000), 32>>>(nullptr);  // @tall_grid
}
SCENARIO(shared_not_raised) {
  ramp<<<1, 32, 64 << 10>>>(nullptr);  // @shared_not_raised
}
SCENARIO(shared_of_whole_grid) {
  ramp<<<1, 32, 4 << 20>>>(nullptr);  // @shared_of_whole_grid
}
SCENARIO(beyond_launch_bounds) {
  narrow_ramp<<<1, 128>>>(nullptr);  // @beyond_launch_bounds
}
SCENARIO(destroyed_stream) {
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  ramp<<<1, 32, 0, stream>>>(nullptr);  // @destroyed_stream
}
SCENARIO(error_fetched_and_dropped) {
  ramp<<<1, 2048>>>(nullptr);  // @error_fetched_and_dropped
  cudaGetLastError();
}
SCENARIO(only_the_wait_is_checked) {
  ramp<<<1, 2048>>>(nullptr);  // @only_the_wait_is_checked
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}
SCENARIO(error_taken_by_a_library) {
  ramp<<<1, 2048>>>(nullptr);  // @error_taken_by_a_library
  host[0] = cub::Debug(cudaSuccess, __FILE__, __LINE__);
}
SCENARIO(abort_after_failure) {
  ramp<<<1, 2048>>>(nullptr);  // @abort_after_failure
  std::abort();
}

// Calls that fail.

SCENARIO(wrong_direction) {
  cudaMemcpy(host, zeros(64), sizeof host, cudaMemcpyHostToDevice);  // @wrong_direction
}
SCENARIO(address_of_pointer) {
  int* values = zeros(64);
  cudaMemcpy(&values, host, sizeof(int), cudaMemcpyHostToDevice);  // @address_of_pointer
}
SCENARIO(elements_allocated) {
  cudaMemcpy(zeros<char>(64), host, sizeof host, cudaMemcpyHostToDevice);  // @elements_allocated
}
SCENARIO(sizeof_pointer) {
  int* values = nullptr;
  cudaMalloc(&values, sizeof values);
  cudaMemset(values, 0, sizeof host);  // @sizeof_pointer
}
[[gnu::noinline]] void allocate_for(int* values) { cudaMalloc(&values, sizeof host); }
SCENARIO(pointer_passed_by_value) {
  int* values = nullptr;
  allocate_for(values);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);  // @pointer_passed_by_value
}
SCENARIO(ampersand_forgotten) {
  int* values = nullptr;
  cudaMalloc(reinterpret_cast<void**>(values), sizeof host);  // @ampersand_forgotten
}
SCENARIO(negative_size) {
  int* values = nullptr;
  cudaMalloc(&values, -largest_int);  // @negative_size
}
SCENARIO(freed_twice) {
  int* values = zeros(1);
  cudaFree(values);
  cudaFree(values);  // @freed_twice
}
SCENARIO(host_memory_freed) {
  cudaFree(host);  // @host_memory_freed
}
SCENARIO(pinned_memory_freed) {
  int* values = nullptr;
  cudaMallocHost(&values, sizeof host);
  cudaFree(values);  // @pinned_memory_freed
}
SCENARIO(moved_pointer_freed) {
  cudaFree(zeros(2) + 1);  // @moved_pointer_freed
}
SCENARIO(symbol_in_quotes) {
  cudaMemcpyToSymbol("table", host, sizeof table);  // @symbol_in_quotes
}
SCENARIO(pointer_as_symbol) {
  cudaMemcpyToSymbol(zeros(4), host, sizeof table);  // @pointer_as_symbol
}
SCENARIO(symbol_too_small) {
  cudaMemcpyToSymbol(table, host, sizeof host);  // @symbol_too_small
}
SCENARIO(symbol_as_pointer) {
  cudaMemcpy(host, &total, sizeof total, cudaMemcpyDeviceToHost);  // @symbol_as_pointer
}
SCENARIO(pitch_in_elements) {
  cudaMemcpy2D(zeros(64), 32, host, 8, 32, 8, cudaMemcpyHostToDevice);  // @pitch_in_elements
}
SCENARIO(second_device) {
  cudaSetDevice(1);  // @second_device
}
[[gnu::noinline]] void clear(int* values) {
  cudaMemset(values, 0, sizeof host);  // @last_call_of_a_function
}
SCENARIO(last_call_of_a_function) { clear(host); }
SCENARIO(status_overwritten) {
  cudaError_t status = cudaFree(host);  // @status_overwritten
  status = cudaDeviceSynchronize();
  EXPECT(status == cudaSuccess);
}
[[gnu::noinline]] cudaError_t release(void* pointer) {
  return cudaFree(pointer);  // @status_returned_and_dropped
}
SCENARIO(status_returned_and_dropped) { release(host); }

// Errors that the program has looked at.

[[gnu::noinline]] void expect_failure(cudaError_t status) { EXPECT(status != cudaSuccess); }
SCENARIO(result_tested) { EXPECT(cudaFree(host) == cudaErrorInvalidValue); }
SCENARIO(result_passed_on) { expect_failure(cudaSetDevice(1)); }
SCENARIO(result_returned_and_tested) { EXPECT(release(host) != cudaSuccess); }
SCENARIO(result_tested_later) {
  const cudaError_t status = cudaFree(host);
  ramp<<<1, 32>>>(zeros(32));
  EXPECT(status != cudaSuccess);
}
SCENARIO(largest_allocation_probed) {
  int* values = nullptr;
  for (std::size_t bytes = std::size_t{1} << 50; cudaMalloc(&values, bytes) != cudaSuccess;)
    bytes >>= 10;
}
SCENARIO(last_error_tested_later) {
  ramp<<<1, 2048>>>(nullptr);
  ramp<<<0, 32>>>(nullptr);
  cudaDeviceSynchronize();
  EXPECT(cudaPeekAtLastError() != cudaSuccess);
}
SCENARIO(failure_expected_and_cleared) {
  cudaHostUnregister(host);
  cudaGetLastError();
}
SCENARIO(launches_probed_in_a_loop) {
  for (int round = 0; round < 2000; ++round) {
    ramp<<<0, 32>>>(nullptr);
    EXPECT(cudaGetLastError() != cudaSuccess);
  }
}
SCENARIO(stream_polled) {
  ramp<<<1, 32>>>(zeros(32));
  cudaStreamQuery(nullptr);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) continue;
}
SCENARIO(abort_after_looking) {  // @abort_after_looking
  ramp<<<1, 2048>>>(nullptr);
  if (cudaGetLastError() != cudaSuccess) std::abort();
}

// Memory that is not the host's.

SCENARIO(device_pointer_read) {
  const volatile int* values = zeros(4);
  host[0] = values[2];  // @device_pointer_read
}
SCENARIO(device_pointer_given_to_free) {
  std::free(zeros(4));  // @device_pointer_given_to_free
}

SCENARIO(crash_of_the_host) {
  const volatile int* volatile nowhere = nullptr;
  cudaFree(zeros(1));
  host[0] = *nowhere;  // @crash_of_the_host
}

// Waits.

struct Stopwatch {
  Stopwatch() {
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    ramp<<<1, 32>>>(zeros(32));
    cudaEventRecord(stop);
  }
  cudaEvent_t start = nullptr, stop = nullptr;
  float time = 0;
};
SCENARIO(time_read_too_soon) {
  Stopwatch watch;
  cudaEventElapsedTime(&watch.time, watch.start, watch.stop);  // @time_read_too_soon
}
SCENARIO(wait_before_the_record) {
  Stopwatch watch;
  cudaDeviceSynchronize();
  cudaEventRecord(watch.stop);
  cudaEventElapsedTime(&watch.time, watch.start, watch.stop);  // @wait_before_the_record
}
SCENARIO(time_polled) {
  Stopwatch watch;
  EXPECT(cudaEventElapsedTime(&watch.time, watch.start, watch.stop) == cudaErrorNotReady);
  while (cudaEventElapsedTime(&watch.time, watch.start, watch.stop) != cudaSuccess) continue;
}
SCENARIO(time_read_after_a_copy) {
  Stopwatch watch;
  value_at(zeros(1));
  EXPECT(cudaEventElapsedTime(&watch.time, watch.start, watch.stop) == cudaSuccess);
}
SCENARIO(output_never_awaited) {
  greet<<<1, 1>>>();  // @output_never_awaited
  std::exit(0);
}
SCENARIO(kernel_never_awaited) {
  ramp<<<1, 32>>>(zeros(32));  // @kernel_never_awaited
  std::exit(0);
}
SCENARIO(managed_memory_read_too_soon) {
  int* values = nullptr;
  cudaMallocManaged(&values, sizeof host);
  ramp<<<1, 32>>>(values + 32);
  const volatile int* results = values;
  host[0] = results[0];   // The kernel leaves this one alone, though it is on the same page.
  host[1] = results[36];  // @managed_memory_read_too_soon
}
SCENARIO(managed_memory_shared_fairly) {
  int* values = nullptr;
  cudaMallocManaged(&values, sizeof host);
  ramp<<<1, 32>>>(values + 32);
  volatile int* own = values;
  for (int index = 0; index < 32; ++index) host[index] = own[index];
  own[5] = 7;
  cudaDeviceSynchronize();
  EXPECT(values[5] == 7 && values[63] == 31);
}

cudaStream_t non_blocking_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}
SCENARIO(upload_in_flight) {
  sum_up<<<1, 32, 0, non_blocking_stream()>>>(zeros(32));  // @upload_in_flight
}
SCENARIO(upload_awaited) {
  const int* values = zeros(32);
  cudaDeviceSynchronize();
  sum_up<<<1, 32, 0, non_blocking_stream()>>>(values);
}
SCENARIO(last_results_unwritten) {
  int* values = uninitialized(40);
  ramp<<<40 / 32, 32>>>(values);
  cudaMemcpy(host, values, 40 * sizeof(int), cudaMemcpyDeviceToHost);  // @last_results_unwritten
}
SCENARIO(padding_unwritten) {
  auto* records = uninitialized<Padded>(4);
  make_padded<<<1, 4>>>(records);
  download(records, 4);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
