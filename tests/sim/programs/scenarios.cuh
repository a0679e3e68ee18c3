// Each test program holds many scenarios, since compiling takes far longer than running. The first
// argument names the one to run, and --list prints all names.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

struct Scenario {
  const char* name;
  void (*run)();

  static std::vector<Scenario>& all() {
    static std::vector<Scenario> scenarios;
    return scenarios;
  }
};

#define SCENARIO(name)                                                                  \
  void run_##name();                                                                    \
  const bool name##_is_listed = (Scenario::all().push_back({#name, run_##name}), true); \
  void run_##name()

#define EXPECT(...)                                                  \
  do {                                                               \
    if (!(__VA_ARGS__)) {                                            \
      std::printf("line %d: expected %s\n", __LINE__, #__VA_ARGS__); \
      std::exit(1);                                                  \
    }                                                                \
  } while (false)

#define OK(call) EXPECT((call) == cudaSuccess)
#define FAILS(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error))

template <class T = int>
T* uninitialized(std::size_t count) {
  T* pointer = nullptr;
  EXPECT(cudaMalloc(&pointer, count * sizeof(T)) == cudaSuccess);
  return pointer;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* pointer = uninitialized<T>(values.size());
  cudaMemcpy(pointer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  return pointer;
}

template <class T = int>
T* zeros(std::size_t count) {
  return upload(std::vector<T>(count));
}

/// 1, 2, 3 and so on.
template <class T = int>
T* counting(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t index = 0; index < count; ++index) values[index] = static_cast<T>(index + 1);
  return upload(values);
}

template <class T>
std::vector<T> download(const T* pointer, std::size_t count) {
  std::vector<T> values(count);
  EXPECT(cudaGetLastError() == cudaSuccess);
  EXPECT(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost) ==
         cudaSuccess);
  return values;
}

template <class T>
T value_at(const T* pointer) {
  return download(pointer, 1)[0];
}

constexpr int triangle(int n) { return n * (n + 1) / 2; }

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Prints the error that waiting for the device gives.
inline int run_scenario(int argc, char** argv) {
  const bool lists = argc == 2 && std::strcmp(argv[1], "--list") == 0;
  for (const Scenario& scenario : Scenario::all()) {
    if (lists) std::puts(scenario.name);
    if (argc != 2 || std::strcmp(argv[1], scenario.name) != 0) continue;
    scenario.run();
    std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
    return 0;
  }
  if (!lists) std::printf("usage: %s SCENARIO | --list\n", argv[0]);
  return lists ? 0 : 2;
}
