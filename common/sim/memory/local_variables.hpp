// What the source says about local variables that are declared without a value.
//
// PTX has no names for them, and the optimiser may fold such a variable away with all that depends
// on it. But nvcc's .gpu files hold the device code as C, with templates and macros expanded.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>

#include "sim/report/report.hpp"

namespace sim {

struct LocalVariable {
  std::string name;
  Site declared;
  std::size_t dimensions = 0;
  bool is_fragment = false;
  bool has_initializer = false;
  bool may_be_set = false;   ///< It is assigned somewhere, or its address is taken.
  u32 first_update = 0;      ///< The first line with += or the like, which needs the old value.
  std::set<u32> lines = {};  ///< That mention it.
};

class LocalVariables {
 public:
  /// Reads the .gpu files in the folder, if there is one.
  explicit LocalVariables(const std::filesystem::path& folder);

  /// Those that the kernel, or a function that it calls, updates and never sets.
  const std::vector<const LocalVariable*>& never_set_in(const std::string& kernel);
  /// Those without an initializer that a line uses. Any that it is the first to use stand alone.
  std::vector<const LocalVariable*> suspects_at(const Site& site) const;

 private:
  struct Function {
    std::set<std::string, std::less<>> mentions;  ///< The mangled names in it.
    std::deque<LocalVariable> variables;
  };
  class Reader;

  std::map<std::string, Function, std::less<>> functions_;  ///< By mangled name.
  std::multimap<std::string, std::string> kernels_;         ///< From the readable name to that.
  std::map<std::string, std::vector<const LocalVariable*>> never_set_;  ///< By kernel, once asked.
};

}  // namespace sim
