// The process's stream of definitions: what the records of its threads refer to.
#pragma once

#include <span>
#include <string_view>

#include "format/records.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder {

bool open_definitions(uint64_t process);
/// After this, a site or a module is defined without `malloc`.
void reserve_definitions();
void drain_definitions();
void note_alive(uint64_t ticks);
void note_progress(uint64_t completed_calls);

/// Gathers the fields of one record, and publishes it when it goes out of scope. Holds a lock meanwhile.
class Define {
 public:
  explicit Define(format::Definition type);
  Define(const Define&) = delete;
  Define& operator=(const Define&) = delete;
  ~Define();

  Define& number(uint64_t value);
  Define& signed_number(int64_t value);
  Define& text(std::string_view value);

  /// A count, then runs of (first, step, length).
  Define& ranks(std::span<const int> values);

 private:
  void append(const void* bytes, size_t size);

  KeepErrno keep_;
  Lock lock_;
  format::Definition type_;
  size_t size_ = 0;
  bool whole_ = true;
};

}  // namespace rankscope::recorder
