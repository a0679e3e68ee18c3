// The runtime API at work. All must give the right result and raise no alarm.
#include <dlfcn.h>
#include <elf.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "scenarios.cuh"

__global__ void add(int* data, int amount) { data[global_index()] += amount; }
__global__ void add_both(const int* a, const int* b, int* out) {
  out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

__constant__ int factors[4];
__device__ int product = 1;
__managed__ int calls = 10;

__global__ void use_symbols() {
  for (const int factor : factors) product *= factor;
  ++calls;
}
SCENARIO(symbols) {
  const int values[] = {2, 3, 5, 7};
  int result = 0;
  cudaMemcpyToSymbol(factors, values, 2 * sizeof(int));
  cudaMemcpyToSymbol(factors, values + 2, 2 * sizeof(int), 2 * sizeof(int));
  calls += 5;
  use_symbols<<<1, 1>>>();
  cudaMemcpyFromSymbol(&result, product, sizeof result);
  EXPECT(result == 210 && calls == 16);
  cudaDeviceReset();
  cudaMemcpyFromSymbol(&result, product, sizeof result);
  EXPECT(result == 1);
}

SCENARIO(pitched_copies) {
  std::vector<int> host(5 * 3 * 2), back(host.size());
  std::iota(host.begin(), host.end(), 0);
  cudaPitchedPtr volume{};
  const cudaExtent extent = make_cudaExtent(5 * sizeof(int), 3, 2);
  EXPECT(cudaMalloc3D(&volume, extent) == cudaSuccess && volume.pitch > extent.width);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(host.data(), extent.width, 5, 3);
  copy.dstPtr = volume;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  add<<<1, 5>>>(reinterpret_cast<int*>(static_cast<char*>(volume.ptr) + 4 * volume.pitch), 100);
  cudaMemset2D(volume.ptr, volume.pitch, 0, sizeof(int), 2);
  cudaMemcpy2D(back.data(), extent.width, volume.ptr, volume.pitch, extent.width, 6,
               cudaMemcpyDeviceToHost);
  for (int column = 0; column < 5; ++column) host[4 * 5 + column] += 100;
  host[5] = 0;
  EXPECT(back == host);
}

/// Changes two arrays in two streams, and then adds them.
void fork_and_join(cudaStream_t stream, int* a, int* b, int* out) {
  cudaStream_t side;
  cudaEvent_t forked, joined;
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaEventCreate(&forked);
  cudaEventCreate(&joined);
  cudaMemsetAsync(b, 0, 8 * sizeof(int), stream);
  cudaEventRecord(forked, stream);
  cudaStreamWaitEvent(side, forked);
  add<<<1, 8, 0, stream>>>(a, 1);
  add<<<1, 8, 0, side>>>(b, 20);
  cudaEventRecord(joined, side);
  cudaStreamWaitEvent(stream, joined);
  add_both<<<1, 8, 0, stream>>>(a, b, out);
}

SCENARIO(streams_and_events) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  int *a = zeros(8), *b = uninitialized(8), *out = uninitialized(8);
  for (int run = 0; run < 3; ++run) fork_and_join(stream, a, b, out);
  cudaStreamDestroy(stream);
  add<<<1, 8>>>(out, 100);
  EXPECT(download(out, 8) == std::vector<int>(8, 123));
}

SCENARIO(host_waits_between_streams) {
  int* data = zeros(8);
  for (int run = 0; run < 3; ++run) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    add<<<1, 8, 0, stream>>>(data, 1);
    while (cudaStreamQuery(stream) == cudaErrorNotReady) continue;
  }
  EXPECT(value_at(data) == 3);
}

SCENARIO(captured_graph) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamCreate(&stream);
  int *a = zeros(8), *b = uninitialized(8), *out = uninitialized(8), callbacks = 0;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fork_and_join(stream, a, b, out);
  cudaLaunchHostFunc(stream, [](void* count) { ++*static_cast<int*>(count); }, &callbacks);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  EXPECT(value_at(a) == 0 && callbacks == 0);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);
  for (int run = 0; run < 4; ++run) cudaGraphLaunch(executable, stream);
  EXPECT(value_at(out) == 24 && callbacks == 4);
}

SCENARIO(built_graph) {
  int *data = uninitialized(8), amount = 5, result = 0;
  void* arguments[] = {&data, &amount};
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t fill, kernel, copy;
  const cudaMemsetParams pattern{data, 0, 1000, sizeof(int), 8, 1};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(add), 1, 8, 0, arguments, nullptr};
  cudaGraphCreate(&graph, 0);
  cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern);
  cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch);
  cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, &result, data + 7, sizeof(int),
                           cudaMemcpyDeviceToHost);
  cudaGraphInstantiate(&executable, graph);
  amount = 6;
  cudaGraphExecKernelNodeSetParams(executable, kernel, &launch);
  cudaGraphLaunch(executable, nullptr);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && result == 1006);
}

SCENARIO(stream_ordered_memory) {
  int *data = nullptr, *pinned = nullptr;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&pinned, sizeof(int));
  cudaMallocAsync(&data, sizeof(int), stream);
  *pinned = 4;
  cudaMemcpyAsync(data, pinned, sizeof(int), cudaMemcpyHostToDevice, stream);
  add<<<1, 1, 0, stream>>>(data, 3);
  cudaMemcpyAsync(pinned, data, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(data, stream);
  EXPECT(cudaStreamSynchronize(stream) == cudaSuccess && *pinned == 7);
}

SCENARIO(memory_pools) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr, first = nullptr, current = nullptr;
  EXPECT(cudaMemPoolCreate(&pool, &properties) == cudaSuccess);
  const auto count = [&](cudaMemPoolAttr attribute) {
    unsigned long long value = 1;
    EXPECT(cudaMemPoolGetAttribute(pool, attribute, &value) == cudaSuccess);
    return value;
  };
  unsigned long long everything = ~0ull;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything);
  EXPECT(count(cudaMemPoolAttrReleaseThreshold) == everything);

  int *named = nullptr, *implied = nullptr;
  cudaMallocFromPoolAsync(&named, 1024, pool, nullptr);
  cudaDeviceSetMemPool(0, pool);
  cudaMallocAsync(&implied, 512, nullptr);
  EXPECT(count(cudaMemPoolAttrUsedMemCurrent) == 1536);
  cudaFreeAsync(implied, nullptr);
  cudaDeviceSynchronize();
  EXPECT(count(cudaMemPoolAttrUsedMemCurrent) == 1024 && count(cudaMemPoolAttrUsedMemHigh) == 1536);
  EXPECT(count(cudaMemPoolAttrReservedMemCurrent) >= 1536);

  // The default pool takes its place, and what it gave out stays valid.
  EXPECT(cudaMemPoolDestroy(pool) == cudaSuccess);
  cudaDeviceGetDefaultMemPool(&first, 0);
  cudaDeviceGetMemPool(&current, 0);
  EXPECT(current == first && cudaMemPoolDestroy(first) == cudaErrorInvalidValue);
  cudaGetLastError();
  cudaMemset(named, 0, sizeof(int));
  add<<<1, 1>>>(named, 3);
  EXPECT(value_at(named) == 3 && cudaFree(named) == cudaSuccess);
}

/// Only its header: the architecture decides before any code is looked at.
SCENARIO(cubin_for_another_gpu) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* load = dlsym(driver, "cuModuleLoadData");
  EXPECT(cudaFree(nullptr) == cudaSuccess && load != nullptr);
  for (const auto& [version, flags] : {std::pair{7, 61}, {7, 90}, {8, 90 << 8}}) {
    Elf64_Ehdr header{};
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_ident[EI_ABIVERSION] = version;
    header.e_machine = EM_CUDA;
    header.e_flags = flags;
    void* module = nullptr;
    EXPECT(reinterpret_cast<int (*)(void**, const void*)>(load)(&module, &header) ==
           cudaErrorNoKernelImageForDevice);
  }
}

SCENARIO(chunks_in_many_streams) {
  constexpr int kChunks = 6, kChunk = 64;
  int *device = uninitialized(2 * kChunk), *pinned = nullptr;
  cudaMallocHost(&pinned, kChunks * kChunk * sizeof(int));
  std::iota(pinned, pinned + kChunks * kChunk, 0);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    int *staged = device + chunk % 2 * kChunk, *host = pinned + chunk * kChunk;
    cudaMemcpyAsync(staged, host, kChunk * sizeof(int), cudaMemcpyDefault, streams[chunk % 2]);
    add<<<1, kChunk, 0, streams[chunk % 2]>>>(staged, 1);
    cudaMemcpyAsync(host, staged, kChunk * sizeof(int), cudaMemcpyDefault, streams[chunk % 2]);
  }
  for (cudaStream_t stream : streams) cudaStreamSynchronize(stream);
  for (int index = 0; index < kChunks * kChunk; ++index) EXPECT(pinned[index] == index + 1);
}

__global__ void answer(volatile int* question, volatile int* reply) {
  while (*question == 0) continue;
  *reply = *question + 1;
}
__global__ void ask(volatile int* question) { *question = 41; }

SCENARIO(kernel_waits_for_later_kernel) {
  int* words = zeros(2);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  answer<<<1, 1, 0, streams[0]>>>(words, words + 1);
  ask<<<1, 1, 0, streams[1]>>>(words);
  EXPECT(value_at(words + 1) == 42);
}

SCENARIO(kernel_and_host_wait_for_each_other) {
  int* words = nullptr;
  cudaMallocManaged(&words, 2 * sizeof(int));
  words[0] = words[1] = 0;
  answer<<<1, 1>>>(words, words + 1);
  std::atomic_ref(words[0]).store(6);
  while (std::atomic_ref(words[1]).load() == 0) std::this_thread::yield();
  EXPECT(words[1] == 7);
}

__global__ void count_with_host(int* total) { atomicAdd_system(total, 1); }
SCENARIO(atomics_shared_with_a_host_thread) {
  int *total = nullptr, by_host = 0;
  cudaMallocManaged(&total, sizeof(int));
  *total = 0;
  std::atomic<bool> done = false;
  std::thread host([&] {
    for (; !done; ++by_host) std::atomic_ref(*total).fetch_add(1);
  });
  count_with_host<<<2000, 256>>>(total);
  cudaDeviceSynchronize();
  done = true;
  host.join();
  EXPECT(*total == 2000 * 256 + by_host);
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
