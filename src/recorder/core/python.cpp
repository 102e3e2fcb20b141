#include "recorder/core/python.hpp"

#include <dlfcn.h>

#include "format/log.hpp"
#include "recorder/core/frames.hpp"
#include "recorder/core/loader.hpp"
#include "recorder/core/python_stack.hpp"
#include "recorder/core/settings.hpp"
#include "recorder/core/word_map.hpp"

namespace rankscope::recorder {
namespace {

using Object = void*;

/// The few functions of CPython 3.9 and later that are needed. The recorder links no Python.
struct Python {
  int (*is_initialised)();
  void* (*thread_state)();
  int (*lock)();
  void (*unlock)(int);
  Object (*current_frame)();
  Object (*caller_of)(Object);
  Object (*code_of)(Object);
  int (*line_of)(Object);
  Object (*attribute)(Object, const char*);
  Object (*as_file_name)(Object);
  const char* (*text_of)(Object);
  void (*drop)(Object);
  void (*clear_error)();
};

template <class Function>
bool find(Function& function, const char* name) {
  function = reinterpret_cast<Function>(system_dlsym(RTLD_DEFAULT, name));
  return function != nullptr || dlerror() == nullptr;
}

const Python* find_python() {
  static Python py;
  static bool found;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    found = find(py.is_initialised, "Py_IsInitialized") &&
            find(py.thread_state, "PyGILState_GetThisThreadState") && find(py.lock, "PyGILState_Ensure") &&
            find(py.unlock, "PyGILState_Release") && find(py.current_frame, "PyEval_GetFrame") &&
            find(py.caller_of, "PyFrame_GetBack") && find(py.code_of, "PyFrame_GetCode") &&
            find(py.line_of, "PyFrame_GetLineNumber") && find(py.attribute, "PyObject_GetAttrString") &&
            find(py.as_file_name, "PyUnicode_EncodeFSDefault") && find(py.text_of, "PyBytes_AsString") &&
            find(py.drop, "Py_DecRef") && find(py.clear_error, "PyErr_Clear");
  });
  return found ? &py : nullptr;
}

Mutex mutex;
WordMap<uint32_t> known_frames;
constexpr uint32_t not_the_users = UINT32_MAX;

uint32_t define(const Python& py, uint32_t parent, Object code, int line) {
  const auto text = [&](Object value) {
    const char* letters = value != nullptr ? py.text_of(value) : nullptr;
    if (letters == nullptr) py.clear_error();
    return letters != nullptr ? letters : "";
  };
  // As bytes, since a folder's name need not be UTF-8.
  const auto encoded = [&](const char* attribute) {
    Object value = py.attribute(code, attribute);
    Object bytes = value != nullptr ? py.as_file_name(value) : nullptr;
    py.drop(value);
    return bytes;
  };
  Object file = encoded("co_filename");
  Object name = encoded("co_name");
  const uint32_t frame =
      is_python_plumbing(text(file)) ? not_the_users : source_frame(parent, text(file), text(name), line);
  py.drop(file);
  py.drop(name);
  return frame;
}

uint32_t frame_below(const Python& py, uint32_t parent, Object frame) {
  Object code = py.code_of(frame);
  const int line = py.line_of(frame);
  const std::array<uint64_t, 3> identity = {parent, reinterpret_cast<uintptr_t>(code),
                                            static_cast<uint64_t>(line)};
  const uint64_t key = XXH3_64bits(identity.data(), sizeof identity) | 1;
  const Lock lock(mutex);
  if (const uint32_t* known = known_frames.find(key)) {
    py.drop(code);
    return *known;
  }
  const uint32_t number = define(py, parent, code, line);
  known_frames.set(key, number);  // the code object is kept, so that no other gets its address
  return number;
}

uint32_t number_of(const Python& py, Object frame, bool callers, int depth_left) {
  if (frame == nullptr || depth_left == 0) return 0;
  const auto outer = [&] {
    Object caller = py.caller_of(frame);
    const uint32_t number = number_of(py, caller, callers, depth_left - 1);
    py.drop(caller);
    return number;
  };
  const uint32_t parent = callers ? outer() : 0;
  const uint32_t own = frame_below(py, parent, frame);
  return own != not_the_users ? own : callers ? parent : outer();
}

}  // namespace

uint32_t python_frame() {
  if (reads_python_stacks()) return current_python_frame();
  const KeepErrno keep;
  const Python* py = find_python();
  if (py == nullptr || py->is_initialised() == 0 || py->thread_state() == nullptr) return 0;
  constexpr int deepest = 48;
  const int state = py->lock();
  const uint32_t number = number_of(*py, py->current_frame(), settings.callers, deepest);
  py->unlock(state);
  return number;
}

}  // namespace rankscope::recorder
