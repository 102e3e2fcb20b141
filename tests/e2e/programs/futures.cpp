// The main thread waits in each of C++'s ways from "NAME_from" until "NAME_until".
#include <chrono>
#include <cstdio>
#include <future>
#include <latch>
#include <shared_mutex>
#include <thread>

namespace {

void note(const char* name) {
  const double now =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  std::fprintf(stderr, "measured %s 0 %.6f %.6f\n", name, now, now);
}

void delay(const char* name) {
  std::this_thread::sleep_for(std::chrono::milliseconds(600));
  note(name);
}

}  // namespace

[[gnu::flatten]] int main() {
  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  std::latch latch(1);
  std::shared_mutex mutex;
  const std::jthread late([&] {
    const std::unique_lock lock(mutex);
    delay("future_until");
    promise.set_value();
    delay("latch_until");
    latch.count_down();
    delay("lock_until");
  });
  note("future_from");
  future.wait();  // @future
  note("latch_from");
  latch.wait();  // @latch
  note("lock_from");
  const std::shared_lock lock(mutex);  // @lock
}
