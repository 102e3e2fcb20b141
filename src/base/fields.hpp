// Visits the fields of a plain struct, as Boost.PFR would; Debian 12's Boost is one release too old for that.
#pragma once

#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <cstddef>
#include <type_traits>

namespace rankscope {

struct AnyField {
  template <class T>
  operator T() const;
};

template <class T, class... Known>
consteval size_t count_fields() {
  if constexpr (requires { T{Known()..., AnyField()}; })
    return count_fields<T, Known..., AnyField>();
  else
    return sizeof...(Known);
}

/// Calls `visit` once, with all the fields of `value`, which may be const.
template <class Visit, class T>
void visit_fields(Visit& visit, T& value) {
  constexpr size_t count = count_fields<std::remove_const_t<T>>();
  static_assert(count > 0 && count < 32);
#define RANKSCOPE_VISIT_FIELDS(z, n, unused)        \
  if constexpr (count == (n)) {                     \
    auto& [BOOST_PP_ENUM_PARAMS(n, field)] = value; \
    visit(BOOST_PP_ENUM_PARAMS(n, field));          \
  }
  BOOST_PP_REPEAT_FROM_TO(1, 32, RANKSCOPE_VISIT_FIELDS, ~)
#undef RANKSCOPE_VISIT_FIELDS
}

}  // namespace rankscope
