//===- Target.cpp - The machines that we compile for ----------------------===//

#include "codegen/Target.h"
#include "codegen/Passes.h"
#include "codegen/VectorIsa.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <array>

using namespace llvm;
using namespace pq::codegen;

static constexpr int64_t kibibyte = 1024;

static constexpr VectorIsa avx2 = {
    .registerBytes = 32,
    .accumulators = 12,
    .hasFma = true,
    .pairDot = "llvm.x86.avx2.pmadd.wd",
    .byteLookup = "llvm.x86.avx2.pshuf.b",
    .bandBytes = 256 * kibibyte,
    .bandPositions = 384,
};

static constexpr VectorIsa sse4 = {
    .registerBytes = 16,
    .accumulators = 12,
    .hasFma = false,
    .pairDot = "llvm.x86.sse2.pmadd.wd",
    .byteLookup = "llvm.x86.ssse3.pshuf.b.128",
    .bandBytes = 128 * kibibyte,
    .bandPositions = 384,
};

namespace {
struct TargetRow {
  StringRef name;
  StringRef triple;
  StringRef cpu;
  StringRef features;
  const VectorIsa *isa;
};
} // namespace

/// `host` is the first row that this machine can run.
static constexpr std::array<TargetRow, 2> targets = {{
    {"x86-64-v3", "x86_64-unknown-linux-gnu", "x86-64-v3",
     "+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+movbe", &avx2},
    {"x86-64-v2", "x86_64-unknown-linux-gnu", "x86-64-v2",
     "+ssse3,+sse4.2,+popcnt", &sse4},
}};

Expected<Target> Target::lookup(StringRef name) {
  std::string known = "host";
  for (const TargetRow &row : targets) {
    Target target{row.name.str(), row.triple.str(), row.cpu.str(),
                  row.features.str(), row.isa};
    if (name == row.name ||
        (name == "host" && !errorToBool(target.checkRunsOnHost())))
      return target;
    known += ", " + row.name.str();
  }
  if (name == "host")
    return createStringError("no target runs on this machine; name one of " +
                             StringRef(known).split(", ").second);
  return createStringError("unknown target '" + name + "'; the targets are " +
                           known);
}

Error Target::checkRunsOnHost() const {
  if (Triple(triple).getArch() != Triple(sys::getProcessTriple()).getArch())
    return createStringError("this machine cannot run code for " + name);
  StringMap<bool> available = sys::getHostCPUFeatures();
  for (StringRef feature : split(features, ','))
    if (feature.consume_front("+") && !available.lookup(feature))
      return createStringError("this machine cannot run code for " + name +
                               ": it lacks " + feature);
  return Error::success();
}

const VectorIsa *pq::codegen::lookupIsa(StringRef targetName,
                                        mlir::Operation *op) {
  Expected<Target> target = Target::lookup(targetName);
  if (target)
    return target->isa;
  op->emitError(toString(target.takeError()));
  return nullptr;
}
