#include "recorder/core/settings.hpp"

#include <cstring>

#include "format/launcher_environment.hpp"
#include "format/trace_files.hpp"

namespace rankscope::recorder {

namespace {

bool is_listed(const char* list, const char* name) {
  const char* found = std::strstr(list, name);
  return found != nullptr && (found == list || found[-1] == ',');
}

}  // namespace

void read_settings() {
  const auto text = [](const char* name) { return format::first_variable({name}); };
  if (const char* groups = text(format::groups_variable); *groups != '\0') {
    settings.chosen_classes = essential_classes;
    settings.threads = is_listed(groups, format::threads_group);
    for (const FunctionGroup& group : function_groups)
      if (is_listed(groups, group.name)) settings.chosen_classes |= bit_of(group.kind);
    if ((settings.chosen_classes & bit_of(FunctionClass::point_to_point)) != 0)
      settings.chosen_classes |= bit_of(FunctionClass::completion);
  }
  recorded_classes = settings.chosen_classes;
  settings.io = *text(format::no_io_variable) == '\0';
  settings.callers = *text(format::callers_variable) != '\0';
  settings.faults = *text(format::faults_variable) != '\0';
  settings.start_paused = *text(format::paused_variable) != '\0';
  const long rate = format::first_number({format::sample_rate_variable});
  settings.sample_period_ns = rate == 0 ? 0 : 1'000'000'000 / (rate > 0 ? rate : format::usual_sample_rate);
  settings.prefer_timers = std::strcmp(text(format::sampler_variable), "timer") == 0;
  settings.prefer_perf = std::strcmp(text(format::sampler_variable), "perf") == 0;
}

}  // namespace rankscope::recorder
