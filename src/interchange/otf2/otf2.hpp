// OTF2 archives, as Score-P and EZTrace write them and Vampir and Scalasca read them.
#pragma once

#include "interchange/common/format.hpp"

namespace rankscope {

InputFormat otf2_input();
OutputFormat otf2_output();

namespace otf2 {

// These two need libotf2.
Trace read_archive(const Path& anchor);
std::vector<std::string> write_archive(const Trace& trace, const Selection& selection, const Path& folder);

}  // namespace otf2
}  // namespace rankscope
