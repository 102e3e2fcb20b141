#include "recorder/probes/variables.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <utility>

namespace rankscope::recorder::probes {
namespace {

using format::UnknownValue;
using format::VariableMoment;
using format::VariableStep;
using format::VariableType;
using Failure = std::optional<UnknownValue>;

#ifdef __x86_64__
uint64_t register_of(const ucontext_t& context, uint64_t number) {
  constexpr std::array by_number = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  if (number < by_number.size()) return context.uc_mcontext.gregs[by_number[number]];
  const auto& words = context.uc_mcontext.fpregs->_xmm[(number - by_number.size()) % 16].element;
  return words[0] | uint64_t{words[1]} << 32;
}

uint64_t thread_pointer() {
  uint64_t pointer = 0;
  asm("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}
#else
uint64_t register_of(const ucontext_t& /*context*/, uint64_t /*number*/) { return 0; }
uint64_t thread_pointer() { return 0; }
#endif

/// Gives the bytes that it got, which end where the mapping does.
size_t copy_safely(void* to, uint64_t address, size_t size) {
  constexpr size_t page = 4096;
  const size_t first = std::min(size, page - address % page);
  const iovec local{to, size};
  const std::array<iovec, 2> remote{
      {{reinterpret_cast<void*>(address), first}, {reinterpret_cast<void*>(address + first), size - first}}};
  return std::max(0L, process_vm_readv(getpid(), &local, 1, remote.data(), remote.size(), 0));
}

uint64_t combined(VariableStep step, uint64_t left, uint64_t right) {
  const auto signed_left = static_cast<int64_t>(left), signed_right = static_cast<int64_t>(right);
  switch (step) {
    case VariableStep::plus:
      return left + right;
    case VariableStep::minus:
      return left - right;
    case VariableStep::times:
      return left * right;
    case VariableStep::divide:
      return signed_right == 0 ? 0 : signed_right == -1 ? -left : signed_left / signed_right;
    case VariableStep::modulo:
      return right == 0 ? 0 : left % right;
    case VariableStep::bit_and:
      return left & right;
    case VariableStep::bit_or:
      return left | right;
    case VariableStep::bit_xor:
      return left ^ right;
    case VariableStep::shift_left:
      return right < 64 ? left << right : 0;
    case VariableStep::shift_right:
      return right < 64 ? left >> right : 0;
    case VariableStep::shift_signed:
      return signed_left >> std::min<uint64_t>(right, 63);
    case VariableStep::equal:
      return left == right ? 1 : 0;
    default:
      return signed_left < signed_right ? 1 : 0;
  }
}

/// The stack is a ring, so that no program can leave it.
class StackMachine {
 public:
  StackMachine(const ucontext_t& context, uintptr_t bias, std::span<const uint8_t> steps)
      : context_(context), bias_(bias), steps_(steps), in_(steps) {}

  uint64_t& below(uint64_t depth) { return stack_[(top_ - depth) % stack_.size()]; }
  void push(uint64_t word) { stack_[++top_ % stack_.size()] = word; }

  void skip_to_pause() {
    for (bool has_paused = false; !has_paused && !in_.at_end(); in_.number())
      has_paused = static_cast<VariableStep>(in_.number()) == VariableStep::pause;
  }

  Failure run(bool stops_at_pause) {
    if (steps_.empty()) return UnknownValue::optimised_away;
    for (size_t done = 0; !in_.at_end(); ++done) {
      const auto step = static_cast<VariableStep>(in_.number());
      const uint64_t number = in_.number();
      if (step == VariableStep::pause && stops_at_pause) break;
      if (done > format::most_variable_steps) return UnknownValue::unreadable;
      if (const Failure failure = take(step, number)) return failure;
    }
    return {};
  }

 private:
  uint64_t pop() { return stack_[top_-- % stack_.size()]; }

  void jump(uint64_t target) {
    in_ = format::ByteReader(steps_);
    for (uint64_t number = 0; number < 2 * target && !in_.at_end(); ++number) in_.number();
  }

  Failure take(VariableStep step, uint64_t number) {
    switch (step) {
      case VariableStep::constant:
        push(number);
        break;
      case VariableStep::in_module:
        push(bias_ + number);
        break;
      case VariableStep::in_thread:
        below(0) += thread_pointer() + number;
        break;
      case VariableStep::from_register:
        push(register_of(context_, number));
        break;
      case VariableStep::load: {
        const uint64_t address = std::exchange(below(0), 0);
        if (number > sizeof address || copy_safely(&below(0), address, number) != number)
          return UnknownValue::unreadable;
        break;
      }
      case VariableStep::sign_extend:
        below(0) = combined(VariableStep::shift_signed,
                            combined(VariableStep::shift_left, below(0), 64 - number), 64 - number);
        break;
      case VariableStep::keep:
        slots_[number % slots_.size()] = pop();
        break;
      case VariableStep::fetch:
        push(slots_[number % slots_.size()]);
        break;
      case VariableStep::pick:
        push(below(number));
        break;
      case VariableStep::drop:
        pop();
        break;
      case VariableStep::swap:
        std::swap(below(0), below(1));
        break;
      case VariableStep::rotate:
        std::swap(below(0), below(1));
        std::swap(below(1), below(2));
        break;
      case VariableStep::jump:
        jump(number);
        break;
      case VariableStep::jump_if:
        if (pop() != 0) jump(number);
        break;
      case VariableStep::require:
        if (pop() == 0) return static_cast<UnknownValue>(number);
        break;
      case VariableStep::pause:
        break;
      default: {
        const uint64_t right = pop();
        below(0) = combined(step, below(0), right);
      }
    }
    return {};
  }

  const ucontext_t& context_;
  uintptr_t bias_;
  std::span<const uint8_t> steps_;
  format::ByteReader in_;
  std::array<uint64_t, 32> stack_{};
  std::array<uint64_t, format::variable_slots> slots_{};
  size_t top_ = 0;
};

Failure take_text(StackMachine& machine, bool is_padded, std::span<char> text) {
  const size_t wanted = std::min<uint64_t>(machine.below(0), text.size() - 1);
  size_t size = copy_safely(text.data(), machine.below(1), wanted);
  if (size == 0 && wanted > 0) return UnknownValue::unreadable;
  while (is_padded && size > 0 && text[size - 1] == ' ') --size;
  text[size] = '\0';
  return {};
}

rankscope_value number_of(VariableType type, uint64_t bits) {
  if (type == VariableType::float_32)
    return {.type = RANKSCOPE_REAL, .real = std::bit_cast<float>(static_cast<uint32_t>(bits))};
  if (type == VariableType::float_64) return {.type = RANKSCOPE_REAL, .real = std::bit_cast<double>(bits)};
  if (type == VariableType::unsigned_integer && bits > INT64_MAX)
    return {.type = RANKSCOPE_REAL, .real = static_cast<double>(bits)};
  return {.type = RANKSCOPE_INTEGER, .integer = static_cast<int64_t>(bits)};
}

}  // namespace

Values Variables::read(const Probe& probe, const ucontext_t& context, bool at_end) {
  constexpr uint64_t instruction_register = 16;
  const uint64_t here = register_of(context, instruction_register) - probe.bias;
  if (!at_end) entry_ = here;
  size_t count = 0, held_count = 0;
  for (format::ByteReader in(probe.plan.variables);
       !in.at_end() && std::max(count, held_count) < values_.size();) {
    const std::string_view name = in.text();
    const auto moment = static_cast<VariableMoment>(in.number());
    const uint64_t offset = in.number();
    const auto type = static_cast<VariableType>(in.number());
    const auto steps = in.bytes(in.number());
    const bool is_held = moment == VariableMoment::held;
    if (!name.ends_with('\0') || (!is_held && at_end != (moment == VariableMoment::end)) ||
        (offset != 0 && offset != (is_held ? entry_ : here)))
      continue;
    StackMachine machine(context, probe.bias, steps);
    Failure failure;
    if (is_held) {
      Held& held = held_[held_count++];
      if (!at_end) {
        held.failure = machine.run(true);
        held.words = {machine.below(1), machine.below(0)};
        continue;
      }
      failure = held.failure;
      machine.skip_to_pause();
      for (const uint64_t word : held.words) machine.push(word);
    }
    if (!failure) failure = machine.run(false);
    const bool is_text = type == VariableType::text || type == VariableType::padded_text;
    if (!failure && is_text) failure = take_text(machine, type == VariableType::padded_text, texts_[count]);
    values_[count] = failure   ? rankscope_value{.type = static_cast<int>(format::ProbeValueType::unknown),
                                                 .integer = static_cast<int64_t>(*failure)}
                     : is_text ? rankscope_value{.type = RANKSCOPE_TEXT, .text = texts_[count].data()}
                               : number_of(type, machine.below(0));
    values_[count++].name = name.data();
  }
  return std::span(values_).first(count);
}

}  // namespace rankscope::recorder::probes
