// Symbol look-up that bypasses the recorder's own `dlsym`.
#pragma once

namespace rankscope::recorder {

/// The C library's `dlsym`. RTLD_NEXT means "after the recorder".
void* system_dlsym(void* handle, const char* name);

/// The definition that the program would have used without the recorder, also in libraries that were
/// opened with RTLD_LOCAL. Never loads a library. Null if there is none.
void* find_hidden_symbol(const char* name);

bool is_in_recorder(const void* address);

}  // namespace rankscope::recorder
