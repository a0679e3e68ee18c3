// What each host thread has of its own: its last error and its stack of contexts. All contexts
// share the one device and everything on it.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include <string>

namespace sim {

struct ApiError;

cudaError_t& last_error();

/// Puts a limit of the simulator in the report, and returns the error for it.
cudaError_t refuse(const std::string& what);

/// For a call that fails before it needs the runtime. Returns the code.
cudaError_t fail(const ApiError& error);

void initialize_driver();
bool driver_is_initialized();

CUcontext primary_context();
CUcontext create_context();
// These throw ApiError for a context that does not exist.
void destroy_context(CUcontext context);
void push_context(CUcontext context);

/// Null if there is none.
CUcontext current_context();
CUcontext pop_context();
bool context_exists(CUcontext context);

/// As the runtime does on its first real call: initialises, and uses the primary context if the
/// thread has no other.
void use_some_context();
void use_primary_context();

}  // namespace sim
