// What a recorded program did in each step of its mesh, beside the work on its elements.
#pragma once

#include <map>

#include "engine/replay/collectives.hpp"
#include "engine/replay/replay.hpp"
#include "features/mesh/history/measures.hpp"

namespace rankscope::balance {

struct Surroundings {
  struct Collective {
    simulation::Operation operation{};
    int64_t members = 0, sent = 0, received = 0;

    auto operator<=>(const Collective&) const = default;
  };

  double outside = 0;     ///< seconds of computation that no element was charged with, over all ranks
  int64_t exchanges = 1;  ///< of the halos

  // The rest of the communication. Each figure is a mean over ranks.
  std::map<Collective, double> collectives;  ///< how many of each
  double peers = 0, messages_to_each = 0, bytes_of_each = 0;
  double in_files = 0;  ///< seconds

  /// The seconds that this rest takes on another count of ranks.
  double time_of_rest(const simulation::Machine& machine, const simulation::Network& network, int parts,
                      int recorded_ranks) const;
};

/// How long a step took, from when the last rank began it until the last ended it.
struct StepLength {
  double recorded = 0, replayed = 0;
};

/// It reads each rank's main thread. Time without a core counts for nothing.
class SurroundingsReader {
 public:
  /// `replay` has the times of its calls; without one, steps have no replayed length. Without `exchanges`,
  /// their number is found from the messages.
  SurroundingsReader(const Trace& trace, const simulation::Outcome* replay, std::optional<int64_t> exchanges);

  /// Steps come in order, and none is left out.
  std::pair<Surroundings, StepLength> read(const mesh::Step& step);

 private:
  struct Cursor {
    std::span<const Time> step_times;
    size_t call = 0;
    OpId op{0};
    Time recorded = 0;
    double replayed = 0;  ///< the same moment
  };
  struct Volume {
    double messages = 0, bytes = 0;
  };
  struct Tally {
    Surroundings around;
    std::map<std::pair<int, int>, Volume> sent;  ///< by source and destination
    double neighbourhoods = 0;
  };

  void read_calls(int number, Time until, Tally& tally);
  void read_ops(int number, Time until, Tally& tally);
  void split_messages(const mesh::Step& step, Tally& tally);

  const Trace& trace_;
  const simulation::Outcome* replay_;
  std::optional<int64_t> exchanges_;
  double recorder_cost_ = 0;
  std::vector<simulation::Operation> operations_;  ///< by function
  std::vector<Cursor> cursors_;                    ///< by rank
  double carried_ = 0;
  std::weak_ptr<const mesh::Graph> graph_;
  mesh::Boundary boundary_;  ///< of that graph, between the recorded ranks
};

}  // namespace rankscope::balance
