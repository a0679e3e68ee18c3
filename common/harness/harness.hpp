#pragma once

// Everything that an exercise's test.cpp needs. See docs/writing-exercises.md.

#include <fmt/format.h>
#include <catch2/catch_test_macros.hpp>

#include "base/parallel.hpp"
#include "harness/computed.hpp"
#include "harness/efficiency.hpp"
#include "harness/given.hpp"
#include "harness/gpu.hpp"
#include "harness/implementation.hpp"
#include "harness/input.hpp"
#include "harness/output.hpp"
#include "harness/problem.hpp"
#include "harness/runtime_watch.hpp"
#include "harness/simulator.hpp"
#include "harness/sizes.hpp"
#include "harness/tolerance.hpp"
#include "harness/trials.hpp"
#include "harness/witnessed.hpp"
