// Names of functions as sentences and tables show them.
#include "base/names.hpp"

#include <gtest/gtest.h>

#include "trace/symbols/demangle.hpp"

namespace rankscope::test {
namespace {

TEST(Names, LoseTheirTypesAndArguments) {
  for (const auto& [whole, brief] : std::initializer_list<std::pair<const char*, const char*>>{
           {"void ns::Grid<int>::swap(int) const", "ns::Grid::swap"},
           {"(anonymous namespace)::step(double*) [clone .isra.0]", "step"},
           {"Field<std::less<int> >::operator()(int) &&", "Field::operator()"},
           {"std::ostream& operator<< <int>(std::ostream&, Box<int> const&)", "operator<<"},
           {"bool operator><int>(Box<int>, Box<int>)", "operator>"},
           {"Box<int>::operator bool() const", "Box::operator bool"},
           {"void apply<Box::operator<, 2>(int)", "apply"},
           {"solve(int)::{lambda(int)#1}::operator()(int) const", "solve::{lambda#1}::operator()"},
           {"decltype ((a)<(b)) least<int>(int, int)", "least"},
           {"label[abi:cxx11](int)", "label"},
           {"run<0, 1, Box<2> >", "run"}})
    EXPECT_EQ(short_function(whole), brief) << whole;
}

TEST(Names, ThatAreNotOfCppStay) {
  for (const char* name :
       {"<module>", "(asleep)", "!$omp parallel (a.c:3)", "Memcpy HtoD (Pageable -> Device)",
        "int main (void)", "x < 3", "a<b", "halo::exchange", "main ()", ""})
    EXPECT_EQ(short_function(name), name);
}

TEST(Names, OfAnyLengthComeOutShort) {
  for (const int arguments : {10, 2'000, 100'000}) {
    const std::string mangled = "_ZN7physics6kernelI" + std::string(arguments, 'd') + "EEvi";
    EXPECT_EQ(short_function(demangled(mangled)), "physics::kernel") << arguments;
  }
  EXPECT_LT(short_function(std::string(5000, 'x')).size(), 200U);
}

}  // namespace
}  // namespace rankscope::test
