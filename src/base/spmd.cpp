#include "base/spmd.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "base/error.hpp"

namespace rankscope::spmd {
namespace {

struct Membership {
  Transport transport;
  std::atomic<int> alone = 0;
  bool has_ended = false;
  std::optional<std::string> first_problem;
  std::vector<Path> folders;
};

Membership membership;

/// A list that only grows, so that a signal handler can walk it.
struct Leftover {
  std::string path;
  const Leftover* next;
};
std::atomic<const Leftover*> leftovers;

void remove_leftovers() {
  for (const Leftover* file = leftovers; file != nullptr; file = file->next) unlink(file->path.c_str());
}

void end_by_signal(int number) {
  remove_leftovers();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

enum class Reason : uint64_t { meets, leaves, fails };

/// Members may come for different reasons, so that one that fails leaves none waiting.
std::vector<std::string> meet(Reason reason, std::string_view own) {
  struct Notice {
    Reason reason;
    uint64_t size;
  };
  const Transport& transport = membership.transport;
  const Notice notice{reason, own.size()};
  std::vector<uint64_t> sizes(transport.size, sizeof notice);
  std::vector<Notice> notices(transport.size);
  std::memcpy(notices.data(),
              transport.gather({reinterpret_cast<const char*>(&notice), sizeof notice}, sizes).data(),
              notices.size() * sizeof notice);
  for (size_t member = 0; member < sizes.size(); ++member) sizes[member] = notices[member].size;
  const std::string all = transport.gather(own, sizes);
  std::vector<std::string> parts;
  size_t position = 0;
  for (const Notice& given : notices) {
    parts.push_back(all.substr(position, given.size));
    position += given.size;
    membership.has_ended = membership.has_ended || given.reason != Reason::meets;
    if (given.reason == Reason::fails && !membership.first_problem) membership.first_problem = parts.back();
  }
  return parts;
}

}  // namespace

void join(Transport transport) {
  membership.transport = std::move(transport);
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(number, end_by_signal) == SIG_IGN) std::signal(number, SIG_IGN);
}

std::optional<std::string> leave(const std::optional<std::string>& problem) {
  if (membership.transport.size == 1) return problem;
  if (!membership.has_ended) meet(problem ? Reason::fails : Reason::leaves, problem.value_or(""));
  remove_leftovers();
  return membership.first_problem;
}

Alone::Alone() { ++membership.alone; }
Alone::~Alone() { --membership.alone; }

size_t size() { return membership.alone > 0 ? 1 : membership.transport.size; }
size_t member() { return membership.alone > 0 ? 0 : membership.transport.member; }

Share share_of(size_t count, size_t member) {
  const auto first_of = [&](size_t one) { return (count * one + size() - 1) / size(); };
  return {first_of(member), first_of(member + 1)};
}

std::vector<std::string> gather(std::string own) {
  std::vector<std::string> parts;
  if (size() == 1) {
    parts.push_back(std::move(own));
    return parts;
  }
  parts = meet(Reason::meets, own);
  if (!membership.has_ended) return parts;
  if (!membership.first_problem)
    membership.first_problem =
        "the processes went different ways; did all get the same arguments and files?\n";
  throw Ended();
}

void together(const std::function<void()>& work) {
  if (size() == 1) return work();
  std::string problem;
  try {
    const Alone alone;
    work();
  } catch (const Error& error) {
    problem = error.what();
  }
  for (const std::string& given : gather(problem))
    if (!given.empty()) throw Error("{}", given);
}

void use_folders(std::vector<Path> folders) {
  if (size() > 1) membership.folders = std::move(folders);
}
const std::vector<Path>& folders() { return membership.folders; }

void remove_at_end(const Path& file) { leftovers = new Leftover{file, leftovers}; }

}  // namespace rankscope::spmd
