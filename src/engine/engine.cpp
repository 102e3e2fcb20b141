#include "engine/engine.hpp"

namespace rankscope {

std::shared_ptr<Engine::Entry> Engine::entry_for(std::type_index type, const Selection* selection) const {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[type];
  if (entry == nullptr || (selection != nullptr && entry->selection != *selection)) {
    entry = std::make_shared<Entry>();
    if (selection != nullptr) entry->selection = *selection;
  }
  return entry;
}

}  // namespace rankscope
