// What PyTorch's profiler says in one file beyond its slices: steps, launches, synchronisations, and the
// operations of NCCL and gloo.
#pragma once

#include "interchange/chrome/parser.hpp"
#include "interchange/common/callers.hpp"
#include "interchange/common/process_groups.hpp"

namespace rankscope::chrome {

/// What kind of slice it is, by its category and name.
enum class Sort : uint8_t {
  plain,
  step,
  runtime_call,
  stream_work,
  nccl_kernel,
  nccl_note,  ///< on the host, around the launch
  gloo_launch,
  gloo_work,
  backward,  ///< a node of autograd's graph
};
Sort sort_of(const Event& event);
Origin origin_of(const Event& event, Sort sort);

/// The name without what differs between steps and ranks.
std::string steady_name(std::string_view name, Sort sort);

/// Is it the profiler's own marker, or its copy on a stream of a range of the host?
bool is_profilers_own(const Event& event);

/// The file's `distributedInfo`.
struct Job {
  Job() = default;
  explicit Job(std::string_view json);

  std::optional<int> rank, size;
  struct Group {
    std::string backends;
    std::vector<int> ranks;
  };
  std::map<std::string, Group> groups;  ///< by name
};

/// What the arguments of a slice say about an operation.
struct Exchange {
  Exchange() = default;
  explicit Exchange(const Event& event);
  /// Takes from `other` what it lacks.
  void complete_from(const Exchange& other);

  uint32_t mark = 0;
  std::string action;  ///< "allreduce", "send"
  std::string group, members;
  int64_t bytes = 0, received = 0;
  std::optional<int> group_size, peer;  ///< within the group
};

class Profile {
 public:
  /// Adds the slice to the track.
  void add_slice(const Event& event, Sort sort, Draft& draft, Track& track, Call slice);
  /// An event of the category cuda_sync, whose stream and awaited stream may have tracks.
  void add_synchronisation(const Event& event, const Track* stream, const Track* awaited);

  bool has_launches() const {
    return (!calls_.empty() && calls_.back().correlation >= 0) ||
           (!work_.empty() && work_.back().correlation >= 0);
  }
  /// The thread that makes the steps, if there are any.
  Track* stepping() const { return stepping_; }

  /// Before the file's times are shifted. Fits the slices of the host's threads together.
  void arrange(Draft& draft, Track& main, const std::vector<Origin>& origins);

  /// After `build_calls`. If not `as_stated`, the job's other ranks are not those of the trace.
  void tie(Draft& draft, int rank, const Job& job, bool as_stated, ProcessGroups& groups);

 private:
  struct Correlated {
    int64_t correlation = 0;
    uint32_t mark = 0;
  };
  struct Synchronisation {
    int64_t call = 0, recorded = 0;  ///< correlations
    const Track *waiter = nullptr, *awaited = nullptr;
  };
  struct OnHost {
    Exchange exchange;
    Track* track = nullptr;
    Interval interval;
  };
  struct GlooOp {
    Exchange exchange;
    std::optional<uint32_t> launch, wait;  ///< marks
  };

  void find_gloo_waits(Draft& draft, const std::vector<Origin>& origins);
  CallId call_with(const Draft& draft, int64_t correlation) const;
  void tie_streams(Draft& draft, int rank);

  Track* stepping_ = nullptr;
  std::vector<Track*> backward_;
  std::vector<std::pair<uint32_t, int64_t>> steps_;  ///< marks and numbers
  std::vector<Correlated> calls_, work_;
  std::vector<Synchronisation> synchronisations_;
  std::vector<std::pair<Exchange, int64_t>> nccl_kernels_;  ///< with their correlations
  std::vector<Exchange> nccl_notes_;
  std::vector<Time> nccl_times_;  ///< of the notes that name NCCL, whose launches are not gloo's
  std::vector<OnHost> gloo_launches_, gloo_work_;
  std::vector<GlooOp> gloo_ops_;
};

}  // namespace rankscope::chrome
