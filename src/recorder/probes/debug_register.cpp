#include "recorder/probes/debug_register.hpp"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/core/files.hpp"
#include "recorder/core/support.hpp"

namespace rankscope::recorder::probes {
namespace {

perf_event_attr breakpoint(DebugRegister::On on, uintptr_t address) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_BREAKPOINT;
  attr.bp_type = on == DebugRegister::On::access ? HW_BREAKPOINT_RW : HW_BREAKPOINT_X;
  attr.bp_addr = address;
  attr.bp_len = on == DebugRegister::On::access ? sizeof(char) : sizeof(long);
  attr.sample_period = 1;
  attr.disabled = on == DebugRegister::On::nothing ? 1 : 0;
  attr.exclude_kernel = attr.exclude_hv = 1;
  return attr;
}

}  // namespace

bool DebugRegister::open(int thread, int signal) {
  perf_event_attr attr = breakpoint(On::nothing, reinterpret_cast<uintptr_t>(&breakpoint));
  const auto event =
      static_cast<int>(syscall(SYS_perf_event_open, &attr, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (event < 0) return false;
  *this = {};
  descriptor_ = out_of_the_way(event);
  const f_owner_ex owner{F_OWNER_TID, thread};
  if (ioctl(descriptor_, PERF_EVENT_IOC_ID, &id_) == 0 &&
      ioctl(descriptor_, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) == 0 &&
      fcntl(descriptor_, F_SETOWN_EX, &owner) == 0 && fcntl(descriptor_, F_SETSIG, signal) == 0 &&
      fcntl(descriptor_, F_SETFL, O_ASYNC) == 0)
    return true;
  const KeepErrno keep;
  close();
  return false;
}

void DebugRegister::set(On on, uintptr_t address) {
  if (on == on_ && (on == On::nothing || address == address_)) return;
  on_ = on;
  address_ = address;
  perf_event_attr attr = breakpoint(on, address);
  ioctl(descriptor_, on == On::nothing ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
        on == On::nothing ? nullptr : &attr);
}

/// Programs may close or reuse descriptors that they never opened.
bool DebugRegister::is_still_ours() const {
  uint64_t id = 0;
  return descriptor_ >= 0 && ioctl(descriptor_, PERF_EVENT_IOC_ID, &id) == 0 && id == id_;
}

void DebugRegister::disable() const {
  if (is_still_ours()) ioctl(descriptor_, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t DebugRegister::traps() const {
  uint64_t count = 0;
  if (is_still_ours()) syscall(SYS_read, descriptor_, &count, sizeof count);
  return count;
}

void DebugRegister::close() {
  if (is_still_ours()) syscall(SYS_close, descriptor_);
  descriptor_ = -1;
}

}  // namespace rankscope::recorder::probes
