#pragma once

// Archives from strangers. No name in one is ever used as a path.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace kernelcraft {

// What may still be unpacked. An archive inside another draws on the same budget.
class ArchiveBudget {
 public:
  ArchiveBudget(std::uint64_t entries, std::uint64_t bytes)
      : most_entries_(entries), most_bytes_(bytes) {}

  // Throws Refusal once a limit is passed.
  void spend(std::uint64_t entries, std::uint64_t bytes);

 private:
  std::uint64_t most_entries_;
  std::uint64_t most_bytes_;
  std::uint64_t entries_ = 0;
  std::uint64_t bytes_ = 0;
};

struct ArchiveEntry {
  std::vector<std::string> path;  // split at its slashes
  bool is_folder;
  long saved;  // in seconds from 1970
};

// Sees an entry, and may call `save` once to have the content.
using EntryVisitor = std::function<void(
    const ArchiveEntry&, const std::function<void(const std::filesystem::path&)>& save)>;

// Throws Refusal, with the rest of a sentence about the archive, if it is damaged, encrypted
// or over budget, or has a link or a path that leaves it.
void walk_archive(const std::filesystem::path& file, ArchiveBudget& budget,
                  const EntryVisitor& visit);

// The length of ".zip", ".tar.gz" and the like at the end of a name, or 0.
std::size_t archive_suffix_length(const std::string& name);

// The folder's content becomes the root of the archive. Files keep their permissions.
void write_zip(const std::filesystem::path& zip, const std::filesystem::path& folder);

}  // namespace kernelcraft
