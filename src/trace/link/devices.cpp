#include "trace/link/devices.hpp"

#include <map>
#include <ranges>

#include "base/parallel.hpp"
#include "trace/model/devices.hpp"

namespace rankscope {
namespace {

/// How long a GPU may take to start what it is given, and by how much its clock may differ from the host's.
constexpr Time device_latency = 20'000;

void set_role(Function& function, DeviceRole role) {
  if (role == DeviceRole::none || function.kind != FunctionClass::user) return;
  function.role = role;
  function.paradigm = Paradigm::device;
  if (role == DeviceRole::idle) function.construct = Construct::idle;
  if (role != DeviceRole::communication) return;
  const bool is_message = function.name == "gloo:send" || function.name.starts_with("gloo:recv");
  function.kind = function.name == gloo_wait_name ? FunctionClass::completion
                  : is_message                    ? FunctionClass::point_to_point
                                                  : FunctionClass::collective;
}

void assign_roles(Trace& trace) {
  std::vector<bool> is_on_stream(trace.functions.size());
  for (const Rank& rank : trace.ranks)
    for (const Thread& thread : rank.threads)
      for (const Call& call : thread.is_device ? rank.calls_of(thread) : CallSpan())
        is_on_stream[trace.sites[call.site].function] = true;
  const bool has_streams = std::ranges::count(is_on_stream, true) > 0;
  for (size_t id = 0; id < trace.functions.size(); ++id) {
    Function& function = trace.functions[id];
    const DeviceRole role = is_on_stream[id] ? role_on_stream(function.name) : role_on_host(function.name);
    if (has_streams || role == DeviceRole::communication) set_role(function, role);
  }
}

/// A kernel or a copy.
struct DeviceWork {
  Interval interval;
  Time queued = 0;  ///< when it was launched, or else when it started; rises along its stream
  CallId id;
  CallId launch;  ///< the outermost call of the runtime
  uint32_t thread = 0;
  DeviceRole role{};
};

class DeviceLinker {
 public:
  DeviceLinker(const Trace& trace, int number, Rank& rank) : trace_(trace), number_(number), rank_(rank) {}

  void link(std::span<const DeviceWait> waits) {
    find_work();
    if (work_.empty()) return;
    mark_inner_calls();
    if (!take_launches()) guess_launches();
    order_work();
    for (const DeviceWait& wait : waits)
      if (wait.stream)
        add_event_wait(wait);
      else
        targets_[outermost(wait.call)] = wait;
    for (const DeviceWork& work : work_) {
      const size_t known = rank_.dependencies.size();
      link_start(work);
      if (rank_.dependencies.size() == known) link_to_window(work);
    }
    for (const Thread& thread : rank_.threads)
      for (const Call& call : thread.is_device ? CallSpan() : rank_.calls_of(thread))
        if (trace_.role_of(call) > DeviceRole::runtime && !call.is(Call::within_mpi)) link_host(call);
    std::ranges::stable_sort(rank_.dependencies, std::less(), &Dependency::call);
  }

 private:
  using Stream = std::span<DeviceWork>;

  void find_work() {
    std::vector<size_t> firsts;
    for (uint32_t thread = 0; thread < rank_.threads.size(); ++thread) {
      firsts.push_back(work_.size());
      bool follows_idle = false;
      for (const Call& call :
           rank_.threads[thread].is_device ? rank_.calls_of(rank_.threads[thread]) : CallSpan()) {
        const DeviceRole role = trace_.role_of(call);
        if (std::exchange(follows_idle, role == DeviceRole::idle) && role != DeviceRole::idle)
          work_.push_back({{call.enter, call.leave}, call.enter, call.id, {}, thread, role});
      }
    }
    firsts.push_back(work_.size());
    for (size_t thread = 0; thread < rank_.threads.size(); ++thread)
      streams_.emplace_back(work_.data() + firsts[thread], work_.data() + firsts[thread + 1]);
  }

  void mark_inner_calls() {
    uint16_t outer = UINT16_MAX;  // the depth of the runtime's call that is under way
    for (const Call& call : rank_.calls) {
      if (call.depth > outer)
        rank_.calls.add_flags(call.id, Call::within_mpi);
      else
        outer = is_device_runtime(trace_.role_of(call)) ? call.depth : UINT16_MAX;
    }
  }

  CallId outermost(CallId call) const {
    while (rank_.calls[call].is(Call::within_mpi)) call = CallId(call - 1);
    return call;
  }

  bool take_launches() {
    bool has_any = false;
    for (const Flow& flow : rank_.flows) {
      if (flow.to_rank != number_) continue;
      const auto work = std::ranges::lower_bound(work_, flow.to, std::less(), &DeviceWork::id);
      if (work == work_.end() || work->id != flow.to || rank_.threads[rank_.thread_of(flow.from)].is_device)
        continue;
      work->launch = outermost(flow.from);
      has_any = true;
    }
    return has_any;
  }

  /// Kernels, copies and fills each start in the order in which they were launched.
  void guess_launches() {
    const auto sort_of = [&](CallId call, bool copies) {
      const std::string& name = trace_.function_of(rank_.calls[call].site).name;
      return !copies ? 0 : name.find("Memset") == std::string::npos ? 1 : 2;
    };
    std::array<std::vector<std::pair<Time, CallId>>, 3> calls;
    std::array<std::vector<std::pair<Time, DeviceWork*>>, 3> started;
    CallId last;
    for (const Call& call : rank_.calls) {
      const DeviceRole role = trace_.role_of(call);
      if (role != DeviceRole::launch && role != DeviceRole::launch_copy) continue;
      // One runtime may pass a launch on to another.
      if (last.exists() && call.is(Call::within_mpi) && outermost(call.id) == last) continue;
      last = call.id;
      calls[sort_of(call.id, role == DeviceRole::launch_copy)].emplace_back(call.enter, call.id);
    }
    for (DeviceWork& work : work_)
      started[sort_of(work.id, work.role == DeviceRole::copy)].emplace_back(work.interval.begin, &work);
    const auto sorted_times = [](auto& pairs) {
      std::ranges::stable_sort(pairs, {}, [](const auto& pair) { return pair.first; });
      std::vector<Time> times(pairs.size());
      std::ranges::transform(pairs, times.begin(), [](const auto& pair) { return pair.first; });
      return times;
    };
    for (size_t sort = 0; sort < calls.size(); ++sort) {
      const auto paired = pair_in_order(sorted_times(calls[sort]), sorted_times(started[sort]));
      for (size_t index = 0; index < paired.size(); ++index)
        if (const auto launch = paired[index]) {
          DeviceWork& work = *started[sort][index].second;
          work.launch = outermost(calls[sort][*launch].second);
          rank_.flows.push_back({calls[sort][*launch].second, number_, work.id});
        }
    }
  }

  void order_work() {
    for (const Stream stream : streams_)
      for (Time next = INT64_MAX; DeviceWork & work : std::views::reverse(stream))
        next = work.queued =
            std::min(next, work.launch.exists() ? rank_.calls[work.launch].enter : work.queued);
    for (const DeviceWork& work : work_) {
      by_end_.push_back(&work);
      if (work.launch.exists()) by_launch_.push_back(&work);
    }
    std::ranges::stable_sort(by_end_, {}, end_of);
    std::ranges::stable_sort(by_launch_, {}, launch_of);
  }

  static Time end_of(const DeviceWork* work) { return work->interval.end; }
  static uint32_t launch_of(const DeviceWork* work) { return work->launch; }

  void add_start(const DeviceWork& work, CallId release, bool at_exit) {
    rank_.dependencies.push_back({CallId(work.id - 1), WaitKind::wait_for_work, {number_, release, at_exit}});
  }

  /// The last that was given to the stream before that call.
  const DeviceWork* last_before(uint32_t thread, CallId call) const {
    const Stream stream = streams_[thread];
    const auto next = std::ranges::lower_bound(stream, rank_.calls[call].enter, {}, &DeviceWork::queued);
    return next == stream.begin() ? nullptr : &next[-1];
  }

  void add_event_wait(const DeviceWait& wait) {
    const Stream stream = streams_[*wait.stream];
    const auto next = std::ranges::lower_bound(stream, rank_.calls[wait.call].enter, {}, &DeviceWork::queued);
    const DeviceWork* awaited = last_before(wait.awaited, wait.recorded.exists() ? wait.recorded : wait.call);
    if (next == stream.end() || awaited == nullptr || awaited->thread == next->thread ||
        awaited->interval.end > next->interval.begin)
      return;
    add_start(*next, awaited->id, true);
    Time& latest = events_.try_emplace(next->id, awaited->interval.end).first->second;
    latest = std::max(latest, awaited->interval.end);
  }

  void link_start(const DeviceWork& work) {
    const Time start = work.interval.begin;
    Time ready = rank_.calls[work.id - 1].enter;
    if (const auto event = events_.find(work.id); event != events_.end())
      ready = std::max(ready, event->second);
    if (work.launch.exists()) {
      const Call launch = rank_.calls[work.launch];
      add_start(work, launch.id, launch.leave < start);
      ready = std::max(ready, launch.leave < start ? launch.leave : launch.enter);
    }
    if (const DeviceWork* input = input_of(work); input != nullptr) {
      add_start(work, input->id, true);
      ready = std::max(ready, input->interval.end);
    }
    // Work that starts long after it could, and just after another stream's has ended, has waited for that.
    if (start - ready <= device_latency) return;
    const Time earliest = std::max(ready + 1, start - std::max(3 * device_latency, (start - ready) / 10));
    auto other = std::ranges::upper_bound(by_end_, start, {}, end_of);
    for (int tries = 16; tries > 0 && other != by_end_.begin() && end_of(other[-1]) >= earliest;
         --tries, --other)
      if (const DeviceWork& before = *other[-1];
          before.thread != work.thread && before.interval.begin < start && before.queued <= work.queued)
        return add_start(work, before.id, true);
  }

  /// A window's first work was launched before the profile resumed. It comes with the window, however long
  /// its stream was idle at the end of the one before.
  void link_to_window(const DeviceWork& work) {
    const auto pause =
        std::ranges::upper_bound(rank_.pauses, rank_.calls[work.id - 1].enter, {}, &Interval::end);
    if (pause == rank_.pauses.end() || pause->end > work.interval.begin || rank_.threads[0].is_device) return;
    const CallSpan calls = rank_.main_calls();
    auto after = std::ranges::upper_bound(calls, work.interval.begin, {}, &Call::enter);
    while (after != calls.begin() && after[-1].depth > 0) --after;
    if (after != calls.begin()) add_start(work, after[-1].id, after[-1].leave <= work.interval.begin);
  }

  /// Communication sends what was computed just before its launch, even where that did not hold it up.
  const DeviceWork* input_of(const DeviceWork& work) const {
    if (work.role != DeviceRole::communication || !work.launch.exists()) return nullptr;
    auto before = std::ranges::lower_bound(by_launch_, uint32_t{work.launch}, {}, launch_of);
    for (int tries = 64; tries > 0 && before != by_launch_.begin(); --tries)
      if (const DeviceWork* input = *--before; input->role != DeviceRole::communication)
        return input->thread != work.thread && input->interval.end <= work.interval.begin ? input : nullptr;
    return nullptr;
  }

  /// The stream's last work that was launched before the call, and ended before it did.
  const DeviceWork* covered_by(const Call& call, Stream stream) const {
    const Time deadline = call.leave + std::min(device_latency, (call.leave - call.enter) / 10);
    const auto next = std::ranges::partition_point(stream, [&](const DeviceWork& work) {
      return work.interval.end <= deadline && work.interval.begin < call.leave &&
             (!work.launch.exists() || work.queued <= call.enter);
    });
    return next == stream.begin() ? nullptr : &next[-1];
  }

  void add_wait(const Call& call, const DeviceWork* work) {
    if (work != nullptr)
      rank_.dependencies.push_back({call.id, WaitKind::wait_for_device, {number_, work->id, true}});
  }

  const DeviceWork* last_covered_by(const Call& call) const {
    const DeviceWork* last = nullptr;
    for (const Stream stream : streams_)
      if (const DeviceWork* work = covered_by(call, stream);
          work != nullptr && (last == nullptr || end_of(work) > end_of(last)))
        last = work;
    return last;
  }

  void link_host(const Call& call) {
    const DeviceRole role = trace_.role_of(call);
    if (role == DeviceRole::synchronise_all) {
      for (const Stream stream : streams_) add_wait(call, covered_by(call, stream));
    } else if (role != DeviceRole::synchronise) {
      link_launch(call, role);
    } else if (const auto target = targets_.find(call.id); target == targets_.end()) {
      add_wait(call, last_covered_by(call));
    } else {
      const DeviceWait& wait = target->second;
      Stream stream = streams_[wait.awaited];
      if (wait.recorded.exists()) {
        const DeviceWork* last = last_before(wait.awaited, wait.recorded);
        stream = stream.first(last != nullptr ? last + 1 - stream.data() : 0);
      }
      add_wait(call, covered_by(call, stream));
    }
  }

  void link_launch(const Call& call, DeviceRole role) {
    const bool is_slow = call.leave - call.enter > device_latency;
    if (role == DeviceRole::launch && !is_slow) return;
    const auto launched = std::ranges::equal_range(by_launch_, uint32_t{call.id}, {}, launch_of);
    const DeviceWork* own = launched.empty() ? nullptr : launched.back();
    if (role == DeviceRole::launch_copy) {
      const std::string& name = trace_.function_of(call.site).name;
      const bool blocks = name.find("Memcpy") != std::string::npos && name.find("Async") == std::string::npos;
      if (own != nullptr && (own->interval.end <= call.leave || (blocks && own->interval.begin < call.leave)))
        return add_wait(call, own);
      if (blocks) return add_wait(call, last_covered_by(call));
    }
    // A stream's queue holds about a thousand entries. When it is full, a launch waits for one to end.
    constexpr ptrdiff_t full = 256;
    const DeviceWork* ended = own != nullptr && is_slow ? covered_by(call, streams_[own->thread]) : nullptr;
    if (ended != nullptr && ended->interval.end > call.enter && launched.front()->thread == own->thread &&
        launched.front() - ended >= full)
      add_wait(call, ended);
  }

  const Trace& trace_;
  int number_;
  Rank& rank_;
  std::vector<DeviceWork> work_;  ///< by id
  std::vector<Stream> streams_;   ///< by thread; empty for the host's
  std::vector<const DeviceWork*> by_end_, by_launch_;
  std::map<uint32_t, DeviceWait> targets_;  ///< by the host's call
  std::map<uint32_t, Time> events_;         ///< by work: the last of the events that it is known to await
};

}  // namespace

void link_devices(Trace& trace, const std::vector<std::vector<DeviceWait>>& waits) {
  assign_roles(trace);
  if (!trace.has_device_roles()) return;
  // Exports do not say whose a communicator is.
  for (const Rank& rank : trace.ranks)
    for (const Op& op : rank.ops)
      if (const CommId id = rank.envelope(op).communicator;
          id.exists() && op.done.exists() && trace.role_of(rank.calls[op.done]) == DeviceRole::communication)
        trace.communicators[id].outside_mpi = true;
  for_each_in_parallel(trace.ranks.size(), [&](size_t number) {
    DeviceLinker(trace, static_cast<int>(number), trace.ranks[number])
        .link(waits.empty() ? std::span<const DeviceWait>() : waits[number]);
  });
}

std::vector<std::optional<size_t>> pair_in_order(std::span<const Time> launches,
                                                 std::span<const Time> starts) {
  std::vector<std::optional<size_t>> paired(starts.size());
  size_t left = launches.size();
  for (size_t index = starts.size(); index-- > 0;) {
    // Where none is missing, the order holds even if two clocks disagree a little.
    while (launches.size() != starts.size() && left > 0 && launches[left - 1] > starts[index]) --left;
    if (left > 0) paired[index] = --left;
  }
  return paired;
}

}  // namespace rankscope
