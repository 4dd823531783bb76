//===- Bench.cpp - Times a built library, or counts its work --------------===//

#include "data/Subset.h"
#include "data/Synthetic.h"
#include "driver/Commands/Commands.h"
#include "driver/Model/BuiltLibrary.h"
#include "driver/Model/DataLoader.h"
#include "eval/SampleError.h"
#include "report/Json.h"
#include "report/Text.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

using report::formatCount;
using report::formatMilliseconds;
using report::Json;
using report::makePrintable;

/// How long a library is timed, and then its kernels.
static constexpr double seconds = 1;
static constexpr int64_t promptTokens = 128;

namespace {
/// A native run has a latency, and an emulated one counts instructions.
struct Cost {
  std::optional<eval::Latency> latency = std::nullopt;
  int64_t instructions = 0;
};

struct KernelProfile {
  KernelRecord kernel;
  Cost cost = {};
  /// Of all kernels' median times or instructions, from 0 to 1.
  double share = 0;
};

struct BenchResult {
  const Manifest &manifest;
  int threads = 1;
  Cost cost = {};
  /// What an emulated call was seen to use.
  int64_t stackBytes = 0;
  /// Empty unless it was asked for.
  std::vector<KernelProfile> profile = {};
  /// For a decoder that this machine runs itself.
  std::optional<eval::TokenRates> rates = std::nullopt;
};
} // namespace

static Expected<eval::Sample> readFirstSample(const BenchOptions &options,
                                              const Manifest &manifest,
                                              const Listener &listener) {
  const bool isSynthetic = options.dataPath.empty();
  if (isSynthetic)
    if (Error error = DataLoader(options, {}, listener).checkUsed())
      return error;
  Signature signature = manifest.signature;
  if (manifest.isDecoder())
    signature.sizes.front().max =
        std::min(promptTokens, signature.sizes.front().max / 2);
  auto samples =
      isSynthetic
          ? eval::makeSyntheticSamples(signature, 1, /*seed=*/0,
                                       manifest.states)
          : openSamples(options, manifest, /*readLabels=*/false, listener);
  if (!samples)
    return samples.takeError();
  return eval::readFirstSample(**samples);
}

static Expected<BenchResult> measure(BuiltLibrary &library,
                                     const eval::Sample &sample) {
  BenchResult result{library.manifest};
  if (library.emulator) {
    if (Error error = library.runner.run(sample, 0))
      return error;
    result.cost.instructions = library.emulator->getLastCall().instructions;
    result.stackBytes = library.emulator->getLastCall().stackBytes;
    return result;
  }
  result.threads = library.manifest.threads;
  if (library.manifest.isDecoder()) {
    if (Error error =
            eval::measureTokenRates(library.runner, sample, 2 * seconds)
                .moveInto(result.rates))
      return error;
    return result;
  }
  auto latencies = eval::measureLatency({&library.runner}, sample, seconds);
  if (!latencies)
    return latencies.takeError();
  result.cost.latency = latencies->front();
  return result;
}

static Error countKernels(BuiltLibrary &library, const eval::Sample &sample,
                          MutableArrayRef<KernelProfile> profile) {
  execution::EmulatedExecutable &emulator = *library.emulator;

  int64_t count = emulator.countInstructions();
  return library.runner.run(sample, 0, [&](int kernel, void *) {
    const int64_t before = std::exchange(count, emulator.countInstructions());
    profile[kernel].cost.instructions = count - before;
  });
}

static Error timeKernels(BuiltLibrary &library, const eval::Sample &sample,
                         MutableArrayRef<KernelProfile> profile) {
  auto latencies =
      eval::measureKernels(library.runner, sample, profile.size(), seconds);
  if (!latencies)
    return latencies.takeError();
  for (auto [entry, latency] : zip_equal(profile, *latencies))
    entry.cost.latency = latency;
  return Error::success();
}

static Expected<std::vector<KernelProfile>>
profileKernels(BuiltLibrary &library, const eval::Sample &sample) {
  std::vector<KernelProfile> profile;
  profile.reserve(library.manifest.kernels.size());
  for (const KernelRecord &kernel : library.manifest.kernels)
    profile.push_back({kernel});
  if (Error error = library.emulator ? countKernels(library, sample, profile)
                                     : timeKernels(library, sample, profile))
    return error;

  auto getCost = [](const KernelProfile &entry) {
    return entry.cost.latency ? entry.cost.latency->medianMs
                              : static_cast<double>(entry.cost.instructions);
  };
  const double total = sum_of(map_range(profile, getCost));
  for (KernelProfile &entry : profile)
    entry.share = total > 0 ? getCost(entry) / total : 0;
  return profile;
}

static Json describeCost(const Cost &measured) {
  const std::optional<eval::Latency> &latency = measured.latency;
  return {{"latency", latency ? report::toJson(*latency) : Json()},
          {"instructions", latency ? Json() : Json(measured.instructions)}};
}

static Json describeRates(const eval::TokenRates &rates) {
  auto describe = [](int64_t tokens, double rate) {
    return tokens == 0 ? Json()
                       : Json{{"tokens", tokens}, {"tokens_per_second", rate}};
  };
  return {{"prompt", describe(rates.promptTokens, rates.prompt)},
          {"generation", describe(rates.generatedTokens, rates.generation)}};
}

static std::string formatJson(const BenchResult &result) {
  Json document = report::merge({{"name", result.manifest.name},
                                 {"target", result.manifest.target},
                                 {"threads", result.threads}},
                                result.rates ? describeRates(*result.rates)
                                             : describeCost(result.cost));
  document["stack_bytes_used"] =
      result.cost.latency || result.rates ? Json() : Json(result.stackBytes);
  for (const KernelProfile &entry : result.profile) {
    Json kernel = report::merge(toJson(entry.kernel), describeCost(entry.cost));
    kernel["share"] = entry.share;
    document["kernels"].push_back(std::move(kernel));
  }
  return report::dump(document);
}

static std::string formatNodes(const KernelRecord &kernel) {
  if (kernel.nodes.empty())
    return report::shorten(kernel.name);
  std::string text = report::shorten(kernel.nodes.front());
  if (kernel.nodes.size() > 1)
    text += formatv(" and {0} more", kernel.nodes.size() - 1);
  return text;
}

/// Multiply-adds in each unit of `cost`.
static std::string formatRate(int64_t multiplyAdds, double cost) {
  if (multiplyAdds == 0 || cost == 0)
    return "";
  return report::formatNumber("%.2f", static_cast<double>(multiplyAdds) / cost);
}

static void printProfile(const BenchResult &result, raw_ostream &os) {
  const bool isTimed = result.cost.latency.has_value();
  const bool isThreaded = result.threads > 1;
  report::Table table("rrrrrrll");
  table.addRow({"kernel", isTimed ? "median" : "instructions", "share",
                "multiply-adds", isTimed ? "a ns" : "an instruction",
                isThreaded ? "threads" : "", "function", "ONNX nodes"});
  for (auto [number, entry] : enumerate(result.profile)) {
    const int64_t work = entry.kernel.multiplyAdds;
    table.addRow(
        {utostr(number),
         isTimed ? formatMilliseconds(entry.cost.latency->medianMs)
                 : formatCount(entry.cost.instructions),
         report::formatNumber("%.1f%%", 100 * entry.share),
         work == 0 ? "" : formatCount(work),
         formatRate(work, isTimed
                              ? 1e6 * entry.cost.latency->medianMs
                              : static_cast<double>(entry.cost.instructions)),
         isThreaded
             ? itostr(std::min<int64_t>(entry.kernel.threads, result.threads))
             : "",
         entry.kernel.function, formatNodes(entry.kernel)});
  }
  os << '\n';
  table.print(os);
}

static std::string formatText(const BenchResult &result) {
  std::string text;
  raw_string_ostream os(text);
  os << makePrintable(result.manifest.name) << " for "
     << makePrintable(result.manifest.target);
  report::Table table("lr");
  const std::string threads = result.threads == 1
                                  ? "one thread"
                                  : formatCount(result.threads, "thread");
  if (const std::optional<eval::TokenRates> &rates = result.rates) {
    os << ", tokens a second on " << threads << '\n';
    table.addRow({"a prompt of " + formatCount(rates->promptTokens),
                  report::formatNumber("%.1f", rates->prompt)});
    if (rates->generatedTokens != 0)
      table.addRow(
          {"generating " + formatCount(rates->generatedTokens) + " more",
           report::formatNumber("%.1f", rates->generation)});
  } else if (const std::optional<eval::Latency> &latency =
                 result.cost.latency) {
    os << ", " << formatCount(latency->runs, "call") << " on " << threads
       << '\n';
    table.addRow({"median", formatMilliseconds(latency->medianMs)});
    table.addRow({"fastest", formatMilliseconds(latency->minMs)});
    table.addRow({"90th percentile", formatMilliseconds(latency->p90Ms)});
  } else {
    os << ", one call in QEMU\n";
    table.addRow({"instructions", formatCount(result.cost.instructions)});
    table.addRow({"stack bytes used", formatCount(result.stackBytes)});
  }
  table.print(os);
  if (!result.profile.empty())
    printProfile(result, os);
  return text;
}

Expected<Result> driver::execute(const BenchOptions &options,
                                 const Listener &listener) {
  Expected<BuiltLibrary> library =
      BuiltLibrary::open(options.folder, /*measures=*/true, options.threads);
  if (!library)
    return library.takeError();
  const Manifest &manifest = library->manifest;
  if (options.profiles && manifest.isDecoder())
    return createStringError(
        "--profile times kernels through NAME_invoke_trace, which a decoder "
        "does not have");
  if (options.profiles && manifest.kernels.empty())
    return createStringError("'" + options.folder +
                             "' does not list its kernels, as --profile needs; "
                             "build again");
  auto sample = readFirstSample(options, manifest, listener);
  if (!sample)
    return sample.takeError();

  Expected<BenchResult> result = measure(*library, *sample);
  if (result && options.profiles)
    if (Error error =
            profileKernels(*library, *sample).moveInto(result->profile))
      return error;
  if (result)
    return Result{formatJson(*result), formatText(*result)};
  if (!result.errorIsA<eval::SampleError>())
    return result.takeError();
  if (!options.dataPath.empty())
    return eval::blameFile(options.dataPath, result.takeError());
  return createStringError("synthetic " + toString(result.takeError()) +
                           "; give a real one with --input");
}
