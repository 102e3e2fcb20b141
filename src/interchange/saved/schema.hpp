// The numbers under which a saved trace keeps each field. They are stored data: add new ones, and never
// change or reuse one. If a member changes its meaning, convert it on reading.
#pragma once

#include <type_traits>

#include "trace/model/trace.hpp"

namespace rankscope::saved {

// These values are stored as they are.
static_assert(Call::open == 1 && Call::folded == 2 && Call::failed == 4 && Call::within_mpi == 8);
static_assert(Envelope::nonblocking == 1 && Envelope::synchronous == 2 && Envelope::buffered == 4 &&
              Envelope::posted_any_source == 8 && Envelope::posted_any_tag == 16 &&
              Envelope::no_effect == 32 && Envelope::released == 64 && Envelope::ambiguous == 128);
static_assert(outside_job == -5 && Call::summed == 16 && static_cast<int>(WaitKind::wait_for_work) == 13);
static_assert(static_cast<int>(Construct::fork) == 3 && static_cast<int>(Construct::idle) == 8);

template <class... Values>
constexpr bool count_from_zero(Values... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}
static_assert(count_from_zero(Ending::finished, Ending::exited, Ending::crashed, Ending::killed,
                              Ending::running, Ending::cut_off, Ending::missing));
static_assert(count_from_zero(FunctionClass::user, FunctionClass::init, FunctionClass::finalize,
                              FunctionClass::point_to_point, FunctionClass::completion,
                              FunctionClass::collective, FunctionClass::management, FunctionClass::one_sided,
                              FunctionClass::io, FunctionClass::local));
static_assert(count_from_zero(Paradigm::user, Paradigm::mpi, Paradigm::threads, Paradigm::io,
                              Paradigm::device));
static_assert(count_from_zero(DeviceRole::none, DeviceRole::kernel, DeviceRole::copy,
                              DeviceRole::communication, DeviceRole::idle, DeviceRole::runtime,
                              DeviceRole::launch, DeviceRole::launch_copy, DeviceRole::synchronise,
                              DeviceRole::synchronise_all));
static_assert(count_from_zero(Nest::Fence::none, Nest::Fence::likely, Nest::Fence::sure));
static_assert(static_cast<int>(WaitKind::late_post) == 7 &&
              static_cast<int>(WaitKind::lock_contention) == 10);

template <class Member>
struct Field {
  uint64_t number;
  Member member;
};
template <class Member>
Field(int, Member) -> Field<Member>;

template <class T>
using Of = std::type_identity<T>;
using Property = std::pair<std::string, std::string>;

constexpr auto fields(Of<Trace>) {
  using T = Trace;
  return std::tuple(
      Field{1, &T::format}, Field{2, &T::properties}, Field{3, &T::warnings}, Field{4, &T::complete},
      Field{5, &T::has_gaps}, Field{6, &T::has_states}, Field{7, &T::sample_period}, Field{8, &T::duration},
      Field{9, &T::clocks}, Field{10, &T::functions}, Field{11, &T::locations}, Field{12, &T::sites},
      Field{13, &T::frames}, Field{14, &T::metrics}, Field{15, &T::phases}, Field{16, &T::files},
      Field{17, &T::groups}, Field{18, &T::communicators}, Field{19, &T::unseen}, Field{24, &T::is_excerpt});
}
constexpr auto fields(Of<Unseen>) {
  using T = Unseen;
  return std::tuple(Field{1, &T::kind}, Field{2, &T::ranks}, Field{3, &T::detail}, Field{4, &T::hides_waits},
                    Field{5, &T::hides_time});
}
constexpr auto fields(Of<Property>) {
  return std::tuple(Field{1, &Property::first}, Field{2, &Property::second});
}
constexpr auto fields(Of<Clocks>) {
  using T = Clocks;
  return std::tuple(Field{1, &T::count}, Field{2, &T::error}, Field{3, &T::bounded},
                    Field{4, &T::largest_offset}, Field{5, &T::largest_drift}, Field{6, &T::repaired});
}
constexpr auto fields(Of<Function>) {
  return std::tuple(Field{1, &Function::name}, Field{2, &Function::kind}, Field{3, &Function::paradigm},
                    Field{4, &Function::construct}, Field{5, &Function::role});
}
constexpr auto fields(Of<Location>) {
  using T = Location;
  return std::tuple(Field{1, &T::file}, Field{2, &T::line}, Field{3, &T::caller}, Field{4, &T::module},
                    Field{5, &T::offset}, Field{6, &T::directory});
}
constexpr auto fields(Of<Site>) {
  return std::tuple(Field{1, &Site::function}, Field{2, &Site::location}, Field{3, &Site::callers},
                    Field{4, &Site::through}, Field{5, &Site::of_all_stages});
}
constexpr auto fields(Of<Frame>) { return std::tuple(Field{1, &Frame::parent}, Field{2, &Frame::location}); }
constexpr auto fields(Of<Metric>) {
  return std::tuple(Field{1, &Metric::name}, Field{2, &Metric::unit}, Field{3, &Metric::accumulates},
                    Field{4, &Metric::is_sampled});
}
constexpr auto fields(Of<Phase>) { return std::tuple(Field{1, &Phase::name}, Field{2, &Phase::parent}); }
constexpr auto fields(Of<Communicator>) {
  using T = Communicator;
  return std::tuple(Field{1, &T::group}, Field{2, &T::other_group}, Field{3, &T::created_by},
                    Field{4, &T::name}, Field{5, &T::outside_mpi});
}

constexpr auto fields(Of<Rank>) {
  using T = Rank;
  return std::tuple(
      Field{1, &T::host}, Field{2, &T::pid}, Field{3, &T::cpus}, Field{4, &T::clock}, Field{5, &T::ending},
      Field{6, &T::last_seen}, Field{7, &T::signal}, Field{8, &T::crash_location}, Field{9, &T::lost_calls},
      Field{10, &T::threads}, Field{11, &T::neighbourhoods}, Field{12, &T::calls}, Field{13, &T::folds},
      Field{14, &T::ops}, Field{15, &T::envelopes}, Field{16, &T::awaits}, Field{17, &T::collectives},
      Field{18, &T::readings}, Field{19, &T::flows}, Field{20, &T::samples}, Field{21, &T::phases},
      Field{22, &T::pauses}, Field{23, &T::running}, Field{24, &T::raw_streams}, Field{25, &T::readiness},
      Field{26, &T::dependencies}, Field{27, &T::stack_overflowed}, Field{28, &T::has_abort_code},
      Field{29, &T::abort_code}, Field{30, &T::repeats}, Field{31, &T::nest});
}
constexpr auto fields(Of<Nest>) {
  return std::tuple(Field{1, &Nest::loops}, Field{2, &Nest::passages}, Field{3, &Nest::by_call});
}
constexpr auto fields(Of<Nest::Loop>) {
  using T = Nest::Loop;
  return std::tuple(Field{1, &T::parent}, Field{2, &T::function}, Field{3, &T::fence},
                    Field{4, &T::is_copied});
}
constexpr auto fields(Of<Nest::Passage>) {
  using T = Nest::Passage;
  return std::tuple(Field{1, &T::loop}, Field{2, &T::kept}, Field{3, &T::repeats});
}
constexpr auto fields(Of<RawStream>) {
  using T = RawStream;
  return std::tuple(Field{1, &T::content}, Field{2, &T::thread}, Field{3, &T::bytes}, Field{4, &T::times});
}
constexpr auto fields(Of<Thread>) {
  using T = Thread;
  return std::tuple(Field{1, &T::name}, Field{2, &T::first_call}, Field{3, &T::end_call},
                    Field{4, &T::first_op}, Field{5, &T::end_op}, Field{6, &T::ended},
                    Field{7, &T::is_device}, Field{8, &T::seat}, Field{9, &T::needs},
                    Field{10, &T::descheduled});
}
constexpr auto fields(Of<Neighbourhood>) {
  return std::tuple(Field{1, &Neighbourhood::communicator}, Field{2, &Neighbourhood::sources});
}
constexpr auto fields(Of<Call>) {
  return std::tuple(Field{1, &Call::enter}, Field{2, &Call::leave}, Field{3, &Call::site},
                    Field{4, &Call::depth}, Field{5, &Call::flags});
}
constexpr auto fields(Of<Fold>) {
  return std::tuple(Field{1, &Fold::call}, Field{2, &Fold::run}, Field{3, &Fold::count},
                    Field{4, &Fold::busy});
}
constexpr auto fields(Of<Repeat>) { return std::tuple(Field{1, &Repeat::call}, Field{2, &Repeat::count}); }
constexpr auto fields(Of<Op>) {
  return std::tuple(Field{1, &Op::post}, Field{2, &Op::done}, Field{3, &Op::envelope}, Field{4, &Op::link});
}
constexpr auto fields(Of<Envelope>) {
  using T = Envelope;
  return std::tuple(Field{1, &T::kind}, Field{2, &T::flags}, Field{3, &T::communicator}, Field{4, &T::peer},
                    Field{5, &T::tag}, Field{6, &T::bytes}, Field{7, &T::received});
}
constexpr auto fields(Of<Await>) {
  return std::tuple(Field{1, &Await::call}, Field{2, &Await::op}, Field{3, &Await::count},
                    Field{4, &Await::until});
}
constexpr auto fields(Of<Readiness>) {
  return std::tuple(Field{1, &Readiness::op}, Field{2, &Readiness::call});
}
constexpr auto fields(Of<Release>) {
  return std::tuple(Field{1, &Release::rank}, Field{2, &Release::call}, Field{3, &Release::at_exit});
}
constexpr auto fields(Of<Dependency>) {
  return std::tuple(Field{1, &Dependency::call}, Field{2, &Dependency::kind}, Field{3, &Dependency::release});
}
constexpr auto fields(Of<Participation>) {
  return std::tuple(Field{1, &Participation::op}, Field{2, &Participation::instance});
}
constexpr auto fields(Of<Reading>) {
  using T = Reading;
  return std::tuple(Field{1, &T::time}, Field{2, &T::value}, Field{3, &T::metric}, Field{4, &T::thread},
                    Field{5, &T::frame});
}
constexpr auto fields(Of<Flow>) {
  return std::tuple(Field{1, &Flow::from}, Field{2, &Flow::to_rank}, Field{3, &Flow::to});
}
constexpr auto fields(Of<Sample>) {
  return std::tuple(Field{1, &Sample::time}, Field{2, &Sample::frame}, Field{3, &Sample::thread});
}
constexpr auto fields(Of<PhaseVisit>) {
  using T = PhaseVisit;
  return std::tuple(Field{1, &T::interval}, Field{2, &T::phase}, Field{3, &T::thread});
}
constexpr auto fields(Of<Interval>) {
  return std::tuple(Field{1, &Interval::begin}, Field{2, &Interval::end});
}

}  // namespace rankscope::saved
