#include "features/patterns/language/builtin.hpp"

// The text of library.pattern, with a zero after it.
asm(".pushsection .rodata\n"
    ".global rankscope_pattern_library\n"
    "rankscope_pattern_library: .incbin \"" RANKSCOPE_PATTERN_LIBRARY
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" const char rankscope_pattern_library[];

std::string_view rankscope::patterns::builtin_text() { return rankscope_pattern_library; }
