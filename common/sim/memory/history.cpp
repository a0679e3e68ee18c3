#include "sim/memory/history.hpp"

#include <algorithm>

namespace sim {

void History::refine(u64 region_bytes, u32 access_bytes, Time floor) {
  const u32 shift = std::min<u32>(cell_shift, std::countr_zero(access_bytes));
  const u64 cells = region_bytes >> shift;
  for (ZeroedArray<AccessRecord>* plane : {&stores, &latest, &earlier}) {
    ZeroedArray<AccessRecord> finer(cells);
    for (u64 cell = 0; plane->data() && cell < cells; ++cell) {
      const AccessRecord& record = (*plane)[cell >> (cell_shift - shift)];
      if (record.time >= floor) finer[cell] = record;
    }
    *plane = std::move(finer);
  }
  cell_shift = shift;
}

}  // namespace sim
