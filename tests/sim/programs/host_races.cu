// The host beside queued work, in managed and pinned memory. A comment "@scenario" marks each line
// that must be cited.
#include "scenarios.cuh"

constexpr int kCount = 4096;

int* managed() {
  int* data = nullptr;
  EXPECT(cudaMallocManaged(&data, kCount * sizeof(int)) == cudaSuccess);
  for (int index = 0; index < kCount; ++index) data[index] = index;
  return data;
}

int* pinned() {
  int* data = nullptr;
  EXPECT(cudaMallocHost(&data, kCount * sizeof(int)) == cudaSuccess);
  for (int index = 0; index < kCount; ++index) data[index] = index;
  return data;
}

__global__ void twice(const int* in, int* out) {
  const int value = in[global_index()];  // @write_after_launch
  out[global_index()] = 2 * value;       // @read_before_kernel @waits_for_one_stream
  __threadfence_system();                // It does not make the host wait.
}

SCENARIO(read_before_kernel) {
  int* out = managed();
  twice<<<2, 32>>>(counting(64), out);
  EXPECT(static_cast<volatile int*>(out)[40] == 40);
}

SCENARIO(waits_for_one_stream) {
  int *in = counting(32), *out = managed();
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (int index = 0; index < 2; ++index)
    twice<<<1, 32, 0, streams[index]>>>(in, out + 2048 * index);
  cudaStreamSynchronize(streams[0]);
  EXPECT(out[0] == 2 && out[2048] == 2048);
}

SCENARIO(write_after_launch) {
  int* in = managed();
  twice<<<2, 32>>>(in, uninitialized(64));
  in[100] = -1;  // The page is touched here first, and the kernel does not use this element.
  in[40] = -1;
}

SCENARIO(refill_during_upload) {  // @refill_during_upload
  int* staging = pinned();
  cudaMemcpyAsync(uninitialized(kCount), staging, kCount * sizeof(int), cudaMemcpyDefault);
  staging[kCount - 1] = 0;
}

SCENARIO(read_after_waiting) {
  int* out = managed();
  twice<<<2, 32>>>(counting(64), out);
  cudaDeviceSynchronize();
  EXPECT(out[40] == 82);
}

SCENARIO(read_of_an_input) {
  int* in = managed();
  twice<<<2, 32>>>(in, uninitialized(64));
  EXPECT(static_cast<volatile int*>(in)[40] == 40);
}

SCENARIO(next_chunk_in_the_same_page) {
  int *staging = pinned(), *on_device = uninitialized(200);
  for (int chunk = 0; chunk < 2; ++chunk) {
    for (int index = 100 * chunk; index < 100 * (chunk + 1); ++index) staging[index] = -index;
    cudaMemcpyAsync(on_device + 100 * chunk, staging + 100 * chunk, 400, cudaMemcpyDefault);
  }
  EXPECT(value_at(on_device + 199) == -199);
}

SCENARIO(file_beside_a_kernel) {
  int* data = managed();
  std::FILE* file = std::tmpfile();
  twice<<<2, 32>>>(data, data);
  EXPECT(std::fwrite(data + 1024, sizeof(int), 3072, file) == 3072);
  EXPECT(std::fseek(file, 0, SEEK_SET) == 0);
  twice<<<2, 32>>>(data, data);
  EXPECT(std::fread(data + 1000, sizeof(int), 3072, file) == 3072);
  std::fclose(file);
  cudaDeviceSynchronize();
  EXPECT(data[1] == 4 && data[4000] == 4024);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
