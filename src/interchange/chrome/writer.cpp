// Writes a process for each rank, a complete slice for each call, and a flow for each message.
#include <fmt/ranges.h>
#include <zlib.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "interchange/chrome/chrome.hpp"
#include "interchange/chrome/links.hpp"
#include "interchange/common/skipped_collectives.hpp"
#include "interchange/common/unseen_time.hpp"

namespace rankscope::chrome {
namespace {

std::string in_quotes(std::string_view text) { return nlohmann::json(valid_utf8(text)).dump(); }

std::string microseconds(Time time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

class Output {
 public:
  explicit Output(const Path& path)
      : name_(path.filename()),
        file_(gzopen(path.c_str(), path.extension() == ".gz" ? "wb3e" : "wTe"), gzclose) {
    if (!file_) fail();
    text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  }

  /// Begins an event, to which `add` adds fields. Each is closed by the next.
  void begin(char phase, int rank, int thread, std::string_view quoted_name) {
    if (text_.size() > 1 << 16) flush();
    add("{}\n{{\"ph\":\"{}\",\"pid\":{},\"tid\":{},\"name\":{}", std::exchange(any_, true) ? "}," : "", phase,
        rank, thread, quoted_name);
  }

  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
  }

  void close() {
    text_ += any_ ? "}\n]}\n" : "]}\n";
    flush();
    if (gzclose(file_.release()) != Z_OK) fail();
  }

 private:
  void flush() {
    if (gzfwrite(text_.data(), 1, text_.size(), file_.get()) != text_.size()) fail();
    text_.clear();
  }

  [[noreturn]] void fail() const { throw Error("{}: cannot write: {}", name_, std::strerror(errno)); }

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string text_;
  bool any_ = false;
};

class Writer {
 public:
  Writer(const Trace& trace, const Selection& selection, const Path& path)
      : trace_(trace), selection_(selection), out_(path) {
    for (const CollectiveSequence& sequence : collective_sequences(trace)) {
      std::vector<bool>& skipped = skipped_.emplace_back(sequence.length);
      for (size_t instance = 0; trace.has_gaps && instance < sequence.length; ++instance)
        skipped[instance] = was_skipped(sequence, instance);
    }
    for (const Function& function : trace.functions) names_.push_back(in_quotes(function.name));
    for (const Location& location : trace.locations) {
      std::string& place = places_.emplace_back();
      if (const auto site = location.site()) place += ",\"site\":" + in_quotes(*site);
      if (!location.caller.empty()) place += ",\"caller\":" + in_quotes(location.caller);
    }
  }

  std::vector<std::string> write() {
    Progress progress("Writing", 2 * selection_.ranks().size());
    write_communicators();
    describe_counters();
    for (const int rank : selection_.ranks()) {
      write_names(rank);
      write_unrecorded(rank);
      write_slices(rank);
      write_counters(rank);
      progress.advance(1);
    }
    // A viewer ties a flow to the slices that it has already read.
    for (const int rank : selection_.ranks()) {
      write_flows(rank);
      progress.advance(1);
    }
    out_.close();
    return losses();
  }

 private:
  std::vector<std::string> losses() const {
    std::vector<std::string> warnings;
    if (undrawn_ > 0)
      warnings.push_back(
          fmt::format("no arrow is drawn for {} whose other end is not selected, or never completed",
                      show_count(undrawn_, "message")));
    return warnings;
  }

  Call call_of(int rank, CallId id) const { return trace_.ranks[rank].calls[id]; }
  bool is_shown(int rank, CallId id) const {
    return id.exists() && selection_.has_rank(rank) && selection_.touches(rank, call_of(rank, id));
  }
  Interval shown(int rank, CallId id) const {
    return Interval{call_of(rank, id).enter, call_of(rank, id).leave}.within(selection_.window());
  }

  void write_communicators() {
    if (selection_.ranks().empty()) return;
    const int first = selection_.ranks().front();
    out_.begin('M', first, 0, R"("mpi_world")");
    out_.add(R"(,"args":{{"size":{}}})", trace_.ranks.size());
    if (!selection_.contains(first, 0)) {
      out_.begin('M', first, 0, R"("mpi_excerpt")");
      out_.add(R"(,"args":{{}})");
    }
    for (size_t id = 1; id < trace_.communicators.size(); ++id) {
      if (trace_.communicators[id].is_inter()) continue;
      out_.begin('M', first, 0, R"("mpi_communicator")");
      out_.add(R"(,"args":{{"id":{},"ranks":"{}"}})", id,
               fmt::join(trace_.groups[trace_.communicators[id].group], ","));
    }
  }

  /// Apart from the readings, since a viewer draws each of their arguments as a series.
  void describe_counters() {
    if (selection_.ranks().empty()) return;
    for (const Metric& metric : trace_.metrics) {
      out_.begin('M', selection_.ranks().front(), 0, R"("counter_description")");
      out_.add(R"(,"args":{{"name":{},"unit":{},"accumulates":{}}})", in_quotes(metric.name),
               in_quotes(metric.unit), metric.accumulates);
    }
  }

  void write_names(int number) {
    const Rank& rank = trace_.ranks[number];
    const auto name = [&](int thread, std::string_view kind, const std::string& text, int order) {
      out_.begin('M', number, thread, fmt::format("\"{}_name\"", kind));
      out_.add(R"(,"args":{{"name":{}}})", in_quotes(text));
      out_.begin('M', number, thread, fmt::format("\"{}_sort_index\"", kind));
      out_.add(R"(,"args":{{"sort_index":{}}})", order);
    };
    name(0, "process", fmt::format("rank {}{}", number, rank.host.empty() ? "" : " (" + rank.host + ")"),
         number);
    for (int thread = 0; const Thread& each : rank.threads) {
      name(thread, "thread", each.name.empty() ? fmt::format("thread {}", thread) : each.name, thread);
      if (each.seat > 0) {
        out_.begin('M', number, thread, R"("working_thread")");
        out_.add(R"(,"args":{{"seat":{}}})", each.seat);
      }
      ++thread;
    }
  }

  void write_unrecorded(int number) {
    for (const Interval pause : trace_.ranks[number].pauses)
      if (const Interval part = pause.within(selection_.window()); part.length() > 0) {
        out_.begin('M', number, 0, R"("recording_paused")");
        out_.add(R"(,"args":{{"from":{},"to":{}}})", microseconds(part.begin), microseconds(part.end));
      }
    if (const std::string lines = describe_unseen_time(trace_, number); !lines.empty()) {
      out_.begin('M', number, 0, R"("unseen_time")");
      out_.add(R"(,"args":{{"rows":{}}})", in_quotes(lines));
    }
  }

  void write_operation(const Rank& rank, const Call& call) {
    const auto ops = rank.ops_posted_by(call.id);
    if (ops.empty() || call.is(Call::folded)) return;
    const Envelope& first = rank.envelope(ops.front());
    if (is_collective(first.kind) && first.communicator.exists()) {
      const OpId part = ops.front().link;
      if (!trace_.communicators[first.communicator].is_inter() &&
          !(part.exists() && skipped_[first.communicator][rank.collectives[part].instance]))
        out_.add(R"(,"operation":"collective")");
      out_.add(R"(,"received":{})", first.received);
      if (first.peer >= 0) out_.add(R"(,"root":{})", first.peer);
    } else if (first.is_message()) {
      out_.add(R"(,"peer":{},"tag":{})", first.peer, first.tag);
    }
    out_.add(R"(,"bytes":{})", first.bytes);
    if (first.communicator.exists()) out_.add(R"(,"communicator":{})", uint32_t{first.communicator});
  }

  void write_slices(int number) {
    const Rank& rank = trace_.ranks[number];
    for (int thread = 0; thread < std::ssize(rank.threads); ++thread)
      for (const Call& call : rank.calls_of(rank.threads[thread])) {
        if (!selection_.touches(number, call) || trace_.role_of(call) == DeviceRole::idle) continue;
        const Interval span = shown(number, call.id);
        const Site& site = trace_.sites[call.site];
        const char* category = rank.threads[thread].is_device ? "gpu"
                               : trace_.is_mpi_call(call)     ? "mpi"
                                                              : "region";
        out_.begin('X', number, thread, names_[site.function]);
        out_.add(R"(,"cat":"{}","ts":{},"dur":{},"args":{{"calls":{}{})", category, microseconds(span.begin),
                 microseconds(span.length()), rank.count_of(call), places_[site.location]);
        if (call.is(Call::open)) out_.add(R"(,"never_left":true)");
        write_operation(rank, call);
        out_.add("}}");
      }
  }

  void write_counters(int number) {
    std::vector<std::string> names;
    names.reserve(trace_.metrics.size());
    for (const Metric& metric : trace_.metrics) names.push_back(in_quotes(metric.name));
    for (const Reading& reading : trace_.ranks[number].readings) {
      if (!selection_.contains(number, reading.time) || !std::isfinite(reading.value)) continue;
      out_.begin('C', number, static_cast<int>(reading.thread), names[reading.metric]);
      // A counter belongs to a process, so an id keeps its threads' readings apart.
      if (reading.thread > 0) out_.add(R"(,"id":"thread {}")", reading.thread);
      out_.add(R"(,"ts":{},"args":{{"value":{}}})", microseconds(reading.time), reading.value);
    }
  }

  void begin_flow(char phase, std::string_view category, int rank, CallId call, Time time) {
    out_.begin(phase, rank, trace_.ranks[rank].thread_of(call),
               category == message_category ? "\"message\""
               : category == wait_category  ? "\"wait\""
                                            : "\"flow\"");
    out_.add(R"(,"cat":"{}","id":{},"ts":{}{})", category, phase == 's' ? ++flows_ : flows_,
             microseconds(time), phase == 'f' ? R"(,"bp":"e")" : "");
  }

  /// Viewers draw the arrow. Its arguments name, by their starts, the calls at its ends, for reading it back.
  void write_message(int sender, const Op& send, const Envelope& envelope) {
    const int receiver = envelope.peer;
    const Op& receive = trace_.ranks[receiver].ops[send.link];
    if (!is_shown(sender, send.post) || !is_shown(receiver, receive.done)) {
      undrawn_ += is_shown(sender, send.post) ? 1 : 0;
      return;
    }
    const auto start = [&](int rank, CallId call) { return microseconds(shown(rank, call).begin); };
    const Time sent = shown(sender, send.post).begin;
    begin_flow('s', message_category, sender, send.post, sent);
    out_.add(R"(,"args":{{"bytes":{},"tag":{},"communicator":{})", envelope.bytes, envelope.tag,
             uint32_t{envelope.communicator});
    if (!is_shown(sender, send.done))
      out_.add(R"(,"never_completed":true)");
    else if (send.done != send.post)
      out_.add(R"(,"completed_by":{})", start(sender, send.done));
    out_.add("}}");
    begin_flow('f', message_category, receiver, receive.done,
               std::max(sent, shown(receiver, receive.done).begin));
    out_.add(R"(,"args":{{"call":{})", start(receiver, receive.done));
    if (receive.post != receive.done && is_shown(receiver, receive.post))
      out_.add(R"(,"posted_by":{})", start(receiver, receive.post));
    out_.add("}}");
  }

  /// From the thread that ended a wait, to the one that waited.
  void write_wait(int rank, const Dependency& wait) {
    if (!is_between_threads(trace_, call_of(rank, wait.call).site) ||
        trace_.role_of(call_of(rank, wait.call)) == DeviceRole::idle || !is_shown(rank, wait.call) ||
        !is_shown(rank, wait.release.call))
      return;
    const Time released = shown(rank, wait.release.call).begin;
    begin_flow('s', wait_category, rank, wait.release.call, released);
    begin_flow('f', wait_category, rank, wait.call, std::max(released, shown(rank, wait.call).begin));
    out_.add(R"(,"args":{{"call":{},"kind":"{}"}})", microseconds(shown(rank, wait.call).begin),
             name_of(wait.kind));
  }

  void write_flows(int number) {
    const Rank& rank = trace_.ranks[number];
    for (const Dependency& wait : rank.dependencies) write_wait(number, wait);
    for (const Op& op : rank.ops)
      if (const Envelope& envelope = rank.envelope(op); envelope.kind == OpKind::send && op.link.exists())
        write_message(number, op, envelope);
    for (const Flow& flow : rank.flows) {
      if (!is_shown(number, flow.from) || !is_shown(flow.to_rank, flow.to)) continue;
      const Time from = shown(number, flow.from).begin;
      begin_flow('s', "flow", number, flow.from, from);
      begin_flow('f', "flow", flow.to_rank, flow.to, std::max(from, shown(flow.to_rank, flow.to).begin));
    }
  }

  const Trace& trace_;
  const Selection& selection_;
  Output out_;
  std::vector<std::string> names_, places_;  ///< as JSON, by function and by location
  std::vector<std::vector<bool>> skipped_;   ///< by communicator and instance
  uint64_t flows_ = 0;
  int64_t undrawn_ = 0;
};

}  // namespace
}  // namespace rankscope::chrome

namespace rankscope {

OutputFormat chrome_output() {
  return {"chrome", [](const Trace& trace, const Selection& selection, const Path& path) {
            return chrome::Writer(trace, selection, path).write();
          }};
}

}  // namespace rankscope
