// Keeps a process within its share of `record --max-size`. The log takes the start of the run. After that,
// streams go on in a few recent files, of which each new one replaces the oldest.
#pragma once

#include <atomic>

#include "format/log.hpp"

namespace rankscope::recorder::size_limit {

inline bool is_on = false;
inline std::atomic<bool> start_is_over;

/// Call before the log is made.
void begin(const char* folder, const char* name);

/// How many bytes a stream should write from one restart to the next. Each new recent file takes them again.
uint32_t stretch_size();

/// May a stream that cannot restart add this chunk to the log?
bool has_reserve(const format::ChunkHeader& chunk);

/// As `log_file::append`.
bool append_to_log(const format::ChunkHeader& header, const uint8_t* payload);

/// The number of the recent file that is being written.
uint64_t recent_number();

enum class Outcome : uint8_t { written, failed, too_late };
/// `too_late` if the file with that number is no longer being written.
Outcome append_to_recent(uint64_t number, const format::ChunkHeader& header, const uint8_t* payload);

/// Takes the place of a definition of the clock, once the start is over.
void append_clock(uint64_t completed_calls);

/// Brings the `SiteTotals` in the trace up to date.
void append_totals();

/// -1 if there is no recent file.
int recent_descriptor();

}  // namespace rankscope::recorder::size_limit
