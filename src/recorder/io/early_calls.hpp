// I/O from before the process has a log, in fixed memory. Once that is full, a call is added to the last one
// of its site and file, so totals stay right. What is given here after the log exists is turned down.
#pragma once

#include <string_view>

#include "recorder/io/io_log.hpp"

namespace rankscope::recorder::io::early {

bool keep_call(const FileCall& call);
bool keep_file(uint32_t number, std::string_view path);

/// A number that stands in for the site; 0 if turned down.
uint32_t keep_site(const char* function, void* return_address);
constexpr uint32_t first_site = 1U << 27;
constexpr bool is_early_site(uint32_t site) { return site >= first_site; }
uint32_t logged_site(uint32_t early_site);

/// In a new child, which must not repeat its parent's calls.
void forget_calls();

/// Sets the mode to `logging`.
void move_to_log();

}  // namespace rankscope::recorder::io::early
