// Some calls of MPI go round the preloaded wrappers: those of a plug-in that was opened with RTLD_DEEPBIND,
// those through an address from `dlsym`, and those of functions that have no wrapper. This leads them back.
#pragma once

namespace rankscope::recorder {

bool is_mpi_name(const char* name);

/// What to call in place of `target`, which is what the program found under that name.
void* stand_in_for(const char* name, void* target);

/// Amends the modules that were loaded since the last call; cheap if there are none. `opened` is a handle
/// from `dlopen`, or null. What that `dlopen` loaded has not been called yet. Any other module may have been,
/// and is then named in the log.
void rebind_new_modules(void* opened);

}  // namespace rankscope::recorder
