//===- OptionTable.h - Every option of every command ----------------------===//
//
// The command's parser, its --help and Python's keywords all read this table.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_DRIVER_OPTIONS_OPTIONTABLE_H
#define PQ_DRIVER_OPTIONS_OPTIONTABLE_H

#include "driver/Options/Options.h"

namespace pq::driver {

/// What an option takes. It tells Python how to spell a value.
enum class ValueType : uint8_t {
  Flag,
  YesOrNo,
  /// A file or a folder.
  Path,
  /// Text in which a list is joined by 'x', as in 224x224.
  Sizes,
  /// Text in which a list is joined by commas.
  Text,
};

/// Parses one value and stores it. A flag's value is empty.
using ValueReader = std::function<llvm::Error(llvm::StringRef)>;

struct Option {
  enum class Repeat : uint8_t { Never, LastWins, Accumulates };

  struct Value {
    ValueType type;
    ValueReader read;
  };

  /// With its dashes, unless it is positional.
  std::string name;
  /// What --help calls the value, and what it says of the option.
  std::string valueName;
  std::string help;
  Value value;
  Repeat repeat = Repeat::Never;
  bool isRequired = false;
  /// Its heading in --help.
  std::string group = {};
};

using OptionTable = std::vector<Option>;

/// The rows store into `command`. They are read in the table's order, not in
/// that of the arguments.
OptionTable listOptions(Command &command);

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_OPTIONTABLE_H
