#include "features/mesh/balance/policy.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"

namespace rankscope::balance {
namespace {

double parse_threshold(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  const std::string_view digits = trimmed(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  double value = 0;
  const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool fits =
      problem == std::errc() && end == digits.data() + digits.size() && value >= 0 && value < 1e9;
  if (!fits) throw Error("--policy: '{}' is no imbalance; write imbalance:0.1 or imbalance:10%", text);
  return is_percent ? value / 100 : value;
}

}  // namespace

std::string Policy::name() const {
  if (kind == Kind::every) return fmt::format("every:{}", period);
  if (kind == Kind::imbalance) return fmt::format("imbalance:{:g}", threshold);
  return kind == Kind::never ? "never" : "adaptive";
}

bool Policy::is_due(const Hindsight& past) const {
  if (kind == Kind::every) return past.steps_since >= period;
  if (kind == Kind::imbalance) return past.imbalance > threshold;
  return kind == Kind::adaptive && past.loss > past.cost;
}

Policy parse_policy(std::string_view text) {
  const size_t colon = text.find_first_of(":=");
  const std::string word = lower_case(trimmed(text.substr(0, colon)));
  const std::string_view value = colon == std::string_view::npos ? "" : trimmed(text.substr(colon + 1));
  if (word == "never" && value.empty()) return {};
  if (word == "adaptive" && value.empty()) return {Policy::Kind::adaptive};
  if (word == "every")
    return {Policy::Kind::every, value.empty() ? 1 : parse_integer(value, "--policy every", 1, INT32_MAX)};
  if (word == "imbalance") return {Policy::Kind::imbalance, 1, parse_threshold(value)};
  throw Error("--policy: '{}' is not never, every:K, imbalance:X or adaptive{}", text,
              suggestion(word, {"never", "every", "imbalance", "adaptive"}));
}

}  // namespace rankscope::balance
