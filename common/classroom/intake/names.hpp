#pragma once

// What the names of handed-in files say.

#include <optional>
#include <string>
#include <string_view>

#include "classroom/gradebook.hpp"

namespace kernelcraft {

// Of ASCII letters only.
std::string lower_case(std::string text);

// A short fingerprint, to notice a change. It is no defence against a forger.
std::string digest(std::string_view bytes);

// "Vector_Add (2).CU.txt" has the stem "vector-add" and is copy 2.
struct SourceName {
  std::string stem;
  long copy = 0;
};
std::optional<SourceName> source_name(const std::string& file_name);

bool is_header_name(const std::string& file_name);
bool is_notebook_name(const std::string& file_name);

// A read-me, a script or JSON: never an answer itself, but one may have been pasted or saved there.
bool may_quote_code(const std::string& file_name);

// Whether no answer is likely to be in a file of this name, such as a Makefile or a table.
bool is_harmless_name(const std::string& file_name);

// An entry at the top of a download: whose it is, and what they had called it.
struct LmsName {
  std::string platform;
  Student student;
  std::string rest;  // empty for a student's folder
  Arrival arrival{};
};
std::optional<LmsName> lms_name(const std::string& entry_name, bool is_folder);

// `identity` tells apart students whose names come out alike.
std::string key_for(const std::string& name, const std::string& identity);
Student student_called(const std::string& name);

}  // namespace kernelcraft
