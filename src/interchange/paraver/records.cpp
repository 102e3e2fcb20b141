#include "interchange/paraver/records.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "interchange/table/numbers.hpp"
#include "interchange/table/text_input.hpp"

namespace rankscope::paraver {
namespace {

class Reader {
 public:
  Reader(const Path& path, const Labels& labels, Draft& draft)
      : input_(path), draft_(draft), events_(draft, labels) {}

  Records read() {
    const std::string_view first = input_.next_line().value_or("");
    records_.header = parse_header(first, input_.place());
    records_.tasks.resize(records_.header.tasks.size());
    std::string cause;
    while (const auto line = input_.next_line()) {
      // What is left of a cut line may look whole, so it counts only if it is the trace's last moment.
      if (!input_.line_ended() && latest_ < records_.header.duration && !reaches_the_end(*line))
        cause = "the file ends within a line";
      else
        add_line(trimmed(*line));
    }
    if (cause.empty() && stops_early()) cause = "the records stop before the end that the header gives";
    if (!input_.damage().empty()) cause = input_.damage();
    if (!cause.empty()) draft_.cut_off(input_.place() + ": " + cause);
    records_.end = cause.empty() ? std::max(records_.header.duration, latest_) : last_begin_;
    records_.starts_late |= events_.starts_late();
    return std::move(records_);
  }

 private:
  void skip(const std::string& kind) { draft_.skipped.add(kind, "line", input_.line_number()); }

  bool reaches_the_end(std::string_view line) const {
    const std::string end = fmt::format(":{}:", records_.header.duration / records_.header.unit);
    return line.find(end) != std::string_view::npos;
  }

  bool stops_early() const {
    if (latest_ >= records_.header.duration) return false;
    for (const TaskRecords& task : records_.tasks)
      for (const auto& [number, thread] : task.threads)
        if (thread.in_application || thread.mpi_type != 0) return !records_.starts_late;
    return false;
  }

  bool split_fields(std::string_view text) {
    fields_.clear();
    for (size_t at = 0; at <= text.size();) {
      const size_t end = std::min(text.find(':', at), text.size());
      const std::string_view field = text.substr(at, end - at);
      if (const auto number = number_in<int64_t>(field))
        fields_.push_back(*number);
      else if (const auto address = number_in<uint64_t>(field))
        fields_.push_back(static_cast<int64_t>(*address));
      else
        return false;
      at = end + 1;
    }
    return true;
  }

  void add_line(std::string_view line) {
    if (line.empty()) return;
    if (line.starts_with('#')) {
      records_.starts_late |= line.find(":CUTTER:") != std::string_view::npos;
      return;
    }
    const char kind = line.size() > 2 && line[1] == ':' ? line[0] : '?';
    if (kind == 'i' || kind == 'I') return skip("definitions of intercommunicators");
    if (kind != 'c' && kind != 'C' && (kind < '1' || kind > '3'))
      return skip(kind == '?' ? "malformed lines" : "records of kind '" + excerpt(line.substr(0, 1)) + "'");
    const bool is_good = split_fields(line.substr(2)) && (kind == '1'   ? add_state()
                                                          : kind == '2' ? add_events()
                                                          : kind == '3' ? add_communication()
                                                                        : add_communicator());
    if (!is_good) skip("lines that are malformed, or name a thread that the header lacks");
  }

  std::optional<size_t> task_of(int64_t application, int64_t task) const {
    const Header& header = records_.header;
    if (application < 1 || std::cmp_greater(application, header.application_count()) || task < 1) return {};
    const size_t index = header.first_tasks[application - 1] + task - 1;
    return index < header.first_tasks[application] ? std::optional(index) : std::nullopt;
  }

  struct Subject {
    TaskRecords* task = nullptr;
    ThreadRecords* thread = nullptr;
  };

  /// The fields from `first` on are CPU, application, task and thread.
  Subject subject_at(size_t first) {
    const auto task = task_of(fields_[first + 1], fields_[first + 2]);
    const int64_t number = fields_[first + 3];
    if (!task || number < 1 || number > records_.header.tasks[*task].threads) return {};
    ThreadRecords& thread = records_.tasks[*task].threads[number];
    if (thread.track == nullptr) thread.track = &draft_.add_track();
    return {&records_.tasks[*task], &thread};
  }

  /// Makes nanoseconds of these fields.
  bool convert_times(std::initializer_list<size_t> indexes) {
    const Time unit = records_.header.unit;
    for (const size_t index : indexes) {
      if (fields_[index] < 0 || fields_[index] > INT64_MAX / 4 / unit) return false;
      fields_[index] *= unit;
    }
    return true;
  }

  void note_times(Time begin, Time end) {
    last_begin_ = std::max(last_begin_, begin);
    latest_ = std::max(latest_, end);
  }

  bool add_state() {
    constexpr int64_t running = 1;
    if (fields_.size() != 7 || !convert_times({4, 5}) || fields_[5] < fields_[4]) return false;
    const Subject subject = subject_at(0);
    if (subject.task == nullptr) return false;
    note_times(fields_[4], fields_[5]);
    subject.task->has_states = true;
    if (fields_[6] == running) subject.thread->running.push_back({fields_[4], fields_[5]});
    return true;
  }

  bool add_events() {
    if (fields_.size() < 7 || fields_.size() % 2 == 0 || !convert_times({4})) return false;
    const Subject subject = subject_at(0);
    if (subject.task == nullptr) return false;
    note_times(fields_[4], fields_[4]);
    for (size_t at = 5; at < fields_.size(); at += 2)
      events_.add(*subject.thread, fields_[4], std::max<int64_t>(0, fields_[at]), fields_[at + 1]);
    return true;
  }

  bool add_communication() {
    if (fields_.size() != 14 || !convert_times({4, 10, 11})) return false;
    const Subject sender = subject_at(0);
    const Subject receiver = subject_at(6);
    if (sender.task == nullptr || receiver.task == nullptr || fields_[12] < 0 || fields_[12] >> 48 != 0)
      return false;
    records_.communications.push_back({sender.thread->track, receiver.thread->track, fields_[4], fields_[10],
                                       fields_[11], fields_[12],
                                       static_cast<int32_t>(fields_[13] & INT32_MAX)});
    return true;
  }

  bool add_communicator() {
    if (fields_.size() < 3 || fields_[2] != std::ssize(fields_) - 3 || !task_of(fields_[0], 1)) return false;
    auto& members = records_.communicators[{fields_[0] - 1, fields_[1]}];
    members.clear();
    for (const int64_t task : std::span(fields_).subspan(3)) members.push_back(task_of(fields_[0], task));
    return true;
  }

  TextInput input_;
  Draft& draft_;
  Events events_;
  Records records_;
  std::vector<int64_t> fields_;  ///< of the present line, after its kind
  Time last_begin_ = 0, latest_ = 0;
};

}  // namespace

Records read_records(const Path& path, const Labels& labels, Draft& draft) {
  return Reader(path, labels, draft).read();
}

}  // namespace rankscope::paraver
