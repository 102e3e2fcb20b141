// Reads a thread's Python frames from the interpreter's memory. That needs neither its lock nor any call that
// allocates, so a signal handler may do it. It knows CPython 3.9 to 3.14.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace rankscope::recorder {

struct PythonStack {
  struct Frame {
    uintptr_t code, instruction;
  };
  std::array<Frame, 64> frames;  ///< innermost first
  size_t depth;
};

/// When the recording begins, and before all else here.
void look_for_python();

/// An address within the interpreter; 0 unless one is loaded.
uintptr_t python_interpreter();
bool runs_python();

/// Whether it is of a version whose frames can be read.
bool reads_python_stacks();

/// Is this file part of the way from a program to MPI, or of an import, and so never the place of a call?
bool is_python_plumbing(std::string_view path);

/// The calling thread's, at any moment. Safe in a signal handler.
void capture_python_stack(PythonStack& stack);

/// Defines the frames, on any thread and some time later, and gives the innermost; 0 if there is none.
uint32_t frame_of_python_stack(const PythonStack& stack);

/// Both at once, and quicker, for a thread that Python has called.
uint32_t current_python_frame();

}  // namespace rankscope::recorder
