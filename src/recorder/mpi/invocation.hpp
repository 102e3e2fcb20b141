// One call of a wrapper. Every parameter of MPI's C functions fits a machine word, so the wrappers take
// and pass on plain words. So one set serves every MPI, whatever types its handles have.
#pragma once

#include <array>
#include <atomic>
#include <initializer_list>
#include <type_traits>

#include "format/function_class.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

using Word = uintptr_t;
static_assert(sizeof(Word) == 8, "the recorder needs a 64-bit platform");

/// What a parameter means; see format/mpi_functions.txt.
enum class Role : uint8_t {
  // clang-format off
  send_buffer, send_count, send_counts, send_type, send_types, destination, send_tag,
  receive_buffer, receive_count, receive_counts, receive_type, receive_types, source, receive_tag,
  partitions, root, reduction, group,
  comm, peer_comm, new_comm, freed_comm, window, new_window, freed_window, file, new_file, freed_file, session,
  message, request, request_value, status, flag, count, index, indices, done_count,
  path, text_tag, mode, offset, element_type, file_type,
  end
  // clang-format on
};

/// The name by which a wrapper was called. The call goes on to the next definition of the same name, so
/// a tool of the user's that uses MPI's profiling interface still works.
enum class Entry : uint8_t { mpi, pmpi };

constexpr uint8_t persistent = 1;
constexpr uint8_t polls = 2;
constexpr uint8_t many_words = 4;

struct Invocation;
struct Call;
using Behaviour = int (*)(Call&);

/// Where the calls of one function go on to, by `Entry`.
using NextDefinitions = std::array<std::atomic<void*>, 2>;

/// A constant, so that the compiler can work out what each role comes to.
struct Function {
  struct Parameter {
    Role role;
    uint8_t index;
    bool wide;  ///< an MPI_Count, or an array of them
  };

  constexpr Function(NextDefinitions& next, const char* pmpi_name, FunctionClass kind, Behaviour behaviour,
                     uint8_t traits, std::initializer_list<Parameter> parameters)
      : next(next), pmpi_name(pmpi_name), behaviour(behaviour), kind(kind), traits(traits) {
    places.fill(-1);
    for (const Parameter& parameter : parameters) {
      places[static_cast<size_t>(parameter.role)] = static_cast<int8_t>(parameter.index);
      wide_roles |= static_cast<uint64_t>(parameter.wide) << static_cast<int>(parameter.role);
    }
  }

  const char* name() const { return pmpi_name + 1; }

  std::atomic<void*>& next_for(Entry entry) const { return next[static_cast<size_t>(entry)]; }

  NextDefinitions& next;
  const char* pmpi_name;
  Behaviour behaviour;
  FunctionClass kind;
  uint8_t traits;
  std::array<int8_t, static_cast<size_t>(Role::end)> places{};
  uint64_t wide_roles = 0;
};

struct Invocation {
  const Function& function;
  Entry entry;
  void* return_address;
  void* stack;             ///< the caller's stack pointer
  Word* words;             ///< 7 of them, or 13 for a function with `many_words`
  bool is_probed = false;  ///< the probes are to know when MPI has the call

  bool has(Role role) const { return place(role) >= 0; }

  /// The function must have the role.
  template <class T>
  T get(Role role) const {
    if constexpr (std::is_pointer_v<T>)
      return reinterpret_cast<T>(words[place(role)]);
    else
      return static_cast<T>(words[place(role)]);
  }

  void set(Role role, const void* pointer) { words[place(role)] = reinterpret_cast<Word>(pointer); }

  int64_t integer(Role role) const { return is_wide(role) ? get<int64_t>(role) : get<int>(role); }

  int64_t element(Role role, size_t index) const {
    return is_wide(role) ? get<const int64_t*>(role)[index] : get<const int*>(role)[index];
  }

  /// Calls the real function.
  int forward() const {
    return __builtin_expect(static_cast<long>(is_probed), 0) != 0 ? forward_probed(*this) : call_real();
  }

  void* real() const { return function.next_for(entry).load(std::memory_order_relaxed); }

 private:
  /// Takes a copy, since the compiler knows nothing more of an invocation whose address has got out.
  [[gnu::noinline]] static int forward_probed(Invocation copy);

  /// Arguments beyond those that it takes are harmless in every C ABI.
  int call_real() const {
    using Real = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    using Short = int (*)(Word, Word, Word, Word, Word, Word, Word);
    const Word* w = words;
    // Every store counts: they queue up behind MPI's own stores to another core.
    if ((function.traits & many_words) == 0)
      return reinterpret_cast<Short>(real())(w[0], w[1], w[2], w[3], w[4], w[5], w[6]);
    return reinterpret_cast<Real>(real())(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                                          w[11], w[12]);
  }

  int place(Role role) const { return function.places[static_cast<size_t>(role)]; }
  bool is_wide(Role role) const { return (function.wide_roles >> static_cast<int>(role) & 1) != 0; }
};

}  // namespace rankscope::recorder
