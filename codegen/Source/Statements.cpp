//===- Statements.cpp - The lines of a C function, and its variables ------===//

#include "codegen/Source/Statements.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace pq::codegen;

std::string Statements::makeName(StringRef stem) {
  return stem.str() + std::to_string(names++);
}

Expression Statements::declare(StringRef type, StringRef stem,
                               StringRef initial) {
  const std::string name = makeName(stem);
  declared[lines.size()] = name;
  add(type + (type.ends_with("*") ? "" : " ") + name + " = " + initial + ";");
  return {name};
}

static bool isInName(char c) { return isAlnum(c) || c == '_'; }

/// Each name in the lines, but where it is given a value.
static StringSet<> findReadNames(ArrayRef<std::string> lines) {
  StringSet<> read;
  for (StringRef rest : lines)
    while (!(rest = rest.drop_until(isInName)).empty()) {
      const StringRef name = rest.take_while(isInName);
      rest = rest.drop_front(name.size());
      if (!rest.starts_with(" = "))
        read.insert(name);
    }
  return read;
}

std::string Statements::print(ArrayRef<std::string> parameters) const {
  const StringSet<> read = findReadNames(lines);
  std::string text;
  size_t depth = 1;
  auto write = [&](StringRef line) {
    depth -= line.starts_with("}") ? 1 : 0;
    text += std::string(2 * depth, ' ') + line.str() + "\n";
    depth += line.ends_with("{") ? 1 : 0;
  };
  auto excuse = [&](const std::string &name) {
    if (!read.contains(name))
      write("(void)" + name + ";");
  };
  for_each(parameters, excuse);
  for (auto [number, line] : enumerate(lines)) {
    write(line);
    if (const auto variable = declared.find(number); variable != declared.end())
      excuse(variable->second);
  }
  return text;
}
