#pragma once

// Parts of the CUDA toolkit that small installations lack, and that are fetched on first use.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "judge/course.hpp"

namespace kernelcraft {

// The libraries whose headers a source includes: "cublas", "npp" and so on.
std::vector<std::string> libraries_included_by(const std::string& source_text);

// Those that a header or a function of this name may need: "cublas" and "cublasLt" for cublasLt.h.
std::set<std::string> libraries_named_in(std::string_view name);

// The part that can be fetched to get a header, named as in an #include.
std::optional<std::string> part_with_header(std::string_view name);

// Whether a library runs code of its own on the GPU, which the simulator cannot execute.
bool needs_device(const std::string& library);

// The linker's options for one of those libraries.
std::vector<std::string> link_flags_for(const std::string& library);

// A program of the toolkit, from beside nvcc, from among the fetched ones, or from PATH.
std::optional<std::string> find_cuda_tool(const Course& course, const std::string& name);

bool is_installed(const Course& course, const std::string& part);

// Makes sure of a library or of "cuobjdump". Says why, if it is missing and cannot be fetched.
std::optional<std::string> obtain(const Course& course, const std::string& part);

// The same for all that an exercise or a program needs. Throws CourseError.
void require_parts(const Course& course, const std::vector<std::string>& parts);

}  // namespace kernelcraft
