//===- Json.h - What our JSON documents have in common --------------------===//

#ifndef PQ_REPORT_JSON_H
#define PQ_REPORT_JSON_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/ArrayRef.h"

#include <nlohmann/json.hpp>

namespace pq::eval {

struct Accuracy;
class ErrorMeter;
struct Footprint;
struct Latency;
struct Report;
struct Simulated;
struct Storage;
struct SweepReport;

using Json = nlohmann::ordered_json;

/// Always valid JSON: a non-finite number becomes null, and a byte that is not
/// UTF-8 becomes U+FFFD.
std::string dump(const Json &document);

/// The fields of `first`, and then those of `second`.
Json merge(Json first, const Json &second);

Json toJson(llvm::ArrayRef<TensorSpec> tensors);
Json toJson(const Accuracy &accuracy);
Json toJson(const ErrorMeter &error);
Json toJson(const Footprint &footprint);
Json toJson(const Latency &latency);
Json toJson(const Report &report);
Json toJson(const Simulated &simulated);
Json toJson(const SweepReport &report);

/// The fields `formats` and `memory`.
Json toJson(const Storage &storage, const Footprint &footprint);

template <typename T>
Json orNull(const std::optional<T> &value) {
  return value ? Json(*value) : Json();
}

} // namespace pq::eval

#endif // PQ_REPORT_JSON_H
