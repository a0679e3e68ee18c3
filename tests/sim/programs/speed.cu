// Five kinds of kernel, each beside the same work in plain C++, for tools/time_simulator.py.
// `speed KIND SCALE` prints the seconds of both, and the peak memory in KiB.
#include <sys/resource.h>

#include <chrono>
#include <map>
#include <random>
#include <string>

#include "scenarios.cuh"

constexpr int kRounds = 3;
constexpr int kThreads = 256;
constexpr int kTile = 16;
constexpr int kBins = 256;

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < kRounds; ++round) {
    work();
    asm volatile("" ::: "memory");  // Or the compiler may drop all rounds but one.
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class T, class Native, class Launch>
void compare(const std::vector<T>& on_host, const T* on_device, Native native, Launch launch) {
  const double native_seconds = seconds_of(native);
  const double simulated_seconds = seconds_of([&] {
    launch();
    EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  EXPECT(download(on_device, on_host.size()) == on_host);
  std::printf("%f %f %ld\n", simulated_seconds, native_seconds, usage.ru_maxrss);
}

/// Small whole numbers, whose sums and products are exact in any order.
template <class T>
std::vector<T> random_values(std::size_t count, unsigned limit) {
  std::minstd_rand random(count);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % limit);
  return values;
}

__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = global_index();
  if (i < n) y[i] = a * x[i] + y[i];
}

void streaming(int scale) {
  const int n = scale << 22;
  std::vector<float> x = random_values<float>(n, 8), y = random_values<float>(n, 5);
  float *on_x = upload(x), *on_y = upload(y);
  const auto native = [&] {
    for (int i = 0; i < n; ++i) y[i] = 3 * x[i] + y[i];
  };
  compare(y, on_y, native, [&] { saxpy<<<n / kThreads, kThreads>>>(3, on_x, on_y, n); });
}

__host__ __device__ inline float five_points(const float* at, int width) {
  return 0.5f * at[0] + 0.125f * (at[-1] + at[1] + at[-width] + at[width]);
}

__global__ void smooth(const float* in, float* out, int width, int height) {
  const int x = global_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  out[y * width + x] = five_points(&in[y * width + x], width);
}

void stencil(int scale) {
  const int width = 2048, height = 1024 * scale;
  std::vector<float> in = random_values<float>(std::size_t{1} * width * height, 8), out(in.size());
  float *on_in = upload(in), *on_out = upload(out);
  const auto native = [&] {
    for (int y = 1; y < height - 1; ++y) {
      for (int x = 1; x < width - 1; ++x)
        out[y * width + x] = five_points(&in[y * width + x], width);
    }
  };
  compare(out, on_out, native, [&] {
    smooth<<<dim3(width / kTile, height / kTile), dim3(kTile, kTile)>>>(on_in, on_out, width,
                                                                        height);
  });
}

__global__ void multiply_tiles(const float* a, const float* b, float* c, int n) {
  __shared__ float tile_a[kTile][kTile], tile_b[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    tile_a[y][x] = a[row * n + start + x];
    tile_b[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += tile_a[y][k] * tile_b[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

void product(int scale) {
  // Not a power of two, which would make the host's walk down a column miss its cache.
  const int n = 272, rows = n * scale;
  const std::vector<float> a = random_values<float>(std::size_t{1} * rows * n, 7),
                           b = random_values<float>(std::size_t{1} * n * n, 5);
  std::vector<float> c(a.size());
  float *on_a = upload(a), *on_b = upload(b), *on_c = upload(c);
  const auto native = [&] {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < n; ++column) {
        float sum = 0;
        for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
      }
    }
  };
  compare(c, on_c, native, [&] {
    multiply_tiles<<<dim3(n / kTile, rows / kTile), dim3(kTile, kTile)>>>(on_a, on_b, on_c, n);
  });
}

__global__ void count_values(const int* values, int n, int* bins) {
  const int i = global_index();
  if (i < n) atomicAdd(&bins[values[i]], 1);
}

void atomics(int scale) {
  const int n = scale << 22;
  std::vector<int> values = random_values<int>(n, kBins), bins(kBins);
  int *on_values = upload(values), *on_bins = upload(bins);
  const auto native = [&] {
    for (int i = 0; i < n; ++i) ++bins[values[i]];
  };
  compare(bins, on_bins, native,
          [&] { count_values<<<n / kThreads, kThreads>>>(on_values, n, on_bins); });
}

/// Neighbouring lanes take different branches, and leave the loop at different times.
__host__ __device__ inline int collatz_steps(unsigned long long value) {
  int steps = 0;
  for (; value > 1; ++steps) {
    if (value % 2 == 0) {
      do {
        value /= 2;
      } while (value % 2 == 0);
    } else {
      value = 3 * value + 1;
    }
  }
  return steps;
}

__global__ void count_steps(const int* starts, int n, int* steps) {
  const int i = global_index();
  if (i < n) steps[i] = collatz_steps(starts[i]);
}

void divergent(int scale) {
  const int n = scale << 16;
  std::vector<int> starts = random_values<int>(n, 1 << 20), steps(n);
  int *on_starts = upload(starts), *on_steps = upload(steps);
  const auto native = [&] {
    for (int i = 0; i < n; ++i) steps[i] = collatz_steps(starts[i]);
  };
  compare(steps, on_steps, native,
          [&] { count_steps<<<n / kThreads, kThreads>>>(on_starts, n, on_steps); });
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(int)> kinds{{"streaming", streaming},
                                                   {"stencil", stencil},
                                                   {"product", product},
                                                   {"atomics", atomics},
                                                   {"divergent", divergent}};
  EXPECT(argc == 3 && kinds.contains(argv[1]));
  kinds.at(argv[1])(std::stoi(argv[2]));
}
