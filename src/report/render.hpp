// A Report as text, JSON or CSV. Output goes to a sink in pieces, since a table may not fit in memory.
#pragma once

#include <string_view>

#include "report/report.hpp"

namespace rankscope {

using Sink = std::function<void(std::string_view)>;

struct RenderOptions {
  std::optional<std::string> table;  ///< only this one
  std::optional<uint64_t> limit;     ///< rows a table; text has a default, and the others give all
  size_t width = 100;                ///< of text
};

/// Warnings are left to the caller, who puts them on standard error.
void render_text(const Report& report, const RenderOptions& options, const Sink& sink);
void render_json(const Report& report, const RenderOptions& options, const Sink& sink);
void render_csv(const Report& report, const RenderOptions& options, const Sink& sink);

/// Each line as `printable` gives it, with a space for a tab, after `indent` and with a line break.
std::string printable_lines(std::string_view text, std::string_view indent = "");

}  // namespace rankscope
