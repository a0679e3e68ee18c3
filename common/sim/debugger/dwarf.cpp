#include "sim/debugger/dwarf.hpp"

#include <memory>

#include "ptx/text.hpp"

namespace sim::debug {
namespace {

/// Calls a function of libdwarf. False if there is no such entry.
template <class Function, class... Arguments>
bool ask_libdwarf(Function function, Arguments... arguments) {
  Dwarf_Error error = nullptr;
  const int status = function(arguments..., &error);
  if (status == DW_DLV_ERROR) unsupported("debug information with ", dwarf_errmsg(error));
  return status == DW_DLV_OK;
}

std::vector<Sections::Section>& sections_at(void* object) {
  return static_cast<Sections*>(object)->all;
}

}  // namespace

// As in an ELF file, section 0 is empty.
DwarfFile::DwarfFile(Sections& sections) : access_{&sections, &methods_} {
  methods_.om_get_section_info = [](void* object, Dwarf_Unsigned index,
                                    Dwarf_Obj_Access_Section_a* info, int*) {
    *info = {};
    info->as_name = index == 0 ? "" : sections_at(object)[index - 1].name.c_str();
    info->as_size = index == 0 ? 0 : sections_at(object)[index - 1].bytes.size();
    return DW_DLV_OK;
  };
  methods_.om_load_section = [](void* object, Dwarf_Unsigned index, Dwarf_Small** data, int*) {
    *data = sections_at(object)[index - 1].bytes.data();
    return DW_DLV_OK;
  };
  methods_.om_get_section_count = [](void* object) -> Dwarf_Unsigned {
    return sections_at(object).size() + 1;
  };
  methods_.om_get_byte_order = [](void*) -> Dwarf_Small { return DW_END_little; };
  methods_.om_get_length_size = [](void*) -> Dwarf_Small { return sizeof(u32); };
  methods_.om_get_pointer_size = [](void*) -> Dwarf_Small { return sizeof(u64); };
  methods_.om_get_filesize = [](void*) -> Dwarf_Unsigned { return low_bits(32); };
  ask_libdwarf(dwarf_object_init_b, &access_, nullptr, nullptr, DW_GROUPNUMBER_ANY, &file_);
}

std::optional<DwarfEntry> DwarfFile::next_unit() {
  Dwarf_Die die = nullptr;
  Dwarf_Unsigned length = 0, offset = 0;
  Dwarf_Half number = 0;
  Dwarf_Sig8 signature{};
  if (!file_ || !ask_libdwarf(dwarf_next_cu_header_e, file_, 1, &die, &length, &number, &offset,
                              &number, &number, &number, &signature, &offset, &offset, &number)) {
    return std::nullopt;
  }
  return DwarfEntry(file_, die);
}

int DwarfEntry::tag() const {
  Dwarf_Half tag = 0;
  ask_libdwarf(dwarf_tag, die_, &tag);
  return tag;
}

u64 DwarfEntry::offset() const {
  Dwarf_Off offset = 0;
  ask_libdwarf(dwarf_dieoffset, die_, &offset);
  return offset;
}

std::vector<DwarfEntry> DwarfEntry::children() const {
  std::vector<DwarfEntry> result;
  Dwarf_Die child = nullptr;
  for (bool found = ask_libdwarf(dwarf_child, die_, &child); found;
       found = ask_libdwarf(dwarf_siblingof_c, child, &child)) {
    result.emplace_back(file_, child);
  }
  return result;
}

Dwarf_Attribute DwarfEntry::find(int attribute) const {
  Dwarf_Attribute found = nullptr;
  if (ask_libdwarf(dwarf_attr, die_, attribute, &found)) return found;
  if (attribute != DW_AT_name && attribute != DW_AT_type && attribute != DW_AT_decl_line)
    return nullptr;
  for (const int link : {DW_AT_abstract_origin, DW_AT_specification}) {
    if (const auto original = reference(link)) return original->find(attribute);
  }
  return nullptr;
}

std::string DwarfEntry::name() const {
  Dwarf_Attribute attribute = find(DW_AT_name);
  char* name = nullptr;
  return attribute && ask_libdwarf(dwarf_formstring, attribute, &name) ? name : "";
}

std::optional<u64> DwarfEntry::number(int attribute) const {
  Dwarf_Attribute found = find(attribute);
  if (!found) return std::nullopt;
  Dwarf_Half form = 0;
  ask_libdwarf(dwarf_whatform, found, &form);
  if (form == DW_FORM_block1) return locations(attribute).at(0).operations.at(0).operand;
  Dwarf_Signed signed_value = 0;
  Dwarf_Unsigned value = 0;
  if (form == DW_FORM_sdata && ask_libdwarf(dwarf_formsdata, found, &signed_value))
    return signed_value;
  ask_libdwarf(dwarf_formudata, found, &value);
  return value;
}

std::optional<DwarfEntry> DwarfEntry::reference(int attribute) const {
  Dwarf_Attribute found = find(attribute);
  Dwarf_Off offset = 0;
  Dwarf_Die die = nullptr;
  if (!found || !ask_libdwarf(dwarf_global_formref, found, &offset) ||
      !ask_libdwarf(dwarf_offdie_b, file_, offset, 1, &die)) {
    return std::nullopt;
  }
  return DwarfEntry(file_, die);
}

std::vector<u8> DwarfEntry::constant() const {
  Dwarf_Attribute found = find(DW_AT_const_value);
  if (!found) return {};
  Dwarf_Half form = 0;
  ask_libdwarf(dwarf_whatform, found, &form);
  if (Dwarf_Block* block = nullptr;
      form == DW_FORM_block1 && ask_libdwarf(dwarf_formblock, found, &block)) {
    const auto* bytes = static_cast<const u8*>(block->bl_data);
    return {bytes, bytes + block->bl_len};
  }
  std::vector<u8> bytes(sizeof(u64));
  write_as(bytes.data(), number(DW_AT_const_value).value_or(0));
  return bytes;
}

std::vector<DwarfEntry::Location> DwarfEntry::locations(int attribute) const {
  Dwarf_Attribute found = find(attribute);
  Dwarf_Loc_Head_c head = nullptr;
  Dwarf_Unsigned count = 0;
  if (!found || !ask_libdwarf(dwarf_get_loclist_c, found, &head, &count)) return {};
  const std::unique_ptr<Dwarf_Loc_Head_c_s, void (*)(Dwarf_Loc_Head_c)> owner(
      head, dwarf_dealloc_loc_head_c);

  std::vector<Location> result;
  for (Dwarf_Unsigned index = 0; index < count; ++index) {
    Dwarf_Small kind = 0, source = 0;
    Dwarf_Unsigned begin = 0, end = 0, length = 0, unused = 0;
    Dwarf_Bool unavailable = 0;
    Dwarf_Locdesc_c description = nullptr;
    ask_libdwarf(dwarf_get_locdesc_entry_d, head, index, &kind, &unused, &unused, &unavailable,
                 &begin, &end, &length, &description, &source, &unused, &unused);
    if (length == 0) continue;
    Location& location = result.emplace_back(Location{begin, end, {}});
    if (source == DW_LKIND_expression) location.begin = location.end = 0;
    for (Dwarf_Unsigned at = 0; at < length; ++at) {
      Dwarf_Small code = 0;
      Dwarf_Unsigned operand = 0;
      ask_libdwarf(dwarf_get_location_op_value_c, description, at, &code, &operand, &unused,
                   &unused, &unused);
      location.operations.push_back({code, operand});
    }
  }
  return result;
}

std::optional<std::pair<u64, u64>> DwarfEntry::code() const {
  Dwarf_Addr begin = 0, end = 0;
  Dwarf_Half form = 0;
  Dwarf_Form_Class kind = DW_FORM_CLASS_UNKNOWN;
  if (!ask_libdwarf(dwarf_lowpc, die_, &begin) ||
      !ask_libdwarf(dwarf_highpc_b, die_, &end, &form, &kind)) {
    return std::nullopt;
  }
  return std::pair<u64, u64>{begin, kind == DW_FORM_CLASS_CONSTANT ? begin + end : end};
}

}  // namespace sim::debug
