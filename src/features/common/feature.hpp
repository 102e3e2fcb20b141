// All that a feature adds to rankscope. Each has one such value, in its feature.hpp, and one line in
// app/commands/features.cpp. Wherever several features contribute, they do so in the order of that list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/common/command.hpp"
#include "interchange/common/format.hpp"
#include "report/json.hpp"
#include "trace/logs/stream_decoder.hpp"

namespace rankscope {

namespace server {
struct Query;
struct ShownEvents;
}  // namespace server

struct Importer {
  /// What its files are known by. The surest is tried first.
  enum class Sign : uint8_t { signature, keys, titles, shape };

  Sign sign{};
  InputFormat format;
  bool is_run = true;  ///< else `read` only says which command takes the file; see `Request::other_files`
};

/// An answer of docs/viewer-api.md.
struct Route {
  std::string name;                                       ///< after /api/
  std::string (*answer)(const server::Query&) = nullptr;  ///< gives the body, or throws if the request is bad
  bool is_binary = false;
};

/// What /api/detail adds under `name`, given `name=1`.
struct DetailLayer {
  std::string name;
  Object (*describe)(const server::Query&, const server::ShownEvents&) = nullptr;
};

/// A member of /api/trace, by which the viewer shows or hides a view.
struct TraceFlag {
  std::string name;
  bool (*is_set)(const Trace&) = nullptr;
};

/// The summaries in which a feature may point to its own data.
enum class Summary : uint8_t { info, report, report_without_calls };

struct Verdict {
  std::string sentence;  ///< may be empty
  std::vector<Finding> findings;
};

struct Feature {
  std::vector<Command (*)()> commands;  ///< made later, so that their help can name what all features offer
  std::vector<StreamDecoder> streams;
  std::vector<Importer> importers;
  std::vector<OutputFormat> exporters;

  std::vector<Route> routes;
  std::vector<DetailLayer> detail_layers;
  std::vector<TraceFlag> flags;

  void (*mention)(const Run&, Summary, std::vector<std::string>& sentences) = nullptr;
  // The findings of `report`.
  std::vector<Finding> (*faults)(const Run&) = nullptr;  ///< that cost time
  std::vector<Finding> (*hazards)(const Run&) =
      nullptr;                               ///< that could stop another run; those of a kind together
  Verdict (*verdict)(const Run&) = nullptr;  ///< on a run that did not finish
};

// app/commands defines these, for the features that draw on all others.

const std::vector<Feature>& all_features();

/// The files from which a trace is read.
std::vector<Path> trace_files(const Path& path, const Arguments& arguments);

/// One of the lists of a Feature, joined over all of them.
template <class Part>
std::vector<Part> of_all_features(std::vector<Part> Feature::* list) {
  std::vector<Part> all;
  for (const Feature& feature : all_features())
    all.insert(all.end(), (feature.*list).begin(), (feature.*list).end());
  return all;
}

}  // namespace rankscope
