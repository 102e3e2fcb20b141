#include "interchange/simgrid/simgrid.hpp"

#include <fmt/core.h>

#include <fstream>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "interchange/simgrid/actions.hpp"

namespace rankscope {
namespace {

constexpr std::string_view simgrid_script = R"sh(#!/bin/sh
# Replays this export of rankscope's with SimGrid. Any arguments go to smpirun.
cd "$(dirname "$0")" || exit
exec smpirun -np {} -platform platform.xml -hostfile hostfile -replay trace.txt "$@"
)sh";

constexpr std::string_view simgrid_platform = R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- An illustrative network. At a speed of 1Gf, computation takes as long as it did when recorded. -->
<platform version="4.1">
  <cluster id="cluster" prefix="node-" suffix="" radical="0-{}" core="{}" speed="1Gf"
           bw="12.5GBps" lat="500ns" loopback_bw="10GBps" loopback_lat="200ns"/>
</platform>
)";

void write_simgrid_file(const Path& path, std::string_view text) {
  std::ofstream file(path);
  if (!(file << text).flush()) throw Error("{}: cannot write", path.string());
}

/// Ranks share a node as they did when recorded. One whose host is unknown has its own.
void write_platform(const Trace& trace, const Selection& selection, const Path& folder) {
  std::map<std::string, size_t> nodes;
  std::vector<int> loads;
  std::string hostfile;
  for (const int rank : selection.ranks()) {
    const std::string& host = trace.ranks[rank].host;
    const size_t node = host.empty() ? loads.size() : nodes.try_emplace(host, loads.size()).first->second;
    if (node == loads.size()) loads.push_back(0);
    ++loads[node];
    hostfile += fmt::format("node-{}\n", node);
  }
  write_simgrid_file(folder / "hostfile", hostfile);
  write_simgrid_file(folder / "platform.xml",
                     fmt::format(simgrid_platform, loads.size() - 1, std::ranges::max(loads)));
}

std::vector<std::string> write_simgrid(const Trace& trace, const Selection& selection, const Path& folder) {
  create_directories(folder / "ranks");
  const simgrid::Part part(trace, selection);
  simgrid::Losses losses;
  std::string list;
  Progress progress("Writing ranks", selection.ranks().size());
  for (const int rank : selection.ranks()) {
    const std::string name = fmt::format("ranks/{}.txt", part.number_of(rank));
    write_simgrid_file(folder / name, simgrid::actions_of(part, rank, losses));
    list += name + "\n";
    progress.advance(1);
  }
  write_simgrid_file(folder / "trace.txt", list);
  write_platform(trace, selection, folder);
  write_simgrid_file(folder / "run.sh", fmt::format(simgrid_script, selection.ranks().size()));
  permissions(folder / "run.sh", std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);

  std::vector<std::string> warnings;
  losses.left_out.warn("left out of the SimGrid trace", warnings);
  losses.changed.warn("written in another form for SimGrid", warnings);
  return warnings;
}

std::vector<Path> simgrid_files(const Path& folder) {
  if (!read_if_possible(folder / "run.sh").starts_with(simgrid_script.substr(0, simgrid_script.find('.'))))
    return {};
  std::vector<Path> files = {folder / "run.sh", folder / "trace.txt", folder / "hostfile",
                             folder / "platform.xml"};
  for (int rank = 0; exists(folder / fmt::format("ranks/{}.txt", rank)); ++rank)
    files.push_back(folder / fmt::format("ranks/{}.txt", rank));
  return files;
}

}  // namespace

OutputFormat simgrid_output() { return {"simgrid", write_simgrid, simgrid_files}; }

}  // namespace rankscope
