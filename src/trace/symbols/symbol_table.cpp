#include "trace/symbols/symbol_table.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "base/runtime_libraries.hpp"
#include "trace/symbols/debug_info.hpp"

namespace rankscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Binary, path, build_id, size, modified)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Symbol, function, file, directory, line, inlined_at)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DebugGap, reason, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Statement, body, closing, function, later, is_sure, is_likely)

namespace {

using Json = nlohmann::json;

/// False if the file is damaged.
bool read_table(const Path& file, SymbolTable& table) {
  try {
    const Json json = Json::parse(MappedFile(file).text());
    for (const Json& binary : json.at("binaries")) {
      if (binary.contains("gap")) table.gaps[binary.get<Binary>()] = binary.at("gap").get<DebugGap>();
      if (binary.contains("flows")) table.flows[binary.get<Binary>()] = binary.at("flows").get<Flows>();
      for (const Json& address : binary.at("addresses"))
        table.binaries[binary.get<Binary>()][address.at("offset").get<uint64_t>()] = address.get<Symbol>();
    }
    return true;
  } catch (const std::exception&) {
    table.warnings.push_back(
        fmt::format("{}: damaged; source lines come from the binaries, if they are here", file.string()));
    return false;
  }
}

void write_table(const Path& file, const SymbolTable& table) {
  Json binaries = Json::array();
  for (const auto& [binary, symbols] : table.binaries) {
    Json addresses = Json::array();
    for (const auto& [offset, symbol] : symbols) addresses.emplace_back(symbol)["offset"] = offset;
    binaries.emplace_back(binary)["addresses"] = std::move(addresses);
    if (table.gaps.contains(binary)) binaries.back()["gap"] = table.gaps.at(binary);
    if (table.flows.contains(binary)) binaries.back()["flows"] = table.flows.at(binary);
  }
  write_file(file, Json{{"binaries", binaries}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

size_t detail_of(const Symbol& symbol) {
  return (symbol.function.empty() ? 0 : 1) + (symbol.file.empty() ? 0 : 2) + symbol.inlined_at.size();
}

/// False if this build cannot read the code. Loops are then found from the order of calls.
bool add_flows(SymbolTable& table, const Binary& binary, const std::set<uint64_t>& calls,
               DebugInfo& debug_info) {
  try {
    Flows flows = read_flows(binary.path, calls);
    for (auto& [call, statements] : flows)
      for (Statement& statement : statements)
        if (statement.closing != 0) statement.function = debug_info.find(statement.closing).function;
    table.flows[binary] = std::move(flows);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// True if the table has changed. What it knows already is never lost.
bool look_up(SymbolTable& table, const Binary& binary, const std::set<uint64_t>& offsets,
             const std::set<uint64_t>& calls) {
  const auto flows = table.flows.find(binary);
  const bool has_flows = std::ranges::all_of(
      calls, [&](uint64_t at) { return flows != table.flows.end() && flows->second.contains(at); });
  const auto known = table.binaries.find(binary);
  const bool is_whole = known != table.binaries.end() &&
                        std::ranges::all_of(offsets, [&](uint64_t at) { return known->second.contains(at); });
  const auto has_line = [](const auto& entry) { return !entry.second.file.empty(); };
  if (is_whole && has_flows && !table.gaps.contains(binary) &&
      (is_runtime_library(binary.path) || std::ranges::any_of(known->second, has_line)))
    return false;
  try {
    DebugInfo debug_info(binary);
    bool has_changed = !is_whole;
    for (const uint64_t offset : offsets) {
      Symbol& symbol = table.binaries[binary][offset];
      Symbol found = debug_info.find(offset);
      if (detail_of(found) <= detail_of(symbol)) continue;
      symbol = std::move(found);
      has_changed = true;
    }
    if (!has_flows && add_flows(table, binary, calls, debug_info)) has_changed = true;
    const DebugGap before = table.gaps[binary];
    const DebugGap gap = table.gaps[binary] = debug_info.gap();
    if (gap.files.empty()) table.gaps.erase(binary);
    return has_changed || gap.reason != before.reason;
  } catch (const Error& problem) {
    if (!is_whole)
      table.warnings.push_back(fmt::format("{}, so its sites are shown as offsets", problem.what()));
    if (std::vector<std::string>& files = table.gaps[binary].files; files.empty()) files = {binary.path};
    return false;
  }
}

}  // namespace

const Symbol& SymbolTable::find(const Binary& binary, uint64_t offset) const {
  static const Symbol unknown;
  const auto symbols = binaries.find(binary);
  if (symbols == binaries.end()) return unknown;
  const auto symbol = symbols->second.find(offset);
  return symbol != symbols->second.end() ? symbol->second : unknown;
}

SymbolTable load_symbols(const Path& file, const WantedSymbols& wanted, const WantedSymbols& calls) {
  SymbolTable table;
  const bool may_replace = !exists(file) || read_table(file, table);
  bool grew = false;
  Progress progress("Finding source lines", wanted.size());
  for (const auto& [binary, offsets] : wanted) {
    grew =
        look_up(table, binary, offsets, calls.contains(binary) ? calls.at(binary) : std::set<uint64_t>()) ||
        grew;
    progress.advance(1);
  }
  try {
    if (grew && may_replace) write_table(file, table);
  } catch (const Error&) {
    return table;  // a read-only trace is looked up each time that it is indexed
  }
  return table;
}

}  // namespace rankscope
