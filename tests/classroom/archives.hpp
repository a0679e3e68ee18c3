#pragma once

// Archives as students and platforms make them, and as they should not.

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <vector>

namespace kernelcraft {

struct Member {
  std::string name;
  std::string content{};
  std::string link_to{};
  long saved = 1'800'000'000;  // in seconds from 1970
};

// The bytes of a zip, or of a tar.gz.
inline std::string archive_of(const std::vector<Member>& members, bool as_tar = false) {
  std::string bytes;
  archive* writer = archive_write_new();
  if (as_tar) {
    archive_write_set_format_gnutar(writer);
    archive_write_add_filter_gzip(writer);
  } else {
    archive_write_set_format_zip(writer);
  }
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto collect = [](archive*, void* all, const void* data, std::size_t size) -> la_ssize_t {
    static_cast<std::string*>(all)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, collect, nullptr);
  for (const Member& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.name.c_str());
    archive_entry_set_filetype(entry, member.link_to.empty() ? AE_IFREG : AE_IFLNK);
    archive_entry_set_perm(entry, 0644);
    archive_entry_set_mtime(entry, member.saved, 0);
    if (!member.link_to.empty()) archive_entry_set_symlink(entry, member.link_to.c_str());
    archive_entry_set_size(entry, std::ssize(member.content));
    archive_write_header(writer, entry);
    archive_write_data(writer, member.content.data(), member.content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

}  // namespace kernelcraft
