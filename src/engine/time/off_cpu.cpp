#include "engine/time/off_cpu.hpp"

#include "engine/time/counter.hpp"
#include "engine/time/descheduled.hpp"
#include "engine/time/io_pieces.hpp"
#include "engine/time/thread_times.hpp"
#include "trace/model/paging.hpp"

namespace rankscope {
namespace {

/// In seconds, summed over working threads.
struct Slice {
  double all = 0, own = 0, io = 0;
};

/// Slices of equal length, long enough for a few readings of each counter.
struct Slices {
  Interval span;
  Time length = std::max<Time>(200'000'000, span.length() / 1000 + 1);
  std::vector<Slice> each = std::vector<Slice>(span.length() / length + 1);

  Interval interval(size_t index) const {
    const Time begin = span.begin + static_cast<Time>(index) * length;
    return span.within({begin, begin + length});
  }
};

Slices slice(const Trace& trace, const Selection& selection, int number, Interval active) {
  const Rank& rank = trace.ranks[number];
  Slices slices{active.within(selection.window())};
  for (size_t thread = 0; thread < rank.threads.size(); ++thread) {
    size_t hint = 0;
    for (size_t index = 0; rank.is_working(thread) && index < slices.each.size(); ++index)
      slices.each[index].own +=
          seconds(useful_time_of(trace, selection, number, thread, slices.interval(index), hint));
  }
  const io::IoCalls calls(rank);
  for (size_t row = 0; row < calls.size(); ++row) {
    const Interval whole = calls.interval(row);
    const Interval part = whole.within(slices.span);
    if (calls[row].mpi_call.exists() || part.length() == 0) continue;
    for (size_t index = (part.begin - slices.span.begin) / slices.length;
         index < slices.each.size() && slices.interval(index).begin < part.end; ++index)
      slices.each[index].io += seconds(calls[row].busy) *
                               seconds(selection.overlap(number, part.within(slices.interval(index)))) /
                               seconds(whole.length());
  }
  for (size_t index = 0; index < slices.each.size(); ++index) {
    Slice& one = slices.each[index];
    one.all = seconds(selection.overlap(number, slices.interval(index))) * rank.seats();
    one.own = std::max(0.0, one.own - one.io);
  }
  return slices;
}

struct Bounds {
  double least = 0, most = 0;

  /// `time` lies somewhere in the slice.
  void add(const Slice& slice, double time) {
    least += std::clamp(time - (slice.all - slice.own), 0.0, slice.own);
    most += std::clamp(time, 0.0, slice.own);
  }
};

/// The time in own code that no sample stands for, if that is more than chance.
double unsampled(const Trace& trace, const Selection& selection, int number, Interval active, double own,
                 double all) {
  const Rank& rank = trace.ranks[number];
  if (trace.sample_period == 0 || all <= 0) return 0;
  const auto count = std::ranges::count_if(rank.samples, [&](const Sample& sample) {
    return sample.time >= active.begin && sample.time < active.end && selection.contains(number, sample.time);
  });
  const double period = seconds(trace.sample_period);
  const double sampled = static_cast<double>(count) * period;
  const double deviation = std::sqrt((sampled + period) * period * std::max(0.0, 1 - own / all));
  return own - sampled > 3 * deviation + period ? own - sampled : 0;
}

}  // namespace

void take_out_off_cpu(const Trace& trace, const Selection& selection, int number, Interval active,
                      TimeByUse& use) {
  const Rank& rank = trace.ranks[number];
  const Counter user(trace, rank, resources::usage::user_time);
  const Counter system(trace, rank, resources::usage::system_time);
  const Counter descheduled(trace, rank, "descheduled");
  use.has_counters = !user.readings().empty() || !system.readings().empty();
  if (!use.has_counters) return;
  const Slices slices = slice(trace, selection, number, active);
  const double workers_on_core = rank.seats() > 1 ? share_on_core(trace, rank) : 1;
  Bounds kernel, asleep;
  double coreless = 0, own = 0, all = 0;
  for (size_t index = 0; index < slices.each.size(); ++index) {
    const Slice& one = slices.each[index];
    if (one.all == 0) continue;
    const Interval interval = slices.interval(index);
    const double selected = one.all / rank.seats() / seconds(interval.length());
    const double in_kernel = system.growth(interval) * selected;
    // Only the main thread's is known over time. It stands for the others, unless their share says more.
    const double ready = std::max(descheduled.growth(interval) * selected * rank.seats(),
                                  (user.growth(interval) * selected + in_kernel) * (1 / workers_on_core - 1));
    const double off = std::max(0.0, one.all - user.growth(interval) * selected - in_kernel - ready);
    kernel.add(one, in_kernel);
    // MPI spins where it waits, but file calls and idle workers sleep.
    Bounds sleep;
    sleep.add(one, off);
    asleep.least += sleep.least;
    asleep.most += rank.seats() == 1 ? std::clamp(off - one.io, sleep.least, one.own) : sleep.least;
    if (one.all > off)
      coreless += ready * std::clamp((one.own - std::min(off, one.own)) / (one.all - off), 0.0, 1.0);
    own += one.own;
    all += one.all;
  }
  double left = unsampled(trace, selection, number, active, own, all) - coreless;
  const auto take = [&](Spent category, double time) {
    use[category] = std::min(use[Spent::computation], static_cast<Time>(time * 1e9));
    use[Spent::computation] -= use[category];
    return time;
  };
  take(Spent::descheduled, coreless);
  left -=
      take(Spent::asleep, std::clamp(left - kernel.least, asleep.least, std::max(asleep.least, asleep.most)));
  take(Spent::kernel, std::clamp(left, kernel.least, std::max(kernel.least, kernel.most)));
}

}  // namespace rankscope
