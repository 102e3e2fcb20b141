#include "trace/symbols/machine_code.hpp"

#include <gelf.h>
#ifndef RANKSCOPE_WITHOUT_ZYDIS
#include <Zydis/Zydis.h>
#endif

#include <algorithm>
#include <memory>

#include "base/error.hpp"

namespace rankscope::symbols {
namespace {

std::string_view elf_text(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

void add_function_starts(Elf* elf, Elf_Scn* table, const GElf_Shdr& header, std::set<uint64_t>& starts) {
  Elf_Data* data = elf_getdata(table, nullptr);
  GElf_Sym symbol{};
  for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index)
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value != 0 &&
        elf_text(elf, header.sh_link, symbol.st_name).find(".cold") == std::string_view::npos)
      starts.insert(symbol.st_value);
}

#ifdef RANKSCOPE_WITHOUT_ZYDIS
Instruction decode_instruction(std::span<const uint8_t>, uint64_t) {
  throw Error(
      "this rankscope was built without Zydis, which probes on statements and inlined functions need; use "
      "the "
      "macro, or install Zydis 4 (libzydis-dev on Debian) and build it again");
}
#else
Instruction::Kind kind_of_instruction(const ZydisDecodedInstruction& decoded,
                                      const ZydisDecodedOperand& first) {
  using Kind = Instruction::Kind;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP) return Kind::padding;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_UD2 || decoded.mnemonic == ZYDIS_MNEMONIC_INT3) return Kind::stop;
  if (decoded.meta.category == ZYDIS_CATEGORY_CALL) return Kind::call;
  if (decoded.meta.category == ZYDIS_CATEGORY_RET) return Kind::ret;
  if (decoded.meta.category == ZYDIS_CATEGORY_COND_BR && first.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    return Kind::branch;
  if (decoded.mnemonic != ZYDIS_MNEMONIC_JMP) return Kind::plain;
  if (first.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return Kind::jump;
  const bool is_import = first.type == ZYDIS_OPERAND_TYPE_MEMORY && first.mem.base == ZYDIS_REGISTER_RIP;
  return is_import ? Kind::jump_to_import : Kind::computed_jump;
}

std::optional<int64_t> growth_of(const ZydisDecodedInstruction& decoded,
                                 const ZydisDecodedOperand* operands) {
  if (decoded.meta.category == ZYDIS_CATEGORY_PUSH) return 8;
  if (decoded.meta.category == ZYDIS_CATEGORY_POP || decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE) return -8;
  const ZydisDecodedOperand& first = operands[0];
  if (first.type != ZYDIS_OPERAND_TYPE_REGISTER || first.reg.value != ZYDIS_REGISTER_RSP ||
      (first.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
    return 0;
  if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return std::nullopt;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_SUB) return operands[1].imm.value.s;
  if (decoded.mnemonic == ZYDIS_MNEMONIC_ADD) return -operands[1].imm.value.s;
  return std::nullopt;
}

uint64_t table_of(const ZydisDecodedInstruction& decoded, const ZydisDecodedOperand* operands,
                  uint64_t next) {
  for (const ZydisDecodedOperand& operand : std::span(operands, decoded.operand_count_visible)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    if (decoded.mnemonic == ZYDIS_MNEMONIC_LEA && operand.mem.base == ZYDIS_REGISTER_RIP)
      return next + operand.mem.disp.value;
    if (operand.mem.base == ZYDIS_REGISTER_NONE && operand.mem.scale == 8) return operand.mem.disp.value;
  }
  return 0;
}

Instruction decode_instruction(std::span<const uint8_t> bytes, uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded, operands.data())))
    return {};
  const uint64_t next = address + decoded.length;
  ZyanU64 target = 0;
  ZydisCalcAbsoluteAddress(&decoded, operands.data(), address, &target);
  return {kind_of_instruction(decoded, operands[0]), next, target, growth_of(decoded, operands.data()),
          table_of(decoded, operands.data(), next)};
}
#endif

}  // namespace

MachineCode::MachineCode(const Path& binary) : file_(binary) {
  elf_version(EV_CURRENT);
  const std::span<const uint8_t> bytes = file_.bytes();
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_memory(const_cast<char*>(file_.text().data()), bytes.size()), elf_end);
  GElf_Ehdr about{};
  size_t names = 0;
  if (gelf_getehdr(elf.get(), &about) == nullptr || about.e_machine != EM_X86_64 ||
      elf_getshdrstrndx(elf.get(), &names) != 0)
    throw Error("{}: statement probes need x86-64 code; use the macro instead", binary.string());
  uint64_t unwinding_table = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
      add_function_starts(elf.get(), section, header, functions_);
    if (header.sh_type == SHT_NOBITS || header.sh_offset > bytes.size() ||
        header.sh_size > bytes.size() - header.sh_offset)
      continue;
    const std::span<const uint8_t> own = bytes.subspan(header.sh_offset, header.sh_size);
    const std::string_view name = elf_text(elf.get(), names, header.sh_name);
    if ((header.sh_flags & SHF_EXECINSTR) != 0)
      sections_[header.sh_addr] = {own, name.starts_with(".plt")};
    else if ((header.sh_flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC)
      constants_[header.sh_addr] = own;
    if (name == ".eh_frame_hdr") unwinding_table = header.sh_addr;
  }
  read_unwinding_table(unwinding_table);
}

/// After a header of 12 bytes come pairs of distances from its start: to a function, and to its description.
/// The fourth word of that is the function's length.
void MachineCode::read_unwinding_table(uint64_t address) {
  constexpr uint32_t usual_encodings = 0x3b031b01;
  if (datum<uint32_t>(address) != usual_encodings) return;
  const uint64_t end = address + constants_from(address).size();
  for (uint64_t at = address + 12; at + 8 <= end; at += 8) {
    const uint64_t begin = address + datum<int32_t>(at).value_or(0);
    const uint64_t description = address + datum<int32_t>(at + 4).value_or(0);
    extents_.emplace_back(begin, begin + datum<uint32_t>(description + 12).value_or(0));
  }
  std::ranges::sort(extents_);
}

std::span<const uint8_t> MachineCode::constants_from(uint64_t address) const {
  const auto after = constants_.upper_bound(address);
  if (after == constants_.begin()) return {};
  const auto& [begin, bytes] = *std::prev(after);
  return bytes.subspan(std::min<uint64_t>(address - begin, bytes.size()));
}

std::pair<uint64_t, uint64_t> MachineCode::extent_around(uint64_t address) const {
  const auto after = std::ranges::upper_bound(extents_, std::pair(address, UINT64_MAX));
  if (after == extents_.begin() || address >= std::prev(after)->second) return {};
  return *std::prev(after);
}

std::set<uint64_t> MachineCode::dead_ends() const {
  std::set<uint64_t> targets;
  for (const auto& [begin, end] : extents_)
    for (const uint64_t length : {5, 6})  // direct, or through the table of imports
      if (const Instruction last = at(end - length); last.kind == Instruction::Kind::call && last.next == end)
        targets.insert(last.target);
  targets.erase(0);
  return targets;
}

const std::pair<const uint64_t, MachineCode::Section>* MachineCode::section_of(uint64_t address) const {
  auto found = sections_.upper_bound(address);
  if (found == sections_.begin()) return nullptr;
  --found;
  return address - found->first < found->second.bytes.size() ? &*found : nullptr;
}

Instruction MachineCode::at(uint64_t address) const {
  const auto* section = section_of(address);
  if (section == nullptr) return {};
  return decode_instruction(section->second.bytes.subspan(address - section->first), address);
}

bool MachineCode::begins_function(uint64_t address) const {
  const auto* section = section_of(address);
  return functions_.contains(address) || (section != nullptr && section->second.holds_stubs);
}

uint64_t MachineCode::function_of(uint64_t address) const {
  const auto after = functions_.upper_bound(address);
  return after == functions_.begin() ? address : *std::prev(after);
}

}  // namespace rankscope::symbols
