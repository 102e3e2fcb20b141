// What ties slices together: flows, and the messages and collectives of our own exports. They are gathered
// by time while the events stream by, and tied to calls once those exist.
#pragma once

#include "interchange/chrome/parser.hpp"
#include "interchange/common/draft.hpp"

namespace rankscope::chrome {

/// The category of flows that are MPI messages.
constexpr std::string_view message_category = "mpi_message";
/// And of those that end the wait of a thread.
constexpr std::string_view wait_category = "thread_wait";

class Links {
 public:
  explicit Links(Draft& draft) : draft_(draft) {}

  /// An event of phase s, t or f.
  void add_flow(const Event& event, const Track& track, Time time);
  /// The flows and the collective that a slice's own fields give.
  void add_slice(const Event& event, const Track& track, Time time);
  void add_communicator(const Event& event);
  /// Ids mean nothing outside their file. Its times have been shifted by `shift`.
  void end_file(Time shift);

  void tie_to_calls();

 private:
  struct Point {
    const Track* track;
    Time time;
    uint32_t flow;
    char phase;
    bool binds_to_next = false;
    uint32_t message = UINT32_MAX;                  ///< a row of `messages_`
    std::optional<std::pair<Time, WaitKind>> wait;  ///< that ends here, and when its call began
  };
  struct Message {
    Envelope envelope;
    std::optional<Time> call, other_call;  ///< when the call that it is drawn in, and its other call, began
    bool never_completed = false;
  };
  struct Collective {
    const Track* track;
    Time time;
    Envelope envelope;
  };

  uint32_t flow_number(std::string key);
  CommId communicator(std::string_view name);
  void define_communicators();
  CallId call_of(const Point& point) const;
  void tie(const Point& from, const Point& to);
  bool tie_wait(const Point& from, const Point& to);
  bool tie_message(const Point& from, const Point& to);

  Draft& draft_;
  std::unordered_map<std::string, uint32_t> flows_;
  uint32_t flow_count_ = 0;
  std::vector<Point> points_;
  size_t file_start_ = 0;
  std::vector<Message> messages_;
  std::vector<Collective> collectives_;
  std::map<std::string, CommId, std::less<>> communicators_{{"0", CommId(0)}};
  std::map<uint32_t, std::string> members_;
};

}  // namespace rankscope::chrome
