// rankscope(1), in roff.
#include <fmt/core.h>

#include "app/cli/reference.hpp"
#include "app/cli/usage.hpp"

namespace rankscope {
namespace {

constexpr std::string_view manual_opening = R"(.nh
.ad l
.SH NAME
rankscope, rankscope\-mpi \- record an MPI program, and say why it is slow or stuck
.SH SYNOPSIS
.nf
\fBrankscope record\fR [\fB\-o\fR \fIDIR\fR] \fB\-\-\fR mpirun \-n 4 ./app
\fBrankscope\fR \fICOMMAND\fR [\fIOPTION\fR]... \fITRACE\fR...
mpirun \-n \fIK\fR \fBrankscope\-mpi\fR \fICOMMAND\fR [\fIOPTION\fR]... \fITRACE\fR...
.fi
.SH DESCRIPTION
\fBrankscope record\fR runs an unmodified MPI program and writes a trace.
The commands that take the options of every analysis read such a trace, or that of another tool.
Begin with \fBrankscope report\fR, whose findings each name the command to run next.
.PP
\fBrankscope\-mpi\fR shares an analysis out among \fIK\fR processes that see the same file system.
It takes the analyses and their options, and gives the same results, but for times that \fBbalance\fR measures.
.PP
Results go to standard output; progress, warnings and errors go to standard error.
A \fITIME\fR has a unit, as in 1.5s, 20ms or 300us.
Every command takes \fB\-\-help\fR.
)";

constexpr std::string_view manual_closing = R"(.SH EXIT STATUS
0 for success, 1 when a check that was asked for fails, and 2 for bad usage or input.
\fBrecord\fR exits as the program did.
.SH ENVIRONMENT
.TP
.B COLUMNS
The width of text, in place of the terminal's.
.TP
.B RANKSCOPE_MEMORY
The megabytes of private memory past which large arrays go to a scratch file in TMPDIR; 1000 by default.
A unit may follow, as in 4G.
.TP
.B RANKSCOPE_MPI
The MPI of \fBrankscope\-mpi\fR, where the launcher does not tell: openmpi, mpich or the path of a libmpi.so.
.TP
.B RANKSCOPE_RING_DIR
A local folder for the recorder's rings.
.TP
.B XDG_CACHE_HOME
The index of a read-only trace is kept in the folder rankscope there; ~/.cache by default.
.SH EXAMPLES
.nf
rankscope record \-o run.trace \-\- mpirun \-n 4 ./app
rankscope report run.trace
rankscope waits run.trace \-\-ranks 0\-3 \-\-from 1.5s \-\-format csv
.fi
.SH SEE ALSO
.BR mpirun (1),
.BR srun (1)
.PP
The guides are installed in share/doc/rankscope; begin with README.md.
)";

/// So that what is copied from the page can be typed, and no line is taken for a request.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    if (letter == '-')
      escaped += "\\-";
    else if (letter == '\'')
      escaped += "\\(aq";
    else if (letter == '\\')
      escaped += "\\e";
    else
      escaped += letter;
  }
  return escaped;
}

std::string manual_item(std::string_view label, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(label), roff(text));
}

std::string manual_items(const std::vector<Option>& options) {
  std::string items;
  for (const Option& option : options) items += manual_item(label_of(option), help_of(option));
  return items;
}

std::string manual_section(const Subcommand& subcommand) {
  std::string section = fmt::format(".SS \"rankscope {} {}\"\n{}.\n", roff(subcommand.name),
                                    roff(usage_of(subcommand)), roff(subcommand.help));
  if (is_analysis(subcommand))
    section += "It takes the options of every analysis.\n";
  else if (subcommand.most_operands > 0)
    section += manual_item(subcommand.operand_name, subcommand.operand_help);
  return section + manual_items(own_options(subcommand));
}

}  // namespace

std::string manual_page(const std::vector<Subcommand>& subcommands) {
  std::string page = ".TH RANKSCOPE 1 \"\" \"rankscope " RANKSCOPE_VERSION "\" \"User Commands\"\n";
  page += manual_opening;
  page += ".SH OPTIONS OF EVERY ANALYSIS\n" + manual_items(common_options()) + ".SH COMMANDS\n";
  for (const Subcommand& subcommand : subcommands) page += manual_section(subcommand);
  return page += manual_closing;
}

}  // namespace rankscope
