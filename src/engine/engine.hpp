// What is derived from a trace. Each result is computed when it is first asked for, and then shared by all
// features and threads. A result is a type that is constructed from the Engine, so none is listed here.
//
// Under rankscope-mpi a result may share out its work, so all processes must ask for it at the same point.
// One that asks alone gets what they have made together, or else makes a result that only it keeps.
#pragma once

#include <map>
#include <mutex>
#include <typeindex>

#include "base/parallel.hpp"
#include "trace/model/selection.hpp"

namespace rankscope {

class Engine {
 public:
  /// The trace must outlive it.
  explicit Engine(const Trace& trace, std::string loop = "") : trace(trace), loop(std::move(loop)) {}

  const Trace& trace;
  const std::string loop;  ///< whose trips are the iterations, if the user named one

  /// `Result(engine)`, which lives as long as the engine.
  template <class Result>
  const Result& get() const {
    return *computed<Result>(*entry_for(typeid(Result), nullptr));
  }

  /// `Result(engine, selection)`. Only that of the latest selection is kept.
  template <class Result>
  std::shared_ptr<const Result> get(const Selection& selection) const {
    return computed<Result>(*entry_for(typeid(Result), &selection), selection);
  }

 private:
  struct Entry {
    std::optional<Selection> selection;
    Once once;
    std::shared_ptr<const void> result;
  };

  std::shared_ptr<Entry> entry_for(std::type_index type, const Selection* selection) const;

  template <class Result, class... Arguments>
  std::shared_ptr<const Result> computed(Entry& entry, const Arguments&... arguments) const {
    entry.once.run([&] { entry.result = std::make_shared<const Result>(*this, arguments...); });
    return std::static_pointer_cast<const Result>(entry.result);
  }

  mutable std::mutex mutex_;
  mutable std::map<std::type_index, std::shared_ptr<Entry>> entries_;
  mutable std::map<std::type_index, std::shared_ptr<Entry>> joint_entries_;  ///< of several processes
};

}  // namespace rankscope
