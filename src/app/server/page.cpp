// The viewer's page, assembled into the program.

#include "app/server/page.hpp"

#ifdef RANKSCOPE_PAGE
asm(".pushsection .rodata\n"
    ".global rankscope_page\n"
    "rankscope_page: .incbin \"" RANKSCOPE_PAGE
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" const char rankscope_page[];
#else
constexpr const char* rankscope_page = "";
#endif

std::string_view rankscope::server::embedded_page() { return rankscope_page; }
