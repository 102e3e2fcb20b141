#include "features/probes/variables/compile.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "format/probe_plan.hpp"

namespace rankscope::probes {
namespace {

using format::UnknownValue;
using format::VariableStep;
using format::VariableType;
using Selectors = std::span<const Expression::Selector>;

/// A part of a variable.
struct Object {
  Place place;
  std::optional<Dwarf_Die> type;
  int64_t first_bit = 0, bits = 0;  ///< of a bit field

  int tag() const { return type ? tag_of(*type) : 0; }
  int64_t encoding() const { return type ? constant_attribute(*type, DW_AT_encoding).value_or(0) : 0; }
};

class Compiler {
 public:
  Compiler(const ProgramInfo& program, const Scope& scope, Locator locator, bool has_begun)
      : program_(program), scope_(scope), locator_(locator), has_begun_(has_begun) {}

  Compiled compile(const Expression& expression) {
    const Object object = find(expression);
    if (std::optional<Compiled> text = as_text(object)) return *text;
    return as_number(object);
  }

 private:
  Object object_of(Place place, std::optional<Dwarf_Die> type) {
    Object object{std::move(place), program_.plain_type(type)};
    const int tag = object.tag();
    const bool is_implied = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ||
                            (tag == DW_TAG_pointer_type && is_in_fortran(*object.type));
    return is_implied ? pointee(object) : object;
  }

  Object pointee(const Object& pointer) {
    const auto type = linked_entry(pointer.type.value_or(Dwarf_Die()), DW_AT_type);
    const Place& place =
        pointer.place.kind == Place::Kind::pieces ? pointer.place.pieces.at(0) : pointer.place;
    if (place.kind == Place::Kind::points_to) return object_of(place.pieces.at(0), type);
    return object_of({.kind = Place::Kind::memory, .steps = pointer.place.read(8)}, type);
  }

  Object find(const Expression& expression) {
    const NamedVariable variable = scope_.find(expression.name);
    Object object = object_of(locator_.place_of(variable.entry, variable.is_of_host),
                              linked_entry(variable.entry, DW_AT_type));
    if (!has_begun_ && variable.kind == NamedVariable::Kind::local && !variable.is_of_host &&
        (object.place.steps.needs_frame || object.place.kind != Place::Kind::memory))
      throw Unavailable{
          "a local variable exists neither when its function begins nor when it has returned; probe a "
          "statement"};
    if (variable.kind == NamedVariable::Kind::member) object = member(object, variable.name);
    for (Selectors left = expression.selectors; !left.empty();) {
      if (left.front().member.empty()) {
        object = element(object, left);
        continue;
      }
      object = member(object, left.front().member);
      left = left.subspan(1);
    }
    for (int star = 0; star < expression.stars; ++star) {
      if (object.tag() != DW_TAG_pointer_type) throw Error("{} is no pointer", type_in_words(object.type));
      object = pointee(object);
    }
    return object;
  }

  Object field(const Object& whole, Dwarf_Die entry) {
    const auto offset = constant_attribute(entry, DW_AT_data_member_location);
    if (!offset && has_attribute(entry, DW_AT_data_member_location))
      throw Unavailable{"it lies in a virtual base class"};
    const int64_t bits = constant_attribute(entry, DW_AT_bit_size).value_or(0);
    int64_t first_bit = constant_attribute(entry, DW_AT_data_bit_offset).value_or(8 * offset.value_or(0));
    if (const auto from_top = constant_attribute(entry, DW_AT_bit_offset))
      first_bit += 8 * constant_attribute(entry, DW_AT_byte_size).value_or(4) - *from_top - bits;
    Object part = object_of(whole.place.at(first_bit / 8), linked_entry(entry, DW_AT_type));
    part.first_bit = first_bit % 8;
    part.bits = bits;
    return part;
  }

  /// `is_deep` looks within every member, and not only within those whose own members count as the whole's.
  std::optional<Object> search(const Object& whole, const std::string& name, bool is_deep, int depth = 0) {
    const int tag = whole.tag();
    if (!whole.type || depth > 12 ||
        (tag != DW_TAG_structure_type && tag != DW_TAG_class_type && tag != DW_TAG_union_type))
      return {};
    std::vector<Dwarf_Die> parts = children_of(*whole.type);
    std::erase_if(parts, [](Dwarf_Die part) {
      return (tag_of(part) != DW_TAG_member && tag_of(part) != DW_TAG_inheritance) ||
             has_attribute(part, DW_AT_external);
    });
    for (const Dwarf_Die part : parts) {
      if (!is_deep) member_names_.push_back(name_of_entry(part));
      if (name_of_entry(part) == name) return field(whole, part);
    }
    for (const Dwarf_Die part : parts) {
      const std::string own = name_of_entry(part);
      // gfortran makes members of a parent type, and of a polymorphic variable's data.
      const bool is_open =
          own.empty() ||
          (scope_.is_fortran() && (own == "_data" || own == type_in_words(linked_entry(part, DW_AT_type))));
      if (is_open || is_deep)
        if (auto found = search(field(whole, part), name, is_deep, depth + 1)) return found;
    }
    return {};
  }

  Object member(Object whole, const std::string& typed) {
    const std::string name = scope_.is_fortran() ? lower_case(typed) : typed;
    if (whole.tag() == DW_TAG_pointer_type) whole = pointee(whole);
    if (whole.encoding() == DW_ATE_complex_float && (name == "re" || name == "im")) {
      is_half_ = true;
      return {whole.place.at(name == "im" ? size_of(whole.type) / 2 : 0), whole.type};
    }
    member_names_.clear();
    if (std::optional<Object> found = search(whole, name, false)) return *found;
    if (const auto pointer = in_library_class(whole, {"unique_ptr<", "shared_ptr<"}, {"_M_ptr", "__ptr_"}))
      return member(*pointer, typed);
    throw Error("{} has no member '{}'{}", type_in_words(whole.type), typed, suggestion(name, member_names_));
  }

  /// The first of those members, if it is one of those classes of C++'s library.
  std::optional<Object> in_library_class(const Object& whole, std::initializer_list<const char*> classes,
                                         std::initializer_list<const char*> members) {
    const std::string type = whole.type ? name_of_entry(*whole.type) : "";
    if (std::ranges::none_of(classes, [&](const char* prefix) { return type.starts_with(prefix); }))
      return {};
    for (const char* name : members)
      if (auto found = search(whole, name, true)) return found;
    return {};
  }

  int64_t size_of(std::optional<Dwarf_Die> type) const {
    type = program_.plain_type(type);
    Dwarf_Word size = 0;
    if (!type || dwarf_aggregate_size(&*type, &size) != 0)
      throw Unavailable{"the size of its elements is not known"};
    return static_cast<int64_t>(size);
  }

  Steps index_of(const Expression::Selector& selector) {
    if (selector.variable.empty()) return Steps(selector.offset);
    const Object object = find(selector.variable.front());
    if ((object.tag() != DW_TAG_base_type && object.tag() != DW_TAG_enumeration_type) ||
        object.encoding() == DW_ATE_float)
      throw Error("an index must be an integer, and '{}' is {}", selector.variable.front().name,
                  type_in_words(object.type));
    Steps steps = as_number(object).steps;
    std::erase_if(steps.list,
                  [](const auto& step) { return step.first == VariableStep::pause; });  // no jump spans it
    return steps.apply(VariableStep::plus, selector.offset);
  }

  Object element(const Object& whole, Selectors& left) {
    if (whole.tag() == DW_TAG_array_type) return array_element(whole, left);
    if (const auto inner = in_library_class(whole, {"array<"}, {"_M_elems", "__elems_"}))
      return element(*inner, left);
    const Object pointer = in_library_class(whole, {"vector<"}, {"_M_start", "__begin_"}).value_or(whole);
    if (pointer.tag() != DW_TAG_pointer_type) throw Error("{} takes no index", type_in_words(whole.type));
    const Steps index = index_of(left.front());
    left = left.subspan(1);
    Object object = pointee(pointer);
    if (index.constant() != 0) advance(object.place, index, size_in_steps(object.type));
    if (const auto end = in_library_class(whole, {"vector<"}, {"_M_finish", "__end_"})) {
      Steps& address = object.place.steps;
      address.add(VariableStep::pick).apply(VariableStep::less, end->place.read(8));
      address.add(index)
          .apply(VariableStep::less, 0)
          .apply(VariableStep::equal, 0)
          .add(VariableStep::bit_and);
      address.add(VariableStep::require, static_cast<uint64_t>(UnknownValue::out_of_bounds));
    }
    return object;
  }

  static void advance(Place& place, const Steps& index, const Steps& stride) {
    const auto count = index.constant(), size = stride.constant();
    if (count && size)
      place = place.at(*count * *size);
    else if (place.kind == Place::Kind::memory)
      place.steps.add(index).apply(VariableStep::times, stride).add(VariableStep::plus);
    else
      throw Unavailable();
  }

  static Steps combine(Steps left, VariableStep step, const Steps& right) {
    const auto a = left.constant(), b = right.constant();
    if (!a || !b) return left.apply(step, right);
    return Steps(step == VariableStep::plus ? *a + *b : step == VariableStep::minus ? *a - *b : *a * *b);
  }

  Steps lower_bound(Dwarf_Die range, const Steps& object) {
    return locator_.property(range, DW_AT_lower_bound, object).value_or(Steps(is_in_fortran(range) ? 1 : 0));
  }

  /// Throws Unavailable if it is unknown.
  Steps extent(Dwarf_Die range, const Steps& object) {
    if (const auto count = locator_.property(range, DW_AT_count, object)) return *count;
    const auto upper = locator_.property(range, DW_AT_upper_bound, object);
    if (!upper) throw Unavailable{"the array's shape is optimised away there"};
    return combine(combine(*upper, VariableStep::minus, lower_bound(range, object)), VariableStep::plus,
                   Steps(1));
  }

  /// It may vary, as for the rows of a variable-length array.
  Steps size_in_steps(std::optional<Dwarf_Die> type) {
    type = program_.plain_type(type);
    if (!type || tag_of(*type) != DW_TAG_array_type) return Steps(size_of(type));
    Steps size = size_in_steps(linked_entry(*type, DW_AT_type));
    for (const Dwarf_Die range : children_of(*type))
      size = combine(size, VariableStep::times, extent(range, {}));
    return size;
  }

  /// Gives `position`, which counts from 0, with a check against the bounds where those are known.
  Steps checked(Steps position, Dwarf_Die range, const Steps& object) {
    std::optional<Steps> size;
    try {
      size = extent(range, object);
    } catch (const Unavailable&) {
      size.reset();
    }
    // Old code declares an array of any length as having one element.
    if (size && size->constant().value_or(2) <= 1) size.reset();
    if (const auto constant = position.constant(); constant && (!size || size->constant())) {
      if (*constant < 0 || (size && *constant >= size->constant()))
        throw Error("an index is out of the array's bounds");
      return position;
    }
    const auto reason = static_cast<uint64_t>(UnknownValue::out_of_bounds);
    position.add(VariableStep::pick)
        .apply(VariableStep::less, 0)
        .apply(VariableStep::equal, 0)
        .add(VariableStep::require, reason);
    if (size)
      position.add(VariableStep::pick).apply(VariableStep::less, *size).add(VariableStep::require, reason);
    return position;
  }

  /// Fortran's arrays and texts may be only descriptors of their data. `descriptor` then gives that one's
  /// address.
  Place data_of(const Object& whole, Steps& descriptor) {
    const Dwarf_Die type = whole.type.value_or(Dwarf_Die());
    if (!has_attribute(type, DW_AT_data_location)) return whole.place;
    if (whole.place.kind != Place::Kind::memory || slots_ == format::variable_slots) throw Unavailable();
    descriptor.add(VariableStep::fetch, slots_);
    Place data{.kind = Place::Kind::memory, .steps = whole.place.steps};
    data.steps.add(VariableStep::keep, slots_++);
    for (const unsigned condition : {DW_AT_allocated, DW_AT_associated})
      if (const auto holds = locator_.property(type, condition, descriptor))
        data.steps.add(*holds).add(VariableStep::require, static_cast<uint64_t>(UnknownValue::not_allocated));
    data.steps.add(locator_.property(type, DW_AT_data_location, descriptor).value_or(Steps()));
    return data;
  }

  Object array_element(const Object& whole, Selectors& left) {
    const Dwarf_Die type = whole.type.value_or(Dwarf_Die());
    const std::vector<Dwarf_Die> ranges = children_of(type);
    const auto is_index = [](const Expression::Selector& selector) { return selector.member.empty(); };
    if (left.size() < ranges.size() || !std::ranges::all_of(left.first(ranges.size()), is_index))
      throw Error("{} takes {}", type_in_words(type),
                  ranges.size() == 1 ? "an index" : fmt::format("{} indexes", ranges.size()));
    Steps descriptor;
    Place place = data_of(whole, descriptor);
    const auto inner = linked_entry(type, DW_AT_type);
    // The dimension whose elements lie next to each other comes first. A stride is needed only past the first
    // element.
    const auto nth = [&](size_t count) { return is_in_fortran(type) ? count : ranges.size() - 1 - count; };
    for (size_t count = 0; count < ranges.size(); ++count) {
      const Dwarf_Die range = ranges[nth(count)];
      const Steps position =
          checked(combine(index_of(left[nth(count)]), VariableStep::minus, lower_bound(range, descriptor)),
                  range, descriptor);
      if (position.constant() == 0) continue;
      std::optional<Steps> stride = locator_.property(range, DW_AT_byte_stride, descriptor);
      if (!stride) {
        stride = size_in_steps(inner);
        for (size_t faster = 0; faster < count; ++faster)
          stride = combine(*stride, VariableStep::times, extent(ranges[nth(faster)], descriptor));
      }
      advance(place, position, *stride);
    }
    left = left.subspan(ranges.size());
    return object_of(place, inner);
  }

  static Compiled text_at(const Place& place, const Steps& length, VariableType type) {
    if (place.kind != Place::Kind::memory) throw Unavailable();
    return {type, Steps(place.steps).add(length).add(VariableStep::pause), !place.is_on_stack};
  }

  std::optional<Compiled> as_text(const Object& object) {
    if (!object.type) return {};
    const Steps longest(format::longest_probe_text);
    if (object.tag() == DW_TAG_string_type) {
      Steps descriptor;
      const Place data = data_of(object, descriptor);
      const auto length = locator_.property(*object.type, DW_AT_string_length, descriptor);
      return text_at(data, length ? *length : Steps(size_of(object.type)), VariableType::padded_text);
    }
    if (const auto pointer = in_library_class(object, {"basic_string<char"}, {"_M_p"}))
      return as_text(*pointer);
    const auto inner = program_.plain_type(linked_entry(*object.type, DW_AT_type));
    if (!inner || name_of_entry(*inner) != "char") return {};
    if (object.tag() == DW_TAG_pointer_type)
      return text_at(pointee(object).place, longest, VariableType::text);
    const std::vector<Dwarf_Die> ranges = children_of(*object.type);
    if (object.tag() != DW_TAG_array_type || ranges.size() != 1) return {};
    const bool has_size =
        has_attribute(ranges[0], DW_AT_upper_bound) || has_attribute(ranges[0], DW_AT_count);
    return text_at(object.place, has_size ? extent(ranges[0], {}) : longest, VariableType::text);
  }

  Compiled as_number(const Object& object) {
    const int tag = object.tag();
    const bool is_half = std::exchange(is_half_, false);
    if (tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type && tag != DW_TAG_pointer_type)
      throw Error("it is {}, so name {}", type_in_words(object.type),
                  tag == DW_TAG_array_type ? "one of its elements" : "a member or an element of it");
    const bool is_real = is_half || object.encoding() == DW_ATE_float;
    const int64_t size = tag == DW_TAG_pointer_type ? 8 : size_of(object.type) / (is_half ? 2 : 1);
    if (object.encoding() == DW_ATE_complex_float && !is_half)
      throw Error("it is complex, so add .re or .im");
    if (size > 8 || (is_real && size < 4))
      throw Error("numbers such as {} are not read", type_in_words(object.type));
    const auto basis = tag == DW_TAG_enumeration_type
                           ? program_.plain_type(linked_entry(object.type.value_or(Dwarf_Die()), DW_AT_type))
                           : object.type;
    const int64_t encoding = Object{{}, basis}.encoding();
    const bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    Place place = object.place;
    Compiled compiled{is_real     ? (size == 4 ? VariableType::float_32 : VariableType::float_64)
                      : is_signed ? VariableType::signed_integer
                                  : VariableType::unsigned_integer,
                      {},
                      place.kind == Place::Kind::memory && !place.is_on_stack};
    if (place.kind == Place::Kind::memory) place.steps.add(VariableStep::pause);
    const int64_t bits = object.bits > 0 ? object.bits : 8 * size;
    compiled.steps = place.read(std::min<int64_t>(8, (object.first_bit + bits + 7) / 8));
    if (bits == 64) return compiled;
    compiled.steps.apply(VariableStep::shift_right, object.first_bit)
        .apply(VariableStep::bit_and, (int64_t{1} << bits) - 1);
    if (is_signed) compiled.steps.add(VariableStep::sign_extend, bits);
    return compiled;
  }

  const ProgramInfo& program_;
  const Scope& scope_;
  Locator locator_;
  bool has_begun_;
  size_t slots_ = 0;
  bool is_half_ = false;  ///< a part of a complex number has been chosen
  std::vector<std::string> member_names_;
};

}  // namespace

Compiled compile_expression(const ProgramInfo& program, const Scope& scope, Locator locator,
                            const Expression& expression, bool has_begun) {
  return Compiler(program, scope, locator, has_begun).compile(expression);
}

}  // namespace rankscope::probes
