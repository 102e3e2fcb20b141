#include "trace/model/packed.hpp"

namespace rankscope {

void Calls::reserve(size_t rows) {
  for (NarrowColumn* column : {&enters_, &lengths_, &sites_, &marks_}) column->reserve(rows);
}

/// With room to spare, since each of many threads may begin before the last.
void Calls::lower_origin(Time time) {
  const uint64_t needed = origin_ - time;
  const uint64_t by =
      needed + std::min<uint64_t>(std::max(needed, enters_[0]), static_cast<uint64_t>(time) - INT64_MIN);
  for (size_t row = 0; row < size(); ++row) enters_.set(row, enters_[row] + by);
  origin_ -= by;
}

void Ops::reserve(size_t rows) {
  for (NarrowColumn* column : {&posts_, &dones_, &envelopes_, &links_}) column->reserve(rows);
}

}  // namespace rankscope
