// The functions of control.h that estimate a time.
#include "sim/runtime/runtime.hpp"
#include "sim/timing/estimator.hpp"

using namespace sim;

namespace {

std::unique_ptr<Estimator>& estimator() {
  static auto& current = *new std::unique_ptr<Estimator>;
  return current;
}

}  // namespace

extern "C" {

void kernelcraft_sim_present_gpu(const void* rates) {
  api_despite_fault([&](Runtime& runtime) {
    Device& device = runtime.device;
    device.model.rates = *static_cast<const GpuRates*>(rates);
    device.model = device.model.with_capability(device.model.capability);
    device.schedule = Schedule::Seeded;
    device.checks_only_bounds = true;
    device.observers = {};
  });
}

void kernelcraft_sim_begin_timing(uint64_t steps, void (*stop)(const kernelcraft_sim_time*)) {
  api([&](Runtime& runtime) {
    runtime.finish(nullptr);
    runtime.device.model.runs_whole_grids = false;
    estimator() = std::make_unique<Estimator>(runtime.device, steps, stop);
  });
}

kernelcraft_sim_time kernelcraft_sim_end_timing() {
  kernelcraft_sim_time time{};
  api_despite_fault([&](Runtime& runtime) {
    runtime.finish(nullptr);
    time = estimator()->conclude();
  });
  return time;
}

}  // extern "C"
