#include "base/temp_dir.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace kernelcraft {
namespace {

constexpr const char* kHomePrefix = "kernelcraft-run-";

fs::path make_unique_folder(const fs::path& start) {
  std::string pattern = start.string() + "XXXXXX";
  if (::mkdtemp(pattern.data()) != nullptr) return pattern;
  throw CourseError(fmt::format("Cannot create {}: {}.", pattern, std::strerror(errno)));
}

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool try_lock(const Descriptor& folder) { return ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0; }

void remove_quietly(const fs::path& folder) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
}

}  // namespace

// Holds all the temporary folders of a process, and is locked for as long as that lives.
struct TempDir::Home {
  fs::path path;
  Descriptor lock = open_folder(path);

  explicit Home(const fs::path& parent) : path(make_unique_folder(parent / kHomePrefix)) {
    try_lock(lock);
  }
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;
  ~Home() { remove_quietly(path); }
};

TempDir::TempDir() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) throw CourseError("Cannot use the folder named by TMPDIR: " + error.message() + ".");
  static std::mutex mutex;
  static std::weak_ptr<Home> current;
  static std::once_flag swept;
  std::call_once(swept, remove_abandoned_temp_dirs, parent);
  const std::scoped_lock turn(mutex);
  home_ = current.lock();
  if (!home_) current = home_ = std::make_shared<Home>(fs::absolute(parent));
  path_ = make_unique_folder(home_->path / "");
}

TempDir::~TempDir() {
  if (!path_.empty()) remove_quietly(path_);
}

void remove_abandoned_temp_dirs(const fs::path& parent) {
  constexpr std::time_t kSecondsToTakeTheLock = 60;
  std::error_code unreadable;
  for (const fs::path& entry : fs::directory_iterator(parent, unreadable)) {
    if (!entry.filename().string().starts_with(kHomePrefix)) continue;
    const Descriptor folder = open_folder(entry);
    struct stat status{};
    if (::fstat(folder.get(), &status) != 0 || status.st_uid != ::geteuid()) continue;
    if (std::time(nullptr) - status.st_mtime > kSecondsToTakeTheLock && try_lock(folder))
      remove_quietly(entry);
  }
}

}  // namespace kernelcraft
