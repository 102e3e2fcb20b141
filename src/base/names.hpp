// Short forms of sites and function names, for sentences and tables.
#pragma once

#include <string>
#include <string_view>

namespace rankscope {

/// "src/halo.c:88" gives "halo.c:88".
std::string short_site(std::string_view site);

/// "void ns::Grid<int>::swap(int) const" gives "ns::Grid::swap". Other names stay as they are.
std::string short_function(std::string_view name);

}  // namespace rankscope
