// The patterns themselves, with no trace: --list and --show.
#include <fmt/core.h>

#include "base/text.hpp"
#include "features/common/describe.hpp"
#include "features/patterns/tables.hpp"

namespace rankscope::patterns {

Report describe_library(const Library& library, const std::optional<std::string>& name) {
  const Wanted wanted = name ? parse_wanted(library, *name, "--show") : Wanted();
  Table listed{"library",
               "Patterns",
               {{"name"}, {"title"}, {"replaces"}, {"source", Unit::plain, Field::never_in_text}}};
  listed.rows_in_text = UINT64_MAX;
  for (const Pattern& pattern : library.patterns())
    if (name ? &pattern == wanted.pattern : !pattern.is_part)
      listed.rows.push_back({pattern.name, pattern.title, text_or_null(pattern.replaces), pattern.source});
  if (!name) return {.tables = {listed}};

  const Built example = build_example(wanted);
  Table slots{"reference", "Reference", {{"source", Unit::number}, {"destination", Unit::number}, {"text"}}};
  for (const Slot& slot : example.reference.slots)
    slots.rows.push_back(
        {peer_cell(slot.source), peer_cell(slot.destination), label_of(example.reference, slot)});
  slots.in_text = listed.in_text = false;
  const std::string parameters = show_parameters(example.variant.parameters);
  const std::string heading =
      fmt::format("Its reference graph on {}{}", show_count(std::ssize(example.reference.places), "rank"),
                  parameters.empty() ? "" : ", with " + parameters);
  return {.tables = {slots, listed},
          .listings = {{capitalised(wanted.pattern->title), wanted.pattern->source},
                       {heading, draw(example.reference)}}};
}

}  // namespace rankscope::patterns
