#pragma once

#include <vector>

#include "classroom/gradebook.hpp"
#include "classroom/roster/name_index.hpp"

namespace kernelcraft::returns {

// Finds students by any name, key, id, login or address that they have anywhere.
class StudentIndex : public NameIndex {
 public:
  explicit StudentIndex(std::vector<Student> students);

  // Throws CourseError, with the name of the file that says `who`, unless exactly one fits.
  std::size_t only(const std::string& who, const std::filesystem::path& file) const;

 private:
  std::vector<Student> students_;
};

}  // namespace kernelcraft::returns
