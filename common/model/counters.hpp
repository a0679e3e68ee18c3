#pragma once

// What the simulator counts. A new counter is a member of Counts and a row of kCounters.

#include <array>
#include <cstdint>

namespace kernelcraft {

// A request is one instruction of one warp. It costs sectors in global memory, and wavefronts
// (passes over the banks) in shared memory.
struct Traffic {
  std::uint64_t requests = 0;
  std::uint64_t cost = 0;
  std::uint64_t ideal_cost = 0;  // if the same bytes lay side by side
};

// One count over another, or 0 if there is nothing to divide by.
inline double ratio(std::uint64_t a, std::uint64_t b) {
  return b == 0 ? 0 : static_cast<double>(a) / static_cast<double>(b);
}

struct Counts {
  std::uint64_t instructions = 0;  // of whole warps
  std::uint64_t active_lanes = 0;  // summed over those instructions
  Traffic global_loads;
  Traffic global_stores;
  Traffic shared_loads;
  Traffic shared_stores;
  std::uint64_t constant_loads = 0;  // requests
  std::uint64_t global_atomics = 0;  // one for each lane
  std::uint64_t shared_atomics = 0;
  std::uint64_t local_bytes = 0;              // loaded and stored
  std::uint64_t page_faults = 0;              // pages of managed memory that a kernel had to fetch
  std::uint64_t barriers = 0;                 // arrivals of warps
  std::uint64_t float_operations = 0;         // FP32, a multiply-add counting as two
  std::uint64_t packed_operations = 0;        // dp4a, half2 and the like, one for each lane
  std::uint64_t matrix_multiply_adds = 0;     // by tensor cores
  std::uint64_t texture_fetches = 0;          // one for each lane
  std::uint64_t async_copy_bytes = 0;         // by cp.async
  std::uint64_t bulk_copy_bytes = 0;          // by cp.async.bulk
  std::uint64_t tensor_copy_bytes = 0;        // those of them that went through a tensor map
  std::uint64_t overlapped_shared_loads = 0;  // requests made while the block awaited a copy
  std::uint64_t remote_shared_accesses = 0;   // to another block, one for each lane
  std::uint64_t constant_addresses = 0;       // the different ones of each request, served in turn
  std::uint64_t global_atomic_requests = 0;
  std::uint64_t shared_atomic_requests = 0;
  std::uint64_t local_load_bytes = 0;
  std::uint64_t local_store_bytes = 0;

  Counts& operator+=(const Counts& other);
};

// The names are those in the simulator's report, which docs/simulator.md defines.
struct Counter {
  const char* name;
  std::uint64_t Counts::* value;
};
inline constexpr std::array kCounters{
    Counter{"instructions", &Counts::instructions},
    Counter{"active_lanes", &Counts::active_lanes},
    Counter{"constant_load_requests", &Counts::constant_loads},
    Counter{"global_atomic_operations", &Counts::global_atomics},
    Counter{"shared_atomic_operations", &Counts::shared_atomics},
    Counter{"local_bytes", &Counts::local_bytes},
    Counter{"managed_page_faults", &Counts::page_faults},
    Counter{"barriers", &Counts::barriers},
    Counter{"float_operations", &Counts::float_operations},
    Counter{"packed_operations", &Counts::packed_operations},
    Counter{"matrix_multiply_adds", &Counts::matrix_multiply_adds},
    Counter{"texture_fetches", &Counts::texture_fetches},
    Counter{"async_copy_bytes", &Counts::async_copy_bytes},
    Counter{"bulk_copy_bytes", &Counts::bulk_copy_bytes},
    Counter{"tensor_copy_bytes", &Counts::tensor_copy_bytes},
    Counter{"overlapped_shared_loads", &Counts::overlapped_shared_loads},
    Counter{"remote_shared_accesses", &Counts::remote_shared_accesses},
    Counter{"constant_load_addresses", &Counts::constant_addresses},
    Counter{"global_atomic_requests", &Counts::global_atomic_requests},
    Counter{"shared_atomic_requests", &Counts::shared_atomic_requests},
    Counter{"local_load_bytes", &Counts::local_load_bytes},
    Counter{"local_store_bytes", &Counts::local_store_bytes},
};

// Each is reported as NAME_requests, NAME_UNIT, NAME_ideal_UNIT and NAME_costliest.
struct TrafficCounter {
  const char* name;
  const char* unit;
  Traffic Counts::* value;
};
inline constexpr std::array kTrafficCounters{
    TrafficCounter{"global_load", "sectors", &Counts::global_loads},
    TrafficCounter{"global_store", "sectors", &Counts::global_stores},
    TrafficCounter{"shared_load", "wavefronts", &Counts::shared_loads},
    TrafficCounter{"shared_store", "wavefronts", &Counts::shared_stores},
};

inline Counts& Counts::operator+=(const Counts& other) {
  for (const TrafficCounter& each : kTrafficCounters) {
    for (const auto part : {&Traffic::requests, &Traffic::cost, &Traffic::ideal_cost})
      (this->*each.value).*part += (other.*each.value).*part;
  }
  for (const Counter& each : kCounters) this->*each.value += other.*each.value;
  return *this;
}

// A place in kTrafficCounters.
constexpr int traffic_index(bool is_shared, bool is_store) { return 2 * is_shared + is_store; }

}  // namespace kernelcraft
