#pragma once

// The JSON of values that are both sent by a test process and stored in a workspace. What is stored
// must stay readable, so a field may be added here only together with a default for older files.

#include <optional>

#include "base/json.hpp"
#include "model/check.hpp"
#include "model/observation.hpp"
#include "model/rate_fields.hpp"

// Only recent releases of the library convert std::optional themselves.
template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(kernelcraft::Json& out, const std::optional<T>& in) {
    if (in) out = *in;
  }
  static void from_json(const kernelcraft::Json& in, std::optional<T>& out) {
    if (!in.is_null()) out = in.get<T>();
  }
};

// Releases of the library before 3.12 have this macro only for another type than our Json.
#define KERNELCRAFT_JSON_FIELDS(Type, ...)                                     \
  inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

namespace kernelcraft {

KERNELCRAFT_JSON_FIELDS(Traffic, requests, cost, ideal_cost)
KERNELCRAFT_JSON_FIELDS(Counts, instructions, active_lanes, global_loads, global_stores,
                        shared_loads, shared_stores, constant_loads, global_atomics, shared_atomics,
                        local_bytes, page_faults, float_operations, matrix_multiply_adds,
                        texture_fetches)
KERNELCRAFT_JSON_FIELDS(WarpRequest, is_shared, is_store, cost, bytes, lanes_together, addresses)
KERNELCRAFT_JSON_FIELDS(SimReport::Line, place, counts, costliest)
KERNELCRAFT_JSON_FIELDS(WrongMap, problem, buffer, is_matrix, rows, cols, cell_rows, cell_cols,
                        cells)

inline void to_json(Json& json, const GpuRates& rates) {
  for (const RateField& field : kRateFields) json[field.name] = rates.*field.value;
}
inline void from_json(const Json& json, GpuRates& rates) {
  for (const RateField& field : kRateFields) rates.*field.value = json.at(field.name);
}
KERNELCRAFT_JSON_FIELDS(GpuModel, name, rates)
KERNELCRAFT_JSON_FIELDS(TimeEstimate, shape, ms, ms_without_allocations, is_rough, bound, place,
                        why_partial)
KERNELCRAFT_JSON_FIELDS(Estimate, gpu, baseline_ms, answer, lowest, highest, required, gold)
KERNELCRAFT_JSON_FIELDS(Observation, problem, lines, wrong)

}  // namespace kernelcraft
