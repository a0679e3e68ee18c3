/* Hooks that only the simulator exports. Find them with dlsym(RTLD_DEFAULT, ...): under the real
 * CUDA runtime they are absent. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Finishes pending work, returns everything recorded since the last call as JSON, and starts
 * afresh. The text stays valid until the next call. docs/simulator.md gives its shape. */
const char* kernelcraft_sim_take_report(void);

/* The line, the call and the reason of the latest failure with this cudaError_t since
 * kernelcraft_sim_begin_call, or an empty text. It stays valid until the next call. */
const char* kernelcraft_sim_explain_error(int code);

/* Makes device memory count as never written, whatever it holds. Has no effect on managed and
 * pinned memory, where the host's writes cannot be seen. */
void kernelcraft_sim_mark_undefined(const void* pointer, size_t bytes);

/* Makes any access by a kernel to this part of an allocation out of bounds, until the allocation
 * is freed. The host may still copy to and from it. Findings use buffer_name. */
void kernelcraft_sim_mark_guard(const void* pointer, size_t bytes, const char* buffer_name);

/* A buffer that a test hands to the code under test. */
typedef struct {
  const char* name;
  size_t element_bytes;
  size_t row_elements; /* The pitch of a matrix, or 0 for a vector. */
  int is_read_only;
  int must_be_read_whole;
  /* If not 0, it is a counter that hands out so many slots of a list in the whole call. */
  size_t slots;
  /* If set, the buffer takes no memory: this computes what a kernel reads, whenever it does. */
  void (*compute)(void* context, size_t offset, size_t bytes, void* into);
  void* context;
} kernelcraft_sim_buffer;

/* Findings then name the buffer's elements. */
void kernelcraft_sim_describe_buffer(const void* pointer, size_t bytes,
                                     const kernelcraft_sim_buffer* buffer);

/* Sets how much memory the simulated GPU has. Only the pages that are written cost the host any. */
void kernelcraft_sim_set_capacity(size_t bytes);

/* Sets the schedule of kernels that communicate, by its name in docs/simulator.md. */
void kernelcraft_sim_set_schedule(const char* name);

/* Between these two, code runs that was given this cudaStream_t. What it does to the described
 * buffers must be ordered as if it were in that stream. The next report tells.
 * Ending with a null stream takes that demand back. */
void kernelcraft_sim_begin_call(void* stream);
void kernelcraft_sim_end_call(void* stream);

/* Until the next report, this managed or pinned memory counts as updated by the atomics of other
 * host threads at any time. */
void kernelcraft_sim_mark_contended(const void* pointer, size_t bytes);

/* How a call gets to the far end of a large problem. */
typedef enum {
  /* A launch that would take the call past its ration runs a sample of its blocks. */
  KERNELCRAFT_SIM_SAMPLE,
  /* The sample may take most of the ration. */
  KERNELCRAFT_SIM_WIDE_SAMPLE,
  /* For the schedule "forward". A counter of tickets leaps ahead between draws, up to the last. */
  KERNELCRAFT_SIM_LEAPING_TICKETS,
  /* For the schedule "forward". Each grid starts with its last block, which runs alone. */
  KERNELCRAFT_SIM_LAST_BLOCKS,
  /* Where each block counts itself in as it finishes, the sample's last completes the count. */
  KERNELCRAFT_SIM_FEIGNED_ARRIVALS,
  /* Every block runs, on all cores, and nothing but addresses is checked. */
  KERNELCRAFT_SIM_ALL_BLOCKS,
  /* No grid runs. A few blocks of each are rehearsed, to see whether it is large enough. */
  KERNELCRAFT_SIM_SURVEY,
} kernelcraft_sim_way;

typedef struct {
  kernelcraft_sim_way way;
  uint64_t steps;                 /* Warp instructions. */
  uint64_t steps_for_last_blocks; /* Further ones, for KERNELCRAFT_SIM_LAST_BLOCKS. */
  /* If so, a block that waits for skipped tickets gets what they would have published, going by the
   * first ones. */
  int grows_evenly;
  int follows_partial_results; /* For kernelcraft_sim_unread_results, and has_short_pass. */
  /* Where the program comes to depend on blocks that were left out, it goes on as if they had
   * written zeros. Of such a call, only the progress means anything. */
  int guesses;
  /* It must not return. It is called, with the report so far, when the steps have run out, and
   * where the program would come to depend on blocks that were left out. */
  void (*stop)(const char* report);
} kernelcraft_sim_terms;

/* For a process that makes one call and ends. Races are looked for only in the shared memory of
 * each grid's first blocks, and nothing is counted. */
void kernelcraft_sim_ration(const kernelcraft_sim_terms* terms);

/* Beyond it, an offset in bytes that goes one stride too far may not fit in an int. */
#define KERNELCRAFT_SIM_BYTES_SAFE_FOR_INT (UINT64_C(1) << 30)

/* Whether the kernels have got to the last eighth of the inputs that are larger than that. Blocks
 * that wait for skipped tickets cannot, unless the problem grows evenly. */
typedef enum {
  KERNELCRAFT_SIM_NOTHING_HUGE,
  KERNELCRAFT_SIM_FELL_SHORT,
  KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN,
} kernelcraft_sim_reach;

typedef enum {
  KERNELCRAFT_SIM_NO_FLAW,
  KERNELCRAFT_SIM_TOO_FEW_BLOCKS,  /* By the kernel's own check of its bounds. */
  KERNELCRAFT_SIM_REPEATING_BLOCK, /* A late block does the first one's work again. */
  KERNELCRAFT_SIM_WRAPPING_OFFSET, /* A place from a table is turned into 32 bits of bytes. */
} kernelcraft_sim_flaw_kind;

/* What a survey has found. */
typedef struct {
  kernelcraft_sim_flaw_kind kind;
  uint64_t number; /* Of the blocks along the axis, of the late block, or of the place. */
  char axis;
  char kernel[120];
} kernelcraft_sim_flaw;

/* How far such a call has got. */
typedef struct {
  int saw_tickets; /* A block has begun by drawing a ticket from a counter. */
  /* It has run out of steps or memory in a grid whose last block could run alone, and that block
   * has not finished. */
  int awaits_last_block;
  int has_too_long_transfer; /* It has run out of steps in a copy or fill, before any sample. */
  int needs_missing_values;  /* A call that guesses would get further. */
  /* A sampled kernel works through an input that must be read whole, and cannot get to its end. */
  int has_short_sweep;
  int has_wiped_results; /* An output was cleared after a kernel had added to it. */
  /* A kernel after the sample has loads from global memory, and made none. */
  int has_idle_pass;
  /* One has read the partial results of many blocks, and none of those of the last blocks. */
  int has_short_pass;
  kernelcraft_sim_reach reach;
  kernelcraft_sim_flaw flaw;
} kernelcraft_sim_progress;

/* `stop` may ask. */
kernelcraft_sim_progress kernelcraft_sim_progress_of_call(void);

/* What such a call has done to a described buffer. */
typedef struct {
  int ran_whole;        /* No block was left out. */
  int is_final;         /* What was written is what the whole call would have left there. */
  int has_wrong_values; /* A kernel has computed with what left-out blocks should have written. */
  int shows_coverage;   /* Where it was written stands for the whole call, whatever the values. */
  uint64_t sampled_blocks;  /* Drawn at random, that wrote to the buffer. */
  int ends_with_last_block; /* No block wrote further on than the last of its grid. */
  int has_leapt;            /* Work was skipped, so what is unwritten means nothing. */
  uint64_t updating_blocks; /* All that applied atomics to the buffer. */
  uint64_t forgotten_begin, forgotten_end; /* The values between were given up, to save memory. */
  size_t range_count;
  const uint64_t* ranges; /* Pairs of offsets, in order. Valid until the next call. */
  size_t exact_count;
  const uint64_t* exact; /* Likewise, of the parts that hold what the whole call would leave. */
} kernelcraft_sim_writes;

/* Where the sample of such a call has read an input. */
typedef struct {
  uint64_t sampled_blocks;  /* Drawn at random. 0 if they do not stand for the whole call. */
  uint64_t blocks, bytes;   /* All that read it, and all that they loaded from it. */
  uint64_t begin, end;      /* The offsets of the lowest byte, and just past the highest. */
  int is_complete;          /* No block was left out, and only kernels have read it. */
  int ends_with_last_block; /* Blocks were left out, but the last one read furthest. */
} kernelcraft_sim_reads;

/* Call these when the device is idle. They lift the ration. */
kernelcraft_sim_writes kernelcraft_sim_writes_to(const void* pointer);
kernelcraft_sim_reads kernelcraft_sim_reads_of(const void* pointer);

/* Which of the sampled blocks' partial results the later kernels leave out, or an empty text. */
const char* kernelcraft_sim_unread_results(void);

/* For a process that only estimates a time. The device becomes the GPU that these
 * kernelcraft::GpuRates describe, and nothing but addresses is checked any more. */
void kernelcraft_sim_present_gpu(const void* rates);

/* How long the work between the next two calls would take on that GPU. The texts stay valid until
 * the next estimate begins. */
typedef struct {
  double ns, ns_without_allocations;
  int is_rough;
  const char* bound;
  const char* place;       /* Empty if no line is to blame. */
  const char* why_partial; /* If it is not null, the times are only lower bounds. */
} kernelcraft_sim_time;

/* Launches run a sample of their blocks, of about so many warp instructions in all. `stop` must not
 * return: it is called where the estimate cannot go on. */
void kernelcraft_sim_begin_timing(uint64_t steps, void (*stop)(const kernelcraft_sim_time*));
kernelcraft_sim_time kernelcraft_sim_end_timing(void);

#ifdef __cplusplus
}
#endif
