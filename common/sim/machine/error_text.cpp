#include "sim/machine/model.hpp"

namespace sim {
namespace {

struct ErrorText {
  u32 code;
  const char* name;
  const char* description;
};

// The build asks the real runtime for its wording, since programs print and compare it.
constexpr ErrorText kErrors[] = {
#include "error_table.inc"
};

constexpr ErrorText kUnknown{0, "unrecognized error code", "unrecognized error code"};

const ErrorText& text_of(u32 code) {
  for (const ErrorText& error : kErrors) {
    if (error.code == code) return error;
  }
  return kUnknown;
}

}  // namespace

const char* error_name(u32 code) { return text_of(code).name; }
const char* error_description(u32 code) { return text_of(code).description; }

}  // namespace sim
