#include "classroom/intake/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <fstream>
#include <memory>
#include <sstream>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "classroom/intake/errors.hpp"
#include "classroom/intake/names.hpp"

namespace kernelcraft {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// libarchive converts names to the locale's character set, and drops those that do not fit.
class InUtf8 {
 public:
  InUtf8() {
    static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(kUtf8);
  }
  InUtf8(const InUtf8&) = delete;
  InUtf8& operator=(const InUtf8&) = delete;
  ~InUtf8() { uselocale(previous_); }

 private:
  locale_t previous_;
};

std::string error_in(const Archive& handle) {
  const char* text = archive_error_string(handle.get());
  return text == nullptr ? "it ends too early" : std::string(trim(text));
}

[[noreturn]] void unreadable(const Archive& reader) {
  throw Refusal(fmt::format("cannot be read ({})", error_in(reader)));
}

std::vector<std::string> checked_path(archive_entry* entry) {
  const char* raw = archive_entry_pathname(entry);
  if (raw == nullptr) throw Refusal("has a file whose name cannot be read");
  const std::string name = replace_all(raw, "\\", "/");  // as some Windows programs write it
  std::vector<std::string> parts;
  std::istringstream stream(name);
  for (std::string part; std::getline(stream, part, '/');) {
    if (!part.empty() && part != ".") parts.push_back(part);
  }
  if (name.starts_with('/') || std::ranges::count(parts, "..") > 0) {
    throw Refusal(fmt::format("has a path that leads out of it: {}", name));
  }
  const auto type = archive_entry_filetype(entry);
  if (archive_entry_hardlink(entry) != nullptr || (type != AE_IFREG && type != AE_IFDIR)) {
    throw Refusal(fmt::format("has a link or a device in it: {}", name));
  }
  if (archive_entry_is_encrypted(entry) != 0) throw Refusal("needs a password");
  return parts;
}

// `paid` bytes were declared, and a zip may hold more than it declares.
void copy_content(const Archive& reader, std::uint64_t paid, ArchiveBudget& budget,
                  std::ostream* destination) {
  std::vector<char> block(1 << 16);
  while (const la_ssize_t count = archive_read_data(reader.get(), block.data(), block.size())) {
    if (count < 0) unreadable(reader);
    const std::uint64_t covered = std::min<std::uint64_t>(paid, count);
    paid -= covered;
    budget.spend(0, count - covered);
    if (destination != nullptr) destination->write(block.data(), count);
  }
}

}  // namespace

void ArchiveBudget::spend(std::uint64_t entries, std::uint64_t bytes) {
  entries_ += entries;
  if (entries_ > most_entries_) throw Refusal(fmt::format("has over {} files", most_entries_));
  if (bytes > most_bytes_ - bytes_) {
    throw Refusal(fmt::format("unpacks to over {} MiB", most_bytes_ >> 20));
  }
  bytes_ += bytes;
}

void walk_archive(const fs::path& file, ArchiveBudget& budget, const EntryVisitor& visit) {
  const InUtf8 locale;
  const Archive reader(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_format_zip, archive_read_support_format_tar,
                             archive_read_support_format_7zip, archive_read_support_format_rar,
                             archive_read_support_format_rar5, archive_read_support_filter_gzip,
                             archive_read_support_filter_bzip2, archive_read_support_filter_xz}) {
    support(reader.get());
  }
  if (archive_read_open_filename(reader.get(), file.c_str(), 1 << 16) != ARCHIVE_OK) {
    unreadable(reader);
  }

  archive_entry* entry = nullptr;
  bool is_empty = true;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) unreadable(reader);
    is_empty = false;
    const std::vector<std::string> path = checked_path(entry);
    const auto declared = static_cast<std::uint64_t>(archive_entry_size(entry));
    budget.spend(1, declared);
    if (path.empty()) continue;
    visit({path, archive_entry_filetype(entry) == AE_IFDIR, archive_entry_mtime(entry)},
          [&](const fs::path& destination) {
            std::ofstream stream(destination, std::ios::binary);
            copy_content(reader, declared, budget, &stream);
            stream.close();
            if (!stream)
              throw CourseError(
                  fmt::format("Cannot write {}. Is the disk full?", destination.string()));
          });
    if (archive_entry_size_is_set(entry) == 0) copy_content(reader, 0, budget, nullptr);
  }
  // A damaged archive can look like an empty one.
  if (is_empty) throw Refusal("has no files in it, or is damaged");
}

std::size_t archive_suffix_length(const std::string& name) {
  constexpr std::array<std::string_view, 8> kSuffixes{".zip",    ".tar.gz", ".tgz", ".tar.bz2",
                                                      ".tar.xz", ".tar",    ".7z",  ".rar"};
  const std::string lower = lower_case(name);
  for (const std::string_view suffix : kSuffixes) {
    if (lower.ends_with(suffix)) return suffix.size();
  }
  return 0;
}

void write_zip(const fs::path& zip, const fs::path& folder) {
  const InUtf8 locale;
  std::string bytes;
  const Archive writer(archive_write_new(), archive_write_free);
  const auto require = [&](bool holds) {
    if (!holds)
      throw CourseError(fmt::format("Cannot make {}: {}.", zip.string(), error_in(writer)));
  };
  archive_write_set_format_zip(writer.get());
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  const auto collect = [](archive*, void* all, const void* data, std::size_t size) -> la_ssize_t {
    static_cast<std::string*>(all)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  require(archive_write_open(writer.get(), &bytes, nullptr, collect, nullptr) == ARCHIVE_OK);

  std::vector<fs::path> files(fs::recursive_directory_iterator(folder), {});
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    if (!fs::is_regular_file(file)) continue;
    const std::string content = read_file(file);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), file.lexically_relative(folder).c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_perm(entry.get(), static_cast<mode_t>(fs::status(file).permissions()));
    archive_entry_set_size(entry.get(), std::ssize(content));
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
    require(archive_write_header(writer.get(), entry.get()) >= ARCHIVE_WARN);
    require(archive_write_data(writer.get(), content.data(), content.size()) ==
            std::ssize(content));
  }
  require(archive_write_close(writer.get()) == ARCHIVE_OK);
  write_file(zip, bytes);
}

}  // namespace kernelcraft
