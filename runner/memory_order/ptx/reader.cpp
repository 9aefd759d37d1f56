#include "memory_order/ptx/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "memory_order/ptx/source_lines.hpp"

namespace collrun::runner::memory_order {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view digits = "0123456789";
constexpr std::size_t nowhere = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         letter == '$' || letter == '%';
}

std::string_view stripped(std::string_view text) { return trim(text, blanks); }

/// The place of the quote that ends the string which starts at `quote`, or the text's size.
std::size_t end_of_string(std::string_view text, std::size_t quote) {
  std::size_t at = quote + 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

/// Line breaks stay, so that lines keep their numbers.
void blank_comments(std::string& text) {
  for (std::size_t at = text.find_first_of("/\""); at != nowhere; at = text.find_first_of("/\"", at + 1)) {
    if (text[at] == '"') {
      at = end_of_string(text, at);
    } else if (text[at + 1] == '/' || text[at + 1] == '*') {
      const std::size_t end = text[at + 1] == '/' ? text.find('\n', at) : text.find("*/", at + 2);
      const std::size_t stop = end == nowhere ? text.size() : end + (text[end] == '*' ? 2 : 0);
      for (; at < stop; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
      --at;
    }
  }
}

/// The first of `wanted` outside strings and brackets of any kind. A closing bracket that nothing opened counts too.
std::size_t find_outside_brackets(std::string_view text, std::string_view wanted, std::size_t from = 0) {
  std::size_t depth = 0;
  for (std::size_t at = from; at < text.size(); ++at) {
    const char letter = text[at];
    if (is_word_letter(letter)) continue;
    if (depth == 0 && wanted.find(letter) != nowhere) return at;
    if (letter == '"') at = end_of_string(text, at);
    if (letter == '(' || letter == '[' || letter == '{') ++depth;
    if ((letter == ')' || letter == ']' || letter == '}') && depth-- == 0) return at;
  }
  return nowhere;
}

/// Takes pieces off the front of some of a module's text.
class Cursor {
 public:
  Cursor(const Module& module, std::string_view text) : module_(module), rest_(text) {}

  /// Skips blanks, and returns all that is left.
  std::string_view peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
    return rest_;
  }
  std::string_view next_word() { return peek().substr(0, rest_.find_first_of(blanks)); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_line() { return stripped(take(rest_.find('\n'))); }

  /// The place of one of `ends`, which must come.
  std::size_t find(std::string_view ends, std::size_t from = 0) const {
    const std::size_t end = find_outside_brackets(rest_, ends, from);
    if (end == nowhere || ends.find(rest_[end]) == nowhere) {
      module_.refuse(rest_, fmt::format("what starts here has no '{}', or its brackets do not match", ends.front()));
    }
    return end;
  }

 private:
  const Module& module_;
  std::string_view rest_;
};

/// Whether a directive, such as ".entry", stands outside the brackets.
bool has_directive(std::string_view head, std::string_view directive) {
  head = head.substr(0, head.find_first_of("(="));
  const std::size_t at = head.find(directive);
  return at != nowhere && (at + directive.size() == head.size() || !is_word_letter(head[at + directive.size()]));
}

/// The first identifier outside brackets.
std::string_view declared_name(std::string_view head) {
  for (std::size_t from = 0; from < head.size();) {
    const std::size_t open = head.find('(', from);
    const std::vector<std::string_view> names = identifiers_in(head.substr(from, open - from));
    if (!names.empty() || open == nowhere) return names.empty() ? std::string_view() : names.front();
    from = std::min(find_outside_brackets(head, ")", open + 1), head.size()) + 1;
  }
  return {};
}

Declaration read_declaration(const Module& module, Cursor& cursor) {
  using Kind = Declaration::Kind;
  const std::string_view text = cursor.peek();
  if (text.front() != '.') module.refuse(text, "a directive should start here");
  std::size_t end = cursor.find(";{=");
  const std::string_view start = text.substr(0, end);
  const Kind kind = has_directive(start, ".entry")    ? Kind::kernel
                    : has_directive(start, ".func")   ? Kind::function
                    : has_directive(start, ".global") ? Kind::global_variable
                    : has_directive(start, ".const")  ? Kind::constant_variable
                                                      : Kind::other;
  // A pragma in a kernel's head ends in a semicolon.
  if (kind == Kind::kernel && text[end] == ';' && start.find(".pragma") != nowhere) end = cursor.find("{");
  if (text[end] == '=') end = cursor.find(";");
  Declaration declaration{.kind = kind, .name = declared_name(start), .head = stripped(cursor.take(end))};
  if (text[end] == ';') {
    cursor.take(1);
  } else if (kind == Kind::kernel || kind == Kind::function) {
    declaration.body = cursor.take(cursor.find("}", 1) + 1);
  } else {
    module.refuse(text, "this has a body, and is no function");
  }
  if (declaration.name.empty() && kind != Kind::other) module.refuse(text, "this declares no name");
  return declaration;
}

Statement read_instruction(const Module& module, std::string_view text) {
  Statement statement;
  Cursor cursor(module, text);
  if (text.starts_with('@')) {
    cursor.take(1);
    const std::vector<std::string_view> names = identifiers_in(cursor.peek());
    if (names.empty()) module.refuse(text, "this guard names no predicate");
    statement.guard = cursor.take(static_cast<std::size_t>(names.front().end() - cursor.peek().begin()));
  }
  statement.text = stripped(cursor.peek());
  statement.opcode = cursor.take(statement.text.find_first_of(" \t\r\n[{("));
  if (statement.opcode.empty() || statement.opcode.front() < 'a' || statement.opcode.front() > 'z') {
    module.refuse(text, "an instruction should start here");
  }
  while (!cursor.peek().empty()) {
    statement.operands.push_back(stripped(cursor.take(find_outside_brackets(cursor.peek(), ","))));
    if (statement.operands.back().empty()) module.refuse(text, "an operand is missing");
    cursor.take(1);
  }
  return statement;
}

/// With its colon; 0 if the text starts with none.
std::size_t label_length(std::string_view text) {
  const auto name = static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_letter) - text.begin());
  const std::size_t colon = text.find_first_not_of(blanks, name);
  return name > 0 && colon != nowhere && text[colon] == ':' ? colon + 1 : 0;
}

void note_declaration(Body& body, std::string_view text) {
  if (text.starts_with(".local")) body.has_local_memory = true;
  if (!text.starts_with(".reg")) return;
  const std::string_view type = text.substr(text.rfind('.'));
  for (const std::string_view name : identifiers_in(text)) {
    body.register_types[name] = type.substr(0, type.find_first_of(blanks));
  }
}

}  // namespace

std::vector<std::string_view> identifiers_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_word_letter(text[end])) ++end;
    const bool is_qualifier = at > 0 && (text[at - 1] == '.' || text[at - 1] == ':');
    if (end > at && !is_digit(text[at]) && !is_qualifier) names.push_back(text.substr(at, end - at));
    at = end > at ? end : text[at] == '"' ? end_of_string(text, at) + 1 : at + 1;
  }
  return names;
}

std::string_view Body::type_of(std::string_view name) const {
  auto found = register_types.find(name);
  if (found == register_types.end()) found = register_types.find(name.substr(0, name.find_last_not_of(digits) + 1));
  return found != register_types.end() ? found->second : std::string_view();
}

Module::Module(std::string text) : text_(std::make_unique<std::string>(std::move(text))) {
  blank_comments(*text_);
  Cursor cursor(*this, *text_);
  if (cursor.next_word() != ".version") refuse(cursor.peek(), "PTX starts with .version");
  bool has_wide_addresses = false;
  while (!cursor.peek().empty()) {
    const std::string_view word = cursor.next_word();
    const auto value = [&] { return stripped(cursor.take_line().substr(word.size())); };
    if (word == ".version") {
      version = value();
    } else if (word == ".target") {
      target = value();
      target = stripped(target.substr(0, target.find(',')));
    } else if (word == ".address_size") {
      has_wide_addresses = value() == "64";
    } else if (word == ".file") {
      const std::string_view line = value();
      const std::size_t quote = line.find('"');
      if (quote == nowhere) refuse(line, "this names no file");
      files_[stripped(line.substr(0, quote))] = line.substr(quote + 1, end_of_string(line, quote) - quote - 1);
    } else if (word == ".section") {
      cursor.take(cursor.find("}", cursor.find("{") + 1) + 1);
    } else {
      const Declaration& declaration = declarations.emplace_back(read_declaration(*this, cursor));
      if (!declaration.body.empty() || !by_name_.contains(declaration.name)) {
        by_name_[declaration.name] = declarations.size() - 1;
      }
    }
  }
  if (target.starts_with("sm_")) std::from_chars(target.data() + 3, target.data() + target.size(), compute_capability);
  if (compute_capability <= 0) refuse(*text_, "it has no .target such as sm_90");
  if (!has_wide_addresses) refuse(*text_, "it lacks .address_size 64");
}

const Declaration* Module::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? &declarations[found->second] : nullptr;
}

Body Module::read_body(const Declaration& function) const {
  Body body;
  SourceLines lines(files_);
  Cursor cursor(*this, function.body);
  while (!cursor.peek().empty()) {
    const std::string_view rest = cursor.peek();
    if (rest.front() == '{' || rest.front() == '}') {
      body.statements.push_back({cursor.take(1)});
    } else if (const std::size_t length = label_length(rest); length > 0) {
      body.statements.push_back({cursor.take(length)});
    } else if (cursor.next_word() == ".loc") {
      lines.read(cursor.take_line());
    } else if (rest.front() == '.' || rest.front() == ';') {
      body.statements.push_back({cursor.take(cursor.find(";") + 1)});
      note_declaration(body, body.statements.back().text);
    } else {
      body.statements.push_back(read_instruction(*this, cursor.take(cursor.find(";"))));
      body.statements.back().source = lines.current();
      cursor.take(1);
    }
  }
  return body;
}

void Module::refuse(std::string_view where, const std::string& cause) const {
  const auto line = std::count(static_cast<const char*>(text_->data()), where.data(), '\n') + 1;
  const std::string_view start = where.substr(0, std::min<std::size_t>(where.find('\n'), 60));
  throw PtxError(fmt::format("line {} of the PTX, '{}': {}", line, printable(start), cause));
}

}  // namespace collrun::runner::memory_order
