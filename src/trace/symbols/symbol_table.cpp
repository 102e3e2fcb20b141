#include "trace/symbols/symbol_table.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "trace/symbols/debug_info.hpp"

namespace rankscope {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Binary, path, build_id, size, modified)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Symbol, function, file, directory, line, inlined_at)

namespace {

using Json = nlohmann::json;

/// False if the file is damaged.
bool read_table(const Path& file, SymbolTable& table) {
  try {
    const Json json = Json::parse(MappedFile(file).text());
    for (const Json& binary : json.at("binaries"))
      for (const Json& address : binary.at("addresses"))
        table.binaries[binary.get<Binary>()][address.at("offset").get<uint64_t>()] = address.get<Symbol>();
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
  }
  write_file(file, Json{{"binaries", binaries}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

/// True if it added any.
bool look_up(SymbolTable& table, const Binary& binary, std::set<uint64_t> offsets) {
  if (const auto known = table.binaries.find(binary); known != table.binaries.end())
    std::erase_if(offsets, [&](uint64_t offset) { return known->second.contains(offset); });
  if (offsets.empty()) return false;
  try {
    DebugInfo debug_info(binary);
    for (const uint64_t offset : offsets) table.binaries[binary][offset] = debug_info.find(offset);
    return true;
  } catch (const Error& problem) {
    table.warnings.push_back(fmt::format("{}, so its sites are shown as offsets", problem.what()));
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

SymbolTable load_symbols(const Path& file, const WantedSymbols& wanted) {
  SymbolTable table;
  const bool may_replace = !exists(file) || read_table(file, table);
  bool grew = false;
  Progress progress("Finding source lines", wanted.size());
  for (const auto& [binary, offsets] : wanted) {
    grew = look_up(table, binary, offsets) || grew;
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
