#include "trace/symbols/machine_code.hpp"

#include <gelf.h>
#ifndef RANKSCOPE_WITHOUT_ZYDIS
#include <Zydis/Zydis.h>
#endif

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

Instruction decode_instruction(std::span<const uint8_t> bytes, uint64_t address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &decoded, operands.data())))
    return {};
  const uint64_t next = address + decoded.length;
  return {kind_of_instruction(decoded, operands[0]), next, next + operands[0].imm.value.u,
          growth_of(decoded, operands.data())};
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
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
      add_function_starts(elf.get(), section, header, functions_);
    if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_EXECINSTR) != 0 &&
        header.sh_offset <= bytes.size() && header.sh_size <= bytes.size() - header.sh_offset)
      sections_[header.sh_addr] = {bytes.subspan(header.sh_offset, header.sh_size),
                                   elf_text(elf.get(), names, header.sh_name).starts_with(".plt")};
  }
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
