#include "features/probes/variables/locations.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace rankscope::probes {
namespace {

using Step = format::VariableStep;

constexpr uint64_t stack_register = 7, last_register = 32;

[[noreturn]] void refuse_description() {
  throw Unavailable{"the compiler describes it there in a way that rankscope does not read"};
}

Place word_place(Steps steps) { return {.kind = Place::Kind::word, .steps = std::move(steps)}; }

Place place_of_bytes(const Dwarf_Block& block) {
  Place whole{.kind = Place::Kind::pieces};
  for (size_t at = 0; at < std::min<size_t>(block.length, 4096); at += sizeof(int64_t)) {
    int64_t word = 0;
    std::memcpy(&word, block.data + at, std::min(sizeof word, block.length - at));
    whole.pieces.emplace_back(word_place(Steps(word))).size = sizeof word;
  }
  return whole;
}

bool is_signed_type(Dwarf_Die type) {
  const auto encoding = constant_attribute(linked_entry(type, DW_AT_type).value_or(type), DW_AT_encoding);
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/// Makes a whole word of the integer in the lowest bytes.
void widen(Steps& steps, Dwarf_Die type) {
  const int size = dwarf_bytesize(&type);
  if (size <= 0 || size >= 8) return;
  is_signed_type(type) ? steps.add(Step::sign_extend, 8 * size)
                       : steps.apply(Step::bit_and, (int64_t{1} << 8 * size) - 1);
}

/// Those of DWARF's operations that need nothing but the stack. False for any other.
bool add_arithmetic(Steps& steps, const Dwarf_Op& operation) {
  static const std::map<uint8_t, Step> same = {
      {DW_OP_plus, Step::plus},       {DW_OP_minus, Step::minus},       {DW_OP_mul, Step::times},
      {DW_OP_div, Step::divide},      {DW_OP_mod, Step::modulo},        {DW_OP_and, Step::bit_and},
      {DW_OP_or, Step::bit_or},       {DW_OP_xor, Step::bit_xor},       {DW_OP_shl, Step::shift_left},
      {DW_OP_shr, Step::shift_right}, {DW_OP_shra, Step::shift_signed}, {DW_OP_eq, Step::equal},
      {DW_OP_lt, Step::less},         {DW_OP_drop, Step::drop},         {DW_OP_swap, Step::swap},
      {DW_OP_rot, Step::rotate},      {DW_OP_dup, Step::pick}};
  const uint8_t atom = operation.atom;
  const auto number = static_cast<int64_t>(operation.number);
  if (same.contains(atom))
    steps.add(same.at(atom));
  else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
    steps.add(Step::constant, atom - DW_OP_lit0);
  else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
    steps.add(Step::constant, number);
  else if (atom == DW_OP_over || atom == DW_OP_pick)
    steps.add(Step::pick, atom == DW_OP_over ? 1 : number);
  else if (atom == DW_OP_plus_uconst)
    steps.apply(Step::plus, number);
  else if (atom == DW_OP_neg || atom == DW_OP_not)
    steps.apply(atom == DW_OP_neg ? Step::times : Step::bit_xor, -1);
  else if (atom == DW_OP_abs)
    steps.add(Step::pick).apply(Step::shift_signed, 63).apply(Step::bit_or, 1).add(Step::times);
  else if (atom == DW_OP_gt)
    steps.add(Step::swap).add(Step::less);
  else if (atom == DW_OP_le)
    steps.add(Step::swap).add(Step::less).apply(Step::equal, 0);
  else if (atom == DW_OP_ge || atom == DW_OP_ne)
    steps.add(atom == DW_OP_ge ? Step::less : Step::equal).apply(Step::equal, 0);
  else
    return atom == DW_OP_nop;
  return true;
}

}  // namespace

Steps& Steps::add(Step step, uint64_t number) {
  if (list.size() >= format::most_variable_steps) refuse_description();
  list.emplace_back(step, number);
  needs_frame = needs_frame || step == Step::from_register;
  return *this;
}

Steps& Steps::add(const Steps& more) {
  for (const auto& [step, number] : more.list) add(step, number);
  return *this;
}

std::optional<int64_t> Steps::constant() const {
  if (list.size() != 1 || list[0].first != Step::constant) return {};
  return static_cast<int64_t>(list[0].second);
}

Place Place::at(int64_t offset) const {
  Place part = *this;
  if (kind == Kind::memory && offset != 0) part.steps.apply(Step::plus, offset);
  if (kind == Kind::word && offset != 0)
    offset > 0 && offset < 8 ? void(part.steps.apply(Step::shift_right, 8 * offset)) : void(part = {});
  if (kind != Kind::pieces) return part;
  while (!part.pieces.empty() && offset >= static_cast<int64_t>(part.pieces.front().size)) {
    offset -= static_cast<int64_t>(part.pieces.front().size);
    part.pieces.erase(part.pieces.begin());
  }
  if (part.pieces.empty() || offset < 0) return {};
  const uint64_t left = part.pieces.front().size - offset;
  (part.pieces.front() = part.pieces.front().at(offset)).size = left;
  return part;
}

Steps Place::read(uint64_t bytes) const {
  if (kind == Kind::pieces && !pieces.empty() && pieces.front().size >= bytes)
    return pieces.front().read(bytes);
  Steps value = steps;
  if (kind == Kind::memory) return value.add(Step::load, bytes);
  if (kind != Kind::word) throw Unavailable();
  return bytes < 8 ? value.apply(Step::bit_and, (int64_t{1} << 8 * bytes) - 1) : value;
}

/// One expression, while it is being read.
struct Locator::Translation {
  Locator& locator;
  Dwarf_Attribute* attribute;
  const Steps& object;
  Place place{.kind = Place::Kind::memory};
  bool is_real = false;  ///< the top of the stack is no integer

  void push_register(uint64_t number) {
    if (number > last_register) refuse_description();
    place.steps.add(Step::from_register, number);
    place.is_on_stack = number == stack_register;
  }

  Dwarf_Die entry_of(const Dwarf_Op& operation) const {
    Dwarf_Die entry;
    if (attribute == nullptr || dwarf_getlocation_die(attribute, &operation, &entry) != 0)
      refuse_description();
    return entry;
  }

  Dwarf_Attribute attribute_of(const Dwarf_Op& operation) const {
    Dwarf_Attribute result;
    if (attribute == nullptr || dwarf_getlocation_attr(attribute, &operation, &result) != 0)
      throw Unavailable();
    return result;
  }

  void take_type(const Dwarf_Op& operation) {
    const Dwarf_Die type = entry_of(operation);
    is_real = constant_attribute(type, DW_AT_encoding) == DW_ATE_float;
    if (!is_real) widen(place.steps, type);
  }

  /// Those that say what kind of place it is.
  bool take_ending(const Dwarf_Op& operation) {
    const uint8_t atom = operation.atom;
    if ((atom >= DW_OP_reg0 && atom <= DW_OP_reg31) || atom == DW_OP_regx) {
      push_register(atom == DW_OP_regx ? operation.number : atom - DW_OP_reg0);
      place.kind = Place::Kind::word;
    } else if (atom == DW_OP_stack_value) {
      place.kind = Place::Kind::word;
    } else if (atom == DW_OP_implicit_value) {
      Dwarf_Block block;
      if (dwarf_getlocation_implicit_value(attribute, &operation, &block) != 0) refuse_description();
      place = place_of_bytes(block);
    } else if (atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer) {
      place = {.kind = Place::Kind::points_to,
               .pieces = {locator.place_of(entry_of(operation)).at(static_cast<int64_t>(operation.number2))}};
    } else {
      return atom == DW_OP_GNU_uninit ? throw Unavailable{"it has no value yet there"} : false;
    }
    return true;
  }

  void take(const Dwarf_Op& operation) {
    const uint8_t atom = operation.atom;
    Steps& steps = place.steps;
    if (take_ending(operation)) return;
    if (is_real) refuse_description();
    if (add_arithmetic(steps, operation)) return;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      push_register(atom - DW_OP_breg0);
      steps.apply(Step::plus, static_cast<int64_t>(operation.number));
      return;
    }
    switch (atom) {
      case DW_OP_bregx:
        push_register(operation.number);
        steps.apply(Step::plus, static_cast<int64_t>(operation.number2));
        break;
      case DW_OP_fbreg:
        steps.add(locator.frame_base()).apply(Step::plus, static_cast<int64_t>(operation.number));
        place.is_on_stack = !locator.is_in_host_ && static_cast<int64_t>(operation.number) < 0;
        if (locator.is_entry_ && place.is_on_stack)
          throw Unavailable{"it is not stored yet when the function begins; probe its first statement"};
        break;
      case DW_OP_call_frame_cfa:
        steps.add(locator.translate(locator.program_.frame_rule(locator.address_), nullptr, {}).steps);
        if (steps.list.empty()) refuse_description();
        break;
      case DW_OP_addr:
        steps.add(locator.address_in_module(operation.number));
        break;
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index: {
        Dwarf_Attribute indexed = attribute_of(operation);
        Dwarf_Addr address = 0;
        if (dwarf_formaddr(&indexed, &address) != 0) refuse_description();
        steps.add(locator.address_in_module(address));
        break;
      }
      case DW_OP_deref:
      case DW_OP_deref_size:
      case DW_OP_deref_type:
      case DW_OP_GNU_deref_type:
        steps.add(Step::load, atom == DW_OP_deref ? 8 : std::min<uint64_t>(operation.number, 8));
        place.is_on_stack = false;
        if (atom != DW_OP_deref && atom != DW_OP_deref_size) take_type(operation);
        break;
      case DW_OP_regval_type:
      case DW_OP_GNU_regval_type:
        push_register(operation.number);
        take_type(operation);
        break;
      case DW_OP_convert:
      case DW_OP_GNU_convert:
        if (operation.number != 0) take_type(operation);
        if (is_real) refuse_description();
        break;
      case DW_OP_push_object_address:
        if (object.list.empty()) throw Unavailable();
        steps.add(object);
        break;
      case DW_OP_form_tls_address:
      case DW_OP_GNU_push_tls_address:
        if (!locator.program_.thread_offset()) throw Unavailable{"it is a library's thread-local variable"};
        steps.add(Step::in_thread, locator.program_.thread_offset().value_or(0));
        break;
      case DW_OP_GNU_variable_value:
        steps.add(locator.integer_at(locator.place_of(entry_of(operation), locator.is_in_host_),
                                     linked_entry(entry_of(operation), DW_AT_type)));
        break;
      case DW_OP_entry_value:
      case DW_OP_GNU_entry_value: {
        if (!locator.is_entry_) throw Unavailable();
        Dwarf_Attribute inner = attribute_of(operation);
        steps.add(locator.translate(&inner, object).steps);
        break;
      }
      case DW_OP_GNU_parameter_ref:
        throw Unavailable();
      default:
        refuse_description();
    }
  }

  Place take_all(std::span<const Dwarf_Op> operations) {
    if (operations.empty()) return {};
    std::map<uint64_t, size_t> starts;               // of the steps, by the operations' offsets
    std::vector<std::pair<size_t, uint64_t>> jumps;  // each with the offset that it leads to
    for (const Dwarf_Op& operation : operations) {
      starts[operation.offset] = place.steps.list.size();
      if (operation.atom != DW_OP_bra && operation.atom != DW_OP_skip) {
        take(operation);
        continue;
      }
      constexpr uint64_t size_of_a_jump = 3;
      jumps.emplace_back(place.steps.list.size(),
                         operation.offset + size_of_a_jump + static_cast<int16_t>(operation.number));
      place.steps.add(operation.atom == DW_OP_bra ? Step::jump_if : Step::jump);
    }
    for (const auto& [index, offset] : jumps)
      place.steps.list[index].second =
          (starts.contains(offset) ? starts[offset] : place.steps.list.size()) - index;
    return place;
  }
};

Place Locator::translate(std::span<const Dwarf_Op> operations, Dwarf_Attribute* attribute,
                         const Steps& object) {
  const auto is_piece = [](const Dwarf_Op& operation) { return operation.atom == DW_OP_piece; };
  if (std::ranges::none_of(operations, is_piece))
    return Translation{*this, attribute, object}.take_all(operations);
  Place whole{.kind = Place::Kind::pieces};
  for (auto end = operations.begin(); (end = std::ranges::find_if(operations, is_piece)) != operations.end();
       operations = {end + 1, operations.end()}) {
    Place& piece = whole.pieces.emplace_back();
    try {
      piece = Translation{*this, attribute, object}.take_all({operations.begin(), end});
    } catch (const Unavailable&) {
      piece = {};
    }
    piece.size = end->number;
  }
  return whole;
}

Place Locator::translate(Dwarf_Attribute* attribute, const Steps& object) {
  constexpr int most_expressions = 1000;  // they may refer to each other in a cycle
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (++depth_ > most_expressions) refuse_description();
  if (dwarf_getlocation_addr(attribute, address_, &operations, &count, 1) != 1) return {};
  return translate({operations, count}, attribute, object);
}

Steps Locator::frame_base() {
  Dwarf_Die function = scope_.function().value_or(Dwarf_Die());
  const bool is_in_host = std::exchange(is_in_host_, false);
  Dwarf_Attribute attribute;
  const Place base =
      dwarf_attr(&function, is_in_host ? DW_AT_static_link : DW_AT_frame_base, &attribute) != nullptr
          ? translate(&attribute, {})
          : Place();
  is_in_host_ = is_in_host;
  if (base.steps.list.empty()) throw Unavailable();
  return base.steps;
}

Steps Locator::address_in_module(uint64_t address) const {
  if (address == 0) throw Unavailable();  // the linker has dropped it
  const ProgramInfo::Symbol* moved = program_.slot_for(address);
  if (moved == nullptr) return Steps().add(Step::in_module, address);
  return Steps()
      .add(Step::in_module, moved->slot)
      .add(Step::load, 8)
      .apply(Step::plus, static_cast<int64_t>(address - moved->address));
}

Place Locator::place_of(Dwarf_Die variable, bool is_of_host) {
  is_in_host_ = is_of_host;
  Dwarf_Attribute attribute;
  if (dwarf_attr_integrate(&variable, DW_AT_location, &attribute) != nullptr)
    return translate(&attribute, {});
  if (const auto constant = constant_attribute(variable, DW_AT_const_value))
    return word_place(Steps(*constant));
  if (Dwarf_Block block;
      dwarf_formblock(dwarf_attr_integrate(&variable, DW_AT_const_value, &attribute), &block) == 0)
    return place_of_bytes(block);
  const std::string linkage = dwarf::string_attribute(variable, DW_AT_linkage_name);
  const ProgramInfo::Symbol* symbol =
      has_attribute(variable, DW_AT_external)
          ? program_.symbol_named(linkage.empty() ? name_of_entry(variable) : linkage)
          : nullptr;
  if (symbol == nullptr) return {};
  Place place{.kind = Place::Kind::memory};
  place.steps.add(Step::in_module, symbol->slot != 0 ? symbol->slot : symbol->address);
  if (symbol->slot != 0) place.steps.add(Step::load, 8);
  return place;
}

Steps Locator::integer_at(const Place& place, std::optional<Dwarf_Die> type) const {
  type = program_.plain_type(type);
  if (!type || dwarf_bytesize(&*type) <= 0 || dwarf_bytesize(&*type) > 8) refuse_description();
  Steps steps = place.read(dwarf_bytesize(&*type));
  widen(steps, *type);
  return steps;
}

std::optional<Steps> Locator::property(Dwarf_Die type, unsigned attribute, const Steps& object) {
  Dwarf_Attribute found;
  if (dwarf_attr_integrate(&type, attribute, &found) == nullptr) return {};
  if (const auto constant = constant_attribute(type, attribute)) return Steps(*constant);
  if (const auto variable = linked_entry(type, attribute))
    return integer_at(place_of(*variable, is_in_host_), linked_entry(*variable, DW_AT_type));
  const Place place = translate(&found, object);
  // This one attribute says where the number lies. The others compute it.
  if (attribute == DW_AT_string_length)
    return place.read(constant_attribute(type, DW_AT_string_length_byte_size).value_or(8));
  if (place.steps.list.empty()) throw Unavailable();
  return place.steps;
}

}  // namespace rankscope::probes
