#pragma once

// The name by which the tests of exercises know this header.

#include "ptx/fatbin.hpp"  // IWYU pragma: export
