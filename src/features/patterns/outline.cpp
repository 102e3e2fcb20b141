// A whole trace in a few lines.
#include <fmt/core.h>

#include "base/names.hpp"
#include "base/text.hpp"
#include "features/patterns/folding.hpp"
#include "features/patterns/tables.hpp"
#include "report/text_table.hpp"

namespace rankscope::patterns {
namespace {

struct Symbol {
  bool is_collective = false;
  std::string pattern;  ///< or the collective
  std::string title;

  auto operator<=>(const Symbol&) const = default;
};

/// What one rank does, as a folded sequence of instances and of what lies between them.
struct Section {
  int rank = 0;
  std::vector<uint32_t> sequence;
  std::map<uint32_t, std::set<int>> ranks;  ///< that take part, by symbol
  int64_t groups = 1;                       ///< how many sections it stands for
  std::vector<std::string> left_out;        ///< to keep it short
};

/// Ways to shorten a section, each on top of those before it.
enum class Detail : uint8_t { all, collectives_together, loose_counts, no_unexplained, instances_only };

class Outliner {
 public:
  Outliner(const Found& found, Table& table, std::vector<std::string>& lines)
      : found_(found), table_(table), lines_(lines) {}

  /// The first section has all that the lowest selected rank does; the others have the instances that are
  /// left.
  void run() {
    std::vector<Section> sections;
    std::map<std::vector<uint32_t>, size_t> known;
    for (const int rank : found_.run.selection.ranks()) {
      if (unseen_ == 0 && !sections.empty()) break;
      Section section{rank};
      shorten(follow(section, sections.empty()), section);
      if (section.sequence.empty()) continue;
      if (const auto [entry, is_new] = known.try_emplace(section.sequence, sections.size()); is_new) {
        sections.push_back(std::move(section));
      } else {
        ++sections[entry->second].groups;
        for (auto& [symbol, ranks] : section.ranks) sections[entry->second].ranks[symbol].merge(ranks);
      }
    }
    for (const Section& section : sections) write(section, &section == sections.data());
  }

 private:
  using Symbols = std::vector<std::pair<uint32_t, int64_t>>;  ///< each so many times

  uint32_t number_of(const Symbol& symbol) {
    const auto [entry, is_new] = numbers_.try_emplace(symbol, numbers_.size());
    if (is_new) symbols_.push_back(symbol);
    return entry->second;
  }

  /// A symbol for each instance that no section has yet and, if asked, for what lies between them.
  [[gnu::flatten]] Symbols follow(Section& section, bool with_the_rest) {
    Symbols symbols;
    std::map<std::pair<const std::vector<int>*, uint32_t>, uint32_t> known;
    const auto add = [&](const std::vector<int>& ranks, uint32_t key, const auto& make_symbol) {
      const auto [entry, is_new] = known.try_emplace({&ranks, key});
      if (is_new) section.ranks[entry->second = number_of(make_symbol())].insert(ranks.begin(), ranks.end());
      if (is_new && symbols_[entry->second].is_collective)
        section.ranks[mixed_].insert(ranks.begin(), ranks.end());
      if (symbols.empty() || symbols.back().first != entry->second) symbols.emplace_back(entry->second, 0);
      ++symbols.back().second;
    };
    for (const OpId event : found_.graph.events_of(section.rank)) {
      if (const InstanceId owner = found_.owner_of(section.rank, event); owner.exists()) {
        if (seen_[owner] || !found_.is_selected(owner)) continue;
        seen_[owner] = true;
        --unseen_;
        const Placed& placed = found_.placed_of(owner);
        const bool broken = found_.matches.instances[owner].broken;
        add(placed.ranks, broken, [&] {
          return Symbol{false, placed.pattern->name, (broken ? "broken " : "") + title_of(placed)};
        });
        continue;
      }
      const ItemId item = found_.graph.item_of(section.rank, event);
      const Call call = found_.call_of(section.rank, event);
      if (!with_the_rest || !item.exists() || !found_.run.selection.touches(section.rank, call)) continue;
      if (const Channel& channel = found_.graph.channel_of(item); channel.is_collective()) {
        add(channel.members, call.site, [&] {
          const Function& function = found_.run.trace.function_of(call.site);
          std::string name =
              function.paradigm == Paradigm::mpi ? lower_case(function.name) : short_function(function.name);
          if (name.starts_with("mpi_")) name.erase(0, 4);
          return Symbol{true, name, name};
        });
      } else {
        if (symbols.empty() || symbols.back().first != unexplained_) symbols.emplace_back(unexplained_, 1);
        section.ranks[unexplained_].insert({channel.source, channel.destination});
      }
    }
    return symbols;
  }

  std::vector<uint32_t> leaves_of(const Symbols& symbols, Detail detail) {
    const auto is_collective = [&](uint32_t symbol) { return symbols_[symbol].is_collective; };
    Symbols kept;
    for (const auto& [symbol, count] : symbols) {
      if (detail >= Detail::no_unexplained && symbol == unexplained_) continue;
      if (detail >= Detail::instances_only && is_collective(symbol)) continue;
      if (!kept.empty() && kept.back().first == symbol)
        kept.back().second += count;
      else if (!kept.empty() && detail >= Detail::collectives_together && is_collective(symbol) &&
               is_collective(kept.back().first))
        kept.back() = {mixed_, kept.back().second + count};
      else
        kept.emplace_back(symbol, count);
    }
    std::vector<uint32_t> leaves(kept.size());
    std::ranges::transform(kept, leaves.begin(),
                           [&](const auto& one) { return parts_.leaf(one.first, one.second); });
    return leaves;
  }

  /// Gives up detail only while the section is long, and only where that pays.
  void shorten(const Symbols& symbols, Section& section) {
    constexpr size_t short_enough = 20;
    size_t shortest = SIZE_MAX;
    for (const Detail detail : {Detail::all, Detail::collectives_together, Detail::loose_counts,
                                Detail::no_unexplained, Detail::instances_only}) {
      std::vector<uint32_t> sequence = leaves_of(symbols, detail);
      parts_.fold(sequence, detail >= Detail::loose_counts);
      const size_t size = parts_.size_of(sequence);
      if (size == 0 || size > shortest - shortest / 4) continue;
      shortest = size;
      section.sequence = std::move(sequence);
      section.left_out.clear();
      if (detail >= Detail::instances_only && section.ranks.contains(mixed_))
        section.left_out.emplace_back("collectives");
      if (detail >= Detail::no_unexplained && section.ranks.contains(unexplained_))
        section.left_out.emplace_back("unexplained messages");
      if (size <= short_enough) return;
    }
  }

  void write(const Section& section, bool is_first) {
    std::set<int> all;
    for (const auto& [symbol, ranks] : section.ranks) all.insert(ranks.begin(), ranks.end());
    const std::vector<int> ranks(all.begin(), all.end());
    add_rows(section, ranks, section.sequence, 0);
    std::string heading = section.groups > 1
                              ? fmt::format("{} {} of {}", is_first ? "On" : "Also on",
                                            show_count(section.groups, "group"), show_ranks(ranks))
                          : is_first ? fmt::format("As rank {} sees it", section.rank)
                                     : "Also on " + show_ranks(ranks);
    if (!section.left_out.empty()) heading += ", without " + show_list(section.left_out);
    lines_.insert(lines_.end(), {"", heading + ":"});
    add_lines(section.sequence, 1);
  }

  static std::string count_of(const Part& part) {
    return show_count(part.fewest) + (part.most > part.fewest ? " to " + show_count(part.most) : "");
  }

  std::string phrase_of(const Part& part) const {
    std::string body;
    for (const uint32_t inner : part.body) body += (body.empty() ? "" : ", then ") + phrase_of(parts_[inner]);
    if (!body.empty()) return fmt::format("{} × ({})", count_of(part), body);
    const std::string& title = symbols_[part.symbol].title;
    if (part.symbol == unexplained_) return title;
    if (part.symbol == mixed_) return count_of(part) + " collectives";
    if (part.most > 1) return count_of(part) + " × " + title;
    return (title.find_first_of("aeiouAEIOU") == 0 ? "an " : "a ") + title;
  }

  void add_rows(const Section& section, const std::vector<int>& all, const std::vector<uint32_t>& sequence,
                int depth) {
    for (const uint32_t number : sequence) {
      const Part& part = parts_[number];
      const bool has_count = part.fewest == part.most && (!part.body.empty() || part.symbol != unexplained_);
      const auto repeats = has_count ? std::optional(part.most) : std::nullopt;
      if (part.body.empty()) {
        const std::set<int>& ranks = section.ranks.at(part.symbol);
        table_.rows.push_back({std::vector(ranks.begin(), ranks.end()), depth, repeats,
                               symbols_[part.symbol].pattern, phrase_of(part)});
      } else {
        table_.rows.push_back({all, depth, repeats, Cell(), count_of(part) + " ×"});
        add_rows(section, all, part.body, depth + 1);
      }
    }
  }

  /// Puts as many parts on a line as fit, and opens up a loop that does not.
  void add_lines(const std::vector<uint32_t>& sequence, size_t depth) {
    constexpr size_t line_width = 78;
    const std::string indent(2 * depth, ' ');
    bool line_is_open = false;
    for (const uint32_t number : sequence) {
      const Part& part = parts_[number];
      const std::string phrase = phrase_of(part);
      if (line_is_open && text_width(lines_.back() + ", then " + phrase) <= line_width) {
        lines_.back() += ", then " + phrase;
        continue;
      }
      line_is_open = part.body.empty() || text_width(indent + phrase) <= line_width;
      lines_.push_back(indent + (line_is_open ? phrase : count_of(part) + " ×"));
      if (!line_is_open) add_lines(part.body, depth + 1);
    }
  }

  const Found& found_;
  Table& table_;
  std::vector<std::string>& lines_;
  std::vector<bool> seen_ = std::vector<bool>(found_.matches.instances.size());
  int64_t unseen_ = found_.whole + found_.broken;
  Folding parts_;
  std::vector<Symbol> symbols_;
  std::map<Symbol, uint32_t> numbers_;
  const uint32_t unexplained_ = number_of({false, "unexplained", "unexplained messages"});
  const uint32_t mixed_ = number_of({true, "collectives", "collective"});
};

}  // namespace

void add_outline(const Found& found, Report& report) {
  constexpr size_t most_lines = 40;
  Table table{"outline",
              "Outline",
              {{"ranks"}, {"depth", Unit::number}, {"repeats", Unit::count}, {"pattern"}, {"text"}}};
  table.in_text = false;
  Outliner(found, table, report.summary).run();
  report.tables.push_back(std::move(table));
  if (const size_t count = report.summary.size(); count > most_lines) {
    report.summary.resize(most_lines - 1);
    report.summary.push_back(
        fmt::format("... and {}; --table outline --limit 0 shows all",
                    show_count(static_cast<int64_t>(count + 1 - most_lines), "more line")));
  }
}

}  // namespace rankscope::patterns
