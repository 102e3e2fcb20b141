#include "features/patterns/catalogue.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "features/common/describe.hpp"

namespace rankscope::patterns {
namespace {

Table library_table() {
  return {"library",
          "Patterns",
          {{"name"}, {"title"}, {"replaces"}, {"source", Unit::plain, Field::never_in_text}}};
}

Row row_of(const Pattern& pattern) {
  return {pattern.name, pattern.title, text_or_null(pattern.replaces), pattern.source};
}

std::string describe(const Range& range) {
  if (range.low == range.high) return std::to_string(range.low);
  if (range.high == Range().high) return fmt::format("at least {}", range.low);
  if (range.low == Range().low) return fmt::format("at most {}", range.high);
  return fmt::format("{} to {}", range.low, range.high);
}

std::string describe(const Reference& reference, const Slot& slot) {
  std::string text =
      slot.source == nothing ? "collective" : fmt::format("{} to {}", slot.source, slot.destination);
  if (slot.condition.is_one_sided()) text += slot.condition.send_forms == form::put ? ", put" : ", get";
  if (!slot.condition.origin.empty()) text.append(", at ").append(slot.condition.origin);
  if (slot.condition.tag != Range()) text += ", tag " + describe(slot.condition.tag);
  if (slot.condition.bytes != Range()) text += ", " + describe(slot.condition.bytes) + " bytes";
  if (slot.block != nothing) text += reference.blocks[slot.block].most == 1 ? ", optional" : ", repeated";
  return text;
}

}  // namespace

Report list_patterns(const Library& library) {
  Table table = library_table();
  table.rows_in_text = UINT64_MAX;
  for (const Pattern& pattern : library.patterns())
    if (!pattern.is_part) table.rows.push_back(row_of(pattern));
  return {.tables = {table}};
}

Report show_pattern(const Library& library, const std::string& name) {
  const Wanted wanted = parse_wanted(library, name, "--show");
  const Built example = build_example(wanted);
  Table slots{"reference", "Reference", {{"source", Unit::number}, {"destination", Unit::number}, {"text"}}};
  for (const Slot& slot : example.reference.slots)
    slots.rows.push_back(
        {peer_cell(slot.source), peer_cell(slot.destination), describe(example.reference, slot)});
  Table own = library_table();
  own.rows = {row_of(*wanted.pattern)};
  slots.in_text = own.in_text = false;
  const std::string parameters = show_parameters(example.variant.parameters);
  const std::string heading =
      fmt::format("Its reference graph on {}{}", show_count(std::ssize(example.reference.places), "rank"),
                  parameters.empty() ? "" : ", with " + parameters);
  return {.tables = {slots, own},
          .listings = {{capitalised(wanted.pattern->title), wanted.pattern->source},
                       {heading, draw(example.reference)}}};
}

}  // namespace rankscope::patterns
