// Writes a trace of a chosen shape and size, without MPI.
#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "generate_shapes.hpp"

int main(int argc, char** argv) {
  using namespace rankscope;
  generate::Parameters parameters;
  std::string folder;
  std::string work = "100us";
  const CLI::Range rank_count(1, 1 << 24);
  const CLI::Range share(0.0, 1000.0);
  CLI::App app("Writes a trace of a chosen shape and size, without MPI");
  app.option_defaults()->always_capture_default();
  app.add_option("-o,--output", folder, "The trace to make")->required();
  app.add_option("--shape", parameters.shape, show_list(generate::shape_names(), "or"));
  app.add_option("--ranks", parameters.ranks)->check(rank_count);
  app.add_option("--iterations", parameters.iterations)->check(CLI::NonNegativeNumber);
  app.add_option("--bytes", parameters.bytes, "Size of each message")->check(CLI::NonNegativeNumber);
  app.add_option("--work", work, "Computation of one rank in one iteration");
  app.add_option("--imbalance", parameters.imbalance, "Extra share of work on the last rank")->check(share);
  app.add_option("--noise", parameters.noise, "Largest random extra share of work")->check(share);
  app.add_option("--seed", parameters.seed, "Of the noise");
  app.add_option("--ranks-per-file", parameters.ranks_per_file)->check(rank_count);
  app.add_flag("--deadlock", parameters.deadlock, "End with each rank waiting for the next");
  try {
    app.parse(argc, argv);
    parameters.work = parse_time(work, "--work");
    const auto calls = static_cast<int64_t>(generate::write_trace(folder, parameters));
    fmt::print("{}: {} on {}\n", folder, show_count(calls, "call"), show_count(parameters.ranks, "rank"));
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : 2;
  } catch (const Error& problem) {
    fmt::print(stderr, "error: {}\n", problem.what());
    return 2;
  }
}
