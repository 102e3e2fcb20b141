// Templates whose mangled names have some 3,000 letters.
#include <mpi.h>

#include <utility>

template <int>
struct ARatherLongNamedTag {};

template <class... Tags>
struct Halo {
  __attribute__((noipa)) void operator()() const {
    MPI_Barrier(MPI_COMM_WORLD);  // @barrier
  }
};

template <int... numbers>
void run(std::integer_sequence<int, numbers...> /*all*/) {
  Halo<ARatherLongNamedTag<numbers>...>()();
}

int main() {
  MPI_Init(nullptr, nullptr);
  run(std::make_integer_sequence<int, 260>());
  MPI_Finalize();
}
