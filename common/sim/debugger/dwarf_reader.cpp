// Turns DWARF's entries into types, scopes and variables.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/debugger/debug_info.hpp"
#include "sim/debugger/dwarf.hpp"

namespace sim::debug {
namespace {

// Values of DW_AT_address_class, from NVIDIA's guide to PTX interoperability.
constexpr u64 kConstantClass = 4, kGlobalClass = 5, kSharedClass = 8;

/// nvcc writes a mangled name where the source has a qualified one.
std::string source_name(const DwarfEntry& entry) {
  const std::string name = readable_name(entry.name());
  const std::size_t qualifier = name.rfind("::", name.find('<'));
  return qualifier == std::string::npos ? name : name.substr(qualifier + 2);
}

/// The number of a register is its name, with the first letter in the highest byte.
std::string register_name(u64 number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  return name;
}

class DwarfReader {
 public:
  DwarfReader(const ptx::Unit& unit, DebugInfo& info)
      : unit_(unit), info_(info), sections_(assemble_sections(unit)), file_(sections_) {}

  void read() {
    SourceScope outermost;
    while (const auto root = file_.next_unit()) read_children(*root, outermost);
  }

 private:
  using Kind = DataType::Kind;

  void read_children(const DwarfEntry& parent, SourceScope& scope) {
    for (const DwarfEntry& entry : parent.children()) {
      switch (entry.tag()) {
        case DW_TAG_subprogram:
          read_function(entry);
          break;
        case DW_TAG_lexical_block:
        case DW_TAG_inlined_subroutine:
          scope.inner.push_back(read_scope(entry));
          break;
        case DW_TAG_variable:
        case DW_TAG_formal_parameter:
          scope.variables.push_back(read_variable(entry));
          if (scope.variables.back().is_static) info_.statics.push_back(scope.variables.back());
          break;
        case DW_TAG_namespace:
          read_children(entry, scope);
          break;
        default:
          if (!entry.name().empty()) name_type(source_name(entry), type_at(entry));
      }
    }
  }

  void read_function(const DwarfEntry& entry) {
    SourceScope scope = read_scope(entry);
    if (const auto code = entry.code()) {
      const ptx::Function& function = unit_.functions.at(CodeAddress::function(code->first));
      info_.functions[std::string(function.name)].scope = std::move(scope);
    }
  }

  SourceScope read_scope(const DwarfEntry& entry) {
    SourceScope scope;
    if (const auto code = entry.code()) {
      scope.begin = CodeAddress::statement(code->first);
      scope.end = CodeAddress::statement(code->second);
    }
    if (entry.tag() != DW_TAG_lexical_block) {
      scope.function = entry.name().empty() ? "?" : source_name(entry);
      scope.result = &type_of(entry);
      scope.call = {source_file(unit_, entry.number(DW_AT_call_file).value_or(0)),
                    static_cast<u32>(entry.number(DW_AT_call_line).value_or(0))};
    }
    read_children(entry, scope);
    return scope;
  }

  SourceVariable read_variable(const DwarfEntry& entry) {
    SourceVariable variable;
    variable.name = source_name(entry);
    variable.type = &type_of(entry);
    variable.line = static_cast<u32>(entry.number(DW_AT_decl_line).value_or(0));
    variable.is_parameter = entry.tag() == DW_TAG_formal_parameter;
    for (const DwarfEntry::Location& location : entry.locations(DW_AT_location))
      variable.storage.push_back(storage_at(location));
    if (std::vector<u8> constant = entry.constant(); !constant.empty()) {
      Storage& storage = variable.storage.emplace_back();
      storage.kind = Storage::Kind::Constant;
      storage.constant = std::move(constant);
    }
    const u64 space = entry.number(DW_AT_address_class).value_or(0);
    variable.is_static =
        !variable.storage.empty() &&
        (space == kConstantClass || space == kGlobalClass || space == kSharedClass);
    return variable;
  }

  Storage storage_at(const DwarfEntry::Location& location) const {
    Storage storage;
    storage.is_listed = location.end != 0;
    if (storage.is_listed) {
      storage.begin = CodeAddress::statement(location.begin);
      storage.end = CodeAddress::statement(location.end);
    }
    for (const auto [code, operand] : location.operations) {
      if (code == DW_OP_regx) {
        storage.kind = Storage::Kind::Register;
        storage.name = register_name(operand);
      } else if (code == DW_OP_addr && operand < sections_.symbols.size()) {
        storage.kind = Storage::Kind::Memory;
        storage.name = sections_.symbols[operand];
      } else if (code == DW_OP_plus_uconst) {
        storage.offset += operand;
      } else if (code == DW_OP_constu || code == DW_OP_consts) {
        storage.kind = Storage::Kind::Constant;
        storage.constant.resize(sizeof operand);
        write_as(storage.constant.data(), operand);
      } else if (code != DW_OP_stack_value) {
        storage.kind = Storage::Kind::Unknown;
        break;
      }
    }
    return storage;
  }

  const DataType& type_of(const DwarfEntry& entry) {
    const auto type = entry.reference(DW_AT_type);
    return type ? type_at(*type) : *find_type("void");
  }

  const DataType& type_at(const DwarfEntry& entry) {
    const int tag = entry.tag();
    if (tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
        tag == DW_TAG_restrict_type) {
      return type_of(entry);
    }
    if (tag == DW_TAG_pointer_type) return pointer_to(type_of(entry));
    if (tag == DW_TAG_array_type) return array_at(entry);
    if (const auto known = types_.find(entry.offset()); known != types_.end())
      return *known->second;

    // It is known before its members are, which may point to it.
    DataType& type = keep_type({.name = source_name(entry)});
    types_[entry.offset()] = &type;
    type.bytes = entry.number(DW_AT_byte_size).value_or(0);
    if (tag == DW_TAG_base_type) {
      read_base_type(entry, type);
    } else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
      type = {.kind = Kind::Reference, .bytes = sizeof(u64)};
      type.element = &type_of(entry);
    } else if (tag == DW_TAG_enumeration_type) {
      read_enumeration(entry, type);
    } else if (type.name == "__half" || type.name == "__nv_bfloat16") {
      type.kind = Kind::Real;
      type.format = {type.name == "__half" ? Type::Kind::F16 : Type::Kind::Bf16, 2};
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
               tag == DW_TAG_union_type) {
      read_members(entry, type);
    } else if (tag == DW_TAG_subroutine_type) {
      type.name = "function";
    }
    return type;
  }

  const DataType& array_at(const DwarfEntry& entry) {
    const DataType* type = &type_of(entry);
    const std::vector<DwarfEntry> dimensions = entry.children();
    for (auto each = dimensions.rbegin(); each != dimensions.rend(); ++each) {
      const auto last = each->number(DW_AT_upper_bound);
      type = &array_of(*type, last ? *last + 1 : each->number(DW_AT_count).value_or(0));
    }
    return *type;
  }

  static void read_base_type(const DwarfEntry& entry, DataType& type) {
    const u64 encoding = entry.number(DW_AT_encoding).value_or(0);
    if (type.bytes == 0 || type.bytes > sizeof(u64)) return;
    type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    type.kind = type.bytes == 1 ? Kind::Char : Kind::Integer;
    if (encoding == DW_ATE_boolean) type.kind = Kind::Bool;
    if (encoding == DW_ATE_float) {
      type.kind = Kind::Real;
      type.format = type.bytes == sizeof(double) ? kF64 : kF32;
    }
  }

  void read_enumeration(const DwarfEntry& entry, DataType& type) {
    type.kind = Kind::Enum;
    type.is_signed = type.bytes >= sizeof(int);
    for (const DwarfEntry& each : entry.children()) {
      const auto value = static_cast<i64>(each.number(DW_AT_const_value).value_or(0));
      type.is_signed |= value < 0;
      type.enumerators.emplace_back(source_name(each), value);
      info_.enumerators.emplace(source_name(each), std::pair(&type, value));
    }
  }

  void read_members(const DwarfEntry& entry, DataType& type) {
    type.kind = Kind::Struct;
    for (const DwarfEntry& each : entry.children()) {
      if (each.tag() != DW_TAG_member && each.tag() != DW_TAG_inheritance) continue;
      const auto offset = each.number(DW_AT_data_member_location);
      if (!offset && entry.tag() != DW_TAG_union_type) continue;  // It is static.
      DataType::Member member{each.name(), &type_of(each), offset.value_or(0)};
      if (member.name.starts_with("__b_")) member.name.clear();  // nvcc's name for a base class.
      if (const auto bits = each.number(DW_AT_bit_size)) {
        member.bits = static_cast<u32>(*bits);
        // DWARF 2 counts from the highest bit.
        member.first_bit = static_cast<u32>(8 * member.type->bytes -
                                            each.number(DW_AT_bit_offset).value_or(0) - *bits);
      }
      type.members.push_back(std::move(member));
    }
  }

  const ptx::Unit& unit_;
  DebugInfo& info_;
  Sections sections_;
  DwarfFile file_;
  std::map<u64, const DataType*> types_;  ///< By the offsets of their entries.
};

}  // namespace

void read_dwarf(const ptx::Unit& unit, DebugInfo& info) { DwarfReader(unit, info).read(); }

}  // namespace sim::debug
