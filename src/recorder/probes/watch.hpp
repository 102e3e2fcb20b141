// Follows one thread into and out of one function or statement, by moving its debug registers.
#pragma once

#include "recorder/probes/debug_register.hpp"
#include "recorder/probes/meter.hpp"

namespace rankscope::recorder::probes {

/// A function or statement, at the addresses of this process.
struct Target {
  Probe* probe = nullptr;
  std::array<uintptr_t, format::most_breakpoints> entries{};
  std::array<format::StatementExit, format::most_breakpoints> exits{};
  size_t entry_count = 0, exit_count = 0;
  size_t registers = 0;
  bool has_awaited_module = false;
};

/// The function that the loader calls, for debuggers, whenever it has changed its list of libraries.
inline uintptr_t loader_breakpoint = 0;

struct Trap {
  uintptr_t instruction = 0;
  uintptr_t stack = 0;
  int descriptor = -1;  ///< of one of the registers that caused it
  uintptr_t frame_pointer = 0;
  const ucontext_t* context = nullptr;
};

class Watch {
 public:
  /// False, with errno set, if the registers cannot be had.
  bool open(const Target& target, int thread, int signal);
  /// At the target, or at the loader while its library is not loaded. Any thread may call it when that
  /// changes.
  void arm();
  const Target* target() const { return target_; }

  bool caused(const Trap& trap);
  bool awaits_return() const { return state_ == State::awaiting_return; }
  /// Calls `use` with one of its registers, which it then sets again.
  template <class Use>
  void lend_register(const Use& use) {
    use(registers_.front());
    place_registers();
  }

  /// For each trap, all watches first end and then begin, so that neighbours do not measure each other.
  void end_if_left(const Trap& trap, Meter& meter);
  /// True if the instruction is an entry.
  bool prepare(const Trap& trap);
  void begin_if_entered(const Trap& trap, Meter& meter);
  /// The signal of a register came late or never. Safe in a signal handler.
  void note_missed(int descriptor);

  void disable() const;
  void close();
  /// Counts the hits of a thread that never took a signal. Only the first call that finds any does so.
  void count_unseen();

 private:
  enum class State : uint8_t { outside, in_statement, awaiting_return };

  std::span<DebugRegister> registers() { return std::span(registers_).first(target_->registers); }
  bool is_entry(uintptr_t instruction) const;
  bool is_following() const;
  bool has_frame(uintptr_t entry) const;
  Values read_variables(const Trap& trap, bool at_end);
  void await_return(uintptr_t stack);
  void leave_statement(const Trap& trap, Meter& meter);
  void leave_function(const Trap& trap, Meter& meter);
  void finish(const Trap& trap, Meter& meter, bool is_whole);
  void place_registers();

  const Target* target_ = nullptr;
  std::array<DebugRegister, format::most_breakpoints> registers_;
  int signal_ = 0;
  State state_ = State::outside;
  bool is_entering_ = false;
  bool has_counted_unseen_ = false;
  uintptr_t stack_ = 0;  ///< at the entry, or where the return address lies
  uintptr_t return_address_ = 0;
  uint64_t hits_ = 0;
  bool awaits_module_ = false;  ///< other threads set it
  Hit hit_;
  Variables variables_;
};

}  // namespace rankscope::recorder::probes
