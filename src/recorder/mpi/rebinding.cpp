#include "recorder/mpi/rebinding.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstring>
#include <utility>

#include "format/log.hpp"
#include "recorder/core/definitions.hpp"
#include "recorder/core/files.hpp"
#include "recorder/core/image.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/process.hpp"
#include "recorder/core/word_map.hpp"
#include "recorder/mpi/unknown_functions.hpp"

namespace rankscope::recorder {
namespace {

uintptr_t as_word(const void* address) { return reinterpret_cast<uintptr_t>(address); }

void* own_symbol(const char* name) {
  static std::atomic<void*> recorder;
  if (Dl_info own{}; recorder == nullptr && dladdr(reinterpret_cast<void*>(&own_symbol), &own) != 0)
    recorder = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return recorder != nullptr ? system_dlsym(recorder, name) : nullptr;
}

/// The wrapper of that name, if it passes calls on to `target` and not to another tool or another MPI.
void* wrapper_for(const char* name, const void* target) {
  void* wrapper = own_symbol(name);
  return wrapper != nullptr && find_hidden_symbol(name) == target ? wrapper : nullptr;
}

bool is_function_of_mpi(const void* address) {
  const auto* segment =
      image_around(find_hidden_symbol("PMPI_Comm_rank")).segment_at(as_word(address), PT_LOAD);
  return segment != nullptr && (segment->p_flags & PF_X) != 0;
}

struct Newcomer {
  Path name;
  bool may_have_run;
};

struct Survey {
  const link_map* opened = nullptr;
  bool has_begun = false, has_reached_opened = false;
  Room<Newcomer> newcomers;  ///< those that import MPI
  size_t count = 0;
};

// The loader's lock guards these.
uint64_t changes_surveyed;
uint64_t survey_number = 1;
WordMap<uint64_t> last_survey_of_module;

int survey_module(dl_phdr_info* info, size_t /*size*/, void* given) {
  const Unchecked unchecked;
  auto& survey = *static_cast<Survey*>(given);
  if (!std::exchange(survey.has_begun, true)) {
    const uint64_t changes = info->dlpi_adds + info->dlpi_subs;
    if (std::exchange(changes_surveyed, changes) == changes) return 1;
    ++survey_number;
  }
  const uint64_t key =
      XXH3_64bits_withSeed(info->dlpi_name, std::strlen(info->dlpi_name), info->dlpi_addr) | 1;
  const uint64_t* last = last_survey_of_module.find(key);
  const bool is_new = last == nullptr || *last + 1 < survey_number;
  last_survey_of_module.set(key, survey_number);
  if (!is_new) return 0;
  survey.has_reached_opened |= survey.opened != nullptr && survey.opened->l_name == info->dlpi_name;
  bool imports_mpi = false;
  image_of(*info).for_each_import([&](const char* name, const Symbol& /*symbol*/, uintptr_t* /*word*/) {
    imports_mpi |= is_mpi_name(name);
  });
  if (!imports_mpi || survey.newcomers.reserve(survey.count + 1) == nullptr) return 0;
  Newcomer& newcomer = survey.newcomers.data()[survey.count++];
  std::snprintf(newcomer.name.data(), newcomer.name.size(), "%s", info->dlpi_name);
  newcomer.may_have_run = !survey.has_reached_opened;
  return 0;
}

/// Whether the module had been bound to the library for a function that is recorded.
bool rebind(void* handle) {
  const Image image = image_around(static_cast<const link_map*>(handle)->l_ld);
  const Image recorder = own_image();
  bool went_round = false;
  image.for_each_import([&](const char* name, const Symbol& /*symbol*/, uintptr_t* word) {
    if (!is_mpi_name(name) || *word == 0 || recorder.holds(*word)) return;
    void* global = system_dlsym(RTLD_DEFAULT, name);
    void* own = system_dlsym(handle, name);
    const bool is_bound = !image.holds(*word);
    void* target = is_bound ? reinterpret_cast<void*>(*word) : own != nullptr ? own : global;
    // Nothing tells whether the loader will look first among all modules or among this one's own. So a word
    // that it has yet to bind is changed only if both ways end in the same function.
    const bool ends_alike = global == nullptr || global == target || global == wrapper_for(name, target);
    if (target == nullptr || recorder.holds(as_word(target)) || (!is_bound && !ends_alike)) return;
    void* stand_in = stand_in_for(name, target);
    if (stand_in == target) return;
    went_round |= is_bound && own_symbol(name) != nullptr;
    image.store(word, as_word(stand_in));
  });
  return went_round;
}

}  // namespace

bool is_mpi_name(const char* name) {
  if (*name == 'P') ++name;
  return *name == 'M' && (std::strncmp(name, "MPI_", 4) == 0 || std::strncmp(name, "MPIX_", 5) == 0);
}

void* stand_in_for(const char* name, void* target) {
  if (own_symbol(name) == nullptr)
    return is_function_of_mpi(target) ? stand_in_for_unknown(name, target) : target;
  if (void* wrapper = wrapper_for(name, target)) return wrapper;
  // With a profiling tool in between, the library's own function is still reached by its other name.
  std::array<char, 96> other_name{};
  std::snprintf(other_name.data(), other_name.size(), "P%s", name);
  void* wrapper = wrapper_for(other_name.data(), target);
  return wrapper != nullptr ? wrapper : target;
}

void rebind_new_modules(void* opened) {
  const KeepErrno keep;
  Survey survey{static_cast<const link_map*>(opened), false, false, {}};
  dl_iterate_phdr(survey_module, &survey);  // nothing may be looked up from within this
  for (const Newcomer& newcomer : std::span(survey.newcomers.data(), survey.count)) {
    // This waits for another thread that may still be loading it, and keeps it loaded.
    void* handle = dlopen(newcomer.name[0] != '\0' ? newcomer.name.data() : nullptr, RTLD_LAZY | RTLD_NOLOAD);
    if (handle != nullptr && rebind(handle) && newcomer.may_have_run && is_recording() && world_rank >= 0)
      Define(format::Definition::unrecorded)
          .number(static_cast<uint64_t>(format::Unrecorded::plug_in))
          .text(newcomer.name.data());
    if (handle != nullptr) dlclose(handle);
    dlerror();
  }
  survey.newcomers.release();
}

}  // namespace rankscope::recorder
