//===- Messages.h - Parts of the messages about data ----------------------===//

#ifndef PQ_DATA_MESSAGES_H
#define PQ_DATA_MESSAGES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace pq::eval {

/// Puts "context: " before the message of `error`; success stays success.
llvm::Error addContext(const llvm::Twine &context, llvm::Error error);

/// "array 'NAME'", or "the array" for one with no name.
std::string describeArray(llvm::StringRef name);

/// Quotes text from a file, and cuts it short if it is long.
std::string quoteCell(llvm::StringRef text);

/// A Python tuple, as NumPy prints shapes: "()", "(3,)", "(2, 3)".
std::string formatTuple(llvm::ArrayRef<std::string> items);
std::string formatShape(llvm::ArrayRef<int64_t> shape);

} // namespace pq::eval

#endif // PQ_DATA_MESSAGES_H
