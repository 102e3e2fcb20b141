#include "recorder/mpi/unknown_functions.hpp"

#include <fnmatch.h>

#include <cstdio>
#include <tuple>
#include <utility>

#include "recorder/core/definitions.hpp"
#include "recorder/mpi/behaviours.hpp"
#include "recorder/mpi/intercept.hpp"

namespace rankscope::recorder {
namespace {

/// Comes back in the registers of both an integer and a floating-point result.
struct Result {
  Word word;
  double real;
};

/// More than any function of MPI takes.
using Words = std::array<Word, 16>;

int note_and_time(Call& call);

struct Unknown {
  void* target = nullptr;
  std::array<char, 96> pmpi_name{};
  NextDefinitions next{};
  Function function{next, pmpi_name.data(), FunctionClass::local, note_and_time, 0, {}};
  std::atomic<bool> is_noted = false;
};

/// The one argument of the call that `intercept` sees.
struct Passage {
  Unknown& unknown;
  const Words& words;
  Result result;
};

constexpr size_t most_unknowns = 128;
Mutex mutex;
std::array<Unknown*, most_unknowns> unknowns;

int pass_on(Passage* passage) {
  const auto call = [&](auto... words) {
    return reinterpret_cast<Result (*)(decltype(words)...)>(passage->unknown.target)(words...);
  };
  passage->result = std::apply(call, passage->words);
  return mpi_success;
}

int note_and_time(Call& call) {
  Unknown& unknown = reinterpret_cast<Passage*>(call.arguments.words[0])->unknown;
  if (!unknown.is_noted.exchange(true))
    Define(format::Definition::unrecorded)
        .number(static_cast<uint64_t>(format::Unrecorded::unknown_function))
        .text(unknown.function.name());
  return plain(call);
}

[[gnu::noinline]] Result call_unknown(size_t number, void* return_address, const Words& words) {
  Passage passage{*unknowns[number], words, {}};
  std::array<Word, 7> argument = {reinterpret_cast<Word>(&passage)};
  Invocation invocation{passage.unknown.function, Entry::mpi, return_address, __builtin_dwarf_cfa(),
                        argument.data()};
  intercept(invocation);
  return passage.result;
}

template <size_t number, class... Arguments>
Result stand_in(Arguments... words) {
  return call_unknown(number, __builtin_return_address(0), {words...});
}

template <size_t number, size_t... place>
constexpr auto stand_in_with(std::index_sequence<place...> /*places*/) {
  return &stand_in<number, std::tuple_element_t<place, Words>...>;
}

template <size_t... number>
constexpr auto make_stand_ins(std::index_sequence<number...> /*numbers*/) {
  return std::array{stand_in_with<number>(std::make_index_sequence<std::tuple_size_v<Words>>())...};
}

constexpr auto stand_ins = make_stand_ins(std::make_index_sequence<most_unknowns>());

}  // namespace

void* stand_in_for_unknown(const char* name, void* target) {
  if (*name == 'P') ++name;
  const char* stem = std::strchr(name, '_');
  const auto matches = [&](const char* pattern) { return fnmatch(pattern, stem, 0) == 0; };
  // Names in capitals are Fortran's, and those of callbacks.
  if (fnmatch("_[A-Z][a-z]*", stem, 0) != 0 || std::ranges::any_of(local_patterns(), matches)) return target;
  const Lock lock(mutex);
  const auto fits = [&](const Unknown* known) { return known == nullptr || known->target == target; };
  auto* const place = std::ranges::find_if(unknowns, fits);
  if (place != unknowns.end() && *place == nullptr && (*place = allocate<Unknown>()) != nullptr) {
    Unknown& unknown = **place;
    unknown.target = target;
    std::snprintf(unknown.pmpi_name.data(), unknown.pmpi_name.size(), "P%s", name);
    unknown.function.next_for(Entry::mpi) = reinterpret_cast<void*>(pass_on);
  }
  if (place != unknowns.end() && *place != nullptr)
    return reinterpret_cast<void*>(stand_ins[place - unknowns.begin()]);
  warn_once("there are too many unknown MPI functions; calls of %s count as computation", name);
  return target;
}

}  // namespace rankscope::recorder
