// Times the answer's pipeline with the answer's own stopwatch.

#include <fmt/format.h>

#include "api.hpp"
#include "base/error.hpp"
#include "harness/allocation.hpp"
#include "harness/demo.hpp"
#include "harness/gpu.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

const Entry<decltype(time_stages)> kTimeStages{"time_stages"};
const Entry<decltype(pipeline_for)> kPipelineFor{"pipeline_for"};

}  // namespace

int run_demo(const Implementation& answer, const std::vector<std::string>& arguments) {
  if (!arguments.empty()) throw CourseError("This demo takes no arguments.");
  constexpr int kCols = 1024;
  const int rows = is_simulated() ? 16 : 51200;
  std::vector<float> readings(static_cast<std::size_t>(rows) * kCols);
  for (std::size_t i = 0; i < readings.size(); ++i)
    readings[i] = static_cast<float>(i % 1999) / 1000 - 1;

  Allocation raw(Memory::device, readings.size() * sizeof(float));
  const Allocation scaled(Memory::device, raw.size());
  const Allocation peaks(Memory::device, rows * sizeof(float));
  raw.write(0, std::as_bytes(std::span(readings)));
  wait_for_answer();
  const Spectra spectra{reinterpret_cast<float*>(raw.data()),
                        reinterpret_cast<float*>(scaled.data()),
                        reinterpret_cast<float*>(peaks.data()), rows, kCols};
  const std::vector<float> times =
      kTimeStages.in(answer)(kPipelineFor.in(answer)(spectra), gpu().stream);
  wait_for_answer();

  for (std::size_t i = 0; i < times.size(); ++i)
    fmt::print("Stage {}: {:.3f} ms\n", i + 1, times[i]);
  if (is_simulated())
    fmt::print("The simulator measures no time, so any two of its events are 1 ms apart.\n");
  else
    fmt::print("That is for {} rows of {} readings, on {}.\n", rows, kCols, gpu().name);
  return 0;
}

}  // namespace kernelcraft
