//===- CNames.cpp - Turns a model's text into C ---------------------------===//

#include "codegen/Library/CNames.h"

#include "codegen/Library/Library.h"
#include "codegen/Library/SystemNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;

/// Leaves room for "lib", ".so" and a temporary suffix in a file's name.
static constexpr size_t longestName = 200;

/// The keywords of C23, C++23 and their GNU dialects, and the lower-case macros
/// of compilers and the standard headers.
static constexpr StringLiteral reservedWords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl complex concept const "
    "const_cast consteval constexpr constinit continue decltype default delete "
    "do double dynamic_cast else enum errno explicit export extern false float "
    "for friend goto i386 if imaginary inline int linux long math_errhandling "
    "mutable namespace new noexcept noreturn not not_eq nullptr operator or "
    "or_eq private protected public register reinterpret_cast requires "
    "restrict return short signed sizeof static static_assert static_cast "
    "stderr stdin stdout struct switch template this thread_local throw true "
    "try typedef typeid typename typeof typeof_unqual union unix unsigned "
    "using virtual void volatile while xor xor_eq";

static bool isReserved(StringRef word) {
  // A parameter called int64_t would hide the type from those that follow.
  return word.ends_with("_t") || is_contained(split(reservedWords, ' '), word);
}

/// Joins the runs of letters and digits in `text` with single underscores, and
/// puts `kind` first if no letter is.
static std::string makeIdentifier(StringRef text, StringRef kind) {
  SmallVector<StringRef> words;
  while (!(text = text.drop_until(isAlnum)).empty()) {
    words.push_back(text.take_while(isAlnum));
    text = text.drop_while(isAlnum);
  }
  if (words.empty() || isDigit(words.front().front()))
    words.insert(words.begin(), kind);
  return StringRef(join(words, "_")).take_front(longestName).rtrim('_').str();
}

std::string codegen::deriveLibraryName(StringRef path) {
  const std::string name = makeIdentifier(sys::path::stem(path), "model");
  return isSystemHeader(name) ? name + "_model" : name;
}

Error codegen::checkLibraryName(StringRef name) {
  if (name.size() > longestName)
    return createStringError("the name is longer than " + Twine(longestName) +
                             " characters");
  if (isSystemHeader(name))
    return createStringError("the name '" + name + "' would make " + name +
                             ".h hide the system's header; give --name " +
                             deriveLibraryName(name) + ", or another");
  if (!name.empty() && isAlpha(name.front()) &&
      all_of(name, [](char c) { return isAlnum(c) || c == '_'; }))
    return Error::success();
  return createStringError(
      "the name '" + name +
      "' cannot prefix C symbols: it must start with a letter and hold only "
      "letters, digits and underscores, like '" +
      makeIdentifier(name, "model") + "'");
}

std::string codegen::quoteForC(StringRef text) {
  std::string literal;
  raw_string_ostream os(literal);
  os << '"';
  // Two question marks could start a trigraph.
  interleave(
      split(text, '?'), [&](StringRef part) { os.write_escaped(part); },
      [&] { os << "\\?"; });
  os << '"';
  return literal;
}

std::vector<std::string> codegen::nameParameters(const Signature &signature) {
  std::vector<std::string> names;
  StringSet<> taken = {"arena"};
  auto add = [&](const TensorSpec &tensor, const std::string &kind) {
    // Lower case keeps clear of macros such as EOF, I and the header's own.
    std::string base = makeIdentifier(StringRef(tensor.name).lower(), kind);
    if (isReserved(base))
      base += "_" + kind;
    std::string name = base;
    for (int suffix = 2; !taken.insert(name).second; ++suffix)
      name = base + "_" + itostr(suffix);
    names.push_back(name);
  };
  for (const TensorSpec &input : signature.inputs)
    add(input, "input");
  for (const TensorSpec &output : signature.outputs)
    add(output, "output");
  return names;
}
