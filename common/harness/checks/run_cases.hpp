#pragma once

namespace kernelcraft {

// The main() of every exercise's test: reads the plan, runs the checks that it asks for in
// order, and reports each on the runner's channel.
[[noreturn]] void run_planned_checks();

}  // namespace kernelcraft
