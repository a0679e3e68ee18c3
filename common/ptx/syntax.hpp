// PTX as it is written. Every string_view points into the text that was parsed.
#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/types.hpp"

namespace sim::ptx {

struct Literal {
  enum class Kind : u8 { Integer, F32, F64 };

  Kind kind = Kind::Integer;
  u64 bits = 0;

  /// The bits that an instruction or a variable of this type takes from the literal.
  u64 as(Type type) const;
};

struct Operand {
  enum class Kind : u8 {
    Literal,
    Name,     ///< name, !name, name.x or name+offset
    Address,  ///< [name+offset], or [offset]
    List,     ///< {a, b} or (a, b)
    Pair,     ///< a|b
  };

  Kind kind = Kind::Literal;
  bool negated = false;
  std::string_view name;
  std::string_view component;
  Literal literal;  ///< The value, or the offset from the name.
  std::vector<Operand> items;
};

struct Position {
  u32 file = 0, line = 0, column = 0;

  auto operator<=>(const Position&) const = default;
};

/// A .loc directive.
struct Location {
  Position position;
  int inlined_at = -1;  ///< An earlier entry of Function::locations.
};

struct Statement {
  std::string_view opcode;  ///< Empty if the statement could not be read.
  std::string_view source;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  std::string_view guard;
  bool guard_negated = false;
  u32 scope = 0;
  int location = -1;
};

/// One element of a variable's initial value.
struct Initializer {
  Literal literal;  ///< The value, or the offset from the symbol.
  std::string_view symbol;
  u64 mask = 0;  ///< If not zero, picks one byte of the symbol's address.
};

enum class Linkage : u8 { Internal, Visible, Weak, External };

struct Variable {
  std::string_view name;
  Space space = Space::Global;
  Linkage linkage = Linkage::Internal;
  Type type;
  u32 alignment = 1;
  u64 bytes = 0;
  u32 numbered = 0;  ///< N in `.reg .b32 %r<N>`.
  bool managed = false;
  std::vector<Initializer> initializers;
};

/// A pair of braces. Inline assembly relies on these to repeat names.
struct Scope {
  int parent = -1;
  bool is_inlined = false;  ///< It comes from another function. See wrappers.hpp.
  std::unordered_map<std::string_view, u32> variables;  ///< Into Function::variables.
  std::unordered_map<std::string_view, u32> labels;     ///< Into Function::statements.
  std::unordered_map<std::string_view, std::vector<std::string_view>> branch_tables;
};

struct Function {
  std::string_view name;
  Linkage linkage = Linkage::Internal;
  bool is_kernel = false;
  u32 result_count = 0;
  u32 parameter_count = 0;
  std::vector<Variable> variables;  ///< Results, then parameters, then those of the body.
  std::vector<Scope> scopes;
  std::vector<Statement> statements;
  std::vector<Location> locations;
  u64 max_threads = 0;                   ///< From __launch_bounds__; zero if not given.
  u64 required_threads = 0;              ///< From .reqntid; zero if not given.
  std::optional<Dim3> required_cluster;  ///< From __cluster_dims__.
  bool needs_cluster = false;            ///< The kernel or its launch must give a cluster's shape.
  u64 max_cluster_blocks = 0;            ///< From __launch_bounds__; zero if not given.
};

/// One translation unit. Functions that are only declared are left out.
struct Unit {
  int architecture = 0;
  bool is_specific = false;    ///< The target ends in 'a', and runs on that architecture alone.
  bool is_debuggable = false;  ///< It was compiled with -G.
  std::vector<Function> functions;
  std::vector<Variable> variables;
  std::map<u32, std::string_view> files;
  /// What stands between the braces of each .section, by a name such as "debug_info".
  std::map<std::string_view, std::string_view> sections;
};

/// Throws Unsupported, naming the line of the PTX, if the text cannot be read.
Unit parse(std::string_view source);

}  // namespace sim::ptx
