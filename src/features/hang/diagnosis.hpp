// Why a job stands still, in words.
#pragma once

#include "engine/waits/standstill.hpp"
#include "features/common/command.hpp"

namespace rankscope {

struct Diagnosis {
  /// finished, deadlock, failed (a rank died or left), stuck, slow, progressing or unknown.
  std::string state;
  std::string verdict;
  Time idle = 0;  ///< since any rank last completed a call
  std::vector<Finding> findings;
  std::string stopped_by;  ///< as in the trace's property
};

Diagnosis diagnose(const Run& run, const Standstill& standstill);

/// "rank 0 waits in MPI_Recv from main (a.c:9) for tag 7 from rank 2, which sent tag 8".
std::string explain_wait(const Standstill& all, size_t index);

}  // namespace rankscope
