#include "features/patterns/outline.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "features/patterns/sections.hpp"
#include "report/text_table.hpp"

namespace rankscope::patterns {
namespace {

constexpr size_t line_width = 78;
constexpr size_t most_lines = 40;

std::string count_of(const Part& part) {
  return show_count(part.fewest) + (part.most > part.fewest ? " to " + show_count(part.most) : "");
}

std::string with_article(const std::string& title) {
  const bool begins_with_vowel = title.find_first_of("aeiouAEIOU") == 0;
  return (begins_with_vowel ? "an " : "a ") + title;
}

std::vector<int> ranks_of(const Section& section) {
  std::set<int> all;
  for (const auto& [symbol, ranks] : section.ranks) all.insert(ranks.begin(), ranks.end());
  return {all.begin(), all.end()};
}

class Writer {
 public:
  Writer(const Sections& sections, Outline& outline) : sections_(sections), outline_(outline) {}

  void write(const Section& section) {
    const std::vector<int> ranks = ranks_of(section);
    add_rows(section, ranks, section.sequence, 0);
    const bool is_first = &section == sections_.all.data();
    std::string heading = section.groups > 1
                              ? fmt::format("{} {} of {}", is_first ? "On" : "Also on",
                                            show_count(section.groups, "group"), show_ranks(ranks))
                          : is_first ? fmt::format("As rank {} sees it", section.rank)
                                     : "Also on " + show_ranks(ranks);
    if (!section.left_out.empty()) heading += ", without " + section.left_out;
    outline_.lines.insert(outline_.lines.end(), {"", heading + ":"});
    add_lines(section.sequence, 1);
  }

 private:
  std::string phrase_of(const Part& part) const {
    if (!part.body.empty()) {
      std::string body;
      for (const uint32_t inner : part.body)
        body += (body.empty() ? "" : ", then ") + phrase_of(sections_.parts[inner]);
      return fmt::format("{} × ({})", count_of(part), body);
    }
    const Symbol& symbol = sections_.symbols[part.symbol];
    if (symbol.kind == Symbol::Kind::unexplained) return symbol.title;
    if (symbol.kind == Symbol::Kind::collective && symbol.pattern == "collectives")
      return count_of(part) + " collectives";
    return part.most == 1 ? with_article(symbol.title) : count_of(part) + " × " + symbol.title;
  }

  void add_rows(const Section& section, const std::vector<int>& all, const std::vector<uint32_t>& sequence,
                int depth) {
    for (const uint32_t number : sequence) {
      const Part& part = sections_.parts[number];
      const Symbol& symbol = sections_.symbols[part.symbol];
      const bool is_loop = !part.body.empty();
      const bool has_count =
          part.fewest == part.most && (is_loop || symbol.kind != Symbol::Kind::unexplained);
      const auto repeats = has_count ? std::optional(part.most) : std::nullopt;
      if (is_loop) {
        outline_.table.rows.push_back({all, depth, repeats, Cell(), count_of(part) + " ×"});
        add_rows(section, all, part.body, depth + 1);
      } else {
        const std::set<int>& ranks = section.ranks.at(part.symbol);
        outline_.table.rows.push_back(
            {std::vector(ranks.begin(), ranks.end()), depth, repeats, symbol.pattern, phrase_of(part)});
      }
    }
  }

  /// Puts as many parts on a line as fit, and opens up a loop that does not.
  void add_lines(const std::vector<uint32_t>& sequence, size_t depth) {
    std::vector<std::string>& lines = outline_.lines;
    const std::string indent(2 * depth, ' ');
    bool line_is_open = false;
    for (const uint32_t number : sequence) {
      const Part& part = sections_.parts[number];
      const std::string phrase = phrase_of(part);
      if (line_is_open && text_width(lines.back() + ", then " + phrase) <= line_width) {
        lines.back() += ", then " + phrase;
        continue;
      }
      line_is_open = part.body.empty() || text_width(indent + phrase) <= line_width;
      lines.push_back(indent + (line_is_open ? phrase : count_of(part) + " ×"));
      if (!line_is_open) add_lines(part.body, depth + 1);
    }
  }

  const Sections& sections_;
  Outline& outline_;
};

}  // namespace

Outline make_outline(const Found& found) {
  Outline outline{{"outline",
                   "Outline",
                   {{"ranks"}, {"depth", Unit::number}, {"repeats", Unit::count}, {"pattern"}, {"text"}}}};
  outline.table.in_text = false;
  const Sections sections = find_sections(found);
  for (const Section& section : sections.all) Writer(sections, outline).write(section);
  if (const size_t count = outline.lines.size(); count > most_lines) {
    outline.lines.resize(most_lines - 1);
    outline.lines.push_back(
        fmt::format("... and {}; --table outline --limit 0 shows all",
                    show_count(static_cast<int64_t>(count + 1 - most_lines), "more line")));
  }
  return outline;
}

}  // namespace rankscope::patterns
