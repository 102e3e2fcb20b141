#include "support/planned_run.hpp"

#include <random>

#include "support/property.hpp"

namespace rankscope::test {
namespace {

template <class Key>
MessageSets values_of(const std::map<Key, std::set<size_t>>& sets) {
  MessageSets values;
  for (const auto& [key, messages] : sets) values.insert(messages);
  return values;
}

}  // namespace

void PlannedRun::add(int rank, const Exchange& exchange) {
  const auto add_call = [&](std::vector<int> to, std::vector<int> from) {
    Exchange& call = ranks_[rank].plan.emplace_back(exchange);
    call.to = std::move(to);
    call.from = std::move(from);
  };
  const auto nth = [](const std::vector<int>& peers, size_t n) -> int {
    return n < peers.size() ? peers[n] : format::null_process;
  };
  if (exchange.form == Form::nonblocking) {
    add_call(exchange.to, exchange.from);
  } else if (exchange.form == Form::sendrecv) {
    for (size_t n = 0; n < std::max(exchange.to.size(), exchange.from.size()); ++n)
      add_call({nth(exchange.to, n)}, {nth(exchange.from, n)});
  } else {
    for (const int peer : exchange.to) add_call({peer}, {});
    for (const int peer : exchange.from) add_call({}, {peer});
  }
}

Trace PlannedRun::run() {
  std::minstd_rand random(pick(1, 1'000'000));
  for (bool moved = true; std::exchange(moved, false);) {
    for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
      Process& process = ranks_[rank];
      if (process.plan.empty()) continue;
      const Exchange& exchange = process.plan.front();
      if (!std::exchange(process.has_sent, true)) {
        process.now += 1us * (1 << random() % 10);
        send(rank, exchange);
        moved = true;
      }
      const Moment enter = process.now;
      if (!receive(rank, exchange)) continue;
      record(rank, exchange, enter);
      process.plan.pop_front();
      process.has_sent = false;
      moved = true;
    }
  }
  for (const Process& process : ranks_) RC_ASSERT(process.plan.empty());
  return builder_.build();
}

PlannedRun::Mailbox& PlannedRun::mailbox(int source, int destination, const Exchange& exchange) {
  return mailboxes_[{source, destination, exchange.tag, exchange.on}];
}

void PlannedRun::send(int rank, const Exchange& exchange) {
  Process& process = ranks_[rank];
  if (exchange.form == Form::nonblocking) process.ops += exchange.from.size();
  for (const int peer : exchange.to) {
    const OpId op(process.ops++);
    if (peer < 0) continue;
    mailbox(rank, peer, exchange).emplace_back(sent.size(), process.now + 1us);
    sent.push_back({rank, peer, exchange.tag, exchange.line, exchange.label, op, process.steps++});
  }
  if (exchange.form != Form::nonblocking) process.ops += exchange.from.size();
}

bool PlannedRun::receive(int rank, const Exchange& exchange) {
  for (const int peer : exchange.from)
    if (peer >= 0 && std::ssize(mailbox(peer, rank, exchange)) < std::ranges::count(exchange.from, peer))
      return false;
  Process& process = ranks_[rank];
  for (const int peer : exchange.from) {
    if (peer < 0) continue;
    const auto [message, arrival] = mailbox(peer, rank, exchange).front();
    mailbox(peer, rank, exchange).pop_front();
    sent[message].receive_step = process.steps++;
    process.now = std::max(process.now, arrival);
  }
  return true;
}

void PlannedRun::record(int rank, const Exchange& exchange, Moment enter) {
  const auto with = [&](int peer) {
    return Message{.to = peer, .tag = exchange.tag, .bytes = exchange.bytes, .on = exchange.on};
  };
  const std::string line = std::to_string(exchange.line);
  RankScript& script = builder_.rank(rank).at("plan.c:" + line, "function_" + line);
  const Moment leave = ranks_[rank].now;
  if (exchange.form == Form::nonblocking) {
    for (const int peer : exchange.from) script.irecv(enter, with(peer));
    for (const int peer : exchange.to) script.isend(enter, with(peer));
    script.waitall(enter, leave);
  } else if (exchange.form == Form::sendrecv) {
    script.sendrecv(enter, leave, with(exchange.to[0]), with(exchange.from[0]));
  } else if (exchange.to.empty()) {
    script.recv(enter, leave, with(exchange.from[0]));
  } else {
    script.send(enter, with(exchange.to[0]));
  }
}

MessageSets PlannedRun::labelled() const {
  std::map<int, std::set<size_t>> sets;
  for (size_t message = 0; message < sent.size(); ++message)
    if (sent[message].label >= 0) sets[sent[message].label].insert(message);
  return values_of(sets);
}

MessageSets PlannedRun::found(const patterns::EventGraph& graph, const patterns::Matches& matches) const {
  std::map<uint32_t, std::set<size_t>> sets;
  for (size_t message = 0; message < sent.size(); ++message) {
    const auto owner = matches.owners.at(graph.item_of(sent[message].source, sent[message].op));
    if (owner.exists() && !matches.instances[owner].broken) sets[owner].insert(message);
  }
  return values_of(sets);
}

}  // namespace rankscope::test
