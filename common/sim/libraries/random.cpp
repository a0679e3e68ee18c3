// cuRAND's host API, for its pseudorandom generators. All of them are one generator here, whose nth
// number is a hash of the seed and n.
#include <curand.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <random>

#include "sim/libraries/stand_in.hpp"

/// What a curandGenerator_t points to.
struct curandGenerator_st {  // NOLINT(readability-identifier-naming): cuRAND's header names it
  curandRngType_t type;
  bool writes_to_host;
  cudaStream_t stream = nullptr;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  std::uint64_t drawn = 0;  ///< Since the seed or the offset was set.
};

using namespace sim;

namespace {

using Generators = LiveObjects<curandGenerator_st>;

constexpr const char* kRandomNote =
    "cuRAND's host API is closed code, so the simulator computed its numbers on the host with a "
    "stand-in. They have the right distribution, and a seed repeats them, but they differ from "
    "those that a GPU gives.";

/// The finaliser of SplitMix64.
std::uint64_t mixed(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// The random bits behind one number of a sequence.
class Bits {
 public:
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  Bits(const curandGenerator_st& generator, std::uint64_t index)
      : state_(mixed(mixed(mixed(generator.seed) + generator.type) + generator.offset +
                     generator.drawn + index)) {}

  result_type operator()() { return mixed(state_ += 0x9e3779b97f4a7c15); }

  /// As cuRAND has it: without 0, and with 1.
  double uniform() { return static_cast<double>(((*this)() >> 11) + 1) * 0x1p-53; }

  double normal(double mean, double deviation) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return mean + deviation * radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t state_;
};

template <class T, class Draw>
curandStatus_t generate(const char* function, curandGenerator_t generator, T* output,
                        std::size_t count, Draw draw) {
  if (!Generators::has(generator)) return CURAND_STATUS_NOT_INITIALIZED;
  if (count == 0) return CURAND_STATUS_SUCCESS;
  const auto fill = [=, state = *generator] {
    // A count whose bytes overflow is out of bounds too.
    const std::size_t bytes = std::min(count, SIZE_MAX / sizeof(T)) * sizeof(T);
    void* place =
        state.writes_to_host
            ? output
            : kernelcraft_sim_use_operand({"its output", output, sizeof(T), bytes, 0, 1, false,
                                           true, "The count is that of numbers, not of bytes."});
    for (std::size_t index = 0; place && index < count; ++index) {
      Bits bits(state, index);
      const auto number = static_cast<T>(draw(bits));
      std::memcpy(static_cast<char*>(place) + index * sizeof(T), &number, sizeof(T));
    }
  };
  generator->drawn += count;
  if (generator->writes_to_host) {
    kernelcraft_sim_add_library_note(kRandomNote);
    fill();
    return CURAND_STATUS_SUCCESS;
  }
  const cudaError_t error = queue({function, kRandomNote, generator->stream}, {output}, fill);
  return error == cudaSuccess ? CURAND_STATUS_SUCCESS : CURAND_STATUS_LAUNCH_FAILURE;
}

/// cuRAND makes these in pairs.
template <class T>
curandStatus_t generate_normal(const char* function, curandGenerator_t generator, T* output,
                               std::size_t count, T mean, T deviation, bool is_logarithm) {
  if (Generators::has(generator) && count % 2 != 0) return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
  return generate(function, generator, output, count, [=](Bits& bits) {
    const double number = bits.normal(mean, deviation);
    return is_logarithm ? std::exp(number) : number;
  });
}

curandStatus_t create(curandGenerator_t* generator, curandRngType_t type, bool writes_to_host) {
  if (type >= CURAND_RNG_QUASI_DEFAULT && type <= CURAND_RNG_QUASI_SCRAMBLED_SOBOL64) {
    kernelcraft_sim_refuse_library_call("cuRAND's quasirandom generators");
    return CURAND_STATUS_TYPE_ERROR;
  }
  switch (type) {
    case CURAND_RNG_PSEUDO_DEFAULT:
      type = CURAND_RNG_PSEUDO_XORWOW;
      [[fallthrough]];
    case CURAND_RNG_PSEUDO_XORWOW:
    case CURAND_RNG_PSEUDO_MRG32K3A:
    case CURAND_RNG_PSEUDO_MTGP32:
    case CURAND_RNG_PSEUDO_MT19937:
    case CURAND_RNG_PSEUDO_PHILOX4_32_10:
      *generator = Generators::add({type, writes_to_host});
      return CURAND_STATUS_SUCCESS;
    default:
      return CURAND_STATUS_TYPE_ERROR;
  }
}

template <class Change>
curandStatus_t change(curandGenerator_t generator, Change how) {
  if (!Generators::has(generator)) return CURAND_STATUS_NOT_INITIALIZED;
  how();
  return CURAND_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, false);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return change(generator, [&] { Generators::remove(generator); });
}

curandStatus_t curandGetVersion(int* version) {
  *version = CURAND_VERSION;
  return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return change(generator, [&] { generator->stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed) {
  return change(generator, [&] {
    generator->seed = seed;
    generator->drawn = 0;
  });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return change(generator, [&] {
    generator->offset = offset;
    generator->drawn = 0;
  });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t) {
  return change(generator, [] {});
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  return change(generator, [] {});
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* output, size_t count) {
  return generate(__func__, generator, output, count, [](Bits& bits) { return bits() >> 32; });
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* output, size_t count) {
  return generate(__func__, generator, output, count, [](Bits& bits) { return bits.uniform(); });
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* output,
                                           size_t count) {
  return generate(__func__, generator, output, count, [](Bits& bits) { return bits.uniform(); });
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* output, size_t count,
                                    float mean, float deviation) {
  return generate_normal(__func__, generator, output, count, mean, deviation, false);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* output, size_t count,
                                          double mean, double deviation) {
  return generate_normal(__func__, generator, output, count, mean, deviation, false);
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* output, size_t count,
                                       float mean, float deviation) {
  return generate_normal(__func__, generator, output, count, mean, deviation, true);
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double* output,
                                             size_t count, double mean, double deviation) {
  return generate_normal(__func__, generator, output, count, mean, deviation, true);
}

curandStatus_t curandGeneratePoisson(curandGenerator_t generator, unsigned* output, size_t count,
                                     double lambda) {
  constexpr double kLargestLambda = 400'000;
  if (!(lambda > 0 && lambda <= kLargestLambda)) return CURAND_STATUS_OUT_OF_RANGE;
  const std::poisson_distribution<unsigned> fresh(lambda);
  return generate(__func__, generator, output, count,
                  [=](Bits& bits) { return std::poisson_distribution(fresh)(bits); });
}

}  // extern "C"
