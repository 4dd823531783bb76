//===- Overrides.cpp - The format asked of each tensor --------------------===//

#include "quantizer/Choose/Overrides.h"
#include "quantizer/Choose/Planner.h"
#include "support/Spelling.h"

#include "llvm/Support/GlobPattern.h"

using namespace llvm;
using namespace pq;
using namespace pq::quantizer;

static Error checkFormats(const Request &request, const Core &core) {
  auto check = [&](const FormatRequest &format, const Twine &subject) {
    return format.kind == FormatRequest::Kind::Posit
               ? core.checkTakes(format.width, format.es, subject)
               : Error::success();
  };
  if (Error error = check(request.weights, "the weights' format"))
    return error;
  if (Error error = check(request.activations, "the activations' format"))
    return error;
  for (const Override &override : request.overrides)
    if (Error error =
            check(override.format, "the override '" + override.pattern + "'"))
      return error;
  return Error::success();
}

static void bindToCore(FormatRequest &format, const Core &core) {
  if (format.kind == FormatRequest::Kind::Float)
    return;
  format.es = core.format.es;
  if (format.kind == FormatRequest::Kind::Automatic &&
      core.format.width < narrowWidth)
    format = {FormatRequest::Kind::Posit, core.format.width, core.format.es};
}

Expected<std::vector<RequestedFormat>>
quantizer::resolveFormats(const Inventory &inventory, const Request &request) {
  ArrayRef<StoredTensor> tensors = inventory.getTensors();
  std::vector<RequestedFormat> requested;
  for (const StoredTensor &tensor : tensors)
    requested.push_back({tensor.kind == TensorKind::Weight
                             ? request.weights
                             : request.activations});

  for (const Override &override : request.overrides) {
    // What is no glob may still be a name.
    const std::optional<GlobPattern> glob =
        expectedToStdOptional(GlobPattern::create(override.pattern));
    Spelling spelling(override.pattern);
    auto matches = [&](StringRef name) {
      spelling.consider(name);
      return name == override.pattern || (glob && glob->match(name));
    };
    bool found = false;
    for (auto [place, tensor] : enumerate(tensors)) {
      if (!matches(tensor.name) && none_of(inventory.getNodes(place), matches))
        continue;
      requested[place] = {override.format, tensor.name == override.pattern};
      found = true;
    }
    if (!found)
      return createStringError(
          "the override '" + override.pattern +
          "' matches no stored tensor, and no node that computes or reads one" +
          spelling.suggest() +
          "; plan.json names the tensors, and report.json the nodes");
  }
  if (request.core) {
    if (Error error = checkFormats(request, *request.core))
      return error;
    for (RequestedFormat &asked : requested)
      bindToCore(asked.format, *request.core);
  }
  return requested;
}
