#include "base/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include <fmt/format.h>

#include "base/cancel.hpp"
#include "base/error.hpp"

namespace kernelcraft {
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error = errno) {
  throw CourseError(fmt::format("Cannot {} {}: {}.", action, path.string(), std::strerror(error)));
}

void create_folder_of(const fs::path& path) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) fail("create", path.parent_path(), error.value());
}

bool publish(const fs::path& draft, const fs::path& path, IfExists if_exists) {
  if (if_exists == IfExists::keep) {
    if (::renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0) {
      return true;
    }
    // Windows drives and network mounts may lack that flag. There, looking first must do.
    if (fs::exists(fs::symlink_status(path))) {
      errno = EEXIST;
      return false;
    }
  }
  return ::rename(draft.c_str(), path.c_str()) == 0;
}

}  // namespace

void Descriptor::close() {
  if (is_open()) ::close(std::exchange(fd_, -1));
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

std::string read_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) fail("read", path);
  std::string content;
  std::array<char, 65536> block{};
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) fail("read", path);
    if (count > 0) content.append(block.data(), count);
  }
  return content;
}

bool write_file(const fs::path& path, std::string_view content, IfExists if_exists) {
  create_folder_of(path);
  static std::atomic<unsigned> drafts = 0;  // threads share the process's number
  const fs::path draft = fmt::format("{}.{}.{}.tmp", path.string(), ::getpid(), drafts++);
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.is_open() && write_all(file.get(), content) && ::fsync(file.get()) == 0 &&
      publish(draft, path, if_exists)) {
    return true;
  }
  const int error = errno;
  ::unlink(draft.c_str());
  if (error == EEXIST && if_exists == IfExists::keep) return false;
  fail("write", path, error);
}

fs::path write_numbered_file(const fs::path& folder, std::string_view stem,
                             std::string_view extension, std::string_view content) {
  for (int number = 1;; ++number) {
    fs::path path = folder / fmt::format("{}.{}{}", stem, number, extension);
    if (!fs::exists(path) && write_file(path, content, IfExists::keep)) return path;
  }
}

FileLock::FileLock(const fs::path& path, const std::function<void()>& before_waiting) {
  create_folder_of(path);
  file_ = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file_.is_open()) fail("open", path);
  // A flock that blocks would sleep through a Ctrl-C that came just before it, or to another
  // thread.
  for (bool is_first = true; ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0; is_first = false) {
    // Some network file systems have no locks. Working unlocked beats not working.
    if (errno == ENOLCK || errno == ENOSYS) return;
    if (errno != EWOULDBLOCK && errno != EINTR) fail("lock", path);
    if (is_first && before_waiting) before_waiting();
    throw_if_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace kernelcraft
