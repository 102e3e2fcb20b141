#include "base/serialise.hpp"

namespace rankscope {

void Packer::add_column(const void* bytes, size_t size) {
  write(columns_size_);
  pieces_.push_back({columns_size_, {static_cast<const uint8_t*>(bytes), size}});
  columns_size_ += (size + 7) / 8 * 8;
}

void Packer::write(const NarrowColumn& column) {
  (*this)(column.size(), static_cast<uint8_t>(column.width()));
  if (column.width() > 0) add_column(column.bytes().data(), column.bytes().size());
}

void Packer::copy_columns(uint64_t position, std::span<uint8_t> out) const {
  auto piece = std::ranges::upper_bound(pieces_, position, {}, &Piece::position);
  for (--piece; !out.empty(); ++piece) {
    const uint64_t end = piece + 1 != pieces_.end() ? piece[1].position : columns_size_;
    const auto part = out.first(std::min<uint64_t>(out.size(), end - position));
    const auto bytes =
        piece->bytes.subspan(std::min<uint64_t>(position - piece->position, piece->bytes.size()));
    std::fill(std::copy_n(bytes.begin(), std::min(bytes.size(), part.size()), part.begin()), part.end(), 0);
    position += part.size();
    out = out.subspan(part.size());
  }
}

void Unpacker::read(NarrowColumn& column) {
  const auto size = next<size_t>();
  const auto width = next<uint8_t>();
  column = NarrowColumn::view(width > 0 ? next_column() : nullptr, size, width);
}

}  // namespace rankscope
