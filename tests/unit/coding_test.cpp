// Numbers and tuples as logs hold them, and the recorder's hash map.
#include <map>
#include <random>

#include "format/tuple_coding.hpp"
#include "recorder/core/word_map.hpp"
#include "support/property.hpp"

namespace rankscope::test {
namespace {

using Bytes = std::vector<uint8_t>;

TEST(Varint, IsLeb128) {
  Bytes bytes(format::max_varint_size);
  bytes.resize(format::put(bytes.data(), 624'485) - bytes.data());
  EXPECT_EQ(bytes, (Bytes{0xe5, 0x8e, 0x26}));
  EXPECT_EQ(format::zigzag(-1), 1U);
  EXPECT_EQ(format::zigzag(1), 2U);
  EXPECT_EQ(format::unzigzag(UINT64_MAX), INT64_MIN);
}

TEST(Varint, IsTheSameWithoutBranches) {
  for (int bits = 0; bits < 64; ++bits)
    for (const uint64_t value :
         {(uint64_t{1} << bits) - 1, uint64_t{1} << bits, 0xa5c3'96e1'5a3c'691e >> bits}) {
      Bytes plain(format::max_varint_size), even = plain;
      plain.resize(format::put(plain.data(), value) - plain.data());
      even.resize(format::put_evenly(even.data(), value) - even.data());
      EXPECT_EQ(even, plain) << value;
    }
}

TEST(Varint, CutAndEndlessNumbersFail) {
  for (const Bytes& bytes : {Bytes(), Bytes{0x80}, Bytes(11, 0xff)}) {
    format::ByteReader in(bytes);
    EXPECT_EQ(in.number(), 0U);
    EXPECT_TRUE(in.failed());
  }
}

TEST(TupleCoding, ReadsBackWhatWasWrittenAsSlotsAreReused) {
  std::mt19937_64 random(1);
  const auto any = [&](uint64_t values) { return static_cast<int64_t>(random() % values); };
  const auto writer = std::make_unique<format::TupleWriter>();
  format::TupleReader reader;
  std::vector<format::Tuple> slots(format::tuple_slots);
  size_t literals = 0;
  constexpr size_t count = 50'000;
  for (size_t i = 0; i < count; ++i) {
    format::Tuple tuple{.site = any(4) * 128, .operation = any(3), .peer = any(20) - 4, .bytes = any(30)};
    if (any(50) == 0) tuple.tag = tuple.received = any(2) == 0 ? INT64_MIN : INT64_MAX;
    std::array<uint8_t, format::max_tuple_size> bytes{};
    format::ByteReader in({bytes.data(), writer->put_reference(bytes.data(), tuple)});
    const uint64_t code = in.number();
    ASSERT_TRUE(tuple ==
                (code > 0 ? slots.at(code - 1) : slots[literals++ % slots.size()] = reader.literal(in)));
    ASSERT_TRUE(in.at_end() && !in.failed());
  }
  EXPECT_GT(literals, 2 * format::tuple_slots);
  EXPECT_LT(literals, count * 3 / 4);
}

TEST(WordMap, AgreesWithStdMap) {
  check_property(50, [] {
    recorder::WordMap<int> words;
    std::map<uint64_t, int> model;
    // Squares collide under a multiplicative hash, which spreads plain counting numbers perfectly.
    const auto key_of = [](uint64_t number) { return number * number * 64; };
    const int keys = pick(1, 200);
    for (int step = 0; step < 400; ++step) {
      const uint64_t key = key_of(pick(1, keys));
      if (pick(0, 2) == 0) {
        words.erase(key);
        model.erase(key);
      } else {
        words.set(key, model[key] = step);
      }
    }
    std::map<uint64_t, int> held;
    for (int number = 0; number <= keys; ++number)
      if (const int* value = words.find(key_of(number))) held[key_of(number)] = *value;
    words.clear();
    RC_ASSERT(held == model);
  });
}

}  // namespace
}  // namespace rankscope::test
