#include "app/cli/hang_watch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "app/cli/subcommands.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/open_trace.hpp"
#include "app/launch/record.hpp"
#include "base/text.hpp"
#include "features/hang/feature.hpp"
#include "report/render.hpp"

namespace rankscope {

bool HangWatch::operator()(const Path& trace) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (now - last_look_ < timeout_ / 10) return false;  // a look may open every log
  last_look_ = now;
  try {
    if (progress_.has_progressed(trace)) {
      last_progress_ = now;
      explained_ = false;
    }
    // Logs are brought up to date twice a second, so a shorter silence means nothing.
    if (explained_ || now - last_progress_ < std::max<std::chrono::nanoseconds>(timeout_, 900ms))
      return false;
    explained_ = true;
    return explain(trace) && ends_job_;
  } catch (const std::exception& problem) {
    if (explained_) launch::say(fmt::format("warning: cannot look at the job: {}", problem.what()));
    return false;
  }
}

bool HangWatch::explain(const Path& folder) const {
  const Trace trace = open_trace(folder, {});
  // Without a log that can grow, silence proves nothing.
  const auto is_cut_off = [](const Rank& rank) { return rank.ending == Ending::cut_off; };
  if (!trace.is_running() || std::ranges::any_of(trace.ranks, is_cut_off)) return false;
  launch::say(fmt::format("no rank has progressed for {}", show_seconds(seconds(timeout_.count()))));
  const Engine engine(trace);
  const Request request{{{folder, engine, Selection(trace)}}};
  std::string text;
  render_text(run_command(hang_command(), request), {.width = terminal_width(STDERR_FILENO)},
              [&](std::string_view part) { text += part; });
  std::fputs(text.c_str(), stderr);
  launch::say(ends_job_ ? "ending the job, as --kill-on-hang asks"
                        : "the job goes on; --kill-on-hang would end it");
  return true;
}

}  // namespace rankscope
