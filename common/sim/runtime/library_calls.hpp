// What the simulator offers to the stand-ins for closed libraries, which are shared libraries of
// their own. Each side has its own copy of libstdc++, so only plain data passes, and no exception.
#pragma once

#include <driver_types.h>

#include <cstddef>

namespace sim {

/// Work that the host computes, when its turn in a stream has come.
struct LibraryCall {
  const char* function;
  const char* note;  ///< Tells the user how the stand-in differs from the library.
  cudaStream_t stream;
  bool waits = false;  ///< Until the work is done, because a result goes to the host.
  double multiply_adds = 0;
  const void* const* pointers = nullptr;  ///< Into each allocation that it may use.
  std::size_t pointer_count = 0;
  void (*run)(void* context) =
      nullptr;  ///< Once for each launch, if the call is captured into a graph.
  void (*release)(void* context) = nullptr;
  void* context = nullptr;
};

/// Memory that a call uses: `runs` stretches of bytes, each `pitch` after the one before.
struct LibraryOperand {
  const char* name;
  const void* start;
  std::size_t element_bytes;
  std::size_t run_bytes, pitch = 0, runs = 1;
  bool reads = false, writes = false;
  const char* cure = "";  ///< For an operand that does not fit its allocation.
};

}  // namespace sim

extern "C" {

cudaError_t kernelcraft_sim_queue_library_call(const sim::LibraryCall& call);

/// For work that needs no stream. Queued calls bring their own note.
void kernelcraft_sim_add_library_note(const char* note);

/// For LibraryCall::run. Shows the access to the checkers, and gives the place of the first byte.
/// Null after a fault, and `run` should then return.
void* kernelcraft_sim_use_operand(const sim::LibraryOperand& operand);

/// Reports that `what` is unsupported. Under KERNELCRAFT_SIM_STOP_AT_LIBRARY it does not return.
void kernelcraft_sim_refuse_library_call(const char* what);
}
