//===- Json.h - What our JSON documents have in common --------------------===//

#ifndef PQ_REPORT_JSON_H
#define PQ_REPORT_JSON_H

#include "dialect/NN/IR/TensorSpec.h"

#include "llvm/ADT/ArrayRef.h"

#include <nlohmann/json.hpp>

namespace pq::eval {
struct Accuracy;
class ErrorMeter;
struct Latency;
} // namespace pq::eval

namespace pq::report {

struct Footprint;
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
Json toJson(const eval::Accuracy &accuracy);
Json toJson(const eval::ErrorMeter &error);
Json toJson(const Footprint &footprint);
Json toJson(const eval::Latency &latency);
Json toJson(const Report &report);
Json toJson(const Simulated &simulated);
Json toJson(const SweepReport &report);

/// The fields `formats` and `memory`.
Json toJson(const Storage &storage, const Footprint &footprint);

template <typename T>
Json toJsonArray(const std::vector<T> &items, Json (*convert)(const T &)) {
  Json list = Json::array();
  for (const T &item : items)
    list.push_back(convert(item));
  return list;
}

template <typename T>
Json orNull(const std::optional<T> &value) {
  return value ? Json(*value) : Json();
}

} // namespace pq::report

#endif // PQ_REPORT_JSON_H
