// What the simulator may and may not conclude from a sample of a large problem's blocks.

#include <algorithm>

#include <catch2/generators/catch_generators.hpp>

#include "base/text.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/answer.hpp"
#include "judge/run/backends.hpp"

namespace kernelcraft {
namespace {

Result verdict_of_case(const std::string& id, const std::string& name, const std::string& source) {
  const Course course = Course::in(kBuildDir);
  const Exercise exercise = find_exercise(kSourceDir, id);
  const TempDir folder;
  write_file(folder.path() / "answer.cu", source);
  const Answer answer = compile_answer(course, exercise, folder.path() / "answer.cu");
  return judge_fully(course, exercise, answer, Backend::sim, {.only_case = name});
}

// `launches` is the body of vector_add.
Result verdict_on(const std::string& kernels, const std::string& launches) {
  return verdict_of_case("vector-add", "adds the longest vectors", kernels + R"(
    void vector_add(const float* a, const float* b, float* out, size_t n, cudaStream_t stream) {
    )" + launches + "}");
}

std::string why_undecided(const Result& result) {
  CHECK(result.status() == Status::skipped);
  const auto check = std::ranges::find_if(result.checks, &Check::needs_review);
  REQUIRE(check != result.checks.end());
  return check->message;
}

// Each block of `add` notes its first sum, and two more passes add up the notes. A sample cannot
// get past `steer`, whose address depends on them.
constexpr const char* kTreeOfSums = R"(
  __device__ float notes[1 << 24], sums[1 << 16], total;
  __global__ void add(const float* a, const float* b, float* out, size_t n) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    float sum = 0;
    if (i < n) out[i] = sum = a[i] + b[i];
    if (threadIdx.x == 0) notes[blockIdx.x] = sum;
  }
  __global__ void gather(size_t count, unsigned index_mask = ~0U) {
    const size_t first = size_t{blockIdx.x & index_mask} * blockDim.x;
    if (threadIdx.x != 0) return;
    float sum = 0;
    for (size_t i = first; i < min(first + blockDim.x, count); ++i) sum += notes[i];
    sums[blockIdx.x] = sum;
  }
  __global__ void finish(size_t count) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) atomicAdd(&total, sums[i]);
  }
  __global__ void steer() { notes[__float_as_uint(sums[0]) % 256] = 0; }
  __global__ void tally(size_t count, unsigned index_mask) {
    const size_t i = size_t{blockIdx.x & index_mask} * blockDim.x + threadIdx.x;
    if (i < count) atomicAdd(&sums[__float_as_uint(notes[i]) % 256], 1);
  })";

// The second kernel learns from the first where in the inputs to read.
constexpr const char* kTableOfWorlds = R"(
  __global__ void find_starts(const int* world, int particles, int worlds, int* starts) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > particles) return;
    const int last = i < particles ? world[i] : worlds;
    for (int w = i > 0 ? world[i - 1] + 1 : 0; w <= last; ++w) starts[w] = i;
  }
  __global__ void sum(const float* velocity, const float* mass, const int* starts, float* totals) {
    const int w = blockIdx.x, field = threadIdx.x;
    float sum = 0;
    for (int i = starts[w]; i < starts[w + 1]; ++i) {
      const float* v = velocity + size_t{3} * i;
      sum += mass[i] * (field < 3 ? v[field] : (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) / 2);
    }
    totals[4 * w + field] = sum;
  }
  void measure_worlds(const float3* velocity, const float* mass, const int* world, int particles,
                      Totals* totals, int worlds, cudaStream_t stream) {
    int* starts;
    cudaMallocAsync(&starts, (worlds + 1) * sizeof(int), stream);
    find_starts<<<particles / 256 + 1, 256, 0, stream>>>(world, particles, worlds, starts);
    sum<<<worlds, 4, 0, stream>>>(&velocity->x, mass, starts, &totals->momentum.x);
    cudaFreeAsync(starts, stream);
  })";

}  // namespace

TEST_CASE("a right answer that leaves gigabytes to one block gets no verdict") {
  const std::string kernel = R"(
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      for (size_t i = threadIdx.x; i < n; i += blockDim.x) out[i] = a[i] + b[i];
    })";
  CHECK_THAT(why_undecided(verdict_on(kernel, "add<<<1, 256, 0, stream>>>(a, b, out, n);")),
             says("Launch more blocks"));
}

TEST_CASE("nor does one whose blocks share out their work in a way that a sample cannot follow") {
  // Each block claims the next tile by a compare-and-swap, so all of a sample work at the start.
  const std::string kernels = R"(
    __device__ unsigned next_tile;
    __global__ void begin() { next_tile = 0; }
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      __shared__ size_t first;
      if (threadIdx.x == 0) {
        unsigned tile = 0;
        for (unsigned seen; (seen = atomicCAS(&next_tile, tile, tile + 1)) != tile;) tile = seen;
        first = tile * size_t{16384};
      }
      __syncthreads();
      for (size_t i = first + threadIdx.x; i < min(first + 16384, n); i += blockDim.x)
        out[i] = a[i] + b[i];
    })";
  const std::string launches = R"(
    begin<<<1, 1, 0, stream>>>();
    add<<<n / 16384 + 1, 256, 0, stream>>>(a, b, out, n);)";
  CHECK_THAT(why_undecided(verdict_on(kernels, launches)),
             says("none of them got near the end of the input"));
}

TEST_CASE("nor does a sort whose number of tiles is too narrow for the longest array") {
  const std::string solution =
      read_file(solutions_of(kSourceDir, find_exercise(kSourceDir, "radix-sort")).front());
  const auto doubt_after = [&](std::string_view right, std::string_view wrong) {
    return why_undecided(verdict_of_case("radix-sort", "sorts the longest arrays",
                                         replace_all(solution, right, wrong)));
  };
  CHECK_THAT(doubt_after("tiles = (n + kTile - 1) / kTile;",
                         "tiles = min(size_t{65535}, (n + kTile - 1) / kTile);"),
             says("the grid of count_kernel has 65535 blocks"));
  CHECK_THAT(doubt_after("first = blockIdx.x * kTile", "first = blockIdx.x % 32768 * kTile"),
             says("does not get to its end"));
  CHECK_THAT(doubt_after("counts, unsigned tiles,", "counts, unsigned short tiles,"),
             says("one of your later kernels loads nothing at all"));
  CHECK_THAT(doubt_after("const unsigned tile = first", "const short tile = first"),
             says("never gets to those of the last ones"));
  CHECK_THAT(doubt_after("row[tile]", "row[static_cast<short>(tile)]"),
             says("never gets to those of the last ones"));
}

TEST_CASE("memory that a sampled kernel clears counts as cleared, as far as its grid reaches") {
  const std::string kernels = R"(
    __global__ void clear(float* out, size_t n) {
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      if (i < n) out[i] = 0;
    }
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      if (i < n) atomicAdd(out + i, a[i] + b[i]);
    })";
  const auto cleared_by = [&](const std::string& blocks) {
    return verdict_on(kernels, "clear<<<" + blocks + R"(, 256, 0, stream>>>(out, n);
      add<<<n / 256 + 1, 256, 0, stream>>>(a, b, out, n);)");
  };
  CHECK(cleared_by("n / 256 + 1").status() == Status::passed);
  const Result capped = cleared_by("65535");
  REQUIRE(capped.first_failure() != nullptr);
  CHECK_THAT(capped.first_failure()->message,
             says("The grid that clears this memory is too small"));
}

TEST_CASE("a fill of gigabytes does not keep the kernel after it from being checked") {
  const auto indexed_by = [](std::string_view index) {
    return verdict_on(replace_all(R"(
      __global__ void add(const float* a, const float* b, float* out, size_t n) {
        const size_t i = INDEX;
        if (i < n && out[i] == 0) out[i] = a[i] + b[i];
      })",
                                  "INDEX", index),
                      R"(
      cudaMemsetAsync(out, 0, n * sizeof(float), stream);
      add<<<n / 256 + 1, 256, 0, stream>>>(a, b, out, n);)");
  };
  CHECK(indexed_by("size_t{blockIdx.x} * 256 + threadIdx.x").status() == Status::passed);
  CHECK(indexed_by("blockIdx.x * 1024 / 4 + threadIdx.x").status() == Status::failed);
}

TEST_CASE("an answer that begins by copying gigabytes gets no verdict") {
  const std::string kernel = R"(
    __global__ void add(const float* b, float* out, size_t n) {
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      if (i < n) out[i] += b[i];
    })";
  const std::string launches = R"(
    cudaMemcpyAsync(out, a, n * sizeof(float), cudaMemcpyDeviceToDevice, stream);
    add<<<n / 256 + 1, 256, 0, stream>>>(b, out, n);)";
  CHECK_THAT(why_undecided(verdict_on(kernel, launches)), says("before its main work"));
}

TEST_CASE("what the spare blocks of a grid store need not be read") {
  const std::string launches = R"(
    const size_t blocks = n / 1024 + 1;
    add<<<2 * blocks, 1024, 0, stream>>>(a, b, out, n);
    gather<<<2 * blocks / 256, 256, 0, stream>>>(blocks);
    finish<<<blocks / 65536 + 1, 256, 0, stream>>>(blocks / 256 + 1);)";
  CHECK(verdict_on(kTreeOfSums, launches).status() == Status::passed);
}

TEST_CASE("the results of a middle pass must be read to their end too") {
  const std::string launches = R"(
    const size_t blocks = n / 1024 + 1;
    add<<<blocks, 1024, 0, stream>>>(a, b, out, n);
    gather<<<blocks / 256 + 1, 256, 0, stream>>>(blocks);
    finish<<<1, 256, 0, stream>>>(blocks / 256 + 1);)";
  const Result result = verdict_on(kTreeOfSums, launches);
  REQUIRE(result.first_failure() != nullptr);
  CHECK_THAT(result.first_failure()->message, says("only the first 1024 bytes are read"));
}

TEST_CASE("a middle pass whose index wraps gives no pass, even if the call cannot be followed") {
  const auto gathered_with = [](const std::string& mask) {
    return verdict_on(kTreeOfSums, R"(
      const size_t blocks = n / 1024 + 1;
      add<<<blocks, 1024, 0, stream>>>(a, b, out, n);
      gather<<<blocks / 256 + 1, 256, 0, stream>>>(blocks, )" +
                                       mask + R"();
      steer<<<1, 1, 0, stream>>>();)");
  };
  CHECK(gathered_with("~0U").status() == Status::passed);
  CHECK_THAT(why_undecided(gathered_with("1023")), says("never gets to those of the last ones"));
}

TEST_CASE("nor does such a last pass, whose addresses come from the partial results") {
  const std::string between = GENERATE("", R"(
      void* counters;
      cudaGetSymbolAddress(&counters, sums);
      cudaMemsetAsync(counters, 0, 1024, stream);)");
  const auto tallied_with = [&](const std::string& mask) {
    const std::string first = R"(
      const size_t blocks = n / 1024 + 1;
      add<<<blocks, 1024, 0, stream>>>(a, b, out, n);)";
    const std::string last = "tally<<<blocks / 256 + 1, 256, 0, stream>>>(blocks, " + mask + ");";
    return verdict_on(kTreeOfSums, first + between + last);
  };
  CHECK(tallied_with("~0U").status() == Status::passed);
  CHECK_THAT(why_undecided(tallied_with("1023")), says("never gets to those of the last ones"));
}

TEST_CASE(
    "a grid must be as large as its kernel's check of the bounds, unless other blocks step in") {
  // Only the survey can tell whether all of `notes` is cleared.
  const std::string clearing = R"(
    __global__ void clear(size_t first, size_t count, size_t stride) {
      for (size_t i = first + blockIdx.x * 256 + threadIdx.x; i < count; i += stride) notes[i] = 0;
    })";
  const auto cleared_by = [&](const std::string& launches) {
    return verdict_on(kTreeOfSums + clearing,
                      "const size_t blocks = n / 1024 + 1;" + launches +
                          "add<<<blocks, 1024, 0, stream>>>(a, b, out, n);");
  };
  CHECK_THAT(why_undecided(cleared_by("clear<<<64, 256, 0, stream>>>(0, 32768, 32768);")),
             says("the grid of clear has 64 blocks in x"));
  const std::string by_a_loop_and_by_two_launches = R"(
    clear<<<64, 256, 0, stream>>>(65536, 65536 + 32768, 16384);
    clear<<<64, 256, 0, stream>>>(0, 32768, 32768);
    clear<<<64, 256, 0, stream>>>(16384, 32768, 32768);)";
  CHECK(cleared_by(by_a_loop_and_by_two_launches).status() == Status::passed);
}

TEST_CASE("a last block whose end has overflowed, so that it reads nothing, gives no pass") {
  const std::string answer = R"(
    __global__ void count(const std::uint8_t* in, std::uint32_t* bins, int n) {
      const unsigned first = blockIdx.x * 8192;
      const int end = min(n, static_cast<int>(first + 8192));
      for (int i = first + threadIdx.x; i < end; i += 256) atomicAdd(&bins[in[i]], 1);
    }
    void histogram(const std::uint8_t* in, std::uint32_t* bins, size_t n, cudaStream_t stream) {
      cudaMemsetAsync(bins, 0, 1024, stream);
      count<<<(n + 8191) / 8192, 256, 0, stream>>>(in, bins, n);
    })";
  CHECK_THAT(why_undecided(verdict_of_case("histogram", "counts long inputs", answer)),
             says("does not get to its end"));
}

TEST_CASE("a late block that repeats the first gives no pass") {
  const std::string clearing = R"(
    __global__ void clear() { notes[blockIdx.x % 256 * 256 + threadIdx.x] = 0; })";
  const std::string launches = R"(
    clear<<<300, 256, 0, stream>>>();
    add<<<n / 1024 + 1, 1024, 0, stream>>>(a, b, out, n);)";
  CHECK_THAT(why_undecided(verdict_on(kTreeOfSums + clearing, launches)),
             says("block number 256 of clear"));
}

TEST_CASE("blocks may count down from the end of their grid") {
  const std::string clearing = R"(
    __global__ void clear(float* part, int count) {
      const int i = (gridDim.x - 1 - blockIdx.x) * 256 + threadIdx.x;
      if (i < count) part[i] = 0;
    })";
  const std::string launches = R"(
    float* all;
    cudaGetSymbolAddress(reinterpret_cast<void**>(&all), notes);
    clear<<<64, 256, 0, stream>>>(all + 4096, 16384);
    add<<<n / 1024 + 1, 1024, 0, stream>>>(a, b, out, n);)";
  CHECK(verdict_on(kTreeOfSums + clearing, launches).status() == Status::passed);
}

TEST_CASE("the values of every chunk are compared, and not only those of the last") {
  const std::string kernel = R"(
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      if (i < n) out[i] = a[i] + (i + 1 < 1 << 30 ? b[i] : 0);
    })";
  const std::string launches = R"(
    for (size_t first = 0; first < n; first += 1 << 30) {
      const size_t count = min(n - first, size_t{1} << 30);
      add<<<(count + 255) / 256, 256, 0, stream>>>(a + first, b + first, out + first, count);
    })";
  const Result result = verdict_on(kernel, launches);
  REQUIRE(result.first_failure() != nullptr);
  CHECK_THAT(result.first_failure()->message, says("out[1073741823] should be"));
}

TEST_CASE("a total that is cleared again for each chunk gives no pass") {
  const std::string answer = R"(
    __global__ void count(const std::uint8_t* in, std::uint32_t* bins, size_t n) {
      const size_t i = blockIdx.x * 256 + threadIdx.x;
      if (i < n) atomicAdd(&bins[in[i]], 1);
    }
    void histogram(const std::uint8_t* in, std::uint32_t* bins, size_t n, cudaStream_t stream) {
      for (size_t first = 0; first < n; first += 1 << 30) {
        const size_t length = min(n - first, size_t{1} << 30);
        cudaMemsetAsync(bins, 0, 1024, stream);
        count<<<(length + 255) / 256, 256, 0, stream>>>(in + first, bins, length);
      }
    })";
  CHECK_THAT(why_undecided(verdict_of_case("histogram", "counts long inputs", answer)),
             says("clear the output once"));
}

TEST_CASE("an offset from an earlier kernel's table must not wrap around") {
  const std::string kernels = R"(
    __device__ unsigned starts[1 << 22];
    __global__ void plan() { starts[blockIdx.x] = blockIdx.x * 1024; }
    __global__ void add(const float* a, const float* b, float* out, size_t n) {
      const size_t i = size_t{blockIdx.x} * 1024 + threadIdx.x;
      const unsigned place = starts[blockIdx.x] + threadIdx.x;
      if (i < n) *reinterpret_cast<float*>(reinterpret_cast<char*>(out) + place * FOUR) = a[i] + b[i];
    })";
  const auto scaled_by = [&](std::string_view four) {
    return verdict_on(replace_all(kernels, "FOUR", four), R"(
      plan<<<n / 1024 + 1, 1, 0, stream>>>();
      add<<<n / 1024 + 1, 1024, 0, stream>>>(a, b, out, n);)");
  };
  CHECK(scaled_by("size_t{4}").status() == Status::passed);
  CHECK_THAT(why_undecided(scaled_by("4U")), says("for place 1073741824 as for place 0"));
}

TEST_CASE("the entries that later launches add to a list are checked too") {
  const std::string answer = R"(
    __global__ void find(const float3* position, const float* radius, int first, int count,
                         float half_width, Contact* contacts, int capacity, int* found) {
      const int i = blockIdx.x * 256 + threadIdx.x;
      if (i >= count) return;
      const float3 p = position[first + i];
      const float depth = fmaxf(fabsf(p.x), fmaxf(fabsf(p.y), fabsf(p.z))) + radius[first + i] - half_width;
      if (depth <= 0) return;
      const int slot = atomicAdd(found, 1);
      if (slot < capacity) contacts[slot] = {NUMBER, depth};
    }
    void find_contacts(const float3* position, const float* radius, int n, float half_width,
                       Contact* contacts, int capacity, int* found, cudaStream_t stream) {
      cudaMemsetAsync(found, 0, sizeof(int), stream);
      for (int first = 0; first < n; first += 1 << 29) {
        const int count = min(n - first, 1 << 29);
        find<<<(count + 255) / 256, 256, 0, stream>>>(position, radius, first, count, half_width,
                                                      contacts, capacity, found);
      }
    })";
  const auto numbered = [&](std::string_view number) {
    return verdict_of_case("ballot-compact", "lists the contacts of millions of particles",
                           replace_all(answer, "NUMBER", number))
        .status();
  };
  CHECK(numbered("first + i") == Status::passed);
  CHECK(numbered("i") == Status::failed);
}

TEST_CASE("a kernel that looks up where to read must still get to the end of every input") {
  const auto with_offset = [](std::string_view offset) {
    return verdict_of_case("shuffle-reduce", "sums the most worlds, and the most particles",
                           replace_all(kTableOfWorlds, "size_t{3} * i", offset));
  };
  CHECK(with_offset("size_t{3} * i").status() == Status::passed);
  CHECK_THAT(why_undecided(with_offset("3 * i")), says("Look for an index that wraps around"));
}

}  // namespace kernelcraft
