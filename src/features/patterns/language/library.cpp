// The set of known patterns, and the ties that `use` makes between them.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "features/patterns/language/syntax.hpp"

// The text of library.pattern, with a zero after it.
asm(".pushsection .rodata\n"
    "rankscope_pattern_library: .incbin \"" RANKSCOPE_PATTERN_LIBRARY
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" const char rankscope_pattern_library[];

namespace rankscope::patterns {
namespace {

constexpr int most_use_depth = 16;
constexpr size_t most_parameters = 128;

/// Ties each `use` of a file to its pattern, which may be anywhere in that file or known from before.
class Resolver {
 public:
  Resolver(const std::vector<Pattern>& parsed, const std::vector<Pattern>& known) : known_(known) {
    for (const Pattern& each : parsed) unresolved_[each.name] = each.definition;
  }

  void resolve(const std::string& name) {
    const auto entry = unresolved_.extract(name);
    if (!entry) return;
    chain_.push_back(name);
    resolve(*entry.mapped(), entry.mapped()->body);
    chain_.pop_back();
  }

 private:
  void resolve(Definition& definition, Body& body) {
    for (Statement& statement : body) {
      definition.has_block |= statement.is_block;
      if (statement.kind == Statement::Kind::use) resolve_use(definition, statement);
      if (statement.kind == Statement::Kind::param) declare(definition, {statement.name, &statement, true});
      if (statement.kind == Statement::Kind::grid) {
        declare(definition, {"shape", &statement, true});
        if (!statement.periodic) declare(definition, {"periodic", &statement, true});
      }
      for (Body& inner : statement.bodies) resolve(definition, inner);
    }
  }

  void resolve_use(Definition& user, Statement& use) {
    const auto fail = [&](std::string_view cause) { user.source->fail(use.name_at, cause); };
    const auto found = std::ranges::find(known_, use.name, &Pattern::name);
    if (found == known_.end())
      fail(fmt::format("unknown pattern '{}'{}", use.name, suggestion(use.name, names_of(known_))));
    if (std::ranges::find(chain_, use.name) != chain_.end())
      fail(fmt::format("'{}' uses itself{}; recursion is not allowed", use.name,
                       use.name == user.name ? "" : fmt::format(" through '{}'", user.name)));
    const Definition& used = *found->definition;
    if (chain_.size() <= most_use_depth) resolve(use.name);
    if (chain_.size() > most_use_depth || used.depth >= most_use_depth)
      fail(fmt::format("'use' is nested more than {} deep", most_use_depth));
    if (used.has_block && use.inside_block)
      fail(fmt::format("'{}' has an 'optional' or 'repeat', and these do not nest", use.name));

    use.used = found->definition;
    user.depth = std::max(user.depth, used.depth + 1);
    user.has_block |= used.has_block;
    std::vector<Declared> open = used.parameters;
    for (Argument& argument : use.arguments) bind(*user.source, used, argument, open);
    for (const Declared& parameter : open) declare(user, {parameter.name, parameter.statement, false});
  }

  /// Takes the parameters that `argument` gives out of `open`. A pattern's own hide those that it inherits.
  static void bind(const Source& source, const Definition& used, Argument& argument,
                   std::vector<Declared>& open) {
    const std::string& name = argument.name;
    if (std::ranges::count(used.parameters, name, &Declared::name) == 0)
      source.fail(argument.at, fmt::format("'{}' has no parameter '{}'{}", used.name, name,
                                           suggestion(name, names_of(used.parameters))));
    const bool has_own = std::ranges::any_of(
        used.parameters, [&](const Declared& each) { return each.is_own && each.name == name; });
    const auto is_meant = [&](const Declared& each) { return each.name == name && each.is_own == has_own; };
    for (const Declared& each : open) {
      if (!is_meant(each)) continue;
      if (each.statement->kind == Statement::Kind::grid && name == "shape" && !argument.value.is_text)
        source.fail(argument.value.at, "a shape is a text, such as \"4x2\"");
      argument.targets.push_back(each.statement);
    }
    if (std::erase_if(open, is_meant) == 0)
      source.fail(argument.at, fmt::format("'{}' is given twice", name));
  }

  static void declare(Definition& definition, Declared parameter) {
    for (const Declared& known : definition.parameters)
      if (known.statement == parameter.statement && known.name == parameter.name) return;
    if (definition.parameters.size() == most_parameters)
      definition.source->fail(
          definition.at, fmt::format("'{}' has more than {} parameters", definition.name, most_parameters));
    definition.parameters.push_back(std::move(parameter));
  }

  const std::vector<Pattern>& known_;
  std::map<std::string, std::shared_ptr<Definition>> unresolved_;
  std::vector<std::string> chain_;
};

}  // namespace

Library::Library() {
  add("library.pattern", rankscope_pattern_library);
  for (Pattern& pattern : patterns_) pattern.is_builtin = true;
}

void Library::add(const std::string& file, std::string_view text) {
  const std::vector<Pattern> parsed = parse_patterns(file, text);
  std::vector<Pattern> all = patterns_;
  for (const Pattern& pattern : parsed) {
    const auto earlier = std::ranges::find(all, pattern.name, &Pattern::name);
    if (earlier != all.end() && !earlier->is_builtin)
      pattern.definition->source->fail(pattern.definition->at,
                                       fmt::format("'{}' is already defined in {}", pattern.name,
                                                   printable(earlier->definition->source->file)));
    if (earlier != all.end()) all.erase(earlier);
    all.push_back(pattern);
  }
  Resolver resolver(parsed, all);
  for (const Pattern& each : parsed) resolver.resolve(each.name);
  patterns_ = std::move(all);
}

const Pattern& Library::find(std::string_view name) const {
  const auto found = std::ranges::find(patterns_, lower_case(name), &Pattern::name);
  if (found == patterns_.end())
    throw Error("unknown pattern '{}'{}", printable(name), suggestion(name, names_of(patterns_)));
  return *found;
}

}  // namespace rankscope::patterns
