//===- Request.h - The formats that a user asks for -----------------------===//

#ifndef PQ_QUANTIZER_REQUEST_H
#define PQ_QUANTIZER_REQUEST_H

#include "posit/Format.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace pq::quantizer {

struct FormatRequest {
  enum class Kind : uint8_t {
    /// 8 bits wherever they hold, and 16 elsewhere.
    Automatic,
    Float,
    Posit,
  };

  Kind kind = Kind::Automatic;
  /// Set for `Posit` only.
  unsigned width = 0;
  /// Absent where the quantizer chooses it.
  std::optional<unsigned> es = std::nullopt;

  /// Reads `8`, `posit8e1`, `posit<8,1>`, `posit8` or `fp32`.
  static llvm::Expected<FormatRequest> parse(llvm::StringRef text);

  bool operator==(const FormatRequest &) const = default;
};

struct Request {
  FormatRequest weights;
  FormatRequest activations;
  Rounding rounding = Rounding::Nearest;
};

/// Reads `nearest` or `truncate`.
llvm::Expected<Rounding> parseRounding(llvm::StringRef text);
llvm::StringRef toString(Rounding rounding);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_REQUEST_H
