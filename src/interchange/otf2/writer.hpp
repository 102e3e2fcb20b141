// The parts of writing an archive. Regions, calling contexts, communicators, metrics and files keep the
// trace's own ids of functions, sites and so on.
#pragma once

#include "interchange/otf2/excerpt.hpp"
#include "interchange/otf2/extension.hpp"
#include "interchange/otf2/library.hpp"

namespace rankscope::otf2 {

/// Attributes after those of `Extra`.
constexpr OTF2_AttributeRef context_attribute = extra_names.size();
constexpr OTF2_AttributeRef line_attribute = context_attribute + 1;

struct Output {
  const Trace& trace;
  const Selection& selection;
  Excerpt excerpt;
  OTF2_Archive* archive;

  /// The number of a location is its place here.
  struct Stream {
    int rank;
    const Thread* thread;  ///< null for the empty location that stands for a rank that is left out
    uint64_t events;
  };
  std::vector<Stream> streams;

  /// Throws unless the library succeeded.
  static void check(OTF2_ErrorCode code) {
    if (code != OTF2_SUCCESS) otf2::check(code, "the OTF2 archive", "write");
  }
  template <class T>
  static T* checked(T* handle) {
    return otf2::checked(handle, "the OTF2 archive", "write");
  }
};

/// Adds the rank's threads to `Output::streams`.
void write_events(Output& output, int rank);

/// After all events.
void write_definitions(const Output& output);

}  // namespace rankscope::otf2
