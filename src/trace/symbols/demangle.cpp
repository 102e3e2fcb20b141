#include "trace/symbols/demangle.hpp"

#include <charconv>
#include <memory>
#include <optional>
#include <stdexcept>

#include "base/names.hpp"

#ifdef RANKSCOPE_WITHOUT_LIBIBERTY
#include <cxxabi.h>
#else
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

namespace rankscope {
namespace {

#ifdef RANKSCOPE_WITHOUT_LIBIBERTY

/// It refuses names of over 1,024 letters.
std::optional<std::string> from_itanium(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), free);
  return plain ? std::optional<std::string>(plain.get()) : std::nullopt;
}

#else

std::optional<std::string> from_itanium(const std::string& name) {
  // It takes some 100 bytes of stack for each letter, and a name that refers to its own parts can double with
  // each.
  constexpr size_t longest_name = 20'000;
  constexpr size_t longest_result = size_t{16} << 20;
  if (name.size() > longest_name) return std::nullopt;
  const auto append = [](const char* letters, size_t count, void* result) {
    if (static_cast<std::string*>(result)->append(letters, count).size() > longest_result)
      throw std::length_error("name");
  };
  try {
    std::string plain;
    constexpr int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (cplus_demangle_v3_callback(name.c_str(), options, append, &plain) != 0) return plain;
  } catch (const std::length_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

#endif

/// The identifiers before a mangled name's first template arguments: its function, or the class of that.
std::string leading_identifiers(const std::string& name) {
  std::string plain;
  const char* const end = name.data() + name.size();
  const char* at = name.data() + std::min(name.find_first_not_of("_ZNLKVRO"), name.size());
  for (size_t length = 0;; at += length) {
    const auto [letters, problem] = std::from_chars(at, end, length);
    if (problem != std::errc() || length > static_cast<size_t>(end - letters)) break;
    at = letters;
    plain += (plain.empty() ? "" : "::") + std::string(at, length);
  }
  return plain.empty() ? name : plain;
}

std::string whole_name(const std::string& name) {
  // The body of an OpenMP construct has the name of the function that it was written in.
  for (const std::string_view mark : {"._omp_fn.", "._omp_cpyfn.", ".omp_outlined"})
    if (const size_t at = name.find(mark); at != std::string::npos && at > 0)
      return whole_name(name.substr(0, at));
  constexpr std::string_view in_module = "_MOD_";  // gfortran's __module_MOD_procedure
  if (const size_t at = name.find(in_module); name.starts_with("__") && at != std::string::npos && at > 2)
    return name.substr(2, at - 2) + "::" + name.substr(at + in_module.size());
  if (!name.starts_with("_Z")) return name;
  const auto plain = from_itanium(name);
  return plain ? *plain : leading_identifiers(name);
}

}  // namespace

std::string demangled(const std::string& name) {
  constexpr size_t longest = 1000;
  std::string plain = whole_name(name);
  return plain.size() > longest ? short_function(plain) : plain;
}

}  // namespace rankscope
