// A program may read a file into pinned memory, or write one from there, while a PageWatch has
// those pages protected. So the simulator stands between the program and these functions.
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/uio.h>

#include <cstddef>

#include "sim/runtime/page_watch.hpp"

namespace {

/// Not RTLD_NEXT: in an exercise's test the C library is loaded first, so that nothing comes next.
template <class Function>
Function* of_c_library(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(LIBC_SO, RTLD_LAZY), name));
}

}  // namespace

using sim::PageWatch;
using std::size_t;

// They have names of their own here, because the C library's headers may define the real ones.
extern "C" {

ssize_t watched_read(int file, void* to, size_t bytes) __asm__("read");
ssize_t watched_write(int file, const void* from, size_t bytes) __asm__("write");
ssize_t watched_writev(int file, const iovec* parts, int count) __asm__("writev");
size_t watched_fread(void* to, size_t size, size_t count, void* file) __asm__("fread");
size_t watched_fwrite(const void* from, size_t size, size_t count, void* file) __asm__("fwrite");

ssize_t watched_read(int file, void* to, size_t bytes) {
  static auto* const real = of_c_library<decltype(watched_read)>("read");
  PageWatch::touch_for_system_call(to, bytes, true);
  return real(file, to, bytes);
}

ssize_t watched_write(int file, const void* from, size_t bytes) {
  static auto* const real = of_c_library<decltype(watched_write)>("write");
  PageWatch::touch_for_system_call(from, bytes, false);
  return real(file, from, bytes);
}

ssize_t watched_writev(int file, const iovec* parts, int count) {
  static auto* const real = of_c_library<decltype(watched_writev)>("writev");
  for (int part = 0; part < count; ++part) {
    PageWatch::touch_for_system_call(parts[part].iov_base, parts[part].iov_len, false);
  }
  return real(file, parts, count);
}

size_t watched_fread(void* to, size_t size, size_t count, void* file) {
  static auto* const real = of_c_library<decltype(watched_fread)>("fread");
  PageWatch::touch_for_system_call(to, size * count, true);
  return real(to, size, count, file);
}

size_t watched_fwrite(const void* from, size_t size, size_t count, void* file) {
  static auto* const real = of_c_library<decltype(watched_fwrite)>("fwrite");
  PageWatch::touch_for_system_call(from, size * count, false);
  return real(from, size, count, file);
}

}  // extern "C"
