// Splits PTX text into its declarations, and a function's body into statements. It knows no instruction's meaning.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace collrun::runner::memory_order {

/// Its text has the line and the cause.
class PtxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Declaration {
  enum class Kind : std::uint8_t { kernel, function, global_variable, constant_variable, other } kind = Kind::other;
  std::string_view name;
  std::string_view head;  ///< Up to the body or the semicolon.
  std::string_view body;  ///< With its braces. Empty for a variable or a prototype.
};

struct Statement {
  std::string_view text;    ///< An instruction without its guard and semicolon; anything else whole.
  std::string_view opcode;  ///< Empty for a directive, a label or a brace.
  std::string_view guard;   ///< "%p1", "!%p1" or empty.
  std::vector<std::string_view> operands;
  std::string source;  ///< As in Site.
};

struct Body {
  std::vector<Statement> statements;
  std::map<std::string_view, std::string_view> register_types;  ///< "%r<9>" is under "%r".
  bool has_local_memory = false;

  /// Such as ".b64". Empty for what is no register.
  [[nodiscard]] std::string_view type_of(std::string_view name) const;
};

/// Everything that it returns points into its text.
class Module {
 public:
  explicit Module(std::string text);

  std::string_view version;  ///< "9.0".
  std::string_view target;   ///< "sm_90a".
  int compute_capability = 0;
  std::vector<Declaration> declarations;

  /// The one with a body, if there are several. Null if there is none.
  [[nodiscard]] const Declaration* find(std::string_view name) const;
  [[nodiscard]] Body read_body(const Declaration& function) const;

  /// `where` points into the text.
  [[noreturn]] void refuse(std::string_view where, const std::string& cause) const;

 private:
  std::unique_ptr<std::string> text_;
  std::map<std::string_view, std::size_t> by_name_;
  std::map<std::string_view, std::string_view> files_;  // The paths, by the numbers that `.loc` gives.
};

/// The names of registers, variables, functions and labels in the text, in their order.
std::vector<std::string_view> identifiers_in(std::string_view text);

}  // namespace collrun::runner::memory_order
