#include "app/doctor/doctor.hpp"

#include <fmt/core.h>

#include <array>

#include "app/doctor/checks.hpp"
#include "base/text.hpp"

namespace rankscope::doctor {
namespace {

struct Area {
  std::string name;
  std::string title;
  Checks checks;
};

const char* status_name(Status status) {
  constexpr std::array names = {"ok", "limited", "failed"};
  return names[static_cast<size_t>(status)];
}

Table data_table(const std::vector<Area>& areas) {
  Table table{.name = "checks",
              .title = "Checks",
              .fields = {{"area"}, {"check"}, {"status"}, {"found"}, {"advice"}},
              .in_text = false};
  for (const Area& area : areas)
    for (const Check& check : area.checks)
      table.rows.push_back(
          {area.name, check.name, status_name(check.status), check.found, text_or_null(check.advice)});
  return table;
}

Listing area_listing(const Area& area) {
  Listing listing{area.title};
  for (const Check& check : area.checks) {
    listing.text +=
        fmt::format("{:<8} {}: {}\n", status_name(check.status), check.name, printable(check.found));
    if (!check.advice.empty())
      listing.text += fmt::format("{:<8} {}.\n", "", printable(capitalised(check.advice)));
  }
  return listing;
}

std::vector<std::string> names_with(const std::vector<Area>& areas, Status status) {
  std::vector<std::string> names;
  for (const Area& area : areas)
    for (const Check& check : area.checks)
      if (check.status == status) names.push_back(check.name);
  return names;
}

std::string verdict(const std::vector<Area>& areas) {
  if (const auto failed = names_with(areas, Status::failed); !failed.empty())
    return fmt::format("Recording cannot work here: see {}.", show_list(failed));
  const auto limited = names_with(areas, Status::limited);
  return limited.empty() ? "Recording can work here, and nothing is limited."
                         : fmt::format("Recording can work here, with limits: see {}.", show_list(limited));
}

}  // namespace

Report examine_host(const Path& folder) {
  const std::vector<Area> areas = {
      {"mpi", "MPI", check_mpis()},          {"clock", "Clocks", check_clocks()},
      {"perf", "Perf events", check_perf()}, {"storage", "The trace's file system", check_storage(folder)},
      {"limits", "Limits", check_limits()},  {"build", "Optional parts", check_parts()}};
  Report report{.command = "doctor",
                .summary = {verdict(areas)},
                .tables = {data_table(areas)},
                .check_failed = !names_with(areas, Status::failed).empty()};
  for (const Area& area : areas) report.listings.push_back(area_listing(area));
  return report;
}

}  // namespace rankscope::doctor
