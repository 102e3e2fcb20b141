#include "features/patterns/sections.hpp"

#include "base/text.hpp"

namespace rankscope::patterns {
namespace {

using Kind = Symbol::Kind;

constexpr size_t short_enough = 20;
constexpr uint32_t unknown = UINT32_MAX;

/// Ways to shorten a section, each on top of those before it.
enum class Detail : uint8_t { all, collectives_together, loose_counts, no_unexplained, instances_only };

class SectionFinder {
 public:
  explicit SectionFinder(const Found& found)
      : found_(found),
        seen_(found.matches.instances.size()),
        symbol_of_placed_(2 * found.matches.placed.size(), unknown),
        symbol_of_site_(found.run.trace.sites.size(), unknown),
        unexplained_(number_of({Kind::unexplained, "unexplained", "unexplained messages"})),
        mixed_(number_of({Kind::collective, "collectives", "collective"})) {}

  Sections find() {
    auto left = std::ranges::count(found_.costs.instances, true, &Cost::selected);
    std::map<std::vector<uint32_t>, size_t> known;
    for (const int rank : found_.run.selection.ranks()) {
      if (left == 0 && !result_.all.empty()) break;
      Section section{rank};
      const std::vector<uint32_t> symbols = follow(section, result_.all.empty());
      if (symbols.empty()) continue;
      left -=
          std::ranges::count_if(symbols, [&](uint32_t symbol) { return kind_of(symbol) <= Kind::broken; });
      shorten(symbols, section);
      const auto [entry, is_new] = known.try_emplace(section.sequence, result_.all.size());
      if (is_new) {
        result_.all.push_back(std::move(section));
        continue;
      }
      Section& equal = result_.all[entry->second];
      ++equal.groups;
      for (auto& [symbol, ranks] : section.ranks) equal.ranks[symbol].merge(ranks);
    }
    return std::move(result_);
  }

 private:
  Kind kind_of(uint32_t symbol) const { return result_.symbols[symbol].kind; }

  uint32_t number_of(const Symbol& symbol) {
    const auto [entry, is_new] = numbers_.try_emplace(symbol, numbers_.size());
    if (is_new) result_.symbols.push_back(symbol);
    return entry->second;
  }

  uint32_t symbol_of(const Instance& instance) {
    uint32_t& symbol = symbol_of_placed_[2 * instance.placed + (instance.broken ? 1 : 0)];
    if (symbol != unknown) return symbol;
    const Placed& placed = found_.matches.placed[instance.placed];
    return symbol = number_of({instance.broken ? Kind::broken : Kind::instance, placed.pattern->name,
                               (instance.broken ? "broken " : "") + title_of(placed)});
  }

  uint32_t symbol_of(SiteId collective) {
    uint32_t& symbol = symbol_of_site_[collective];
    if (symbol != unknown) return symbol;
    std::string name = lower_case(found_.run.trace.function_of(collective).name);
    if (name.starts_with("mpi_")) name.erase(0, 4);
    return symbol = number_of({Kind::collective, name, name});
  }

  /// A symbol for each instance that no section has yet and, if asked, for what lies between them.
  std::vector<uint32_t> follow(Section& section, bool with_the_rest) {
    const int rank = section.rank;
    std::vector<uint32_t> symbols;
    std::set<std::pair<uint32_t, const std::vector<int>*>> groups;
    for (const OpId event : found_.graph.events[rank]) {
      if (const InstanceId owner = found_.owner_of(rank, event); owner.exists()) {
        if (seen_[owner] || !found_.is_selected(owner)) continue;
        seen_[owner] = true;
        symbols.push_back(symbol_of(found_.matches.instances[owner]));
        groups.insert({symbols.back(), &found_.placed_of(owner).ranks});
        continue;
      }
      const ItemId item = found_.graph.item_of_op[rank][event];
      const Call& call = found_.call_of(rank, event);
      if (!with_the_rest || !item.exists() || !found_.run.selection.touches(rank, call)) continue;
      if (const Channel& channel = found_.graph.channel_of(item); channel.is_collective()) {
        symbols.push_back(symbol_of(call.site));
        groups.insert({symbols.back(), &channel.members});
        groups.insert({mixed_, &channel.members});
      } else {
        if (symbols.empty() || symbols.back() != unexplained_) symbols.push_back(unexplained_);
        section.ranks[unexplained_].insert({channel.source, channel.destination});
      }
    }
    for (const auto& [symbol, ranks] : groups) section.ranks[symbol].insert(ranks->begin(), ranks->end());
    return symbols;
  }

  std::vector<uint32_t> leaves_of(std::vector<uint32_t> symbols, Detail detail) {
    std::erase_if(symbols, [&](uint32_t symbol) {
      return (detail >= Detail::no_unexplained && symbol == unexplained_) ||
             (detail >= Detail::instances_only && kind_of(symbol) == Kind::collective);
    });
    std::vector<uint32_t> leaves;
    for (size_t first = 0, end = 0; first < symbols.size(); first = end) {
      uint32_t symbol = symbols[first];
      const bool mixes = detail >= Detail::collectives_together && kind_of(symbol) == Kind::collective;
      for (; end < symbols.size(); ++end) {
        if (symbols[end] == symbol) continue;
        if (!mixes || kind_of(symbols[end]) != Kind::collective) break;
        symbol = mixed_;
      }
      leaves.push_back(result_.parts.leaf(symbol, static_cast<int64_t>(end - first)));
    }
    return leaves;
  }

  /// Gives up detail only while the section is long, and only where that pays.
  void shorten(const std::vector<uint32_t>& symbols, Section& section) {
    size_t shortest = SIZE_MAX;
    for (const Detail detail : {Detail::all, Detail::collectives_together, Detail::loose_counts,
                                Detail::no_unexplained, Detail::instances_only}) {
      std::vector<uint32_t> sequence = leaves_of(symbols, detail);
      result_.parts.fold(sequence, detail >= Detail::loose_counts);
      const size_t size = result_.parts.size_of(sequence);
      if (size == 0 || size > shortest - shortest / 4) continue;
      shortest = size;
      section.sequence = std::move(sequence);
      std::vector<std::string> lacking;
      if (detail >= Detail::instances_only && section.ranks.contains(mixed_))
        lacking.emplace_back("collectives");
      if (detail >= Detail::no_unexplained && section.ranks.contains(unexplained_))
        lacking.emplace_back("unexplained messages");
      section.left_out = show_list(lacking);
      if (size <= short_enough) return;
    }
  }

  const Found& found_;
  Sections result_;
  std::map<Symbol, uint32_t> numbers_;
  std::vector<bool> seen_;
  std::vector<uint32_t> symbol_of_placed_;  ///< whole, then broken
  std::vector<uint32_t> symbol_of_site_;
  const uint32_t unexplained_;
  const uint32_t mixed_;
};

}  // namespace

Sections find_sections(const Found& found) { return SectionFinder(found).find(); }

}  // namespace rankscope::patterns
