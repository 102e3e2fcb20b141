#include "engine/engine.hpp"

#include "base/spmd.hpp"

namespace rankscope {

std::shared_ptr<Engine::Entry> Engine::entry_for(std::type_index type, const Selection* selection) const {
  const std::lock_guard lock(mutex_);
  const auto serves = [&](const std::shared_ptr<Entry>& entry) {
    return entry != nullptr && (selection == nullptr || entry->selection == *selection);
  };
  std::shared_ptr<Entry>& joint = joint_entries_[type];
  std::shared_ptr<Entry>& entry = spmd::size() > 1 || serves(joint) ? joint : entries_[type];
  if (!serves(entry)) {
    entry = std::make_shared<Entry>();
    if (selection != nullptr) entry->selection = *selection;
  }
  return entry;
}

}  // namespace rankscope
