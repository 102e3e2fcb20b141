#include "features/mesh/loads/element_header.hpp"

#include <map>

#include "interchange/table/table.hpp"

namespace rankscope::loads {
namespace {

using ElementRole = ElementHeader::Place ElementHeader::*;

ElementRole element_role_of(const std::string& name) {
  using H = ElementHeader;
  static const std::map<std::string, ElementRole> roles = {{"step", &H::step},
                                                           {"timestep", &H::step},
                                                           {"id", &H::id},
                                                           {"element", &H::id},
                                                           {"elementid", &H::id},
                                                           {"rank", &H::rank},
                                                           {"owner", &H::rank},
                                                           {"neighbours", &H::neighbours},
                                                           {"neighbors", &H::neighbours},
                                                           {"x", &H::x},
                                                           {"y", &H::y},
                                                           {"z", &H::z},
                                                           {"sizex", &H::size_x},
                                                           {"sizey", &H::size_y},
                                                           {"sizez", &H::size_z},
                                                           {"dx", &H::size_x},
                                                           {"dy", &H::size_y},
                                                           {"dz", &H::size_z},
                                                           {"size", &H::size},
                                                           {"parent", &H::parent},
                                                           {"bytes", &H::bytes},
                                                           {"pinned", &H::pinned}};
  const auto found = roles.find(name);
  return found == roles.end() ? nullptr : found->second;
}

void add_element_column(ElementHeader& header, size_t column) {
  constexpr std::string_view cost = "cost";
  const std::string& title = header.titles[column];
  const std::string name = csv::letters_of(title);
  ElementRole role = element_role_of(name);
  if (name.starts_with(cost) && !(header.cost && name != cost)) {
    const std::string unit = name.substr(cost.size());
    if (unit.empty() || csv::unit_named(unit) || title.find_first_of("([") != std::string::npos) {
      role = &ElementHeader::cost;
      header.unit = unit;
    }
  }
  if (role != nullptr && header.*role) header.repeated = column;
  if (role != nullptr) header.*role = column;
  if (role == nullptr && !title.empty()) header.others.push_back(column);
}

}  // namespace

int ElementHeader::dimensions() const {
  if (z) return 3;
  return x || y ? 2 : 0;
}

std::optional<ElementHeader> element_header_in(std::string_view line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    ElementHeader header{separator};
    csv::split_row(line, separator, header.titles);
    for (size_t column = 0; column < header.titles.size(); ++column) add_element_column(header, column);
    if (header.is_whole() || (header.step && (header.id || header.cost))) return header;
  }
  return std::nullopt;
}

}  // namespace rankscope::loads
